// Checks a dialect's table, and hands it to the bridge.

#include "capi/core/op_fold.h"
#include "dialect/table/loaded.h"

static bool hasFewAlternatives(const char *typeName) {
  for (int count = 0; count < MAX_ALTERNATIVES; ++count) {
    nextAlternative(&typeName);
    if (!typeName)
      return true;
  }
  return false;
}

static bool opIsWellFormed(const PrerunDialectDescriptor *dialect, const PrerunOpDescriptor *op) {
  if (!op->name || !refStartsWith(ref(op->name), dialect->name) ||
      op->name[strlen(dialect->name)] != '.' || op->numInputs > MAX_OP_PARTS ||
      op->numOutputs > MAX_OP_PARTS || op->numAttributes > MAX_OP_PARTS)
    return false;
  bool isSound = !op->isConstant || (op->numInputs == 0 && op->numOutputs == 1 &&
                                     op->numAttributes <= 1 && !op->outputs[0].optional);
  for (intptr_t i = 0; i < op->numInputs; ++i)
    isSound &= hasFewAlternatives(op->inputs[i].typeName);
  for (intptr_t i = 0; i < op->numOutputs; ++i)
    isSound &= hasFewAlternatives(op->outputs[i].typeName);
  for (intptr_t i = 0; i < op->numAttributes; ++i)
    isSound &= isAttributeKind(op->attributes[i].typeName);
  return isSound;
}

static bool registerOps(const PrerunDialectDescriptor *dialect) {
  for (intptr_t i = 0; i < dialect->numTypes; ++i)
    for (intptr_t j = 0; j < i; ++j)
      if (strcmp(dialect->types[i].name, dialect->types[j].name) == 0)
        return false;
  for (intptr_t i = 0; i < dialect->numOps; ++i)
    if (!opIsWellFormed(dialect, &dialect->ops[i]) ||
        mlirLogicalResultIsFailure(prerunOpDescriptorRegister(&dialect->ops[i])))
      return false;
  return true;
}

/// A name that does not parse is reported by the parser, and then allows nothing.
static TypeSet resolveTypeName(MlirContext context, const char *typeName) {
  TypeSet set = {0};
  const char *rest = typeName;
  do {
    MlirStringRef name = nextAlternative(&rest);
    if (refEquals(name, "any")) {
      set.allowsAny = true;
    } else if (refEquals(name, "tensor")) {
      set.allowsTensors = true;
    } else {
      set.types[set.numTypes] = mlirTypeParseGet(context, name);
      set.numTypes += !mlirTypeIsNull(set.types[set.numTypes]);
    }
  } while (rest);
  if (typeNameHasImplied(typeName))
    set.implied = set.types[0];
  return set;
}

static BridgeOpPurity purityOf(const PrerunOpDescriptor *op) {
  if (op->isConstant)
    return BRIDGE_OP_CONSTANT;
  if (!op->runTime.kernel || op->isAssertion)
    return BRIDGE_OP_EFFECTFUL;
  return op->failure ? BRIDGE_OP_EFFECT_FREE : BRIDGE_OP_SPECULATABLE;
}

static void *load(const void *definition, MlirDialect dialect) {
  const PrerunDialectDescriptor *descriptor = definition;
  MlirContext context = mlirDialectGetContext(dialect);
  size_t numOps = (size_t)descriptor->numOps, numTypes = (size_t)descriptor->numTypes, numSets = 0;
  for (size_t i = 0; i < numOps; ++i)
    numSets += (size_t)(descriptor->ops[i].numInputs + descriptor->ops[i].numOutputs);
  LoadedDialect *loaded = allocate(1, sizeof(LoadedDialect) + numOps * sizeof(LoadedOp) +
                                          numTypes * sizeof(MlirType) + numSets * sizeof(TypeSet));
  loaded->descriptor = descriptor;
  loaded->types = (MlirType *)(loaded->ops + numOps);
  for (size_t i = 0; i < numTypes; ++i)
    loaded->types[i] = bridgeDialectAddType(dialect, descriptor->types[i].name);

  TypeSet *set = (TypeSet *)(loaded->types + numTypes);
  for (size_t i = 0; i < numOps; ++i) {
    const PrerunOpDescriptor *op = &descriptor->ops[i];
    loaded->ops[i] = (LoadedOp){op, loaded, set, set + op->numInputs};
    for (intptr_t j = 0; j < op->numInputs; ++j)
      *set++ = resolveTypeName(context, op->inputs[j].typeName);
    for (intptr_t j = 0; j < op->numOutputs; ++j)
      *set++ = resolveTypeName(context, op->outputs[j].typeName);
    bridgeDialectAddOp(dialect, op->name, purityOf(op), &loaded->ops[i]);
  }
  return loaded;
}

