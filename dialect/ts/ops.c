// The ops of `ts`. Each is one table entry, with its kernel, which folds it, and its run-time body,
// which ts-lower puts in its place.

#include "capi/core/tensor.h"
#include "dialect/ts/ts.h"
#include "dialect/ts/verifiers.h"

//===------------------------------------------------------------------------------------------===//
// Kernels and run-time bodies
//===------------------------------------------------------------------------------------------===//

/// False for a constant that is no shape, such as ub.poison.
static bool readShape(const PrerunArgument *argument, PartialShape *shape) {
  *shape = shapeOfAttribute(argument->attribute);
  return attributeIsShape(argument->attribute);
}

static bool readPair(const PrerunArgument *arguments, PartialShape *lhs, PartialShape *rhs) {
  return readShape(&arguments[0], lhs) && readShape(&arguments[1], rhs);
}

/// The data's shape if there is any, as that is known even where the type's is not.
static PartialShape shapeOfTensor(const PrerunArgument *argument) {
  if (!argument->tensor.data)
    return tensorShape(argument->type);
  PartialShape shape = {.rank = argument->tensor.rank};
  memcpy(shape.extents, argument->tensor.shape, (size_t)shape.rank * sizeof(int64_t));
  return shape;
}

static bool writeShape(MlirOperation op, PrerunArgument *output, const PartialShape *shape) {
  output->attribute = shapeToAttribute(shape, mlirOperationGetContext(op));
  return true;
}

static bool writeInteger(PrerunArgument *output, int64_t value) {
  *(int64_t *)output->tensor.data = value;
  return true;
}

static bool writeBool(PrerunArgument *output, bool value) {
  *(uint8_t *)output->tensor.data = value;
  return true;
}

#define KERNEL(name)                                                                               \
  static MlirLogicalResult name(__attribute__((unused)) MlirOperation op,                          \
                                __attribute__((unused)) const PrerunArgument *arguments,           \
                                PrerunArgument *outputs)

KERNEL(sameShape) {
  PartialShape shape;
  return succeedsIf(readShape(arguments, &shape) && writeShape(op, outputs, &shape));
}

KERNEL(unrankedShape) {
  PartialShape shape = shapeOfRank(UNKNOWN);
  return succeedsIf(writeShape(op, outputs, &shape));
}

KERNEL(shapeOf) {
  PartialShape shape = shapeOfTensor(arguments);
  return succeedsIf(shapeIsStatic(&shape) && writeShape(op, outputs, &shape));
}

KERNEL(getRank) {
  PartialShape shape;
  return succeedsIf(readShape(arguments, &shape) && writeInteger(outputs, shape.rank));
}
static const char getRankBody[] = "%result = vector.extract %shape[RANK] : i64 from !shape\n";

KERNEL(getDimension) {
  PartialShape shape;
  int32_t index = arguments[1].tensor.data ? *(const int32_t *)arguments[1].tensor.data : -1;
  return succeedsIf(readShape(arguments, &shape) && index >= 0 && index < shape.rank &&
                    writeInteger(outputs, shape.extents[index]));
}
static const char getDimensionBody[] = "%rank = vector.extract %shape[RANK] : i64 from !shape\n"
                                       "%wide = arith.extui %index : i32 to i64\n"
                                       "%holds = arith.cmpi ult, %wide, %rank : i64\n"
                                       "CHECK\n"
                                       "%result = func.call @$extent(%shape, %wide)\n"
                                       "    : (!shape, i64) -> i64\n";

KERNEL(getNumElements) {
  PartialShape shape;
  int64_t count;
  return succeedsIf(readShape(arguments, &shape) &&
                    multiplyExtents(shape.extents, shape.rank, &count) &&
                    writeInteger(outputs, count));
}
// A product that has overflowed is held as -1, until a zero extent makes it 0.
static const char getNumElementsBody[] =
    "%rank = vector.extract %shape[RANK] : i64 from !shape\n"
    "%zero = arith.constant 0 : i64\n"
    "%one = arith.constant 1 : i64\n"
    "%overflowed = arith.constant -1 : i64\n"
    "%result = scf.for %d = %zero to %rank step %one iter_args(%count = %one) -> i64 : i64 {\n"
    "  %extent = func.call @$extent(%shape, %d) : (!shape, i64) -> i64\n"
    "  %low, %high = arith.mului_extended %count, %extent : i64\n"
    "  %fits = arith.cmpi eq, %high, %zero : i64\n"
    "  %signed = arith.maxsi %low, %overflowed : i64\n"
    "  %next = arith.select %fits, %signed, %overflowed : i64\n"
    "  scf.yield %next : i64\n"
    "}\n"
    "%holds = arith.cmpi sge, %result, %zero : i64\n"
    "CHECK\n";

