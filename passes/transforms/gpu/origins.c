#include "passes/transforms/gpu/origins.h"

#include "capi/core/functions.h"
#include "passes/transforms/gpu/attributes.h"
#include "passes/transforms/gpu/launches.h"

#include "mlir-c/Dialect/GPU.h"

enum { UnknownShift = 1 };

static uint64_t noShift(MlirOperation op) {
  (void)op;
  return 0;
}

static uint64_t unknownShift(MlirOperation op) {
  (void)op;
  return UnknownShift;
}

static bool readStaticOffset(MlirType type, int64_t *offset) {
  if (!mlirTypeIsAMemRef(type))
    return false;
  int64_t *strides = allocate((size_t)mlirShapedTypeGetRank(type), sizeof *strides);
  bool isStrided =
      mlirLogicalResultIsSuccess(mlirMemRefTypeGetStridesAndOffset(type, strides, offset));
  free(strides);
  return isStrided && !mlirShapedTypeIsDynamicStrideOrOffset(*offset);
}

static uint64_t shiftByOffsets(MlirOperation op) {
  int64_t from, to;
  if (!readStaticOffset(operandType(op, 0), &from) || !readStaticOffset(resultType(op, 0), &to))
    return UnknownShift;
  if (from == to)
    return 0;
  MlirType element = elementTypeOf(resultType(op, 0));
  unsigned bits = mlirTypeIsAInteger(element) ? mlirIntegerTypeGetWidth(element)
                  : mlirTypeIsAFloat(element) ? mlirFloatTypeGetWidth(element)
                                              : 0;
  // The size of any other element depends on the lowering.
  bool hasFixedSize = bits >= 8 && (bits & (bits - 1)) == 0;
  return hasFixedSize ? ((uint64_t)to - (uint64_t)from) * (bits / 8) : UnknownShift;
}

static uint64_t shiftByOperand(MlirOperation op) {
  int64_t bytes;
  return readConstantInteger(mlirOperationGetOperand(op, 1), &bytes) ? (uint64_t)bytes
                                                                     : UnknownShift;
}

typedef struct {
  const char *name;
  uint64_t (*shift)(MlirOperation op);
  /// Each result is a view of the operand at its position. Otherwise only the first is.
  bool viewsEachOperand;
} ViewKind;

static const ViewKind viewKinds[] = {
    {"llvm.addrspacecast", unknownShift, false},
    {"llvm.getelementptr", unknownShift, false},
    {"memref.assume_alignment", noShift, false},
    {"memref.cast", noShift, false},
    {"memref.collapse_shape", noShift, false},
    {"memref.distinct_objects", noShift, true},
    {"memref.expand_shape", noShift, false},
    {"memref.extract_strided_metadata", shiftByOffsets, false},
    {"memref.memory_space_cast", unknownShift, false},
    {"memref.reinterpret_cast", shiftByOffsets, false},
    {"memref.reshape", noShift, false},
    {"memref.subview", shiftByOffsets, false},
    {"memref.transpose", noShift, false},
    {"memref.view", shiftByOperand, false},
};

/// Null unless the result at `position` is a view of the operand there.
static const ViewKind *viewKindAt(MlirOperation op, intptr_t position) {
  MlirStringRef name = opName(op);
  for (const ViewKind *kind = viewKinds; kind < viewKinds + COUNT_OF(viewKinds); ++kind)
    if (refEquals(name, kind->name))
      return position == 0 || kind->viewsEachOperand ? kind : NULL;
  return NULL;
}

MlirValue viewOfOperand(MlirOperation op, intptr_t operand) {
  return viewKindAt(op, operand) ? mlirOperationGetResult(op, operand) : (MlirValue){NULL};
}

bool opGivesIndependentBuffer(MlirOperation op) {
  return opIs(op, "memref.alloc") || opIs(op, "memref.alloca") || opIs(op, "memref.get_global") ||
         opIs(op, "gpu.alloc") || opIs(op, "gpu.dynamic_shared_memory") ||
         opIs(op, "llvm.alloca") || opIs(op, "llvm.mlir.addressof");
}

bool typeMayBeAddress(MlirType type) {
  if (mlirTypeIsAVector(type))
    type = elementTypeOf(type);
  return !mlirTypeIsAIndex(type) && !mlirTypeIsAInteger(type) && !mlirTypeIsAFloat(type) &&
         !mlirTypeIsAComplex(type) && !mlirTypeIsAGPUAsyncTokenType(type);
}

static OriginKind kindOfRoot(MlirValue root) {
  if (mlirValueIsABlockArgument(root)) {
    MlirBlock block = mlirBlockArgumentGetOwner(root);
    MlirOperation owner = mlirBlockGetParentOperation(block);
    if (opIsFunctionLike(owner) && mlirBlockEqual(block, opBlock(owner, 0)))
      return OriginArgument;
  }
  return !typeMayBeAddress(mlirValueGetType(root)) || opGivesIndependentBuffer(definingOp(root))
             ? OriginIndependent
             : OriginOpaque;
}

BufferOrigin originOf(OriginMap **known, MlirValue value) {
  struct {
    MlirValue value;
    uint64_t shift;
  } *views = NULL;
  while (hmgeti(*known, value.ptr) < 0) {
    // Entered before its source, because views in an unreachable block may form a cycle.
    hmput(*known, value.ptr, ((BufferOrigin){kindOfRoot(value), value, 0}));
    MlirOperation op = definingOp(value);
    if (mlirOperationIsNull(op))
      break;
    intptr_t position = mlirOpResultGetResultNumber(value);
    const ViewKind *kind = viewKindAt(op, position);
    if (!kind)
      break;
    arrput(views, ((typeof(*views)){value, kind->shift(op)}));
    value = mlirOperationGetOperand(op, position);
  }
  BufferOrigin origin = hmget(*known, value.ptr);
  for (ptrdiff_t i = arrlen(views) - 1; i >= 0; --i) {
    origin.shifts |= views[i].shift;
    hmput(*known, views[i].value.ptr, origin);
  }
  arrfree(views);
  return origin;
}
