// The work of the torch dialect's ops, once they are compiled. A transpose is a copy there.

#include "passes/ops/model_dialect.h"
#include "passes/ops/torch/torch.h"

#include <math.h>

/// Each element of the result has its share of the scores, and then sums over the keys.
static Work attentionWork(MlirOperation op) {
  if (mlirOperationGetNumOperands(op) < 3)
    return (Work){.kind = WORK_UNKNOWN};
  MlirValue keys = mlirOperationGetOperand(op, 1);
  double width = fmax(extentOfValue(mlirOperationGetOperand(op, 2), -1), 1);
  return (Work){.kind = WORK_PRODUCT,
                .count = extentOfValue(keys, -2) * (extentOfValue(keys, -1) / width + 1)};
}

/// Whether this operand is a constant that is true.
static bool operandHolds(MlirOperation op, intptr_t operand) {
  double number = 0;
  return operand < mlirOperationGetNumOperands(op) &&
         torchReadNumber(mlirOperationGetOperand(op, operand), &number) && number != 0;
}

/// Operand 1 lists the window's two extents, or one that serves for both.
static Work pool2dWork(MlirOperation op) {
  MlirOperation list = mlirOperationGetNumOperands(op) > 1
                           ? definingOp(mlirOperationGetOperand(op, 1))
                           : (MlirOperation){NULL};
  intptr_t count = opHas(list, TRAIT_INLINED) ? mlirOperationGetNumOperands(list) : 0;
  double height, width;
  if (!count || !torchReadNumber(mlirOperationGetOperand(list, 0), &height) ||
      !torchReadNumber(mlirOperationGetOperand(list, count - 1), &width))
    return (Work){.kind = WORK_UNKNOWN};
  return (Work){.kind = WORK_COMPUTE, .count = fmax(height, 1) * fmax(width, 1)};
}

/// The loop has a trip count, and a condition that its first operand and its body's last op give.
static Work loopWork(MlirOperation op) {
  double trips = -1;
  bool hasBody = mlirOperationGetNumRegions(op) && opBlock(op, 0).ptr;
  MlirOperation last = hasBody ? blockLastOp(opBlock(op, 0)) : (MlirOperation){NULL};
  if (last.ptr && operandHolds(op, 1) && operandHolds(last, 0))
    torchReadNumber(mlirOperationGetOperand(op, 0), &trips);
  return (Work){.kind = WORK_LOOP, .count = trips};
}

Work torchWork(MlirOperation op) {
  enum { TRANSPOSED_OPERAND = 6 };
  if (opHas(op, TRAIT_PLAIN_REGIONS))
    return opIs(op, "torch.prim.Loop") ? loopWork(op) : (Work){.kind = WORK_BRANCH};
  if (opIs(op, "torch.operator"))
    return (Work){.kind = WORK_UNKNOWN};
  if (!mlirOperationGetNumResults(op) || !mlirTypeIsATensor(builtinTypeOf(resultType(op, 0))))
    return (Work){.kind = WORK_NONE};
  if (OP_IS_ANY_OF(op, "torch.aten._unsafe_view", "torch.aten.alias", "torch.aten.contiguous",
                   "torch.aten.detach", "torch.aten.dropout", "torch.aten.flatten.using_ints",
                   "torch.aten.narrow", "torch.aten.reshape", "torch.aten.select.int",
                   "torch.aten.slice.Tensor", "torch.aten.squeeze", "torch.aten.squeeze.dim",
                   "torch.aten.unflatten.int", "torch.aten.unsqueeze", "torch.aten.view",
                   "torch.prims.collapse", "torch.prims.split_dim", "torch.prims.squeeze",
                   "torch.tensor_static_info_cast"))
    return (Work){.kind = WORK_VIEW};
  if (opRowOf(op)->parameter & MOVES)
    return (Work){.kind = WORK_MOVE};
  if (OP_IS_ANY_OF(op, "torch.aten.bmm", "torch.aten.dot", "torch.aten.linear", "torch.aten.matmul",
                   "torch.aten.mm", "torch.aten.mv"))
    return matrixProductWork(op, 0);
  if (OP_IS_ANY_OF(op, "torch.aten.addmm", "torch.aten.baddbmm"))
    return matrixProductWork(op, 1);
  if (opIs(op, "torch.aten.convolution") && operandHolds(op, TRANSPOSED_OPERAND))
    return transposedConvolutionWork(op, 1);
  if (OP_IS_ANY_OF(op, "torch.aten.conv1d", "torch.aten.conv2d", "torch.aten.conv3d",
                   "torch.aten.convolution"))
    return convolutionWork(op, 1);
  if (OP_IS_ANY_OF(op, "torch.aten.avg_pool2d", "torch.aten.max_pool2d"))
    return pool2dWork(op);
  if (opIs(op, "torch.aten.scaled_dot_product_attention"))
    return attentionWork(op);
  return (Work){.kind = opRowOf(op)->name && !opIs(op, "torch.aten.einsum") ? WORK_COMPUTE
                                                                            : WORK_UNKNOWN};
}
