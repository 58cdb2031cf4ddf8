// The float ops of arith and math, and conversions to and from floats.

#include "passes/eval/libm.h"
#include "passes/eval/scalar/floats.h"

#include <float.h>
#include <math.h>

/// Operand `i` as an f32 or f64.
static Register decoded(ScalarOp *op, int i) {
  return op->in[i] == NO_REGISTER ? NO_REGISTER
                                  : decodeFloat(op->builder, op->in[i], op->inType[i]);
}

static Register rounded(ScalarOp *op, Register wide) { return roundFloat(op, wide, op->outType); }

static Register applied(ScalarOp *op, int parameter) {
  Register a = decoded(op, 0);
  return rounded(op, emitLanes(op->builder, op->opcode, sizeOf(op->builder, a), parameter, a,
                               decoded(op, 1), NO_REGISTER));
}

static bool plain(ScalarOp *op) {
  op->out[0] = applied(op, op->parameter);
  return true;
}

static bool sineAndCosine(ScalarOp *op) {
  op->out[0] = applied(op, libmRowOf(ref("math.sin")));
  op->out[1] = applied(op, libmRowOf(ref("math.cos")));
  return true;
}

/// It is defined as 1 / sqrt, so the root is rounded, and then the quotient.
static bool reciprocalRoot(ScalarOp *op) {
  op->in[0] = applied(op, 0);
  Register root = decoded(op, 0);
  Register one = emitFloat(op->builder, sizeOf(op->builder, root), 1);
  op->out[0] = rounded(op, emitBinary(op->builder, OP_FLOAT_DIVIDE, one, root));
  return true;
}

/// An addend too small to survive in the f64 sum of narrow floats may still break a tie. This
/// raises it to a size that survives, and is still far below the product's last bit.
static Register keptVisible(Builder *builder, Register addend, Register product) {
  Register least = emitBinary(builder, OP_FLOAT_MULTIPLY, emitUnary(builder, OP_FLOAT_ABS, product),
                              emitFloat(builder, F64_SIZE, 0x1p-30));
  least = emitBinary(builder, OP_FLOAT_MIN_NUMBER, least, emitFloat(builder, F64_SIZE, DBL_MAX));
  Register magnitude =
      emitBinary(builder, OP_FLOAT_MAXIMUM, emitUnary(builder, OP_FLOAT_ABS, addend), least);
  return emitSelect(builder, compareFloatWith(builder, EQUAL, addend, 0), addend,
                    emitBinary(builder, OP_FLOAT_COPY_SIGN, magnitude, addend));
}

static bool fusedMultiplyAdd(ScalarOp *op) {
  // f32 would round a narrow sum twice.
  int size = op->outType.size == F32_SIZE ? F32_SIZE : F64_SIZE;
  Register wide[3];
  for (int i = 0; i < 3; ++i)
    wide[i] = emitConversion(op->builder, OP_FLOAT_TO_FLOAT, size, decoded(op, i));
  if (op->outType.size < F32_SIZE)
    wide[2] = keptVisible(op->builder, wide[2],
                          emitBinary(op->builder, OP_FLOAT_MULTIPLY, wide[0], wide[1]));
  op->out[0] =
      rounded(op, emitLanes(op->builder, OP_FLOAT_FMA, size, 0, wide[0], wide[1], wide[2]));
  return true;
}

/// MLIR 22's description and expansion swap the bounds. Upstream has since corrected both to this.
static bool clamp(ScalarOp *op) {
  Builder *builder = op->builder;
  Register low = decoded(op, 1), high = decoded(op, 2);
  addPoison(op, compareFloats(builder, GREATER, low, high));
  Register capped = emitBinary(builder, OP_FLOAT_MINIMUM, decoded(op, 0), high);
  op->out[0] = rounded(op, emitBinary(builder, OP_FLOAT_MAXIMUM, capped, low));
  return true;
}

static bool integerPower(ScalarOp *op) {
  Builder *builder = op->builder;
  Register exponent = emitConversion(builder, OP_SIGN_EXTEND, sizeof(int64_t),
                                     signExtendInteger(builder, op->in[1], op->inType[1]));
  op->out[0] = rounded(op, emitBinary(builder, op->opcode, decoded(op, 0), exponent));
  return true;
}

