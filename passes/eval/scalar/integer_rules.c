// The integer ops of arith, math, index and affine.

#include "passes/eval/scalar/scalar.h"

#include "capi/bridge/queries.h"
#include "mlir-c/AffineMap.h"

/// A rule's parameter: how it reads its operands.
enum { UNSIGNED, SIGNED };

static Register widen(ScalarOp *op, Register lane, Element type, int signedness) {
  return signedness == SIGNED ? signExtendInteger(op->builder, lane, type) : lane;
}

static Register operand(ScalarOp *op, int i, int signedness) {
  return widen(op, op->in[i], op->inType[i], signedness);
}

static Register differs(ScalarOp *op, Register a, Register b) {
  return emitCompare(op->builder, OP_COMPARE_UNSIGNED, LESS | GREATER, a, b);
}

static Register compareWith(ScalarOp *op, Opcode opcode, int outcomes, Register a, uint64_t bits) {
  return emitCompare(op->builder, opcode, outcomes, a,
                     emitConstant(op->builder, sizeOf(op->builder, a), bits));
}

static bool plain(ScalarOp *op) {
  Register a = operand(op, 0, op->parameter);
  Register result = op->in[1] == NO_REGISTER
                        ? emitUnary(op->builder, op->opcode, a)
                        : emitBinary(op->builder, op->opcode, a, operand(op, 1, op->parameter));
  op->out[0] = maskInteger(op->builder, result, op->outType);
  return true;
}

static bool bitwise(ScalarOp *op) {
  op->out[0] = emitBinary(op->builder, op->opcode, op->in[0], op->in[1]);
  return true;
}

/// The upper half of the product, at the type's own width.
static Register highProduct(ScalarOp *op, int signedness) {
  Builder *builder = op->builder;
  Element type = op->inType[0];
  Register a = operand(op, 0, signedness), b = operand(op, 1, signedness);
  Register high = emitBinary(
      builder, signedness == SIGNED ? OP_MULTIPLY_HIGH_SIGNED : OP_MULTIPLY_HIGH_UNSIGNED, a, b);
  if (type.bits == 8 * type.size)
    return high;
  Register low = emitBinary(builder, OP_MULTIPLY, a, b);
  high = emitWithConstant(builder, OP_SHIFT_LEFT, high, 8U * type.size - type.bits);
  low = emitWithConstant(builder, OP_SHIFT_RIGHT_UNSIGNED, low, type.bits);
  return maskInteger(builder, emitBinary(builder, OP_OR, high, low), type);
}

static Register resize(ScalarOp *op, Register lane, Element from, Element to, int signedness) {
  Register resized =
      emitConversion(op->builder, signedness == SIGNED ? OP_SIGN_EXTEND : OP_ZERO_EXTEND, to.size,
                     widen(op, lane, from, to.bits > from.bits ? signedness : UNSIGNED));
  return signedness == UNSIGNED && to.bits >= from.bits ? resized
                                                        : maskInteger(op->builder, resized, to);
}

/// Where the result, read with `signedness`, is not the true one.
static Register overflowed(ScalarOp *op, int signedness) {
  Builder *builder = op->builder;
  Element type = op->outType;
  Opcode compare = signedness == SIGNED ? OP_COMPARE_SIGNED : OP_COMPARE_UNSIGNED;
  if (op->opcode == OP_ZERO_EXTEND)
    return differs(op, resize(op, op->out[0], type, op->inType[0], signedness), op->in[0]);
  Register a = operand(op, 0, signedness), result = widen(op, op->out[0], type, signedness);
  if (op->opcode == OP_SHIFT_LEFT) {
    Opcode back = signedness == SIGNED ? OP_SHIFT_RIGHT_SIGNED : OP_SHIFT_RIGHT_UNSIGNED;
    return differs(op, emitBinary(builder, back, result, op->in[1]), a);
  }
  if (op->opcode == OP_MULTIPLY) {
    Register sign = signedness == SIGNED
                        ? emitWithConstant(builder, OP_SHIFT_RIGHT_SIGNED, result, type.bits - 1U)
                        : emitConstant(builder, type.size, 0);
    return differs(op, highProduct(op, signedness), maskInteger(builder, sign, type));
  }
  Register movedBack =
      emitCompare(builder, compare, op->opcode == OP_ADD ? LESS : GREATER, result, a);
  return differs(op, movedBack, compareWith(op, compare, LESS, operand(op, 1, signedness), 0));
}

static void poisonOnOverflow(ScalarOp *op) {
  bool noSignedWrap, noUnsignedWrap;
  bridgeOpGetOverflowFlags(op->op, &noSignedWrap, &noUnsignedWrap);
  if (noSignedWrap)
    addPoison(op, overflowed(op, SIGNED));
  if (noUnsignedWrap)
    addPoison(op, overflowed(op, UNSIGNED));
}

static bool wrapping(ScalarOp *op) {
  plain(op);
  poisonOnOverflow(op);
  return true;
}

static bool isExact(const ScalarOp *op) {
  return !mlirAttributeIsNull(mlirOperationGetInherentAttributeByName(op->op, ref("isExact")));
}

