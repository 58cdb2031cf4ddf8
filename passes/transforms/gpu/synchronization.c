#include "passes/transforms/gpu/synchronization.h"

#include "passes/ops/table.h"
#include "passes/transforms/gpu/attributes.h"
#include "passes/transforms/gpu/origins.h"

/// Their ops may work across threads even where they list no effect, as a shuffle does.
static const char *const parallelDialects[] = {"acc.",   "amdgpu.", "gpu.",   "nvgpu.",
                                               "nvvm.",  "omp.",    "rocdl.", "spirv.",
                                               "xegpu.", "xevm.",   NULL};

static bool isOfParallelDialect(MlirOperation op) {
  const char *const *prefixes = parallelDialects;
  while (*prefixes && !refStartsWith(opName(op), *prefixes))
    ++prefixes;
  return *prefixes != NULL;
}

static bool isFlagSet(MlirOperation op, const char *name) {
  MlirAttribute flag = opAttribute(op, name);
  return !mlirAttributeIsNull(flag) && (!mlirAttributeIsABool(flag) || mlirBoolAttrGetValue(flag));
}

bool isAtomicOrVolatile(MlirOperation op) {
  MlirStringRef name = opName(op);
  int64_t ordering;
  return memmem(name.data, name.length, "atomic", strlen("atomic")) ||
         opHas(op, TRAIT_SYNCHRONISES) || isFlagSet(op, "volatile_") ||
         isFlagSet(op, "isVolatile") ||
         (readInteger(opAttribute(op, "ordering"), &ordering) && ordering != 0);
}

static bool accessesAnOperand(MlirOperation op) {
  bool reads = false, writes = false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op) && !reads && !writes; ++i)
    bridgeOpGetEffects(op, i, &reads, &writes);
  return reads || writes;
}

/// For an op with no effect of its own. A loop that is mapped to threads ends in a barrier.
static bool mayWorkAcrossThreads(MlirOperation op) {
  if (!mlirAttributeIsNull(opAttribute(op, "mapping")))
    return true;
  return isOfParallelDialect(op) && !bridgeOpIsTerminator(op) &&
         (mlirOperationGetNumOperands(op) || mlirOperationGetNumRegions(op));
}

/// For an op that is no call of a known function, whatever its regions do.
static unsigned ownSynchronization(MlirOperation op) {
  // Assembly may hold a barrier although it declares no side effect.
  if (isAtomicOrVolatile(op) || opIs(op, "nvvm.inline_ptx"))
    return SYNCS_WITH_ANYONE;
  if (bridgeOpHasNoOwnEffect(op))
    return mayWorkAcrossThreads(op) ? SYNCS_WITHIN_LAUNCH : 0;
  // The effects of the last two stand for a message and a trap, which no thread sees.
  if (opGivesIndependentBuffer(op) || (opHas(op, TRAIT_PLAIN_ACCESS) && accessesAnOperand(op)) ||
      opIs(op, "gpu.printf") || opHas(op, TRAIT_ASSERTS))
    return 0;
  return refStartsWith(opName(op), "gpu.") && !opIs(op, "gpu.launch_func") ? SYNCS_WITHIN_LAUNCH
                                                                           : SYNCS_WITH_ANYONE;
}

static unsigned visitFunction(const void *function, void *userData) {
  Synchronization *analysis = userData;
  MlirOperation *ops = collectOps((MlirOperation){(void *)function}, NULL);
  unsigned flags = 0;
  // The function itself comes first.
  for (ptrdiff_t i = 1; i < arrlen(ops); ++i) {
    MlirOperation callee = calledFunction(analysis->scope, ops[i]);
    if (mlirOperationIsNull(callee))
      flags |= ownSynchronization(ops[i]);
    else
      flagGraphAddEdge(&analysis->functions, callee.ptr);
  }
  arrfree(ops);
  return flags;
}

void synchronizationInit(Synchronization *analysis, const SymbolScope *scope) {
  *analysis = (Synchronization){scope, {.visit = visitFunction, .userData = analysis}};
}

void synchronizationDestroy(Synchronization *analysis) { flagGraphDestroy(&analysis->functions); }

unsigned synchronizationOf(Synchronization *analysis, MlirOperation function) {
  return flagGraphGet(&analysis->functions, function.ptr);
}
