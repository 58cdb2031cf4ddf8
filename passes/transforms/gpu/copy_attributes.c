#include "passes/transforms/gpu/copy_attributes.h"

#include "passes/ops/func/function.h"
#include "passes/transforms/gpu/argument_facts.h"
#include "passes/transforms/gpu/attributes.h"
#include "passes/transforms/gpu/kernel_copies.h"
#include "passes/transforms/gpu/launch_bounds.h"

/// An entry of an stb_ds map from each host.
typedef struct {
  void *key;
  /// The attributes that all its kernels get, as an stb_ds array.
  MlirNamedAttribute *plain;
  HostBounds bounds;
} Host;

static Host describeHost(MlirOperation op, const Selection *selection) {
  // No property of func.func suits a kernel, while some of llvm.func do.
  MlirAttribute all =
      opIsFuncFunction(op) ? bridgeOpGetDiscardableAttributes(op) : bridgeOpGetAttributes(op);
  Host host = {.key = op.ptr};
  for (intptr_t i = 0; i < mlirDictionaryAttrGetNumElements(all); ++i) {
    MlirNamedAttribute attribute = mlirDictionaryAttrGetElement(all, i);
    MlirStringRef name = mlirIdentifierStr(attribute.name);
    if (!offerBound(&host.bounds, name, selection) && selectionTakes(selection, name, name) &&
        describesKernelToo(attribute))
      arrput(host.plain, attribute);
  }
  return host;
}

static Host *describeHosts(const Kernel *kernels, const Selection *selection) {
  Host *hosts = NULL;
  for (ptrdiff_t k = 0; k < arrlen(kernels); ++k)
    for (ptrdiff_t c = 0; c < arrlen(kernels[k].callers); ++c) {
      const Caller *caller = &kernels[k].callers[c];
      void *key = caller->host.ptr;
      if (!key)
        continue;
      if (hmgeti(hosts, key) < 0) {
        Host host = describeHost(caller->host, selection);
        hmputs(hosts, host);
      }
      doubtContradictedBounds(&hmgetp(hosts, key)->bounds, caller);
    }
  return hosts;
}

static MlirAttribute attributesFor(MlirOperation kernel, const Caller *caller, const Host *host,
                                   ArgumentAnalysis *analysis) {
  MlirAttribute own = bridgeOpGetAttributes(kernel);
  if (!host)
    return own;
  MlirNamedAttribute *entries = NULL;
  appendEntries(&entries, own);
  for (ptrdiff_t i = 0; i < arrlen(host->plain); ++i)
    arrput(entries, host->plain[i]);
  appendLaunchBounds(&entries, &host->bounds, own, caller);
  appendArgumentFacts(&entries, analysis, kernel, caller);
  return dictionaryTake(mlirOperationGetContext(kernel), entries);
}

static void decideAttributes(Kernel *kernels, const SymbolScope *scope,
                             const Selection *selection) {
  Host *hosts = describeHosts(kernels, selection);
  ArgumentAnalysis analysis = {.selection = selection, .uses = bufferUsesCreate(scope)};
  synchronizationInit(&analysis.synchronization, scope);
  for (ptrdiff_t k = 0; k < arrlen(kernels); ++k)
    for (ptrdiff_t c = 0; c < arrlen(kernels[k].callers); ++c) {
      Caller *caller = &kernels[k].callers[c];
      const Host *host = hmgetp_null(hosts, caller->host.ptr);
      caller->attributes = attributesFor(kernels[k].op, caller, host, &analysis);
    }
  bufferUsesDestroy(analysis.uses);
  synchronizationDestroy(&analysis.synchronization);
  hmfree(analysis.origins);
  for (ptrdiff_t i = 0; i < hmlen(hosts); ++i)
    arrfree(hosts[i].plain);
  hmfree(hosts);
}

Status copyAttributesToGpu(MlirOperation module, Selection selection) {
  SymbolScope scope = {module, bridgeSymbolCacheCreate()};
  Kernel *kernels;
  Status status = findKernels(&scope, &kernels);
  if (isOk(status))
    decideAttributes(kernels, &scope, &selection);
  bridgeSymbolCacheDestroy(scope.cache);
  if (isOk(status))
    applyCallerAttributes(kernels);
  destroyKernels(kernels);
  return status;
}