KERNEL(equalShape) {
  PartialShape lhs, rhs;
  return succeedsIf(readPair(arguments, &lhs, &rhs) && writeBool(outputs, shapesEqual(&lhs, &rhs)));
}
static const char equalShapeBody[] = "%same = arith.cmpi eq, %lhs, %rhs : !shape\n"
                                     "%result = vector.reduction <and>, %same : !mask into i1\n";

KERNEL(toShape) {
  PartialShape shape;
  return succeedsIf(readShape(arguments, &shape) && shapeIsStatic(&shape) &&
                    writeShape(op, outputs, &shape));
}
static const char toShapeBody[] = "%lowest = vector.reduction <minsi>, %shape : !shape into i64\n"
                                  "%zero = arith.constant 0 : i64\n"
                                  "%holds = arith.cmpi sge, %lowest, %zero : i64\n"
                                  "CHECK\n";

KERNEL(broadcast) {
  PartialShape lhs, rhs;
  return succeedsIf(readPair(arguments, &lhs, &rhs) && shapeBroadcast(&lhs, &rhs) &&
                    writeShape(op, outputs, &lhs));
}
static const char broadcastBody[] = "%ones = arith.constant dense<1> : !shape\n"
                                    "%lhs_stretches = arith.cmpi eq, %lhs, %ones : !shape\n"
                                    "%rhs_stretches = arith.cmpi eq, %rhs, %ones : !shape\n"
                                    "%a = arith.select %lhs_stretches, %rhs, %lhs : !mask, !shape\n"
                                    "%b = arith.select %rhs_stretches, %lhs, %rhs : !mask, !shape\n"
                                    "%highest = arith.maxsi %lhs, %rhs : !shape\n"
                                    "%rank = vector.extract %highest[RANK] : i64 from !shape\n"
                                    "%result = vector.insert %rank, %a[RANK] : i64 into !shape\n"
                                    "%other = vector.insert %rank, %b[RANK] : i64 into !shape\n"
                                    "%same = arith.cmpi eq, %result, %other : !shape\n"
                                    "%holds = vector.reduction <and>, %same : !mask into i1\n"
                                    "CHECK\n";

KERNEL(merge) {
  PartialShape lhs, rhs;
  return succeedsIf(readPair(arguments, &lhs, &rhs) && shapeMerge(&lhs, &rhs) &&
                    writeShape(op, outputs, &lhs));
}
static const char mergeBody[] =
    "%holds = func.call @$compatible(%lhs, %rhs) : (!shape, !shape) -> i1\n"
    "CHECK\n"
    "%result = arith.maxsi %lhs, %rhs : !shape\n";

KERNEL(isCompatible) {
  PartialShape lhs, rhs;
  return succeedsIf(readPair(arguments, &lhs, &rhs) && writeBool(outputs, shapeMerge(&lhs, &rhs)));
}
static const char isCompatibleBody[] =
    "%result = func.call @$compatible(%lhs, %rhs) : (!shape, !shape) -> i1\n";

/// An asserted shape that is not constant tells nothing yet.
KERNEL(ensuredType) {
  PartialShape shape = shapeOfTensor(arguments), result = tensorShape(outputs->type);
  PartialShape asserted = shapeOfAttribute(arguments[1].attribute);
  if (!shapeMerge(&shape, &asserted) || !shapeMerge(&shape, &result))
    return mlirLogicalResultFailure();
  outputs->type = shapeToType(&shape, outputs->type);
  return mlirLogicalResultSuccess();
}

KERNEL(ensureShape) {
  PartialShape shape = shapeOfTensor(arguments), asserted, result = tensorShape(outputs->type);
  if (!readShape(&arguments[1], &asserted) || !shapeMerge(&shape, &asserted) ||
      !shapeMerge(&shape, &result))
    return mlirLogicalResultFailure();
  memcpy(outputs->tensor.data, arguments->tensor.data, (size_t)tensorByteSize(&outputs->tensor));
  return mlirLogicalResultSuccess();
}
static const char ensureShapeBody[] =
    "%holds = func.call @$compatible(%tensor, %shape) : (!shape, !shape) -> i1\n"
    "CHECK\n";