const PrerunOpDescriptor *findConstantOp(const LoadedDialect *dialect, MlirAttribute value,
                                         MlirType type) {
  for (intptr_t i = 0; i < dialect->descriptor->numOps; ++i) {
    const PrerunOpDescriptor *op = dialect->ops[i].descriptor;
    if (op->isConstant && typeSetAllows(dialect->ops[i].outputs, type) &&
        (op->numAttributes ? attributeMatches(op->attributes, value) : mlirAttributeIsAUnit(value)))
      return op;
  }
  return NULL;
}

static MlirOperation materializeConstant(void *state, MlirAttribute value, MlirType type,
                                         MlirLocation location) {
  const PrerunOpDescriptor *op = findConstantOp(state, value, type);
  if (!op)
    return (MlirOperation){NULL};
  MlirNamedAttribute attribute =
      namedAttribute(op->numAttributes ? op->attributes[0].name : "value", value);
  return createOp(op->name, location, 0, NULL, type, op->numAttributes, &attribute);
}

static bool fold(void *state, MlirOperation op, const MlirAttribute *operands,
                 MlirAttribute *attributes, MlirValue *values) {
  const PrerunOpDescriptor *descriptor = ((const LoadedOp *)state)->descriptor;
  if (descriptor->isConstant) {
    attributes[0] = descriptor->numAttributes ? opAttribute(op, descriptor->attributes[0].name)
                                              : mlirUnitAttrGet(mlirOperationGetContext(op));
    return true;
  }
  // To MLIR, a fold that succeeds with no results has changed the op in place.
  intptr_t numResults = mlirOperationGetNumResults(op);
  if (numResults == 0 || !descriptor->runTime.kernel)
    return false;
  KnownValue known[MAX_OP_PARTS] = {0}, results[MAX_OP_PARTS];
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
    known[i] = (KnownValue){operandType(op, i), operands[i]};
  for (intptr_t i = 0; i < numResults; ++i)
    results[i] = (KnownValue){resultType(op, i), {NULL}};

  intptr_t viewed = descriptorProvenView(descriptor, op, known, resultType(op, 0));
  if (viewed >= 0 && mlirTypeEqual(operandType(op, viewed), resultType(op, 0))) {
    values[0] = mlirOperationGetOperand(op, viewed);
    return true;
  }
  if (failed(descriptorFold(descriptor, op, known, results)))
    return false;
  for (intptr_t i = 0; i < numResults; ++i)
    attributes[i] = results[i].value;
  return true;
}

static BridgeDialect forBridge(const PrerunDialectDescriptor *dialect) {
  static const BridgeDialectHooks hooks = {load, materializeConstant, parseOp, printOp, verifyOp,
                                           fold};
  return (BridgeDialect){dialect->name, dialect->typeNoun ? dialect->typeNoun : dialect->name,
                         dialect, &hooks};
}

MlirLogicalResult prerunDialectInsert(const PrerunDialectDescriptor *dialect,
                                      MlirDialectRegistry registry) {
  if (!registerOps(dialect))
    return mlirLogicalResultFailure();
  bridgeDialectInsert(forBridge(dialect), registry);
  return mlirLogicalResultSuccess();
}

MlirDialect prerunDialectLoad(const PrerunDialectDescriptor *dialect, MlirContext context) {
  MlirDialect loaded = bridgeDialectFind(forBridge(dialect), context);
  if (mlirDialectIsNull(loaded) && registerOps(dialect))
    loaded = bridgeDialectLoad(forBridge(dialect), context);
  return loaded;
}

LoadedDialect *loadDialect(const PrerunDialectDescriptor *dialect, MlirContext context) {
  MlirDialect loaded = prerunDialectLoad(dialect, context);
  return mlirDialectIsNull(loaded) ? NULL : bridgeDialectGetState(loaded);
}

MlirType prerunDialectGetType(const PrerunDialectDescriptor *dialect, MlirContext context,
                              MlirStringRef name) {
  const LoadedDialect *loaded = loadDialect(dialect, context);
  for (intptr_t i = 0; loaded && i < dialect->numTypes; ++i)
    if (refEquals(name, dialect->types[i].name))
      return loaded->types[i];
  return (MlirType){NULL};
}