static bool shift(ScalarOp *op) {
  Builder *builder = op->builder;
  Register shifted = emitBinary(builder, op->opcode, operand(op, 0, op->parameter), op->in[1]);
  op->out[0] =
      op->opcode == OP_SHIFT_RIGHT_UNSIGNED ? shifted : maskInteger(builder, shifted, op->outType);
  addPoison(op, compareWith(op, OP_COMPARE_UNSIGNED, GREATER | EQUAL, op->in[1], op->outType.bits));
  if (op->opcode == OP_SHIFT_LEFT)
    poisonOnOverflow(op);
  else if (isExact(op))
    addPoison(op, differs(op, emitBinary(builder, OP_SHIFT_LEFT, shifted, op->in[1]),
                          operand(op, 0, op->parameter)));
  return true;
}

static bool divide(ScalarOp *op) {
  Builder *builder = op->builder;
  useScalar(builder, op->operands[1]);
  emitRequirement(builder, compareWith(op, OP_COMPARE_UNSIGNED, GREATER, op->in[1], 0),
                  REASON_DIVISION);
  if (op->parameter == SIGNED) {
    uint64_t lowest = (uint64_t)1 << (op->outType.bits - 1);
    Register isSafe = compareWith(op, OP_COMPARE_UNSIGNED, LESS, op->in[1], 2 * lowest - 1);
    if (!isConstant(builder, isSafe) || !constantBits(builder, isSafe))
      isSafe = emitBinary(builder, OP_OR, isSafe,
                          compareWith(op, OP_COMPARE_UNSIGNED, LESS | GREATER, op->in[0], lowest));
    emitRequirement(builder, isSafe, REASON_DIVISION);
  }
  plain(op);
  if (isExact(op)) {
    Register product = emitBinary(builder, OP_MULTIPLY, op->out[0], op->in[1]);
    addPoison(op, differs(op, maskInteger(builder, product, op->outType), op->in[0]));
  }
  return true;
}

static bool power(ScalarOp *op) {
  Register hasInverse =
      emitBinary(op->builder, OP_OR, compareWith(op, OP_COMPARE_UNSIGNED, GREATER, op->in[0], 0),
                 compareWith(op, OP_COMPARE_SIGNED, GREATER | EQUAL, operand(op, 1, SIGNED), 0));
  emitRequirement(op->builder, hasInverse, REASON_DIVISION);
  return plain(op);
}

static bool countZeros(ScalarOp *op) {
  Element type = op->outType;
  Register count = emitUnary(op->builder, op->opcode, op->in[0]);
  op->out[0] = op->opcode == OP_LEADING_ZEROS
                   ? emitWithConstant(op->builder, OP_SUBTRACT, count, 8U * type.size - type.bits)
                   : emitWithConstant(op->builder, OP_MIN_UNSIGNED, count, type.bits);
  return true;
}

static bool addExtended(ScalarOp *op) {
  plain(op);
  op->out[1] = overflowed(op, UNSIGNED);
  return true;
}

static bool multiplyExtended(ScalarOp *op) {
  plain(op);
  op->out[1] = highProduct(op, op->parameter);
  return true;
}

static bool cast(ScalarOp *op) {
  op->out[0] = resize(op, op->in[0], op->inType[0], op->outType, op->parameter);
  poisonOnOverflow(op);
  return true;
}

static bool indexWidth(ScalarOp *op) {
  op->out[0] = emitConstant(op->builder, op->outType.size, op->outType.bits);
  return true;
}

/// In the order of arith's enum.
static const struct {
  const char *indexName;
  int signedness, outcomes;
} predicates[] = {
    {" eq>", UNSIGNED, EQUAL},    {" ne>", UNSIGNED, LESS | GREATER},
    {" slt>", SIGNED, LESS},      {" sle>", SIGNED, LESS | EQUAL},
    {" sgt>", SIGNED, GREATER},   {" sge>", SIGNED, GREATER | EQUAL},
    {" ult>", UNSIGNED, LESS},    {" ule>", UNSIGNED, LESS | EQUAL},
    {" ugt>", UNSIGNED, GREATER}, {" uge>", UNSIGNED, GREATER | EQUAL},
};

static bool compareAs(ScalarOp *op, size_t predicate) {
  if (predicate >= COUNT_OF(predicates))
    return false;
  int signedness = predicates[predicate].signedness;
  op->out[0] = emitCompare(
      op->builder, signedness == SIGNED ? OP_COMPARE_SIGNED : OP_COMPARE_UNSIGNED,
      predicates[predicate].outcomes, operand(op, 0, signedness), operand(op, 1, signedness));
  return true;
}

static bool compareIntegers(ScalarOp *op) {
  return compareAs(op, (size_t)mlirIntegerAttrGetValueInt(opAttribute(op->op, "predicate")));
}

