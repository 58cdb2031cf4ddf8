// A fusion is a run of cheap f32 instructions and the conversions around them. One loop takes a
// block of lanes through all its steps, and holds the latest value in registers.

#ifndef PRERUN_EVAL_FUSION_KERNEL_H
#define PRERUN_EVAL_FUSION_KERNEL_H

#include "passes/eval/plane.h"

#include <stdbool.h>

/// What a step's memory holds.
typedef enum {
  LANES_F32,
  /// One f32 that stands for a whole row.
  LANES_UNIFORM,
  LANES_BF16,
  LANES_F16,
  // The rest are integers.
  LANES_I8,
  LANES_U8,
  LANES_I16,
  LANES_U16,
  LANES_I32,
  NUM_LANE_FORMATS
} LaneFormat;

/// What a step does to the held value x, with the lanes y of its memory.
typedef enum {
  FUSION_LOAD,
  FUSION_ADD,
  FUSION_MULTIPLY,
  FUSION_SUBTRACT,
  /// y - x
  FUSION_SUBTRACT_FROM,
  FUSION_DIVIDE,
  /// y / x
  FUSION_DIVIDE_INTO,
  // These four take no integers.
  FUSION_MINIMUM,
  FUSION_MAXIMUM,
  FUSION_MIN_NUMBER,
  FUSION_MAX_NUMBER,
  /// Keeps x. The format is F32, BF16, F16, I16 or I32, and integers are as OP_FLOAT_TO_SIGNED
  /// gives them.
  FUSION_STORE,

  // These have no memory.
  /// To the nearest number of the format, which is BF16 or F16.
  FUSION_NARROW,
  // Their format is F32.
  FUSION_NEGATE,
  FUSION_ABS,
  FUSION_SQRT,
  FUSION_FLOOR,
  FUSION_CEIL,
  FUSION_TRUNCATE,
  FUSION_ROUND_EVEN
} FusionAction;

static inline bool isExtreme(FusionAction action) {
  return action >= FUSION_MINIMUM && action <= FUSION_MAX_NUMBER;
}

#define FUSION_OPERATION(action, format) ((int)(action) * NUM_LANE_FORMATS + (int)(format))

typedef struct {
  /// A FUSION_OPERATION.
  int operation;
  char *data;
  int64_t rowStride;
} FusionStep;

/// Rows are at least `blockLanes` long. Some lanes run twice, so no step may store to memory that
/// an earlier one reads.
typedef void FusionKernel(const FusionStep *steps, int numSteps, int64_t rows, int64_t columns);

typedef struct {
  /// Null if this build has none.
  FusionKernel *run;
  int64_t blockLanes;
} FusionKernels;

#endif // PRERUN_EVAL_FUSION_KERNEL_H
