#include "passes/ops/work.h"

#include "capi/bridge/bufferization.h"
#include "passes/eval/libm.h"
#include "passes/ops/complex/functions.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/ops/trip_count.h"

#include <math.h>

bool opIsAnyOf(MlirOperation op, const char *const *names) {
  MlirStringRef name = opName(op);
  while (*names && !refEquals(name, *names))
    ++names;
  return *names != NULL;
}

double extentOfValue(MlirValue value, int64_t dimension) {
  const int64_t *extents;
  intptr_t rank = bridgeTypeGetShape(builtinTypeOf(mlirValueGetType(value)), &extents);
  dimension += dimension < 0 ? rank : 0;
  return dimension >= 0 && dimension < rank && extents[dimension] >= 0 ? (double)extents[dimension]
                                                                       : 1;
}

double elementsOfValue(MlirValue value) {
  const int64_t *extents;
  intptr_t rank = bridgeTypeGetShape(builtinTypeOf(mlirValueGetType(value)), &extents);
  int64_t elements = 1;
  for (intptr_t d = 0; d < rank; ++d)
    elements = extents[d] < 0 ? elements : saturatingMultiply(elements, extents[d]);
  return (double)elements;
}

Work poolWork(MlirOperation op, const char *window) {
  MlirAttribute extents = opAttribute(op, window);
  if (!extents.ptr || !mlirAttributeIsADenseI64Array(extents))
    return (Work){.kind = WORK_UNKNOWN};
  Work work = {.kind = WORK_COMPUTE, .count = 1};
  for (intptr_t i = 0; i < mlirDenseArrayGetNumElements(extents); ++i)
    work.count =
        fmin(work.count * fmax((double)mlirDenseI64ArrayGetElement(extents, i), 1), 0x1p100);
  return work;
}

Work matrixProductWork(MlirOperation op, intptr_t operand) {
  if (mlirOperationGetNumOperands(op) <= operand)
    return (Work){.kind = WORK_UNKNOWN};
  return (Work){.kind = WORK_PRODUCT,
                .count = extentOfValue(mlirOperationGetOperand(op, operand), -1)};
}

Work convolutionWork(MlirOperation op, int64_t channelDimension) {
  if (mlirOperationGetNumOperands(op) < 2 || !mlirOperationGetNumResults(op))
    return (Work){.kind = WORK_UNKNOWN};
  double channels = extentOfValue(mlirOperationGetResult(op, 0), channelDimension);
  return (Work){.kind = WORK_PRODUCT,
                .count = elementsOfValue(mlirOperationGetOperand(op, 1)) / fmax(channels, 1)};
}

Work transposedConvolutionWork(MlirOperation op, int64_t channelDimension) {
  Work work = convolutionWork(op, channelDimension);
  if (work.kind != WORK_PRODUCT)
    return work;
  MlirValue input = mlirOperationGetOperand(op, 0);
  double places = elementsOfValue(input) / fmax(extentOfValue(input, channelDimension), 1);
  work.count = places * elementsOfValue(mlirOperationGetOperand(op, 1)) /
               fmax(elementsOfValue(mlirOperationGetResult(op, 0)), 1);
  return work;
}

static bool isTranscendental(MlirOperation op, const OpRow *row) {
  if (row->lowering && row->lowering->checkElements == checkComplexFunction)
    return row->parameter != COMPLEX_NONE && row->parameter != COMPLEX_MUL &&
           row->parameter != COMPLEX_DIV;
  if (!row->scalar.emit)
    return row->traits & TRAIT_INEXACT && opIs(op, "linalg.softmax");
  return row->scalar.opcode == OP_FLOAT_POWER_INTEGER ||
         (row->scalar.opcode == OP_FLOAT_LIBM && row->scalar.parameter != LIBM_fmod);
}

/// For an op of upstream's that has a rule and computes nothing.
static Work movementOf(MlirOperation op) {
  intptr_t tied = mlirOperationGetNumResults(op) ? bridgeOpGetTiedOperand(op, 0) : -1;
  return tied >= 0 && !operandIsUnread(op, tied)
             ? (Work){.kind = WORK_UPDATE, .destination = (int)tied}
             : (Work){.kind = WORK_MOVE};
}

Work workOf(MlirOperation op) {
  const OpRow *row = opRowOf(op);
  if (row->traits & (TRAIT_TERMINATOR | TRAIT_CONSTANT | TRAIT_EMPTY | TRAIT_INLINED |
                     TRAIT_LOOP_INDEX | TRAIT_BRIDGES | TRAIT_NEW_BUFFER))
    return (Work){.kind = WORK_NONE};
  if (opIsView(op) || row->bufferShift || row->neverFolds == REASON_BARRIER ||
      row->traits & (TRAIT_GIVES_EXTENT | TRAIT_ASSERTS | TRAIT_REINTERPRETS))
    return (Work){.kind = WORK_VIEW};
  if (copyKindOf(op) || row->pads ||
      row->traits & (TRAIT_BROADCASTS | TRAIT_GIVES_ELEMENT | TRAIT_ALLOCATES))
    return (Work){.kind = WORK_MOVE};
  if (row->traits & TRAIT_UPDATES_LOOP)
    return (Work){.kind = WORK_UPDATE, .destination = 1};
  const Flow *flow = opFlow(op);
  bool hasRegions = mlirOperationGetNumRegions(op) > 0;
  if (hasRegions && ((flow && flow->loopFrom) || bridgeOpIsLoop(op)))
    return (Work){.kind = WORK_LOOP, .count = tripCountOf(op)};
  if (hasRegions && flow)
    return (Work){.kind = WORK_BRANCH};
  if (row->work)
    return row->work(op);
  if (row->scalar.emit || row->lowering || row->traits & TRAIT_ELEMENTWISE ||
      (hasRegions && (bridgeOpIsStructured(op) || row->traits & TRAIT_PLAIN_REGIONS)))
    return (Work){.kind = WORK_COMPUTE, .isTranscendental = isTranscendental(op, row)};
  if (opAccessesGlobal(op))
    return (Work){.kind = WORK_NONE};
  if (row->traits & TRAIT_PLAIN_ACCESS && !row->rule.run)
    return (Work){.kind = WORK_ACCESS};
  return row->name && row->rule.run && !row->converter && !row->descriptor
             ? movementOf(op)
             : (Work){.kind = WORK_UNKNOWN};
}
