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
  MlirValue shared = syncs & SyncsWithAnyone ? passing->origin.root : passing->receiver;
  return syncs && usesOfBuffer(analysis->uses, shared) & (UseWrites | UseEscapes);
}

/// The host's noalias leaves only pointers derived from the argument to rule out.
static bool isSoleAccess(const Passing *passing) {
  BufferUses *uses = passing->analysis->uses;
  if (passing->isPassedTwice || !kernelAvoids(passing, UseSynchronizes) || mayShareWrites(passing))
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
  NotAboutPointer,
  NoAlias,
  Alignment,
  NonNull,
  Extent,
  ReadOnly,
  WriteOnly,
  ReadNone,
  NoCapture,
  NoFree,
} ArgumentFact;

static ArgumentFact factNamed(MlirStringRef name) {
  static const struct {
    const char *name;
    ArgumentFact fact;
  } facts[] = {
      {"llvm.noalias", NoAlias},
      {"llvm.align", Alignment},
      {"llvm.nonnull", NonNull},
      {"llvm.dereferenceable", Extent},
      {"llvm.dereferenceable_or_null", Extent},
      {"llvm.readonly", ReadOnly},
      {"llvm.writeonly", WriteOnly},
      {"llvm.readnone", ReadNone},
      {"llvm.nocapture", NoCapture},
      {"llvm.nofree", NoFree},
  };
  for (size_t i = 0; i < COUNT_OF(facts); ++i)
    if (refEquals(name, facts[i].name))
      return facts[i].fact;
  return NotAboutPointer;
}

/// An unranked memref lowers to a pointer to its descriptor, which is not the buffer.
static bool lowersToBufferPointer(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  return mlirTypeIsAMemRef(type) || mlirTypeIsALLVMPointerType(type);
}

static bool holds(const Passing *passing, MlirNamedAttribute attribute) {
  ArgumentFact fact = factNamed(mlirIdentifierStr(attribute.name));
  if (fact != NotAboutPointer &&
      (!lowersToBufferPointer(passing->operand) || !lowersToBufferPointer(passing->origin.root)))
    return false;
  int64_t bytes;
  switch (fact) {
  case NotAboutPointer:
    return mlirValueEqual(passing->operand, passing->origin.root) &&
           describesArgumentValue(attribute);
  case NoAlias:
    return isSoleAccess(passing);
  case Alignment:
    return readInteger(attribute.attribute, &bytes) && bytes > 0 && (bytes & (bytes - 1)) == 0 &&
           passing->origin.shifts % (uint64_t)bytes == 0;
  case NonNull:
    return passing->origin.shifts == 0;
  case Extent:
    return passing->origin.shifts == 0 && readInteger(attribute.attribute, &bytes);
  case ReadOnly:
    return mayStateAccess(passing, UseWrites);
  case WriteOnly:
    return mayStateAccess(passing, UseReads);
  case ReadNone:
    return mayStateAccess(passing, UseReads | UseWrites);
  case NoCapture:
    // The host's promise still lets one kernel leave the address for the next.
    return kernelAvoids(passing, UseEscapes);
  case NoFree:
    return true;
  }
  return false;
}

static MlirAttribute factsThatHold(const Passing *passing, MlirAttribute hostArguments) {
  MlirNamedAttribute *kept = NULL;
  if (passing->origin.kind == OriginArgument) {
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
    if ((fact == Alignment || fact == Extent) && readInteger(entry.attribute, &mine) &&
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
    passing.hasOpaqueNeighbor |= origin.kind == OriginOpaque;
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
