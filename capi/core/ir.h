// Shorthands for reading and building IR through MLIR's C API.

#ifndef PRERUN_CORE_IR_H
#define PRERUN_CORE_IR_H

#include "capi/bridge/queries.h"
#include "capi/core/support.h"

#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/BuiltinTypes.h"

#include <assert.h>

/// The loop body must not erase the current item.
#define FOR_EACH_BLOCK(block, region)                                                              \
  for (MlirBlock block = mlirRegionGetFirstBlock(region); !mlirBlockIsNull(block);                 \
       block = mlirBlockGetNextInRegion(block))
#define FOR_EACH_OP(op, block)                                                                     \
  for (MlirOperation op = mlirBlockGetFirstOperation(block); !mlirOperationIsNull(op);             \
       op = mlirOperationGetNextInBlock(op))
#define FOR_EACH_USE(use, value)                                                                   \
  for (MlirOpOperand use = mlirValueGetFirstUse(value); !mlirOpOperandIsNull(use);                 \
       use = mlirOpOperandGetNextUse(use))

/// Visits `root` and every op inside it, parents first, without recursion. The second form does not
/// go inside an op for which `skips` holds once the loop body has run.
#define FOR_EACH_NESTED_OP(op, root) FOR_EACH_NESTED_OP_SKIPPING (op, root, false)
#define FOR_EACH_NESTED_OP_SKIPPING(op, root, skips)                                               \
  for (MlirOperation op = (root); !mlirOperationIsNull(op); op = nextNestedOp(root, op, skips))
MlirOperation nextNestedOp(MlirOperation root, MlirOperation op, bool skipsRegions);

static inline MlirStringRef opName(MlirOperation op) { return bridgeOpGetName(op); }
static inline bool opIs(MlirOperation op, const char *name) {
  return !mlirOperationIsNull(op) && refEquals(opName(op), name);
}
static inline MlirAttribute opAttribute(MlirOperation op, const char *name) {
  return mlirOperationGetAttributeByName(op, ref(name));
}
static inline MlirType operandType(MlirOperation op, intptr_t index) {
  return mlirValueGetType(mlirOperationGetOperand(op, index));
}
static inline MlirType resultType(MlirOperation op, intptr_t index) {
  return mlirValueGetType(mlirOperationGetResult(op, index));
}
static inline bool valueIsUsed(MlirValue value) {
  return !mlirOpOperandIsNull(mlirValueGetFirstUse(value));
}

static inline bool valueHasOneUse(MlirValue value) {
  return valueIsUsed(value) &&
         mlirOpOperandIsNull(mlirOpOperandGetNextUse(mlirValueGetFirstUse(value)));
}

/// The entry block of region `index`, or null if the region is empty.
static inline MlirBlock opBlock(MlirOperation op, intptr_t index) {
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, index));
}

/// Null for an empty block. MLIR does not take an unregistered op for a terminator, but this does.
MlirOperation blockLastOp(MlirBlock block);

/// Null for a block argument.
static inline MlirOperation definingOp(MlirValue value) {
  return mlirValueIsAOpResult(value) ? mlirOpResultGetOwner(value) : (MlirOperation){NULL};
}

/// The block that has `value` as an argument, or that holds its op.
static inline MlirBlock blockOfValue(MlirValue value) {
  return mlirValueIsAOpResult(value) ? mlirOperationGetBlock(mlirOpResultGetOwner(value))
                                     : mlirBlockArgumentGetOwner(value);
}

static inline bool valueIsTensor(MlirValue value) {
  return mlirTypeIsATensor(mlirValueGetType(value));
}

/// An element of the op's attribute `name`, which is a dense array of i64.
static inline int64_t opArrayElement(MlirOperation op, const char *name, intptr_t index) {
  return mlirDenseI64ArrayGetElement(opAttribute(op, name), index);
}

/// Whether the type of a result of `op`, or of an argument of one of its blocks, passes `test`.
bool opDefinesType(MlirOperation op, bool (*test)(MlirType));

/// Whether `op` is `ancestor` or lies inside it.
bool opIsWithin(MlirOperation op, MlirOperation ancestor);

/// The element type of a shaped type, and any other type itself.
static inline MlirType elementTypeOf(MlirType type) { return bridgeTypeGetElementType(type); }

/// The tensor type of the same shape with another element type.
MlirType withElementType(MlirType tensor, MlirType element);

static inline MlirType rankZeroType(MlirType element) {
  return mlirRankedTensorTypeGet(0, NULL, element, mlirAttributeGetNull());
}

/// Whether it is `index`, or a signless integer of at most 64 bits.
static inline bool typeIsMachineInteger(MlirType type) {
  return mlirTypeIsAIndex(type) || (mlirTypeIsAInteger(type) && mlirIntegerTypeIsSignless(type) &&
                                    mlirIntegerTypeGetWidth(type) <= 64);
}

/// True for a type that is not shaped.
bool typeHasStaticShape(MlirType type);

/// The elements of a type with a static shape, saturating. 1 for a type that is not shaped.
int64_t typeElementCount(MlirType type);

int valueCountUses(MlirValue value);
bool opIsUsed(MlirOperation op);

/// Empty for an op that is not a symbol.
MlirStringRef symbolName(MlirOperation op);
bool symbolIsPublic(MlirOperation op);
/// Whether nothing outside its module can refer to the symbol.
bool symbolIsPrivate(MlirOperation op);

/// The first attribute of `op`, or property if it is unregistered, that passes `test`, or null.
MlirAttribute opFindAttribute(MlirOperation op, bool (*test)(MlirAttribute));

/// An element of a list such as `arg_attrs`. Null if the list is null or malformed.
MlirAttribute dictionaryAt(MlirAttribute array, intptr_t index);

/// Null if the argument has no such attribute.
MlirAttribute functionArgumentAttribute(MlirOperation function, intptr_t index, const char *name);

MlirNamedAttribute namedAttribute(const char *name, MlirAttribute value);

/// A detached op without regions. `result` may be null.
MlirOperation createOp(const char *name, MlirLocation location, intptr_t numOperands,
                       const MlirValue *operands, MlirType result, intptr_t numAttributes,
                       const MlirNamedAttribute *attributes);

/// Puts the detached `op` before `anchor`, and returns it.
MlirOperation insertBefore(MlirOperation anchor, MlirOperation op);

/// Puts a new op, with the location of `anchor`, before it, and returns its result. `result` and
/// `attribute` may be null.
MlirValue emitBefore(MlirOperation anchor, const char *name, intptr_t numOperands,
                     const MlirValue *operands, MlirType result,
                     const MlirNamedAttribute *attribute);

/// `root` and every op inside it, parents first, as an stb_ds array that the caller frees. With
/// `name`, only the ops of that name.
MlirOperation *collectOps(MlirOperation root, const char *name);

/// Puts an op without the results set in `erase`, which are unused, in the place of `op`.
void eraseResults(MlirOperation op, const bool *erase);

#endif // PRERUN_CORE_IR_H
