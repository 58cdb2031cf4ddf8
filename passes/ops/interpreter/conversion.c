#include "passes/ops/interpreter/conversion.h"

#include "capi/bridge/newer_api.h"
#include "capi/core/attribute_data.h"
#include "mlir-c/Dialect/Func.h"
#include "mlir-c/Pass.h"
#include "passes/ops/interpreter/converter.h"
#include "passes/ops/interpreter/scratch.h"

const Lowering loweringOnElements = {.shapeUse = ON_ELEMENTS};

/// A lowering takes about a millisecond, and a loop may ask for a new one on every trip.
enum { WEIGHT_LOWERING = 1024 * WEIGHT_INTERPRETED, WEIGHT_LOOKUP = 4 * WEIGHT_INTERPRETED };

struct ConversionCache {
  /// By the text of the pipeline.
  struct {
    const char *key;
    MlirPassManager value;
  } *managers;
  /// By a description of the op. A function is null where lowering failed.
  struct {
    MlirAttribute key;
    MlirOperation value;
  } *functions;
};

void evaluatorAddDependentDialects(MlirDialectRegistry registry) {
  opTableAddDependentDialects(registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__func__(), registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__complex__(), registry);
}

ConversionCache *conversionCacheCreate(void) { return allocate(1, sizeof(ConversionCache)); }

void conversionCacheDestroy(ConversionCache *cache) {
  for (ptrdiff_t i = 0; i < hmlen(cache->functions); ++i)
    if (!mlirOperationIsNull(cache->functions[i].value))
      mlirOperationDestroy(cache->functions[i].value);
  hmfree(cache->functions);
  for (ptrdiff_t i = 0; i < shlen(cache->managers); ++i)
    mlirPassManagerDestroy(cache->managers[i].value);
  shfree(cache->managers);
  free(cache);
}

/// The op as the scratch function has it.
typedef struct {
  intptr_t numOperands, numResults;
  /// The operands', then the results'.
  MlirType *types;
  /// Per operand: its value if the lowering must see it, or else a unit attribute.
  MlirAttribute *inlined;
} Signature;

/// `type` with `shape`, if given.
static MlirType scratchType(MlirOperation op, MlirType type, const Shape *shape) {
  if (!mlirTypeIsATensor(type))
    return type;
  const Lowering *lowering = opRowOf(op)->lowering;
  MlirType element = lowering->elementType ? lowering->elementType(op, type) : elementTypeOf(type);
  if (shape)
    return mlirRankedTensorTypeGet(shape->rank, shape->extents, element, mlirAttributeGetNull());
  return withElementType(type, element);
}

static bool describeOperand(Engine *engine, MlirOperation op, intptr_t i, Value *value,
                            Signature *signature) {
  signature->types[i] = scratchType(op, operandType(op, i), &value->shape);
  if (!mlirAttributeIsNull(value->attribute))
    signature->inlined[i] = value->attribute;
  if (!value->size || !operandMustBeLiteral(op, i))
    return true;
  Buffer *data = valueRequireInitialised(engine, value) ? valueCopyToBuffer(engine, value) : NULL;
  if (data)
    signature->inlined[i] = attributeFromData(signature->types[i], data->data, false);
  bufferRelease(data);
  return data != NULL;
}

static bool describe(Evaluator *evaluator, MlirOperation op, Value *const *operands,
                     Signature *signature) {
  Engine *engine = &evaluator->engine;
  bool keepsShape = operands && opRowOf(op)->lowering->shapeUse == KEEPS_SHAPE;
  const Shape *shape = keepsShape ? &operands[0]->shape : NULL;
  for (intptr_t i = 0; i < signature->numResults; ++i)
    signature->types[signature->numOperands + i] =
        operands ? scratchType(op, resultType(op, i), shape) : elementTypeOf(resultType(op, i));
  for (intptr_t i = 0; i < signature->numOperands; ++i) {
    signature->inlined[i] = mlirUnitAttrGet(engine->context);
    signature->types[i] = elementTypeOf(operandType(op, i));
    if (operands && !describeOperand(engine, op, i, operands[i], signature))
      return false;
  }
  return true;
}

static MlirAttribute functionTypeOf(MlirContext context, const Signature *signature) {
  return mlirTypeAttrGet(mlirFunctionTypeGet(context, signature->numOperands, signature->types,
                                             signature->numResults,
                                             signature->types + signature->numOperands));
}

