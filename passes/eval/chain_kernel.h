// A chain is a run of cheap f32 instructions and the conversions around them. One loop takes a
// block of lanes through all its steps, and holds the latest value in registers.

#ifndef PRERUN_EVAL_CHAIN_KERNEL_H
#define PRERUN_EVAL_CHAIN_KERNEL_H

#include "passes/eval/plane.h"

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
  CHAIN_LOAD,
  CHAIN_ADD,
  CHAIN_MULTIPLY,
  CHAIN_SUBTRACT,
  /// y - x
  CHAIN_SUBTRACT_FROM,
  CHAIN_DIVIDE,
  /// y / x
  CHAIN_DIVIDE_INTO,
  // These four take no integers.
  CHAIN_MINIMUM,
  CHAIN_MAXIMUM,
  CHAIN_MIN_NUMBER,
  CHAIN_MAX_NUMBER,
  /// Keeps x. The format is F32, BF16, F16, I16 or I32, and integers are as OP_FLOAT_TO_SIGNED
  /// gives them.
  CHAIN_STORE,

  // These have no memory.
  /// To the nearest number of the format, which is BF16 or F16.
  CHAIN_NARROW,
  // Their format is F32.
  CHAIN_NEGATE,
  CHAIN_ABS,
  CHAIN_SQRT,
  CHAIN_FLOOR,
  CHAIN_CEIL,
  CHAIN_TRUNCATE,
  CHAIN_ROUND_EVEN
} ChainAction;

#define CHAIN_OPERATION(action, format) ((int)(action) * NUM_LANE_FORMATS + (int)(format))

typedef struct {
  /// A CHAIN_OPERATION.
  int operation;
  char *data;
  int64_t rowStride;
} ChainStep;

/// Rows are at least `blockLanes` long. Some lanes run twice, so no step may store to memory that
/// an earlier one reads.
typedef void ChainKernel(const ChainStep *steps, int numSteps, int64_t rows, int64_t columns);

typedef struct {
  /// Null if this build has none.
  ChainKernel *run;
  int64_t blockLanes;
} ChainKernels;

#endif // PRERUN_EVAL_CHAIN_KERNEL_H