static bool compare(ScalarOp *op) {
  // arith's predicates: false, seven ordered ones, their unordered twins, true.
  static const int ordered[] = {EQUAL,        GREATER,        GREATER | EQUAL,       LESS,
                                LESS | EQUAL, LESS | GREATER, LESS | EQUAL | GREATER};
  enum { FIRST_UNORDERED = 8, ONLY_UNORDERED = 14, ALWAYS = 15 };
  int64_t predicate = mlirIntegerAttrGetValueInt(opAttribute(op->op, "predicate"));
  int outcomes = predicate == 0                ? 0
                 : predicate < FIRST_UNORDERED ? ordered[predicate - 1]
                 : predicate < ONLY_UNORDERED  ? ordered[predicate - FIRST_UNORDERED] | UNORDERED
                 : predicate < ALWAYS          ? UNORDERED
                                               : LESS | EQUAL | GREATER | UNORDERED;
  op->out[0] = emitCompare(op->builder, op->opcode, outcomes, decoded(op, 0), decoded(op, 1));
  return true;
}

/// The parameter is how the magnitude compares with infinity.
static bool classify(ScalarOp *op) {
  Register magnitude = emitUnary(op->builder, OP_FLOAT_ABS, decoded(op, 0));
  op->out[0] = compareFloatWith(op->builder, op->parameter, magnitude, INFINITY);
  return true;
}

static bool isNormal(ScalarOp *op) {
  double smallest = smallestNormal(op->inType[0]);
  Register magnitude = emitUnary(op->builder, OP_FLOAT_ABS, decoded(op, 0));
  classify(op);
  op->out[0] = emitBinary(op->builder, OP_AND, op->out[0],
                          compareFloatWith(op->builder, GREATER | EQUAL, magnitude, smallest));
  return true;
}

/// In the order of arith's enum.
typedef enum { TO_NEAREST_EVEN, DOWNWARD, UPWARD, TOWARD_ZERO, TO_NEAREST_AWAY } RoundingMode;

/// Where `mode` rounds `exact` to `nearest`, its nearest even value in the result's type.
static Register roundsToNearest(ScalarOp *op, RoundingMode mode, Register exact, Register nearest) {
  Builder *builder = op->builder;
  if (mode == DOWNWARD || mode == UPWARD)
    return compareFloats(builder, (mode == DOWNWARD ? LESS : GREATER) | EQUAL, nearest, exact);
  Register magnitude = emitUnary(builder, OP_FLOAT_ABS, exact);
  nearest = emitUnary(builder, OP_FLOAT_ABS, nearest);
  if (mode == TOWARD_ZERO)
    return compareFloats(builder, LESS | EQUAL, nearest, magnitude);
  // A tie that went toward zero rounds the other way once it is the least bit larger.
  Register raised = emitWithConstant(builder, OP_ADD, magnitude, 1);
  ScalarOp trial = {.builder = builder, .poison = NO_REGISTER};
  Register other = decodeFloat(builder, roundFloat(&trial, raised, op->outType), op->outType);
  other = emitConversion(builder, OP_FLOAT_TO_FLOAT, sizeOf(builder, exact), other);
  return emitBinary(builder, OP_OR, compareFloats(builder, GREATER | EQUAL, nearest, magnitude),
                    compareFloats(builder, EQUAL, nearest, other));
}

static bool convertFloat(ScalarOp *op) {
  Builder *builder = op->builder;
  Register exact = decoded(op, 0);
  op->out[0] = rounded(op, exact);
  MlirAttribute attribute = mlirOperationGetInherentAttributeByName(op->op, ref("roundingmode"));
  RoundingMode mode = mlirAttributeIsNull(attribute)
                          ? TO_NEAREST_EVEN
                          : (RoundingMode)mlirIntegerAttrGetValueInt(attribute);
  // f8E8M0FNU takes only exact numbers, on which all modes agree.
  if (mode == TO_NEAREST_EVEN || op->outType.storage == PRERUN_FLOAT8_E8M0FNU)
    return true;
  // The lowering to LLVM only assumes that the mode is in force, and so rounds to nearest.
  Register nearest = emitConversion(builder, OP_FLOAT_TO_FLOAT, sizeOf(builder, exact),
                                    decodeFloat(builder, op->out[0], op->outType));
  Register agrees = roundsToNearest(op, mode, exact, nearest);
  requireUnlessPoison(op, emitBinary(builder, OP_OR, agrees, emitIsNan(builder, exact)),
                      REASON_FAULTY_CONVERSION);
  return true;
}

static bool fromInteger(ScalarOp *op) {
  op->out[0] =
      roundInteger(op, op->in[0], op->inType[0], op->opcode == OP_SIGNED_TO_FLOAT, op->outType);
  return true;
}

