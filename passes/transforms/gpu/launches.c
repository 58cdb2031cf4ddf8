#include "passes/transforms/gpu/launches.h"

#include "capi/core/functions.h"
#include "passes/ops/func/function.h"
#include "passes/ops/table.h"

Launch launchOf(MlirOperation op) {
  enum { DEPENDENCIES = 0, CLUSTER_X = 7, SHARED_MEMORY = 10, ARGUMENTS = 11 };
  MlirAttribute segments = opAttribute(op, "operandSegmentSizes");
  Launch launch = {.op = op, .grid = mlirDenseI32ArrayGetElement(segments, DEPENDENCIES)};
  launch.block = launch.grid + 3;
  intptr_t clusterOperands = 0;
  for (intptr_t i = CLUSTER_X; i < SHARED_MEMORY; ++i)
    clusterOperands += mlirDenseI32ArrayGetElement(segments, i);
  launch.cluster = clusterOperands == 3 ? launch.block + 3 : -1;
  launch.arguments =
      launch.block + 3 + clusterOperands + mlirDenseI32ArrayGetElement(segments, SHARED_MEMORY);
  launch.numArguments = mlirDenseI32ArrayGetElement(segments, ARGUMENTS);
  return launch;
}

MlirOperation scopeLookup(const SymbolScope *scope, MlirOperation user, MlirAttribute reference) {
  for (MlirOperation op = user;; op = mlirOperationGetParentOperation(op)) {
    MlirOperation found = {NULL};
    if (bridgeOpIsSymbolTable(op))
      found = bridgeSymbolCacheLookup(scope->cache, op, reference);
    if (!mlirOperationIsNull(found) || mlirOperationEqual(op, scope->root))
      return found;
  }
}

MlirOperation calledFunction(const SymbolScope *scope, MlirOperation op) {
  if (!bridgeOpIsCall(op) || mlirAttributeIsNull(opAttribute(op, "callee")))
    return (MlirOperation){NULL};
  MlirOperation callee = scopeLookup(scope, op, opAttribute(op, "callee"));
  return !mlirOperationIsNull(callee) && opIsFunctionLike(callee) && functionHasBody(callee)
             ? callee
             : (MlirOperation){NULL};
}

/// Counts the ops of one kind, in case there is a single one to pair.
typedef struct {
  MlirOperation last;
  size_t count;
} Tally;

static void tally(Tally *ops, MlirOperation op) {
  ops->last = op;
  ++ops->count;
}

typedef struct {
  const SymbolScope *scope;
  Kernel *kernels;
  struct {
    void *key;
    ptrdiff_t value;
  } *kernelIndices;
  /// The gpu.funcs that something other than a host's launch names.
  struct {
    void *key;
  } *named;
  MlirOperation current;
  bool sawLaunch;
  Status status;
  Tally hosts, hostDeclarations, entryPoints, deviceFunctions;
} LaunchSearch;

/// The function around `op`, or null. Sets whether `op` is device code.
static MlirOperation hostAround(const LaunchSearch *search, MlirOperation op, bool *onDevice) {
  MlirOperation host = {NULL};
  *onDevice = false;
  while (!mlirOperationEqual(op, search->scope->root)) {
    op = mlirOperationGetParentOperation(op);
    *onDevice |= opIs(op, "gpu.module") || opIs(op, "gpu.launch");
    if (mlirOperationIsNull(host) && opIsFunctionLike(op))
      host = op;
  }
  return host;
}

/// MLIR's verifier checks this only for launches directly in a function's body.
static Status checkFit(const Launch *launch, MlirOperation kernel) {
  MlirType signature = functionSignature(kernel);
  MlirLocation location = mlirOperationGetLocation(launch->op);
  if (launch->numArguments != mlirFunctionTypeGetNumInputs(signature))
    return errorAt(location, "the launch passes %td arguments, but kernel @%.*s takes %td",
                   launch->numArguments, REF_ARGS(symbolName(kernel)),
                   mlirFunctionTypeGetNumInputs(signature));
  for (intptr_t i = 0; i < launch->numArguments; ++i)
    if (!mlirTypeEqual(mlirValueGetType(launchArgument(launch, i)),
                       mlirFunctionTypeGetInput(signature, i)))
      return errorAt(location, "argument %td of the launch is not of the type that @%.*s takes", i,
                     REF_ARGS(symbolName(kernel)));
  return STATUS_OK;
}

