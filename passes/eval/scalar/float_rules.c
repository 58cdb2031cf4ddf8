// The float ops of arith and math, and conversions to and from floats.

#include "passes/eval/libm.h"
#include "passes/eval/scalar/scalar.h"

#include <float.h>
#include <math.h>

enum { F32_SIZE = sizeof(float), F64_SIZE = sizeof(double) };

/// Operand `i` as an f32 or f64.
static Register decoded(ScalarOp *op, int i) {
  Element type = op->inType[i];
  if (op->in[i] == NO_REGISTER || type.size >= F32_SIZE)
    return op->in[i];
  return emitLanes(op->builder, OP_DECODE, F32_SIZE, (int)type.storage, op->in[i], NO_REGISTER,
                   NO_REGISTER);
}

static Register compareWith(Builder *builder, int outcomes, Register a, double b) {
  return emitCompare(builder, OP_COMPARE_FLOAT, outcomes, a,
                     emitFloat(builder, sizeOf(builder, a), b));
}

/// Rounds an f32 or f64 to the result's type, in a single rounding.
static Register rounded(ScalarOp *op, Register wide) {
  Builder *builder = op->builder;
  Element type = op->outType;
  if (type.size >= F32_SIZE)
    return emitConversion(builder, OP_FLOAT_TO_FLOAT, type.size, wide);
  if (sizeOf(builder, wide) == F64_SIZE)
    wide = emitConversion(builder, OP_FLOAT_TO_ODD, F32_SIZE, wide);
  // What the format has no encoding for is undefined.
  FloatSpecials specials = dataTypeFloatFormat(type.storage)->specials;
  if (specials == FLOAT_FINITE)
    addPoison(op, compareWith(builder, EQUAL | UNORDERED, emitUnary(builder, OP_FLOAT_ABS, wide),
                              INFINITY));
  if (specials == FLOAT_EXPONENT_ONLY)
    addPoison(op, compareWith(builder, LESS | EQUAL, wide, 0));
  return emitLanes(builder, OP_ENCODE, type.size, (int)type.storage, wide, NO_REGISTER,
                   NO_REGISTER);
}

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

/// Execution rounds the root, then the quotient.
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
  return emitSelect(builder, compareWith(builder, EQUAL, addend, 0), addend,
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

/// MLIR 22 both defines and expands it as max(min(value, first bound), second bound), although it
/// names the first bound "min".
static bool clamp(ScalarOp *op) {
  Builder *builder = op->builder;
  Register below = emitBinary(builder, OP_FLOAT_MINIMUM, decoded(op, 0), decoded(op, 1));
  op->out[0] = rounded(op, emitBinary(builder, OP_FLOAT_MAXIMUM, below, decoded(op, 2)));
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
  op->out[0] = compareWith(op->builder, op->parameter, magnitude, INFINITY);
  return true;
}

static bool isNormal(ScalarOp *op) {
  const FloatFormat *format = dataTypeFloatFormat(op->inType[0].storage);
  double smallest = ldexp(1, (format->specials != FLOAT_EXPONENT_ONLY) - format->bias);
  Register magnitude = emitUnary(op->builder, OP_FLOAT_ABS, decoded(op, 0));
  classify(op);
  op->out[0] = emitBinary(op->builder, OP_AND, op->out[0],
                          compareWith(op->builder, GREATER | EQUAL, magnitude, smallest));
  return true;
}

static bool convertFloat(ScalarOp *op) {
  // Execution only assumes another rounding mode, and does not apply it.
  MlirAttribute mode = mlirOperationGetInherentAttributeByName(op->op, ref("roundingmode"));
  if (!mlirAttributeIsNull(mode) && mlirIntegerAttrGetValueInt(mode) != 0)
    return false;
  op->out[0] = rounded(op, decoded(op, 0));
  return true;
}

/// A 64-bit integer that f64 holds exactly, and that rounds to 16 bits or fewer as `integer` does.
static Register withStickyBit(Builder *builder, Register integer, bool isSigned) {
  const uint64_t lost = 0x7ff, exactBelow = (uint64_t)1 << 53;
  Register carried =
      emitWithConstant(builder, OP_ADD, emitWithConstant(builder, OP_AND, integer, lost), lost);
  Register sticky =
      emitWithConstant(builder, OP_AND, emitBinary(builder, OP_OR, integer, carried), ~lost);
  Register magnitude = isSigned ? emitUnary(builder, OP_ABS, integer) : integer;
  Register isExact = emitCompare(builder, OP_COMPARE_UNSIGNED, LESS, magnitude,
                                 emitConstant(builder, sizeof(int64_t), exactBelow));
  return emitSelect(builder, isExact, integer, sticky);
}

static bool fromInteger(ScalarOp *op) {
  Builder *builder = op->builder;
  bool isSigned = op->opcode == OP_SIGNED_TO_FLOAT, isNarrow = op->outType.size < F32_SIZE;
  int from = op->inType[0].size;
  Register integer = isSigned ? signExtendInteger(builder, op->in[0], op->inType[0]) : op->in[0];
  if (isNarrow && from == sizeof(int64_t))
    integer = withStickyBit(builder, integer, isSigned);
  int size = !isNarrow ? op->outType.size : from < F32_SIZE ? F32_SIZE : F64_SIZE;
  op->out[0] = rounded(op, emitConversion(builder, op->opcode, size, integer));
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
    addPoison(op, compareWith(builder, LESS | UNORDERED, whole, isSigned ? -limit : 0));
    addPoison(op, compareWith(builder, GREATER | EQUAL, whole, limit));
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