static bool compareIndices(ScalarOp *op) {
  // The C API can read an enum attribute only as text.
  char *text = attributeToText(opAttribute(op->op, "pred"));
  size_t predicate = 0;
  while (predicate < COUNT_OF(predicates) && !strstr(text, predicates[predicate].indexName))
    ++predicate;
  free(text);
  return compareAs(op, predicate);
}

/// Combines the map's results with the rule's opcode.
static bool affine(ScalarOp *op) {
  MlirAffineMap map = mlirAffineMapAttrGetValue(opAttribute(op->op, "map"));
  intptr_t count = mlirOperationGetNumOperands(op->op);
  Register *inputs = allocate((size_t)count, sizeof(Register));
  for (intptr_t i = 0; i < count; ++i)
    inputs[i] = op->operands[i].value;
  for (intptr_t i = 0; i < mlirAffineMapGetNumResults(map); ++i) {
    Register result =
        emitAffineExpression(op->builder, mlirAffineMapGetResult(map, i), op->indexBits, inputs,
                             inputs + mlirAffineMapGetNumDims(map));
    op->out[0] = i ? emitBinary(op->builder, op->opcode, op->out[0], result) : result;
  }
  free(inputs);
  return mlirAffineMapGetNumResults(map) > 0;
}

/// An op that arith and index both have.
#define BOTH(arithName, indexName, ...)                                                            \
  {"arith." arithName, __VA_ARGS__}, { "index." indexName, __VA_ARGS__ }

const ScalarRule integerRules[] = {
    BOTH("addi", "add", wrapping, OP_ADD, UNSIGNED),
    BOTH("subi", "sub", wrapping, OP_SUBTRACT, UNSIGNED),
    BOTH("muli", "mul", wrapping, OP_MULTIPLY, UNSIGNED),
    BOTH("andi", "and", bitwise, OP_AND, UNSIGNED),
    BOTH("ori", "or", bitwise, OP_OR, UNSIGNED),
    BOTH("xori", "xor", bitwise, OP_XOR, UNSIGNED),
    BOTH("shli", "shl", shift, OP_SHIFT_LEFT, UNSIGNED),
    BOTH("shrui", "shru", shift, OP_SHIFT_RIGHT_UNSIGNED, UNSIGNED),
    BOTH("shrsi", "shrs", shift, OP_SHIFT_RIGHT_SIGNED, SIGNED),
    BOTH("divui", "divu", divide, OP_DIVIDE_UNSIGNED, UNSIGNED),
    BOTH("divsi", "divs", divide, OP_DIVIDE_SIGNED, SIGNED),
    BOTH("ceildivui", "ceildivu", divide, OP_CEIL_DIVIDE_UNSIGNED, UNSIGNED),
    BOTH("ceildivsi", "ceildivs", divide, OP_CEIL_DIVIDE_SIGNED, SIGNED),
    BOTH("floordivsi", "floordivs", divide, OP_FLOOR_DIVIDE_SIGNED, SIGNED),
    BOTH("remui", "remu", divide, OP_REMAINDER_UNSIGNED, UNSIGNED),
    BOTH("remsi", "rems", divide, OP_REMAINDER_SIGNED, SIGNED),
    BOTH("minui", "minu", bitwise, OP_MIN_UNSIGNED, UNSIGNED),
    BOTH("minsi", "mins", plain, OP_MIN_SIGNED, SIGNED),
    BOTH("maxui", "maxu", bitwise, OP_MAX_UNSIGNED, UNSIGNED),
    BOTH("maxsi", "maxs", plain, OP_MAX_SIGNED, SIGNED),
    BOTH("index_cast", "casts", cast, OP_ZERO_EXTEND, SIGNED),
    BOTH("index_castui", "castu", cast, OP_ZERO_EXTEND, UNSIGNED),
    {"arith.extsi", cast, OP_ZERO_EXTEND, SIGNED},
    {"arith.extui", cast, OP_ZERO_EXTEND, UNSIGNED},
    {"arith.trunci", cast, OP_ZERO_EXTEND, UNSIGNED},
    {"arith.addui_extended", addExtended, OP_ADD, UNSIGNED},
    {"arith.mului_extended", multiplyExtended, OP_MULTIPLY, UNSIGNED},
    {"arith.mulsi_extended", multiplyExtended, OP_MULTIPLY, SIGNED},
    {"arith.cmpi", compareIntegers, OP_COMPARE_SIGNED, 0},
    {"index.cmp", compareIndices, OP_COMPARE_SIGNED, 0},
    {"index.sizeof", indexWidth, OP_CONSTANT, 0},
    {"math.absi", plain, OP_ABS, SIGNED},
    {"math.ctlz", countZeros, OP_LEADING_ZEROS, UNSIGNED},
    {"math.cttz", countZeros, OP_TRAILING_ZEROS, UNSIGNED},
    {"math.ctpop", plain, OP_COUNT_ONES, UNSIGNED},
    {"math.ipowi", power, OP_POWER, SIGNED},
    {"affine.apply", affine, OP_ADD, 0},
    {"affine.min", affine, OP_MIN_SIGNED, 0},
    {"affine.max", affine, OP_MAX_SIGNED, 0},
    {0},
};
