// The vector loops that do all of the evaluator's arithmetic. kernels/ is compiled once per
// instruction set, and every build gives the same bits.

#ifndef PRERUN_EVAL_KERNELS_H
#define PRERUN_EVAL_KERNELS_H

#include "capi/core/support.h"
#include "passes/eval/dot_kernels.h"
#include "passes/eval/fusion_kernel.h"
#include "passes/eval/plane.h"
#include "passes/eval/reduction_kernels.h"
#include "passes/eval/rounding_kernel.h"

/// A lane is an untyped element of 1, 2, 4, 8 or 16 bytes; the opcode gives it a meaning. No
/// kernel traps: where a result is undefined, it gives an arbitrary one.
typedef enum {
  // Run by the tile loop, without a lane kernel.
  OP_CONSTANT,
  OP_LOAD,
  /// The position that a load would read, as a 64-bit integer.
  OP_INDEX,
  /// A load that is displaced by its operand's count of bytes. In a program of lookup.h, an
  /// operand of one or two bytes counts elements instead.
  OP_GATHER,
  /// Its operand, plus the products of two loads along further axes, added in order. The
  /// parameter is a DotKind.
  OP_DOT,
  /// The running value of the reduction result that the parameter names.
  OP_CARRY,
  /// Stops the program if a lane is 0. The parameter is the Reason.
  OP_REQUIRE,

  OP_COPY,
  OP_SELECT,
  OP_PAIR,
  OP_FIRST,
  OP_SECOND,

  OP_ADD,
  OP_SUBTRACT,
  OP_MULTIPLY,
  OP_AND,
  OP_OR,
  OP_XOR,
  OP_SHIFT_LEFT,
  OP_SHIFT_RIGHT_UNSIGNED,
  OP_SHIFT_RIGHT_SIGNED,
  OP_DIVIDE_UNSIGNED,
  OP_DIVIDE_SIGNED,
  OP_CEIL_DIVIDE_UNSIGNED,
  OP_CEIL_DIVIDE_SIGNED,
  OP_FLOOR_DIVIDE_SIGNED,
  OP_REMAINDER_UNSIGNED,
  OP_REMAINDER_SIGNED,
  OP_MIN_UNSIGNED,
  OP_MIN_SIGNED,
  OP_MAX_UNSIGNED,
  OP_MAX_SIGNED,
  OP_MULTIPLY_HIGH_UNSIGNED,
  OP_MULTIPLY_HIGH_SIGNED,
  OP_POWER,
  OP_ABS,
  OP_LEADING_ZEROS,
  OP_TRAILING_ZEROS,
  OP_COUNT_ONES,

  OP_FLOAT_ADD,
  OP_FLOAT_SUBTRACT,
  OP_FLOAT_MULTIPLY,
  OP_FLOAT_DIVIDE,
  OP_FLOAT_MINIMUM,
  OP_FLOAT_MAXIMUM,
  OP_FLOAT_MIN_NUMBER,
  OP_FLOAT_MAX_NUMBER,
  OP_FLOAT_COPY_SIGN,
  OP_FLOAT_NEGATE,
  OP_FLOAT_ABS,
  OP_FLOAT_SQRT,
  OP_FLOAT_FLOOR,
  OP_FLOAT_CEIL,
  OP_FLOAT_TRUNCATE,
  OP_FLOAT_ROUND,
  OP_FLOAT_ROUND_EVEN,
  OP_FLOAT_FMA,
  /// On f32 lanes that hold narrower floats. It rounds as OP_FLOAT_TO_ODD does.
  OP_FLOAT_FMA_TO_ODD,
  /// The exponent is a 64-bit integer.
  OP_FLOAT_POWER_INTEGER,
  /// The parameter is a function of libm.h.
  OP_FLOAT_LIBM,
  /// On pairs of f32 or f64. The parameter is a ComplexFunction.
  OP_COMPLEX_LIBM,

  // The parameter is the set of Outcomes that give 1.
  OP_COMPARE_UNSIGNED,
  OP_COMPARE_SIGNED,
  OP_COMPARE_FLOAT,

  // Conversions, whose result size is given apart. These two also truncate.
  OP_ZERO_EXTEND,
  OP_SIGN_EXTEND,
  OP_UNSIGNED_TO_FLOAT,
  OP_SIGNED_TO_FLOAT,
  OP_FLOAT_TO_UNSIGNED,
  /// Out of range, it gives the lowest integer, or for 16 bits possibly the highest.
  OP_FLOAT_TO_SIGNED,
  OP_FLOAT_TO_FLOAT,
  /// f64 to f32, rounding to odd, so that a second rounding to fewer bits is still exact.
  OP_FLOAT_TO_ODD,
  // From 32 or 64 bits to an f32 that rounds to a narrower float as the integer does.
  OP_UNSIGNED_TO_ODD,
  OP_SIGNED_TO_ODD,
  // Between f32 and the narrower PrerunDataType that the parameter names.
  OP_DECODE,
  OP_ENCODE,

  NUM_OPCODES
} Opcode;