/// The walk meets a host's launches one after another, so only the last caller can be this host.
static Caller *callerOf(LaunchSearch *search, MlirOperation kernel, MlirOperation host) {
  if (hmgeti(search->kernelIndices, kernel.ptr) < 0) {
    hmput(search->kernelIndices, kernel.ptr, arrlen(search->kernels));
    arrput(search->kernels, (Kernel){.op = kernel});
  }
  Kernel *entry = &search->kernels[hmget(search->kernelIndices, kernel.ptr)];
  if (!entry->callers || !mlirOperationEqual(arrlast(entry->callers).host, host))
    arrput(entry->callers, (Caller){.host = host});
  return &arrlast(entry->callers);
}

/// False for a launch from device code, which has no host.
static bool addLaunch(LaunchSearch *search, MlirOperation op) {
  bool onDevice;
  MlirOperation host = hostAround(search, op, &onDevice);
  MlirOperation kernel = scopeLookup(search->scope, op, opAttribute(op, "kernel"));
  if (!opIs(kernel, "gpu.func"))
    return true;
  Launch launch = launchOf(op);
  search->status = firstFailure(search->status, checkFit(&launch, kernel));
  if (onDevice)
    return false;
  Caller *caller = callerOf(search, kernel, host);
  arrput(caller->launches, launch);
  return true;
}

static void noteReference(MlirAttribute reference, void *userData) {
  LaunchSearch *search = userData;
  MlirOperation symbol = scopeLookup(search->scope, search->current, reference);
  if (opIs(symbol, "gpu.func"))
    hmputs(search->named, (typeof(*search->named)){symbol.ptr});
}

static void countFunction(LaunchSearch *search, MlirOperation op) {
  if (opIs(op, "gpu.func")) {
    bool isKernel = !mlirAttributeIsNull(opAttribute(op, "gpu.kernel"));
    tally(isKernel ? &search->entryPoints : &search->deviceFunctions, op);
  } else if (opIsFuncFunction(op)) {
    bool onDevice;
    hostAround(search, op, &onDevice);
    if (!onDevice)
      tally(functionHasBody(op) ? &search->hosts : &search->hostDeclarations, op);
  }
}

/// Reading properties is slow, and most ops are of dialects whose properties name no kernel.
static bool mayNameKernel(MlirOperation op, MlirStringRef name) {
  if (!refStartsWith(name, "gpu.") &&
      (bridgeOpIsCall(op) || !opHas(op, TRAIT_ELEMENTWISE | TRAIT_PLAIN_ACCESS)))
    return true;
  if (mlirOperationGetNumDiscardableAttributes(op) == 0)
    return false;
  MlirAttribute all = bridgeOpGetDiscardableAttributes(op);
  for (intptr_t i = 0; i < mlirDictionaryAttrGetNumElements(all); ++i)
    if (bridgeAttributeHasSymbolReference(mlirDictionaryAttrGetElement(all, i).attribute))
      return true;
  return false;
}

static MlirWalkResult visit(MlirOperation op, void *userData) {
  LaunchSearch *search = userData;
  MlirStringRef name = opName(op);
  bool isLaunch = refEquals(name, "gpu.launch_func");
  search->sawLaunch |= isLaunch || refEquals(name, "gpu.launch");
  if (!search->sawLaunch)
    countFunction(search, op);
  if (isLaunch ? !addLaunch(search, op) : mayNameKernel(op, name)) {
    search->current = op;
    bridgeOpWalkSymbolReferences(op, noteReference, search);
  }
  return MlirWalkResultAdvance;
}

/// Declarations and device functions count only where there is nothing else.
static void pairLoneFunctions(LaunchSearch *search) {
  Tally hosts = search->hosts.count ? search->hosts : search->hostDeclarations;
  Tally kernels = search->entryPoints.count ? search->entryPoints : search->deviceFunctions;
  if (hosts.count == 1 && kernels.count == 1)
    callerOf(search, kernels.last, hosts.last);
}

Status findKernels(const SymbolScope *scope, Kernel **kernels) {
  LaunchSearch search = {.scope = scope};
  mlirOperationWalk(scope->root, visit, &search, MlirWalkPreOrder);
  for (ptrdiff_t i = 0; i < arrlen(search.kernels); ++i)
    search.kernels[i].hasOtherUsers = hmgeti(search.named, search.kernels[i].op.ptr) >= 0;
  if (!search.sawLaunch)
    pairLoneFunctions(&search);
  hmfree(search.kernelIndices);
  hmfree(search.named);
  *kernels = search.kernels;
  return search.status;
}

void destroyKernels(Kernel *kernels) {
  for (ptrdiff_t k = 0; k < arrlen(kernels); ++k) {
    for (ptrdiff_t c = 0; c < arrlen(kernels[k].callers); ++c)
      arrfree(kernels[k].callers[c].launches);
    arrfree(kernels[k].callers);
  }
  arrfree(kernels);
}
