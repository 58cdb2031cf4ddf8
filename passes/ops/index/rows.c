#include "passes/ops/interpreter/rule.h"
#include "passes/ops/shapes/common.h"

static Register indexWidth(ScalarOp *op) {
  return emitConstant(op->builder, op->outType.size, op->outType.bits);
}

static Register compareIndices(ScalarOp *op) {
  static const char *const names[] = {" eq>",  " ne>",  " slt>", " sle>", " sgt>",
                                      " sge>", " ult>", " ule>", " ugt>", " uge>"};
  // The C API can read an enum attribute only as text.
  char *text = attributeToText(opAttribute(op->op, "pred"));
  size_t predicate = 0;
  while (predicate < COUNT_OF(names) && !strstr(text, names[predicate]))
    ++predicate;
  free(text);
  return emitIntegerComparison(op, predicate);
}

const OpRow indexRows[] = {
    {"index.add", .scalar = {emitWrapping, OP_ADD, UNSIGNED}},
    {"index.and", .scalar = {emitBitwise, OP_AND, UNSIGNED}},
    {"index.casts", .scalar = {emitIntegerCast, OP_ZERO_EXTEND, SIGNED}},
    {"index.castu", .scalar = {emitIntegerCast, OP_ZERO_EXTEND, UNSIGNED}},
    {"index.ceildivs", .scalar = {emitDivision, OP_CEIL_DIVIDE_SIGNED, SIGNED}},
    {"index.ceildivu", .scalar = {emitDivision, OP_CEIL_DIVIDE_UNSIGNED, UNSIGNED}},
    {"index.cmp", .scalar = {compareIndices, OP_COMPARE_SIGNED, 0}},
    {"index.divs", .scalar = {emitDivision, OP_DIVIDE_SIGNED, SIGNED}},
    {"index.divu", .scalar = {emitDivision, OP_DIVIDE_UNSIGNED, UNSIGNED}},
    {"index.floordivs", .scalar = {emitDivision, OP_FLOOR_DIVIDE_SIGNED, SIGNED}},
    {"index.maxs", .scalar = {emitIntegerOp, OP_MAX_SIGNED, SIGNED}},
    {"index.maxu", .scalar = {emitBitwise, OP_MAX_UNSIGNED, UNSIGNED}},
    {"index.mins", .scalar = {emitIntegerOp, OP_MIN_SIGNED, SIGNED}},
    {"index.minu", .scalar = {emitBitwise, OP_MIN_UNSIGNED, UNSIGNED}},
    {"index.mul", .scalar = {emitWrapping, OP_MULTIPLY, UNSIGNED}},
    {"index.or", .scalar = {emitBitwise, OP_OR, UNSIGNED}},
    {"index.rems", .scalar = {emitDivision, OP_REMAINDER_SIGNED, SIGNED}},
    {"index.remu", .scalar = {emitDivision, OP_REMAINDER_UNSIGNED, UNSIGNED}},
    {"index.shl", .scalar = {emitShift, OP_SHIFT_LEFT, UNSIGNED}},
    {"index.shrs", .scalar = {emitShift, OP_SHIFT_RIGHT_SIGNED, SIGNED}},
    {"index.shru", .scalar = {emitShift, OP_SHIFT_RIGHT_UNSIGNED, UNSIGNED}},
    {"index.sizeof", .scalar = {indexWidth, OP_CONSTANT, 0}, .traits = TRAIT_SELF_CONTAINED},
    {"index.sub", .scalar = {emitWrapping, OP_SUBTRACT, UNSIGNED}},
    {"index.xor", .scalar = {emitBitwise, OP_XOR, UNSIGNED}},
    {"index.", .shapes.inferValues = inferByFolder},
};