static MlirOperation buildFunction(MlirContext context, MlirOperation op,
                                   const Signature *signature) {
  MlirLocation location = mlirLocationUnknownGet(context);
  MlirBlock block = mlirBlockCreate(0, NULL, NULL);
  MlirOperation copy = mlirOperationClone(op);
  for (intptr_t i = 0; i < signature->numOperands; ++i) {
    MlirValue operand = mlirBlockAddArgument(block, signature->types[i], location);
    MlirOperation literal =
        mlirAttributeIsAUnit(signature->inlined[i])
            ? (MlirOperation){NULL}
            : bridgeDialectMaterializeConstant(bridgeOpGetDialect(op), signature->inlined[i],
                                               signature->types[i], location);
    if (!mlirOperationIsNull(literal)) {
      mlirBlockAppendOwnedOperation(block, literal);
      operand = mlirOperationGetResult(literal, 0);
    }
    mlirOperationSetOperand(copy, i, operand);
  }
  for (intptr_t i = 0; i < signature->numResults; ++i)
    mlirValueSetType(mlirOperationGetResult(copy, i), signature->types[signature->numOperands + i]);
  return createScratchFunction("scratch", block, copy);
}

static void ignoreText(__attribute__((unused)) MlirStringRef text,
                       __attribute__((unused)) void *userData) {}

static bool runPipeline(ConversionCache *cache, const char *pipeline, MlirOperation function) {
  MlirPassManager manager = shget(cache->managers, pipeline);
  if (mlirPassManagerIsNull(manager)) {
    manager = mlirPassManagerCreateOnOperation(mlirOperationGetContext(function), opName(function));
    mlirOpPassManagerAddPipeline(mlirPassManagerGetAsOpPassManager(manager), ref(pipeline),
                                 ignoreText, NULL);
    shput(cache->managers, pipeline, manager);
  }
  return mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, function));
}

/// Inference gives negative extents for a window that does not fit, and lowering crashes on those.
static bool hasProperResults(MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i) {
    MlirType type = resultType(op, i);
    if (!typeHasStaticShape(type))
      return false;
    for (intptr_t d = 0; mlirTypeIsAShaped(type) && d < mlirShapedTypeGetRank(type); ++d)
      if (mlirShapedTypeGetDimSize(type, d) <= 0)
        return false;
  }
  return true;
}

/// Makes the results of the function's one op static.
static bool inferShapes(ConversionCache *cache, const char *pass, MlirOperation function) {
  MlirOperation last = mlirBlockGetTerminator(opBlock(function, 0));
  if (!mlirOperationGetNumOperands(last))
    return false;
  MlirOperation op = definingOp(mlirOperationGetOperand(last, 0));
  return hasProperResults(op) || (runPipeline(cache, pass, function) && hasProperResults(op));
}

static bool lower(ConversionCache *cache, MlirOperation op, MlirOperation function) {
  const OpRow *row = opRowOf(op);
  if (!mlirOperationVerify(function))
    return false;
  if (!row->pipeline)
    return bridgeOpDecompose(mlirBlockGetFirstOperation(opBlock(function, 0)));
  if ((row->lowering->shapeUse == INFERS_SHAPES &&
       !inferShapes(cache, row->lowering->shapeInference, function)) ||
      !runPipeline(cache, row->pipeline, function))
    return false;
  FOR_EACH_OP (left, opBlock(function, 0)) {
    if (mlirIdentifierEqual(mlirOperationGetName(left), mlirOperationGetName(op)))
      return false;
  }
  return true;
}

static MlirOperation buildAndLower(Evaluator *evaluator, MlirOperation op,
                                   const Signature *signature) {
  MlirContext context = evaluator->engine.context;
  Silence silence;
  silenceBegin(&silence, context);
  MlirOperation function = buildFunction(context, op, signature);
  if (!lower(evaluator->conversions, op, function)) {
    mlirOperationDestroy(function);
    function.ptr = NULL;
  }
  silenceEnd(&silence);
  return function;
}

static MlirOperation findOrLower(Evaluator *evaluator, MlirOperation op, const Signature *signature,
                                 MlirAttribute key) {
  ConversionCache *cache = evaluator->conversions;
  ptrdiff_t found = hmgeti(cache->functions, key);
  if (evaluator->repeats &&
      !engineCharge(&evaluator->engine, 1, found < 0 ? WEIGHT_LOWERING : WEIGHT_LOOKUP))
    return (MlirOperation){NULL};
  MlirOperation function =
      found < 0 ? buildAndLower(evaluator, op, signature) : cache->functions[found].value;
  if (found < 0)
    hmput(cache->functions, key, function);
  if (mlirOperationIsNull(function))
    engineFail(&evaluator->engine, REASON_NO_CONVERSION);
  return function;
}

