// Runs a fusion. A lane kernel is bound by its loads and stores, of which a step needs one at most.

#include "passes/eval/kernels/narrow_vectors.h"

#ifdef __AVX2__

/// Choosing the next step takes some cycles, so a block has as many vectors as the registers allow.
enum {
  BLOCK_VECTORS = VECTOR_BYTES == 64 ? 8 : 12,
  BLOCK_LANES = BLOCK_VECTORS * FLOATS_IN_VECTOR
};

ALWAYS_INLINE int64_t bytesOfLane(LaneFormat format) {
  return format == LANES_UNIFORM                      ? 0
         : format == LANES_F32 || format == LANES_I32 ? 4
         : format == LANES_I8 || format == LANES_U8   ? 1
                                                      : 2;
}

ALWAYS_INLINE Floats loadLanes(LaneFormat format, const char *from) {
  switch (format) {
  case LANES_UNIFORM:
    return splat(*(const F32 *)from);
  case LANES_BF16:
    return loadBFloats(from);
  case LANES_F16:
    return loadHalves(from);
  case LANES_I8:
    return INTRINSIC(cvtepi32_ps)(INTRINSIC(cvtepi8_epi32)(LOAD_BYTES(from)));
  case LANES_U8:
    return INTRINSIC(cvtepi32_ps)(INTRINSIC(cvtepu8_epi32)(LOAD_BYTES(from)));
  case LANES_I16:
    return INTRINSIC(cvtepi32_ps)(INTRINSIC(cvtepi16_epi32)(LOAD_SHORTS(from)));
  case LANES_U16:
    return INTRINSIC(cvtepi32_ps)(INTRINSIC(cvtepu16_epi32)(LOAD_SHORTS(from)));
  case LANES_I32:
    return INTRINSIC(cvtepi32_ps)((Packed)loadVector(from));
  default:
    return (Floats)loadVector(from);
  }
}

ALWAYS_INLINE void storeLanes(LaneFormat format, char *to, Floats a, Floats b) {
  bool isInteger = format == LANES_I32;
  if (format == LANES_BF16) {
    storeBFloats(to, a, b);
  } else if (format == LANES_F16) {
    storeHalves(to, a, b);
  } else if (format == LANES_I16) {
    storeShorts(to, a, b);
  } else {
    storeVector(to, isInteger ? (Bits)INTRINSIC(cvttps_epi32)(a) : (Bits)a);
    storeVector(to + VECTOR_BYTES, isInteger ? (Bits)INTRINSIC(cvttps_epi32)(b) : (Bits)b);
  }
}

#if VECTOR_BYTES == 64
#define TO_INTEGER(x, direction) _mm512_roundscale_ps(x, (direction) | _MM_FROUND_NO_EXC)
#else
#define TO_INTEGER(x, direction) _mm256_round_ps(x, (direction) | _MM_FROUND_NO_EXC)
#endif

ALWAYS_INLINE Bits pick(Signed mask, Bits ifSet, Bits ifClear) {
  return (ifSet & (Bits)mask) | (ifClear & ~(Bits)mask);
}

/// Of two zeros, the instructions give the second, so both orders together decide the sign.
ALWAYS_INLINE Floats extreme(bool isMinimum, bool skipsNans, Floats x, Floats y) {
  Bits result = isMinimum ? (Bits)INTRINSIC(min_ps)(x, y) | (Bits)INTRINSIC(min_ps)(y, x)
                          : (Bits)INTRINSIC(max_ps)(x, y) & (Bits)INTRINSIC(max_ps)(y, x);
  if (!eitherHasNan(x, y))
    return (Floats)result;
  return (Floats)(skipsNans ? pick(areNans(x), (Bits)y, pick(areNans(y), (Bits)x, result))
                            : pick(areNans(x) | areNans(y), (Bits)(x + y), result));
}

ALWAYS_INLINE Floats apply(FusionAction action, LaneFormat format, Floats x, const char *lanes) {
  switch (action) {
  case FUSION_LOAD:
    return loadLanes(format, lanes);
  case FUSION_ADD:
    return x + loadLanes(format, lanes);
  case FUSION_MULTIPLY:
    return x * loadLanes(format, lanes);
  case FUSION_SUBTRACT:
    return x - loadLanes(format, lanes);
  case FUSION_SUBTRACT_FROM:
    return loadLanes(format, lanes) - x;
  case FUSION_DIVIDE:
    return x / loadLanes(format, lanes);
  case FUSION_DIVIDE_INTO:
    return loadLanes(format, lanes) / x;
  case FUSION_MINIMUM:
  case FUSION_MAXIMUM:
    return extreme(action == FUSION_MINIMUM, false, x, loadLanes(format, lanes));
  case FUSION_MIN_NUMBER:
  case FUSION_MAX_NUMBER:
    return extreme(action == FUSION_MIN_NUMBER, true, x, loadLanes(format, lanes));
  case FUSION_NARROW:
    return format == LANES_BF16 ? nearestBFloat(x) : nearestHalf(x);
  case FUSION_NEGATE:
    return -x;
  case FUSION_ABS:
    return (Floats)((Bits)x & ~signBit);
  case FUSION_SQRT:
    return INTRINSIC(sqrt_ps)(x);
  case FUSION_FLOOR:
    return TO_INTEGER(x, _MM_FROUND_TO_NEG_INF);
  case FUSION_CEIL:
    return TO_INTEGER(x, _MM_FROUND_TO_POS_INF);
  case FUSION_TRUNCATE:
    return TO_INTEGER(x, _MM_FROUND_TO_ZERO);
  default:
    return TO_INTEGER(x, _MM_FROUND_TO_NEAREST_INT);
  }
}

