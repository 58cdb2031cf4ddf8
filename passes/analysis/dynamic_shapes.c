#include "passes/analysis/dynamic_shapes.h"

#include "dialect/ts/ts.h"
#include "passes/ops/shapes/facts.h"

/// Judges `op` and the arguments of its blocks, but not the ops in them.
static bool hasOwnDynamicShape(MlirOperation op) {
  return opDefinesType(op, typeIsDynamic) ||
         (mlirOperationGetNumResults(op) && mlirOperationGetNumOperands(op) && tsDescriptorOf(op));
}

bool hasDynamicShape(MlirOperation op) {
  FOR_EACH_NESTED_OP (inner, op)
    if (hasOwnDynamicShape(inner))
      return true;
  return false;
}