MlirOperation convertOp(Evaluator *evaluator, MlirOperation op, Value *const *operands) {
  enum { NAME, ATTRIBUTES, TYPES, FIRST_OPERAND };
  Engine *engine = &evaluator->engine;
  Signature signature = {mlirOperationGetNumOperands(op), mlirOperationGetNumResults(op), NULL,
                         NULL};
  signature.types =
      allocate((size_t)(signature.numOperands + signature.numResults), sizeof(MlirType));
  MlirAttribute *parts =
      allocate((size_t)signature.numOperands + FIRST_OPERAND, sizeof(MlirAttribute));
  signature.inlined = parts + FIRST_OPERAND;

  MlirOperation function = {NULL};
  if (describe(evaluator, op, operands, &signature)) {
    parts[NAME] = mlirStringAttrGet(engine->context, opName(op));
    parts[ATTRIBUTES] = bridgeOpGetProperties(op);
    parts[TYPES] = functionTypeOf(engine->context, &signature);
    MlirAttribute key =
        mlirArrayAttrGet(engine->context, signature.numOperands + FIRST_OPERAND, parts);
    function = findOrLower(evaluator, op, &signature, key);
  }
  free(parts);
  free(signature.types);
  return function;
}

static bool runLowered(Call *call, MlirOperation function, Value *const *arguments) {
  const Lowering *lowering = call->row->lowering;
  call->lowered = function;
  // A run of the whole model is only compared with another, so it takes what the lowering gives.
  // Exporters rely on that, as when they square a negative number with tosa.pow.
  bool checksResults = lowering && lowering->checkResults && !call->evaluator->host.run;
  MlirOperation exit = mlirBlockGetTerminator(opBlock(function, 0));
  if (call->mayDeferChecks && bridgeOpIsReturn(exit) &&
      valueHasOneUse(mlirOperationGetOperand(exit, 0)))
    call->evaluator->onlyStored = mlirOperationGetOperand(exit, 0);
  if (!call->evaluator->depth)
    call->evaluator->lowered = function;
  return runFunction(call->evaluator, function, arguments, call->results) &&
         (!checksResults || lowering->checkResults(call));
}

/// The function's arguments are the op's data, wherever in it or in its inlined ops that is used.
static bool runFromBatch(Call *call) {
  if (opIsInlined(call->op))
    return runInlined(call);
  MlirValue *inputs;
  LoweredOp lowered = converterLookup(call->op, &inputs);
  Value **arguments = allocate(arrlenu(inputs), sizeof(Value *));
  bool succeeded = lowered.function.ptr ||
                   engineFail(call->engine, lowered.reason ? lowered.reason : REASON_NO_CONVERSION);
  // The function reads indices at the default width.
  if (succeeded && indexBitsAt(lowered.function) != call->evaluator->indexBits)
    succeeded = engineFail(call->engine, REASON_UNSPECIFIED);
  for (ptrdiff_t i = 0; succeeded && i < arrlen(inputs); ++i)
    succeeded = (arguments[i] = takeValue(call->evaluator, inputs[i])) ||
                engineFail(call->engine, REASON_UNINITIALISED);
  succeeded = succeeded && runLowered(call, lowered.function, arguments);
  freeValues(arguments, arrlen(inputs));
  arrfree(inputs);
  return succeeded;
}

bool runInlined(Call *call) {
  for (int i = 0; i < call->numResults; ++i)
    call->results[i] = valueOfAttribute(mlirUnitAttrGet(call->engine->context));
  return true;
}

bool runConverted(Call *call) {
  const Lowering *lowering = call->row->lowering;
  if (!call->row->converter && mlirOperationGetNumRegions(call->op))
    return engineFail(call->engine, REASON_UNSUPPORTED_OP);
  if (lowering && lowering->isFaulty && lowering->isFaulty(call))
    return engineFail(call->engine, REASON_FAULTY_CONVERSION);
  if (call->row->converter)
    return runFromBatch(call);
  MlirOperation function = convertOp(call->evaluator, call->op, call->operands);
  return !mlirOperationIsNull(function) && runLowered(call, function, call->operands);
}