typedef enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 } Outcome;

enum { NUM_LANE_SIZES = 5, MAX_LANE_SIZE = 16, MAX_LIBM_ROWS = 32 };

static inline int sizeClass(int size) { return __builtin_ctz((unsigned)size); }

/// `out` overlaps no input. Nothing need be aligned.
typedef void LaneKernel(void *restrict out, const void *a, const void *b, const void *c,
                        int64_t count, int parameter);

typedef void CopyKernel(Plane to, Plane from, int64_t rows, int64_t columns);

/// Element i of run j of `to` becomes element j of run i of `from`. Both have offsets. It does
/// nothing, and returns false, if the runs are shorter than a vector.
typedef bool TransposeKernel(Runs to, Runs from);

/// Lane i comes from `from + i * stride + offsets[i]`.
typedef void GatherKernel(void *restrict out, const char *from, int64_t stride, const void *offsets,
                          int64_t count);

/// Copies rows of `bytes`. Each is displaced in `from` by the 64-bit integer in its row of
/// `offsets`.
typedef void RowGatherKernel(Plane to, Plane from, Plane offsets, int64_t rows, int64_t bytes);

/// Fills dense rows with the 64-bit integers start + row * rowStep + column * columnStep.
typedef void IndexKernel(void *out, int64_t start, int64_t rowStep, int64_t columnStep,
                         int64_t rows, int64_t columns);

typedef struct {
  /// By the size class of the first operand, then of the result.
  LaneKernel *lanes[NUM_OPCODES][NUM_LANE_SIZES][NUM_LANE_SIZES];
  /// Only for some binary opcodes: a kernel that reads just the first lane of its second operand.
  LaneKernel *withUniform[NUM_OPCODES][NUM_LANE_SIZES];
  /// Only for some commutative opcodes.
  FoldKernel *fold[NUM_OPCODES][NUM_LANE_SIZES];
  /// Only for those whose order does not matter either. It combines each of `count` rows of
  /// `steps` lanes into one lane of `running`.
  FoldKernel *foldEachRow[NUM_OPCODES][NUM_LANE_SIZES];
  /// Per function of libm.h, the kernels for f32 and for f64.
  LaneKernel *libm[MAX_LIBM_ROWS][2];
  FusionKernels fusion;
  DotKernels dot;
  ReductionKernels reduction;
  RoundingSumsKernel *roundingSums;
  CopyKernel *copy[NUM_LANE_SIZES];
  TransposeKernel *transpose[NUM_LANE_SIZES];
  GatherKernel *gather[NUM_LANE_SIZES];
  RowGatherKernel *gatherRows;
  IndexKernel *index;
  /// By the size class of the keys, which are the first operand. The second is their table.
  LaneKernel *lookUp[2][NUM_LANE_SIZES];
} Kernels;

/// The widest build that this CPU runs and that the environment's PRERUN_ISA allows.
const Kernels *kernelsForThisMachine(void);

#endif // PRERUN_EVAL_KERNELS_H
