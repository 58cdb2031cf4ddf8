// XLA's CPU back end multiplies f16 and bf16 in f32. Where a transpose gives the matrix of a
// matrix-vector product, it fuses both with that conversion, and reads the weight once. Without
// the transpose, each call first copies the weight to f32, whichever dimension is contracted.

#include "passes/ops/stablehlo/stablehlo.h"

/// XLA fuses nothing into a product with a longer vector. The copy of a smaller matrix takes about
/// as long as starting an op.
enum { LONGEST_VECTOR = 4095, SMALLEST_MATRIX = 128 * 128 };

/// -1 unless the type is a tensor with a static shape.
static int64_t staticRank(MlirType type) {
  return mlirTypeIsARankedTensor(type) && typeHasStaticShape(type) ? mlirShapedTypeGetRank(type)
                                                                   : -1;
}

/// The types tell this without the dimension numbers, which may be opaque.
static bool isNarrowMatrixTimesVector(MlirType matrix, MlirType vector, MlirType result) {
  int64_t rank = staticRank(vector);
  if (staticRank(matrix) != 2 || rank < 1 || rank > 2 || staticRank(result) != rank)
    return false;
  MlirType element = elementTypeOf(matrix);
  int64_t length = typeElementCount(vector), elements = typeElementCount(matrix);
  return (mlirTypeIsABF16(element) || mlirTypeIsAF16(element)) && length <= LONGEST_VECTOR &&
         elements >= SMALLEST_MATRIX &&
         saturatingMultiply(length, typeElementCount(result)) == elements;
}

/// Nothing has verified an op in generic form.
static bool worksOnMatrix(MlirOperation op, intptr_t numOperands) {
  return op.ptr && mlirOperationGetNumOperands(op) == numOperands &&
         mlirOperationGetNumResults(op) == 1 && staticRank(operandType(op, 0)) == 2;
}

static bool swapsDimensions(MlirOperation op) {
  if (!opIs(op, "stablehlo.transpose") || !worksOnMatrix(op, 1))
    return false;
  MlirAttribute order = opAttribute(op, "permutation");
  return order.ptr && mlirAttributeIsADenseI64Array(order) &&
         mlirDenseArrayGetNumElements(order) == 2 && mlirDenseI64ArrayGetElement(order, 0) == 1;
}

static bool isScaleOrShift(MlirValue value) {
  return opHas(definingOp(value), TRAIT_BROADCASTS | TRAIT_CONSTANT);
}

/// What gives the matrix that `op` converts, scales or shifts. Null if it does something else.
static MlirOperation sourceOfMatrix(MlirOperation op) {
  if (opIs(op, "stablehlo.convert") && worksOnMatrix(op, 1))
    return definingOp(mlirOperationGetOperand(op, 0));
  bool isArithmetic = opIs(op, "stablehlo.multiply") || opIs(op, "stablehlo.divide") ||
                      opIs(op, "stablehlo.add") || opIs(op, "stablehlo.subtract");
  for (int i = 0; isArithmetic && worksOnMatrix(op, 2) && i < 2; ++i)
    if (isScaleOrShift(mlirOperationGetOperand(op, 1 - i)))
      return definingOp(mlirOperationGetOperand(op, i));
  return (MlirOperation){NULL};
}

MlirOperation *opsFusedIntoDot(MlirOperation op, intptr_t operand) {
  enum { MOST_OPS = 8 };
  if (mlirOperationGetNumOperands(op) != 2 || mlirOperationGetNumResults(op) != 1 ||
      !isNarrowMatrixTimesVector(operandType(op, operand), operandType(op, 1 - operand),
                                 resultType(op, 0)))
    return NULL;
  MlirOperation *ops = NULL, source = definingOp(mlirOperationGetOperand(op, operand));
  for (; source.ptr && arrlen(ops) < MOST_OPS; source = sourceOfMatrix(source)) {
    arrput(ops, source);
    if (swapsDimensions(source))
      return ops;
  }
  arrfree(ops);
  return NULL;
}
