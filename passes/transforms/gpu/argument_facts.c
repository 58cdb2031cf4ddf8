#include "passes/transforms/gpu/argument_facts.h"

#include "passes/transforms/gpu/attributes.h"

#include "mlir-c/Dialect/LLVM.h"

/// A host's argument, or a view of it, on its way into a kernel at one launch.
typedef struct {
  ArgumentAnalysis *analysis;
  MlirOperation launch;
  MlirOperation kernel;
  MlirValue operand;
  BufferOrigin origin;
  MlirValue receiver;

  /// Another operand of the launch is the same buffer, or a view of it.
  bool isPassedTwice;
  /// Some operand of the launch may point anywhere.
  bool hasOpaqueNeighbor;
} Passing;

static bool kernelAvoids(const Passing *passing, unsigned uses) {
  return !(usesOfBuffer(passing->analysis->uses, passing->receiver) & uses);
}

/// Each thread is a call of the kernel, so noalias rules out the accesses of other threads too.
/// Without synchronisation, two of which one is a write would be a race in any case.
static bool mayShareWrites(const Passing *passing) {
  ArgumentAnalysis *analysis = passing->analysis;
  unsigned syncs = synchronizationOf(&analysis->synchronization, passing->kernel);
  // The host's argument stands for all its launches, some of which may run beside this one.
  MlirValue shared = syncs & SYNCS_WITH_ANYONE ? passing->origin.root : passing->receiver;
  return syncs && usesOfBuffer(analysis->uses, shared) & (USE_WRITES | USE_ESCAPES);
}

/// The host's noalias leaves only pointers derived from the argument to rule out.
static bool isSoleAccess(const Passing *passing) {
  BufferUses *uses = passing->analysis->uses;
  if (passing->isPassedTwice || !kernelAvoids(passing, USE_SYNCHRONIZES) || mayShareWrites(passing))
    return false;
  return !escapesBefore(uses, passing->origin.root, passing->launch) ||
         (!passing->hasOpaqueNeighbor && !mayUseEscapedAddress(uses, passing->kernel));
}

/// LLVM takes only one of these on an argument.
static bool mayStateAccess(const Passing *passing, unsigned forbiddenUses) {
  static const char *const names[] = {"llvm.readonly", "llvm.writeonly", "llvm.readnone"};
  intptr_t index = mlirBlockArgumentGetArgNumber(passing->receiver);
  for (size_t i = 0; i < COUNT_OF(names); ++i)
    if (!mlirAttributeIsNull(functionArgumentAttribute(passing->kernel, index, names[i])))
      return false;
  return kernelAvoids(passing, forbiddenUses);
}

typedef enum {
  FACT_NOT_ABOUT_POINTER,
  FACT_NO_ALIAS,
  FACT_ALIGNMENT,
  FACT_NON_NULL,
  FACT_EXTENT,
  FACT_READ_ONLY,
  FACT_WRITE_ONLY,
  FACT_READ_NONE,
  FACT_NO_CAPTURE,
  FACT_NO_FREE,
} ArgumentFact;

static ArgumentFact factNamed(MlirStringRef name) {
  static const struct {
    const char *name;
    ArgumentFact fact;
  } facts[] = {
      {"llvm.noalias", FACT_NO_ALIAS},
      {"llvm.align", FACT_ALIGNMENT},
      {"llvm.nonnull", FACT_NON_NULL},
      {"llvm.dereferenceable", FACT_EXTENT},
      {"llvm.dereferenceable_or_null", FACT_EXTENT},
      {"llvm.readonly", FACT_READ_ONLY},
      {"llvm.writeonly", FACT_WRITE_ONLY},
      {"llvm.readnone", FACT_READ_NONE},
      {"llvm.nocapture", FACT_NO_CAPTURE},
      {"llvm.nofree", FACT_NO_FREE},
  };
  for (size_t i = 0; i < COUNT_OF(facts); ++i)
    if (refEquals(name, facts[i].name))
      return facts[i].fact;
  return FACT_NOT_ABOUT_POINTER;
}

/// An unranked memref lowers to a pointer to its descriptor, which is not the buffer.
static bool lowersToBufferPointer(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  return mlirTypeIsAMemRef(type) || mlirTypeIsALLVMPointerType(type);
}

static bool holds(const Passing *passing, MlirNamedAttribute attribute) {
  ArgumentFact fact = factNamed(mlirIdentifierStr(attribute.name));
  if (fact != FACT_NOT_ABOUT_POINTER &&
      (!lowersToBufferPointer(passing->operand) || !lowersToBufferPointer(passing->origin.root)))
    return false;
  int64_t bytes;
  switch (fact) {
  case FACT_NOT_ABOUT_POINTER:
    return mlirValueEqual(passing->operand, passing->origin.root) &&
           describesArgumentValue(attribute);
  case FACT_NO_ALIAS:
    return isSoleAccess(passing);
  case FACT_ALIGNMENT:
    return readInteger(attribute.attribute, &bytes) && bytes > 0 && (bytes & (bytes - 1)) == 0 &&
           passing->origin.shifts % (uint64_t)bytes == 0;
  case FACT_NON_NULL:
    return passing->origin.shifts == 0;
  case FACT_EXTENT:
    return passing->origin.shifts == 0 && readInteger(attribute.attribute, &bytes);
  case FACT_READ_ONLY:
    return mayStateAccess(passing, USE_WRITES);
  case FACT_WRITE_ONLY:
    return mayStateAccess(passing, USE_READS);
  case FACT_READ_NONE:
    return mayStateAccess(passing, USE_READS | USE_WRITES);
  case FACT_NO_CAPTURE:
    // The host's promise still lets one kernel leave the address for the next.
    return kernelAvoids(passing, USE_ESCAPES);
  case FACT_NO_FREE:
    return true;
  }
  return false;
}