static const char printShapeBody[] =
    "%label = llvm.mlir.addressof @$shape_label : !llvm.ptr\n"
    "%separator = llvm.mlir.addressof @$comma : !llvm.ptr\n"
    "func.call @$print(%label, %shape, %separator) : (!llvm.ptr, !shape, !llvm.ptr) -> ()\n";

static const char printPartialShapeBody[] =
    "%label = llvm.mlir.addressof @$partial_label : !llvm.ptr\n"
    "%separator = llvm.mlir.addressof @$comma_space : !llvm.ptr\n"
    "func.call @$print(%label, %shape, %separator) : (!llvm.ptr, !shape, !llvm.ptr) -> ()\n";

//===------------------------------------------------------------------------------------------===//
// The table
//===------------------------------------------------------------------------------------------===//

#define SHAPE "!ts.shape"
#define PARTIAL "!ts.partial_shape"

#define LIST(field, count, Type, ...)                                                              \
  .field = (const Type[]){__VA_ARGS__}, .count = COUNT_OF(((const Type[]){__VA_ARGS__}))
#define INPUTS(...) LIST(inputs, numInputs, PrerunOpInputInfo, __VA_ARGS__)
#define OUTPUTS(...) LIST(outputs, numOutputs, PrerunOpOutputInfo, __VA_ARGS__)
#define ATTRIBUTES(...) LIST(attributes, numAttributes, PrerunOpAttributeInfo, __VA_ARGS__)
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define FOLDS(function, ...)                                                                       \
  .runTime.kernel = function, .runTime.kernelParameters = NAMES(__VA_ARGS__)

#define PART(partName, type) {.name = partName, .typeName = type}
#define RESULT(type) OUTPUTS(PART("result", type))
#define PAIR(type) INPUTS(PART("lhs", type), PART("rhs", type))

