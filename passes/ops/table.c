#include "passes/ops/table.h"

#include "capi/core/op_descriptor.h"
#include "passes/ops/roles.h"

/// Each has the rows NAMERows, in NAME/rows.c.
#define FOR_EACH_DIALECT(DO)                                                                       \
  DO(affine)                                                                                       \
  DO(arith)                                                                                        \
  DO(bufferization) DO(builtin) DO(cf) DO(index) DO(linalg) DO(math) DO(ml_program) DO(quant)      \
      DO(scf) DO(tensor) DO(tosa)

#define DECLARE(name) extern const OpRow name##Rows[];
FOR_EACH_DIALECT(DECLARE)

static _Thread_local struct {
  int depth;
  struct {
    MlirIdentifier key;
    OpRow *value;
  } *rows;
  /// The last answer, since several questions about one op usually follow each other.
  MlirIdentifier lastName;
  OpRow *last, uncached;
} table;

/// The op's own row, with the gaps filled from its dialect's.
static OpRow findWrittenRow(MlirStringRef name) {
#define ENTRY(name) {#name ".", name##Rows},
  static const struct {
    const char *prefix;
    const OpRow *rows;
  } dialects[] = {FOR_EACH_DIALECT(ENTRY)};
  OpRow own = {0};
  for (size_t i = 0; i < COUNT_OF(dialects); ++i) {
    if (!refStartsWith(name, dialects[i].prefix))
      continue;
    const OpRow *row = dialects[i].rows;
    for (; strcmp(row->name, dialects[i].prefix) != 0; ++row)
      own = refEquals(name, row->name) ? *row : own;
    own.traits |= row->traits;
    own.mayTrap = own.mayTrap ? own.mayTrap : row->mayTrap;
  }
  return own;
}

static bool isUnreadByKernel(MlirOperation op, intptr_t operand) {
  return operandHasStaticShape(op, operand) &&
         descriptorReadsOnlyShape(opRowOf(op)->descriptor, op, operand);
}

static OpRow makeRow(MlirOperation op) {
  OpRow row = findWrittenRow(opName(op));
  row.descriptor = prerunOpDescriptorLookup(opName(op));
  if (!row.isUnread && bridgeOpIsStructured(op))
    row.isUnread = isUnreadByBody;
  if (!row.isUnread && row.descriptor)
    row.isUnread = isUnreadByKernel;
  if (!row.mayTrap && bridgeOpIsTerminator(op))
    row.mayTrap = neverTraps;
  return row;
}

void opTableOpen(void) { ++table.depth; }

void opTableClose(void) {
  if (--table.depth)
    return;
  for (ptrdiff_t i = 0; i < hmlen(table.rows); ++i)
    free(table.rows[i].value);
  hmfree(table.rows);
  table.lastName.ptr = NULL;
}

const OpRow *opRowOf(MlirOperation op) {
  static const OpRow none;
  if (mlirOperationIsNull(op))
    return &none;
  if (!table.depth) {
    table.uncached = makeRow(op);
    return &table.uncached;
  }
  MlirIdentifier name = mlirOperationGetName(op);
  if (name.ptr == table.lastName.ptr)
    return table.last;
  OpRow *row = hmget(table.rows, name);
  if (!row) {
    row = allocate(1, sizeof(OpRow));
    *row = makeRow(op);
    hmput(table.rows, name, row);
  }
  table.lastName = name;
  return table.last = row;
}

bool operandHasStaticShape(MlirOperation op, intptr_t operand) {
  MlirType type = operandType(op, operand);
  return mlirTypeIsARankedTensor(type) && typeHasStaticShape(type);
}

bool alwaysMayTrap(__attribute__((unused)) MlirOperation op) { return true; }
bool neverTraps(__attribute__((unused)) MlirOperation op) { return false; }

bool mayDivideByZero(MlirOperation op) {
  int64_t divisor;
  return !readLiteralInteger(mlirOperationGetOperand(op, 1), &divisor) || divisor <= 0;
}

bool readLiteralInteger(MlirValue value, int64_t *number) {
  MlirOperation op = definingOp(value);
  if (mlirOperationIsNull(op) || !bridgeOpIsConstantLike(op))
    return false;
  MlirAttribute attribute = bridgeOpGetConstantValue(op);
  if (mlirAttributeIsADenseIntElements(attribute) && mlirDenseElementsAttrIsSplat(attribute))
    attribute = mlirDenseElementsAttrGetSplatValue(attribute);
  if (!mlirAttributeIsAInteger(attribute))
    return false;
  MlirType type = mlirAttributeGetType(attribute);
  if (mlirTypeIsAInteger(type) && mlirIntegerTypeGetWidth(type) > 64)
    return false;
  *number = mlirIntegerAttrGetValueSInt(attribute);
  return true;
}