/// A bound that is neither zero nor NaN takes one instruction, which gives its second operand if
/// either is a NaN.
ALWAYS_INLINE bool applyPlainBound(FusionAction action, Floats *held, float bound) {
  bool skipsNans = action == FUSION_MIN_NUMBER || action == FUSION_MAX_NUMBER;
  bool isMinimum = action == FUSION_MINIMUM || action == FUSION_MIN_NUMBER;
  if (!__builtin_islessgreater(bound, 0))
    return false;
  UNROLLED for (int64_t i = 0; i < BLOCK_VECTORS; ++i) {
    Floats a = skipsNans ? held[i] : splat(bound), b = skipsNans ? splat(bound) : held[i];
    held[i] = isMinimum ? INTRINSIC(min_ps)(a, b) : INTRINSIC(max_ps)(a, b);
  }
  return true;
}

ALWAYS_INLINE void runStep(FusionAction action, LaneFormat format, Floats *held,
                           const FusionStep *step, int64_t row, int64_t column) {
  const int64_t size = bytesOfLane(format), vectorBytes = FLOATS_IN_VECTOR * size;
  char *lanes = step->data + (row * step->rowStride + column * size);
  // The compiler would otherwise keep an offset for each vector, and run out of registers.
  __asm__("" : "+r"(lanes));
  if (isExtreme(action) && format == LANES_UNIFORM &&
      applyPlainBound(action, held, *(const F32 *)lanes))
    return;
  if (action < FUSION_STORE)
    prefetchAhead(lanes, BLOCK_LANES * size);
  UNROLLED for (int64_t i = 0; i < BLOCK_VECTORS; i += 2) {
    if (action == FUSION_STORE) {
      storeLanes(format, lanes + i * vectorBytes, held[i], held[i + 1]);
      continue;
    }
    if (action == FUSION_NARROW && format == LANES_BF16)
      shortenNans(&held[i], &held[i + 1]);
    held[i] = apply(action, format, held[i], lanes + i * vectorBytes);
    held[i + 1] = apply(action, format, held[i + 1], lanes + (i + 1) * vectorBytes);
  }
}

#define STEP(action, format)                                                                       \
  case FUSION_OPERATION(FUSION_##action, LANES_##format):                                          \
    runStep(FUSION_##action, LANES_##format, held, step, row, column);                             \
    break;
#define FLOAT_STEPS(action) STEP(action, F32) STEP(action, BF16) STEP(action, F16)
#define EXTREME_STEPS(action) FLOAT_STEPS(action) STEP(action, UNIFORM)
#define READING_STEPS(action)                                                                      \
  EXTREME_STEPS(action)                                                                            \
  STEP(action, I8) STEP(action, U8) STEP(action, I16) STEP(action, U16) STEP(action, I32)

static void runFusion(const FusionStep *steps, int numSteps, int64_t rows, int64_t columns) {
  Floats held[BLOCK_VECTORS] = {0};
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t next = 0; next < columns; next += BLOCK_LANES) {
      int64_t column = minInt(next, columns - BLOCK_LANES);
      for (const FusionStep *step = steps; step < steps + numSteps; ++step)
        switch (step->operation) {
          READING_STEPS(LOAD)
          READING_STEPS(ADD)
          READING_STEPS(MULTIPLY)
          READING_STEPS(SUBTRACT)
          READING_STEPS(SUBTRACT_FROM)
          READING_STEPS(DIVIDE)
          READING_STEPS(DIVIDE_INTO)
          EXTREME_STEPS(MINIMUM)
          EXTREME_STEPS(MAXIMUM)
          EXTREME_STEPS(MIN_NUMBER)
          EXTREME_STEPS(MAX_NUMBER)
          FLOAT_STEPS(STORE)
          STEP(STORE, I16)
          STEP(STORE, I32)
          STEP(NARROW, BF16)
          STEP(NARROW, F16)
          STEP(NEGATE, F32)
          STEP(ABS, F32)
          STEP(SQRT, F32)
          STEP(FLOOR, F32)
          STEP(CEIL, F32)
          STEP(TRUNCATE, F32)
          STEP(ROUND_EVEN, F32)
        default:
          __builtin_unreachable();
        }
    }
}

DEFINE_ADDER(addFusionKernels) { kernels->fusion = (FusionKernels){runFusion, BLOCK_LANES}; }

#else

DEFINE_ADDER(addFusionKernels) { kernels->fusion = (FusionKernels){0}; }

#endif
