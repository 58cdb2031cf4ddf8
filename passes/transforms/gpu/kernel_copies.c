#include "passes/transforms/gpu/kernel_copies.h"

#include "capi/core/functions.h"

/// The symbol table of each gpu.module that has needed one, as an stb_ds map.
typedef struct {
  void *key;
  MlirSymbolTable value;
} TableMap;

static MlirSymbolTable tableAround(TableMap **tables, MlirOperation kernel) {
  MlirOperation module = mlirOperationGetParentOperation(kernel);
  if (hmgeti(*tables, module.ptr) < 0)
    hmput(*tables, module.ptr, mlirSymbolTableCreate(module));
  return hmget(*tables, module.ptr);
}

/// Points a launch at another function of the same gpu.module.
static void redirect(MlirOperation launch, MlirStringRef name) {
  MlirContext context = mlirOperationGetContext(launch);
  MlirAttribute old = opAttribute(launch, "kernel");
  MlirAttribute *path = NULL;
  intptr_t depth = mlirSymbolRefAttrGetNumNestedReferences(old);
  for (intptr_t i = 0; i + 1 < depth; ++i)
    arrput(path, mlirSymbolRefAttrGetNestedReference(old, i));
  arrput(path, mlirFlatSymbolRefAttrGet(context, name));
  mlirOperationSetAttributeByName(
      launch, ref("kernel"),
      mlirSymbolRefAttrGet(context, mlirSymbolRefAttrGetRootReference(old), arrlen(path), path));
  arrfree(path);
}

static void applyToKernel(const Kernel *kernel, TableMap **tables) {
  MlirAttribute kept =
      kernel->hasOtherUsers ? bridgeOpGetAttributes(kernel->op) : kernel->callers[0].attributes;
  struct {
    const void *key;
    MlirOperation value;
  } *copies = NULL;
  MlirOperation last = kernel->op;
  size_t suffix = 0;
  for (ptrdiff_t c = 0; c < arrlen(kernel->callers); ++c) {
    const Caller *caller = &kernel->callers[c];
    if (mlirAttributeEqual(caller->attributes, kept))
      continue;
    if (hmgeti(copies, caller->attributes.ptr) < 0) {
      // Beside the original, so that the two share their module's globals and device functions.
      MlirSymbolTable table = tableAround(tables, kernel->op);
      MlirOperation copy = mlirOperationClone(kernel->op);
      bridgeOpSetAttributes(copy, caller->attributes);
      mlirOperationSetAttributeByName(copy, ref("sym_name"),
                                      nameForCopy(table, kernel->op, &suffix));
      mlirBlockInsertOwnedOperationAfter(mlirOperationGetBlock(last), last, copy);
      mlirSymbolTableInsert(table, copy);
      hmput(copies, caller->attributes.ptr, copy);
      last = copy;
    }
    for (ptrdiff_t i = 0; i < arrlen(caller->launches); ++i)
      redirect(caller->launches[i].op, symbolName(hmget(copies, caller->attributes.ptr)));
  }
  // Last, because setting a dictionary does not clear the properties that it lacks.
  bridgeOpSetAttributes(kernel->op, kept);
  hmfree(copies);
}

void applyCallerAttributes(const Kernel *kernels) {
  TableMap *tables = NULL;
  for (ptrdiff_t i = 0; i < arrlen(kernels); ++i)
    applyToKernel(&kernels[i], &tables);
  for (ptrdiff_t i = 0; i < hmlen(tables); ++i)
    mlirSymbolTableDestroy(tables[i].value);
  hmfree(tables);
}