static const PrerunOpDescriptor ops[] = {
    {.name = "ts.build_shape",
     .summary = "A shape, as in `ts.build_shape [1, 57, 92]`. No extent is negative.",
     ATTRIBUTES({"value", "array", PRERUN_INT64}),
     RESULT(SHAPE),
     FOLDS(sameShape, "value"),
     .isConstant = true,
     .verify = verifyBuildShape},
    {.name = "ts.build_partial_shape",
     .summary = "A partial shape of known rank, as in `ts.build_partial_shape [-1, 5]`.",
     ATTRIBUTES({"value", "array", PRERUN_INT64}),
     RESULT(PARTIAL),
     FOLDS(sameShape, "value"),
     .isConstant = true,
     .verify = verifyBuildPartialShape},
    {.name = "ts.build_unranked_partial_shape",
     .summary = "The partial shape of unknown rank.",
     RESULT(PARTIAL),
     .runTime.kernel = unrankedShape,
     .isConstant = true},
    {.name = "ts.shape_of",
     .summary = "The shape that a tensor has at run time. It is known where the type is static.",
     INPUTS({.name = "tensor", .typeName = "tensor", .noNeedBuffer = true}),
     RESULT(SHAPE),
     FOLDS(shapeOf, "tensor"),
     .verify = verifyShapeOf},
    {.name = "ts.get_rank",
     .summary = "The number of extents, or -1 for a partial shape of unknown rank.",
     INPUTS(PART("shape", SHAPE " | " PARTIAL)),
     RESULT("i64"),
     FOLDS(getRank, "shape"),
     .userData = getRankBody},
    {.name = "ts.get_dimension",
     .summary = "One extent, as in `ts.get_dimension %s, %i` or `ts.get_dimension %s, 0`.",
     INPUTS(PART("shape", SHAPE), {.name = "index", .typeName = "i32", .isMutableAttribute = true}),
     RESULT("i64"),
     FOLDS(getDimension, "shape", "index"),
     .failure = "the index is out of range",
     .verify = verifyGetDimension,
     .userData = getDimensionBody},
    {.name = "ts.get_num_elements",
     .summary = "The product of the extents: 1 at rank 0, and 0 if any extent is 0.",
     INPUTS(PART("shape", SHAPE)),
     RESULT("i64"),
     FOLDS(getNumElements, "shape"),
     .failure = "the element count overflows a signed 64-bit integer",
     .userData = getNumElementsBody},
    {.name = "ts.equal_shape",
     .summary = "Whether two shapes have the same rank and extents.",
     PAIR(SHAPE),
     RESULT("i1"),
     FOLDS(equalShape, "lhs", "rhs"),
     .userData = equalShapeBody},
    {.name = "ts.to_shape",
     .summary = "A partial shape in which all is known, as a shape.",
     INPUTS(PART("shape", PARTIAL)),
     RESULT(SHAPE),
     FOLDS(toShape, "shape"),
     .failure = "the rank or an extent is unknown",
     .userData = toShapeBody},
    {.name = "ts.to_partial_shape",
     .summary = "A shape, as a partial shape.",
     INPUTS(PART("shape", SHAPE)),
     RESULT(PARTIAL),
     FOLDS(sameShape, "shape")},
    {.name = "ts.broadcast",
     .summary = "The shape that two broadcast to, by NumPy's rule: they line up at their last\n"
                "extents, and an extent of 1, or one that is missing, takes the other's.",
     PAIR(SHAPE),
     RESULT(SHAPE),
     FOLDS(broadcast, "lhs", "rhs"),
     .failure = "the shapes do not broadcast",
     .userData = broadcastBody},
    {.name = "ts.merge",
     .summary = "All that either shape knows: `[2, -1]` and `[-1, 3]` give `[2, 3]`.",
     PAIR(PARTIAL " | " SHAPE),
     RESULT(PARTIAL),
     FOLDS(merge, "lhs", "rhs"),
     .failure = "the shapes are not compatible",
     .userData = mergeBody},
    {.name = "ts.is_compatible",
     .summary = "Whether one tensor can have both shapes, so that they merge.",
     PAIR(PARTIAL " | " SHAPE),
     RESULT("i1"),
     FOLDS(isCompatible, "lhs", "rhs"),
     .userData = isCompatibleBody},
    {.name = "ts.ensure_shape",
     .summary = "Asserts a partial shape on a tensor, as in\n"
                "`ts.ensure_shape %t, [2, -1] : tensor<?x?xf32> -> tensor<2x?xf32>`. The result's\n"
                "type is asserted too. `ts-refine-shapes` passes both on to the result's users.",
     INPUTS(PART("tensor", "tensor"),
            {.name = "shape", .typeName = PARTIAL " | " SHAPE, .isMutableAttribute = true}),
     OUTPUTS({.name = "result", .typeName = "tensor", .viewOf = "tensor"}),
     .runTime.shapeFunction = ensuredType,
     .runTime.shapeParameters = NAMES("tensor", "shape"),
     FOLDS(ensureShape, "tensor", "shape"),
     .failure = "the tensor does not have the shape",
     .isAssertion = true,
     .verify = verifyEnsureShape,
     .userData = ensureShapeBody},
    {.name = "ts.print_shape",
     .summary = "Prints a line such as `shape[1,57,92]` to standard output.",
     INPUTS(PART("shape", SHAPE)),
     .userData = printShapeBody},
    {.name = "ts.print_partial_shape",
     .summary = "Prints `partial_tensor_shape = [-1, 5]` or `partial_tensor_shape = Unknown rank`.",
     INPUTS(PART("shape", PARTIAL)),
     .userData = printPartialShapeBody},
};

static const PrerunTypeDescriptor types[] = {
    {"shape", "A shape whose rank and extents are all known when it is computed"},
    {"partial_shape", "A shape in which an extent may be unknown, written -1, or the rank itself"},
};

const PrerunDialectDescriptor tsDialect = {
    .name = "ts",
    .summary =
        "Tensor shapes as values, of rank 64 at most. The ops that Paddle infrt and TFRT have "
        "keep\n"
        "their syntax and their output, without TFRT's chains.\n"
        "\n"
        "    %a = ts.build_shape [1:i64, 57:i64, 92:i64]\n"
        "    %n = ts.get_num_elements %a      // 5244 : i64\n"
        "    ts.print_shape %a                // shape[1,57,92]\n"
        "\n"
        "The ops fold under stock `--canonicalize` and `--sccp`, and under Prerun's passes. One "
        "that\n"
        "would fail does not fold: [`ts-refine-shapes`](shapes.md) reports it, and "
        "after\n"
        "[`ts-lower`](shapes.md#lowering-the-ts-dialect) it stops the program. Like a division, "
        "it may be removed if\n"
        "its result is unused.\n"
        "\n"
        "This page is generated from the table in `dialect/ts/ops.c`:\n"
        "`build/bin/test-ts_reference > docs/ts-dialect.md`.",
    .typeNoun = "shape",
    .types = types,
    .numTypes = COUNT_OF(types),
    .ops = ops,
    .numOps = COUNT_OF(ops),
};
