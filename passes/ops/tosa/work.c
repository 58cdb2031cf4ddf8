// The work of TOSA's ops.

#include "passes/ops/tosa/evaluation.h"

static bool isTranscendental(MlirOperation op) {
  return OP_IS_ANY_OF(op, "tosa.cos", "tosa.erf", "tosa.exp", "tosa.fft2d", "tosa.log", "tosa.pow",
                      "tosa.rfft2d", "tosa.sigmoid", "tosa.sin", "tosa.tanh");
}

Work tosaWork(MlirOperation op) {
  const OpRow *row = opRowOf(op);
  if (!mlirOperationGetNumResults(op) || !mlirTypeIsATensor(resultType(op, 0)))
    return (Work){.kind = WORK_NONE};
  if (opIs(op, "tosa.transpose_conv2d"))
    return transposedConvolutionWork(op, -1);
  if (row->contraction)
    return row->contraction->numChannels ? convolutionWork(op, -1) : matrixProductWork(op, 0);
  if (OP_IS_ANY_OF(op, "tosa.avg_pool2d", "tosa.max_pool2d"))
    return poolWork(op, "kernel");
  if (row->traits & TRAIT_WRITES_OPERAND)
    return (Work){.kind = WORK_UPDATE};
  if (row->parameter & ONLY_MOVES && row->arithmetic != ARITHMETIC_SELECT)
    return (Work){.kind = WORK_MOVE};
  if (opIs(op, "tosa.custom"))
    return (Work){.kind = WORK_UNKNOWN};
  return (Work){.kind = WORK_COMPUTE, .isTranscendental = isTranscendental(op)};
}