static MlirAttribute factsThatHold(const Passing *passing, MlirAttribute hostArguments) {
  MlirNamedAttribute *kept = NULL;
  if (passing->origin.kind == ORIGIN_ARGUMENT) {
    MlirAttribute stated =
        mlirArrayAttrGetElement(hostArguments, mlirBlockArgumentGetArgNumber(passing->origin.root));
    for (intptr_t i = 0; i < mlirDictionaryAttrGetNumElements(stated); ++i) {
      MlirNamedAttribute attribute = mlirDictionaryAttrGetElement(stated, i);
      MlirStringRef name = mlirIdentifierStr(attribute.name);
      if (selectionTakes(passing->analysis->selection, name, name) && holds(passing, attribute))
        arrput(kept, attribute);
    }
  }
  return dictionaryTake(mlirAttributeGetContext(hostArguments), kept);
}

/// What two launches both guarantee. Of two alignments or extents, that is the smaller.
static MlirAttribute commonFacts(MlirAttribute a, MlirAttribute b) {
  if (mlirAttributeIsNull(a) || mlirAttributeEqual(a, b))
    return b;
  MlirNamedAttribute *common = NULL;
  for (intptr_t i = 0; i < mlirDictionaryAttrGetNumElements(a); ++i) {
    MlirNamedAttribute entry = mlirDictionaryAttrGetElement(a, i);
    MlirStringRef name = mlirIdentifierStr(entry.name);
    MlirAttribute other = mlirDictionaryAttrGetElementByName(b, name);
    ArgumentFact fact = factNamed(name);
    int64_t mine, theirs;
    if ((fact == FACT_ALIGNMENT || fact == FACT_EXTENT) && readInteger(entry.attribute, &mine) &&
        readInteger(other, &theirs))
      entry.attribute = mine <= theirs ? entry.attribute : other;
    else if (!mlirAttributeEqual(entry.attribute, other))
      continue;
    arrput(common, entry);
  }
  return dictionaryTake(mlirAttributeGetContext(a), common);
}

/// Narrows `facts`, a dictionary or null for each kernel argument, to what holds at `launch` too.
static void meetLaunch(ArgumentAnalysis *analysis, MlirOperation kernel, const Launch *launch,
                       MlirAttribute hostArguments, MlirAttribute *facts) {
  Passing passing = {.analysis = analysis, .launch = launch->op, .kernel = kernel};
  struct {
    const void *key;
    int value;
  } *timesPassed = NULL;
  for (intptr_t i = 0; i < launch->numArguments; ++i) {
    BufferOrigin origin = originOf(&analysis->origins, launchArgument(launch, i));
    passing.hasOpaqueNeighbor |= origin.kind == ORIGIN_OPAQUE;
    int times = hmget(timesPassed, origin.root.ptr) + 1;
    hmput(timesPassed, origin.root.ptr, times);
  }
  for (intptr_t i = 0; i < launch->numArguments; ++i) {
    passing.operand = launchArgument(launch, i);
    passing.origin = originOf(&analysis->origins, passing.operand);
    passing.receiver = mlirBlockGetArgument(opBlock(kernel, 0), i);

    passing.isPassedTwice = hmget(timesPassed, passing.origin.root.ptr) > 1;
    facts[i] = commonFacts(facts[i], factsThatHold(&passing, hostArguments));
  }
  hmfree(timesPassed);
}

void appendArgumentFacts(MlirNamedAttribute **entries, ArgumentAnalysis *analysis,
                         MlirOperation kernel, const Caller *caller) {
  MlirAttribute hostArguments = opAttribute(caller->host, "arg_attrs");
  if (mlirAttributeIsNull(hostArguments) || !caller->launches)
    return;
  intptr_t count = caller->launches[0].numArguments;
  MlirAttribute *facts = allocate((size_t)count, sizeof *facts);
  for (ptrdiff_t i = 0; i < arrlen(caller->launches); ++i)
    meetLaunch(analysis, kernel, &caller->launches[i], hostArguments, facts);

  MlirContext context = mlirOperationGetContext(kernel);
  MlirAttribute own = opAttribute(kernel, "arg_attrs");
  bool addsAny = false;
  for (intptr_t i = 0; i < count; ++i) {
    addsAny |= mlirDictionaryAttrGetNumElements(facts[i]) > 0;
    if (mlirAttributeIsNull(own))
      continue;
    MlirNamedAttribute *merged = NULL;
    appendEntries(&merged, mlirArrayAttrGetElement(own, i));
    appendEntries(&merged, facts[i]);
    facts[i] = dictionaryTake(context, merged);
  }
  if (addsAny)
    arrput(*entries, namedAttribute("arg_attrs", mlirArrayAttrGet(context, count, facts)));
  free(facts);
}