static bool toInteger(ScalarOp *op) {
  Builder *builder = op->builder;
  bool isSigned = op->opcode == OP_FLOAT_TO_SIGNED;
  int magnitudeBits = op->outType.bits - isSigned;
  Register wide = decoded(op, 0);
  int size = op->outType.size == 1 ? 2 : magnitudeBits < 32 ? 4 : 8;
  Register integer = emitConversion(
      builder, magnitudeBits < 64 ? OP_FLOAT_TO_SIGNED : OP_FLOAT_TO_UNSIGNED, size, wide);
  if (op->outType.bits < 32) {
    // One comparison does, as the kernel's answer for what its lane cannot hold is out of range
    // too.
    Register raised =
        emitWithConstant(builder, OP_ADD, integer, (uint64_t)isSigned << magnitudeBits);
    addPoison(op, emitCompare(builder, OP_COMPARE_UNSIGNED, GREATER, raised,
                              emitConstant(builder, size, (1U << op->outType.bits) - 1)));
  } else {
    double limit = ldexp(1, magnitudeBits);
    Register whole = emitUnary(builder, OP_FLOAT_TRUNCATE, wide);
    addPoison(op, compareFloatWith(builder, LESS | UNORDERED, whole, isSigned ? -limit : 0));
    addPoison(op, compareFloatWith(builder, GREATER | EQUAL, whole, limit));
  }
  op->out[0] = maskInteger(
      builder, emitConversion(builder, OP_ZERO_EXTEND, op->outType.size, integer), op->outType);
  return true;
}

const ScalarRule floatRules[] = {
    // Stands for every op in the libm table.
    {"arith.remf", plain, OP_FLOAT_LIBM, 0},
    {"arith.addf", plain, OP_FLOAT_ADD, 0},
    {"arith.subf", plain, OP_FLOAT_SUBTRACT, 0},
    {"arith.mulf", plain, OP_FLOAT_MULTIPLY, 0},
    {"arith.divf", plain, OP_FLOAT_DIVIDE, 0},
    {"arith.negf", plain, OP_FLOAT_NEGATE, 0},
    {"arith.minimumf", plain, OP_FLOAT_MINIMUM, 0},
    {"arith.maximumf", plain, OP_FLOAT_MAXIMUM, 0},
    {"arith.minnumf", plain, OP_FLOAT_MIN_NUMBER, 0},
    {"arith.maxnumf", plain, OP_FLOAT_MAX_NUMBER, 0},
    {"arith.cmpf", compare, OP_COMPARE_FLOAT, 0},
    {"arith.extf", convertFloat, OP_FLOAT_TO_FLOAT, 0},
    {"arith.truncf", convertFloat, OP_FLOAT_TO_FLOAT, 0},
    {"arith.sitofp", fromInteger, OP_SIGNED_TO_FLOAT, 0},
    {"arith.uitofp", fromInteger, OP_UNSIGNED_TO_FLOAT, 0},
    {"arith.fptosi", toInteger, OP_FLOAT_TO_SIGNED, 0},
    {"arith.fptoui", toInteger, OP_FLOAT_TO_UNSIGNED, 0},
    {"math.absf", plain, OP_FLOAT_ABS, 0},
    {"math.copysign", plain, OP_FLOAT_COPY_SIGN, 0},
    {"math.sqrt", plain, OP_FLOAT_SQRT, 0},
    {"math.rsqrt", reciprocalRoot, OP_FLOAT_SQRT, 0},
    {"math.floor", plain, OP_FLOAT_FLOOR, 0},
    {"math.ceil", plain, OP_FLOAT_CEIL, 0},
    {"math.trunc", plain, OP_FLOAT_TRUNCATE, 0},
    {"math.round", plain, OP_FLOAT_ROUND, 0},
    {"math.roundeven", plain, OP_FLOAT_ROUND_EVEN, 0},
    {"math.fma", fusedMultiplyAdd, OP_FLOAT_FMA, 0},
    {"math.clampf", clamp, OP_FLOAT_MAXIMUM, 0},
    {"math.fpowi", integerPower, OP_FLOAT_POWER_INTEGER, 0},
    {"math.sincos", sineAndCosine, OP_FLOAT_LIBM, 0},
    {"math.isnan", classify, OP_COMPARE_FLOAT, UNORDERED},
    {"math.isinf", classify, OP_COMPARE_FLOAT, EQUAL},
    {"math.isfinite", classify, OP_COMPARE_FLOAT, LESS},
    {"math.isnormal", isNormal, OP_COMPARE_FLOAT, LESS},
    {0},
};
