// The work of StableHLO's and CHLO's ops.

#include "passes/ops/stablehlo/dimensions.h"
#include "passes/ops/stablehlo/stablehlo.h"

static Work dotWork(MlirOperation op) {
  MlirAttribute numbers = opAttribute(op, "dot_dimension_numbers");
  if (!numbers.ptr || !mlirOperationGetNumOperands(op))
    return opIs(op, "stablehlo.dot") ? matrixProductWork(op, 0) : (Work){.kind = WORK_UNKNOWN};
  char *text = attributeToText(numbers);
  Dimensions summed;
  bool isRead = readDimensions(text, "lhs_contracting_dimensions", PRERUN_MAX_RANK, &summed);
  free(text);
  Work work = {.kind = isRead ? WORK_PRODUCT : WORK_UNKNOWN, .count = 1};
  for (int i = 0; i < summed.count; ++i)
    work.count *= extentOfValue(mlirOperationGetOperand(op, 0), summed.items[i]);
  return work;
}

/// The layouts end with the result's, as in "->[b, 0, 1, f]".
static Work stablehloConvolutionWork(MlirOperation op) {
  MlirAttribute layouts = opAttribute(op, "dimension_numbers");
  char *text = layouts.ptr ? attributeToText(layouts) : NULL;
  const char *at = text ? strstr(text, "->[") : NULL;
  int64_t channel = 0;
  for (; at && *at && *at != 'f'; ++at)
    channel += *at == ',';
  Work work = at && *at ? convolutionWork(op, channel) : (Work){.kind = WORK_UNKNOWN};
  free(text);
  return work;
}

Work stablehloWork(MlirOperation op) {
  const OpRow *row = opRowOf(op);
  if (row->lowering == &stablehloContraction)
    return dotWork(op);
  if (row->lowering == &stablehloConvolution)
    return stablehloConvolutionWork(op);
  if (opIs(op, "stablehlo.reduce_window"))
    return poolWork(op, "window_dimensions");
  if (opIs(op, "stablehlo.dynamic_update_slice") || opIs(op, "stablehlo.scatter"))
    return (Work){.kind = WORK_UPDATE};
  if (row->neverFolds || OP_IS_ANY_OF(op, "stablehlo.cholesky", "stablehlo.fft", "stablehlo.sort",
                                      "stablehlo.triangular_solve"))
    return (Work){.kind = WORK_UNKNOWN};
  if (OP_IS_ANY_OF(op, "stablehlo.dynamic_reshape", "stablehlo.dynamic_slice",
                   "stablehlo.get_dimension_size", "stablehlo.get_tuple_element", "stablehlo.slice",
                   "stablehlo.tuple"))
    return (Work){.kind = WORK_VIEW};
  if (OP_IS_ANY_OF(op, "stablehlo.concatenate", "stablehlo.gather", "stablehlo.iota",
                   "stablehlo.pad", "stablehlo.reverse", "stablehlo.transpose"))
    return (Work){.kind = WORK_MOVE};
  return (Work){.kind = WORK_COMPUTE};
}
