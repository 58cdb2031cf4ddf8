#include "capi/core/data_type.h"
#include "passes/ops/stablehlo/stablehlo.h"

/// A constant may have a quantised type, while its attribute holds the storage integers.
static MlirType constantType(MlirAttribute *value, MlirType stored, MlirType wanted) {
  bool fits = mlirAttributeIsAElements(*value) && mlirTypeIsARankedTensor(stored);
  return fits ? withElementType(stored, elementTypeOf(wanted)) : (MlirType){NULL};
}

static const WeightForm weights = {"stablehlo.constant", "value", .constantType = constantType};

/// A constant in the place of a sharded value would lie whole on every device.
static Reason reasonToStay(MlirOperation op) {
  bool hasSharding = mlirOperationGetNumDiscardableAttributes(op) &&
                     (opAttribute(op, "mhlo.sharding").ptr || opAttribute(op, "sdy.sharding").ptr);
  return hasSharding || refStartsWith(opName(op), "sdy.") ? REASON_SHARDED : REASON_NONE;
}

/// Null unless the argument has a sharding of this name in whose text `mark` occurs.
static MlirAttribute shardingOf(MlirValue argument, const char *name, const char *mark) {
  MlirAttribute sharding =
      functionArgumentAttribute(mlirBlockGetParentOperation(blockOfValue(argument)),
                                mlirBlockArgumentGetArgNumber(argument), name);
  char *text = sharding.ptr ? attributeToText(sharding) : NULL;
  bool hasMark = text && strstr(text, mark);
  free(text);
  return hasMark ? sharding : mlirAttributeGetNull();
}

/// Where a value is spread over devices, Shardy's text names an axis of the mesh, in quotes, and
/// XLA's a device.
static MlirAttribute spreadByShardy(MlirValue argument) {
  return shardingOf(argument, "sdy.sharding", "\"");
}

static MlirAttribute spreadByXla(MlirValue argument) {
  return shardingOf(argument, "mhlo.sharding", "device");
}

static bool isSharded(MlirValue argument) {
  return spreadByShardy(argument).ptr || spreadByXla(argument).ptr;
}

/// A weight that is spread over devices stays so, behind an op that is never folded.
static MlirValue keepSharding(MlirValue argument, MlirValue constant, MlirOperation anchor) {
  MlirAttribute shardy = spreadByShardy(argument), xla = spreadByXla(argument);
  if (!shardy.ptr && !xla.ptr)
    return constant;
  MlirType type = mlirValueGetType(constant);
  MlirNamedAttribute attributes[] = {
      shardy.ptr ? namedAttribute("sharding", shardy) : namedAttribute("mhlo.sharding", xla),
      namedAttribute("call_target_name",
                     mlirStringAttrGet(mlirTypeGetContext(type), ref("Sharding")))};
  MlirOperation op =
      createOp(shardy.ptr ? "sdy.sharding_constraint" : "stablehlo.custom_call",
               mlirValueGetLocation(argument), 1, &constant, type, shardy.ptr ? 1 : 2, attributes);
  return mlirOperationGetResult(insertBefore(anchor, op), 0);
}

static bool donates(MlirStringRef name) {
  return refEquals(name, "tf.aliasing_output") || refEquals(name, "jax.buffer_donor");
}

static const StackOps stackOps = {"stablehlo.reshape", "stablehlo.concatenate", "dimension",
                                  "stablehlo.dynamic_slice", "slice_sizes"};

/// XLA and VHLO refuse a dense_resource.
const ModelDialect stablehloModel = {&weights,
                                     .holdsResources = false,
                                     .cast = "stablehlo.convert",
                                     .reasonToStay = reasonToStay,
                                     .runUnfolded = runStablehloOnOneDevice,
                                     .isSharded = isSharded,
                                     .donates = donates,
                                     .keepAttributes = keepSharding,
                                     .stackOps = &stackOps};
