#include "passes/driver/check/execution.h"

#include "capi/core/attribute_data.h"
#include "capi/core/functions.h"
#include "capi/parameters/store.h"
#include "mlir-c/Dialect/Linalg.h"
#include "passes/driver/check/random.h"
#include "passes/ops/interpreter/control_flow.h"
#include "passes/ops/interpreter/stored_floats.h"
#include "passes/transforms/bind/resource_keys.h"

void freeValueArray(Value **values) {
  releaseValues(values, arrlen(values));
  arrfree(values);
}

static Engine *engineOf(const Execution *execution) {
  return evaluatorEngine(execution->evaluator);
}

static bool perturb(const Execution *execution, Value **value, MlirType type) {
  Value *plain = *value;
  *value = perturbValue(engineOf(execution), plain, builtinTypeOf(type), execution->perturbation);
  valueRelease(plain);
  return *value != NULL;
}

/// A narrow weight may be widened before any arithmetic, so it is perturbed only in a sum.
static bool perturbWeight(const Execution *execution, Value **value, MlirType type) {
  return !execution->perturbation || (*value)->size < 4 || perturb(execution, value, type);
}

Status executionReadWeight(Execution *execution, MlirStringRef name, MlirType type,
                           MlirLocation location, Value **value) {
  for (ptrdiff_t i = 0; i < arrlen(execution->stores); ++i) {
    if (!storeLayout(execution->stores[i], name, (MlirLocation){NULL}))
      continue;
    PrerunTensor tensor;
    Buffer *owner;
    TRY(storeFetch(execution->stores[i], name, type, location, &tensor, &owner));
    *value = valueOfStoredTensor(engineOf(execution), &tensor, owner, type);
    return engineStatus(engineOf(execution), *value && perturbWeight(execution, value, type));
  }
  execution->missingWeight = name;
  return staysFor(REASON_NO_VALUE);
}

MlirStringRef nameOfAbsentData(MlirOperation holder) {
  MlirAttribute attribute = opIsGlobal(holder)     ? globalValue(holder)
                            : opIsConstant(holder) ? opConstantValue(holder)
                                                   : mlirAttributeGetNull();
  MlirStringRef blob;
  if (parameterNameOf(attribute).length)
    return parameterNameOf(attribute);
  if (opIsExternGlobal(holder))
    return symbolName(holder);
  if (!attribute.ptr || !mlirAttributeIsADenseResourceElements(attribute) ||
      bridgeResourceGetBytes(attribute, &blob))
    return ref("");
  MlirStringRef key = bridgeResourceGetName(attribute);
  return isElidedKey(key) && symbolName(holder).length ? symbolName(holder) : key;
}

Status executionReadGlobal(Execution *execution, MlirOperation global, Value **value) {
  Engine *engine = engineOf(execution);
  MlirLocation location = mlirOperationGetLocation(global);
  MlirType type = builtinTypeOf(globalType(global));
  MlirAttribute initial = globalValue(global);
  MlirStringRef name = nameOfAbsentData(global);
  Shape shape;
  *value = hmget(execution->globals, global);
  if (*value) {
    valueRetain(*value);
    return STATUS_OK;
  }
  if (name.length)
    return executionReadWeight(execution, name, type, location, value);
  if (foreignParameterOf(global).ptr)
    return staysFor(REASON_FOREIGN_PARAMETER);
  if (initial.ptr) {
    TRY(attributeReadValue(engine, initial, location, value));
    return engineStatus(engine, perturbWeight(execution, value, type));
  }
  if (!globalIsMutable(global) || !elementOf(type).size || !shapeOfType(engine, type, &shape) ||
      !shapeIsValid(engine, &shape))
    return staysFor(REASON_NO_VALUE);
  *value = valueOfSplat(&shape, elementOf(type).size, (Lane){{0}});
  return STATUS_OK;
}

static bool accessGlobal(Execution *execution, Call *call, MlirOperation global) {
  if (call->numResults)
    return engineCheck(call->engine, executionReadGlobal(execution, global, call->results));
  valueRelease(hmget(execution->globals, global));
  hmput(execution->globals, global, valueRetain(call->operands[0]));
  return valueCompute(call->engine, call->operands[0]);
}

static bool readConstant(Execution *execution, Call *call) {
  MlirStringRef name = nameOfAbsentData(call->op);
  MlirType type = builtinTypeOf(resultType(call->op, 0));
  if (!name.length)
    return call->row->rule.run(call) && perturbWeight(execution, call->results, type);
  return engineCheck(call->engine,
                     executionReadWeight(execution, name, type, mlirOperationGetLocation(call->op),
                                         call->results));
}

/// An allocation copies its tensor operand if it has one. Otherwise the first operands are sizes.
static bool allocateTensor(Call *call) {
  Shape shape;
  if (call->numOperands && valueIsTensor(mlirOperationGetOperand(call->op, 0)))
    return setResult(call, valueRetain(call->operands[0]));
  return resultShape(call, 0, &shape) &&
         setResult(call, valueUninitialised(&shape, resultElement(call).size));
}

/// A convolution or a matmul, in whichever dialect, comes here as such a structured op.
static bool sumsProducts(const Call *call) {
  if (!call->numResults || call->numOperands - call->numResults < 2 ||
      !bridgeOpIsStructured(call->op))
    return false;
  MlirAttribute maps = mlirLinalgGetIndexingMapsAttribute(call->op);
  return !mlirAffineMapIsPermutation(
      mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, call->numOperands - 1)));
}

static bool runByKind(Execution *execution, Call *call) {
  MlirOperation op = call->op, global = accessedGlobal(op, execution->symbols);
  if (global.ptr)
    return accessGlobal(execution, call, global);
  if (call->row->traits & TRAIT_CONSTANT && call->numResults == 1)
    return readConstant(execution, call);
  if (call->row->traits & TRAIT_ALLOCATES)
    return allocateTensor(call);
  Reason reason = reasonNeverToFold(op);
  if (reason == REASON_BARRIER && call->numOperands == call->numResults) {
    retainAll(call->results, call->operands, call->numResults);
    return true;
  }
  const ModelDialect *model = opTableModelDialect();
  if (reason && model && model->runUnfolded)
    return model->runUnfolded(call);
  if (reason || !call->row->rule.run)
    return engineFail(call->engine, reason ? reason : REASON_UNSUPPORTED_OP);
  for (int i = 0; execution->perturbation && i < call->numOperands && sumsProducts(call); ++i)
    if (!perturb(execution, &call->operands[i], operandType(op, i)))
      return false;
  return call->row->rule.run(call);
}

/// Each reader of a recipe would compute it again.
static bool computeSharedResults(const Call *call) {
  for (int i = 0; i < call->numResults; ++i) {
    MlirValue result = mlirOperationGetResult(call->op, i);
    if (call->results[i]->program && valueIsUsed(result) && !valueHasOneUse(result) &&
        !valueCompute(call->engine, call->results[i]))
      return false;
  }
  return true;
}

static bool runInExecution(Call *call, void *userData) {
  Execution *execution = userData;
  // The evaluator has bound them by now, and so can free each after its last use.
  freeValueArray(execution->arguments);
  execution->arguments = NULL;
  bool succeeded = runByKind(execution, call) && computeSharedResults(call);
  // The evaluator recovers from some failures inside an op.
  if (succeeded)
    execution->failedOp.ptr = NULL;
  else if (!execution->failedOp.ptr && opIsWithin(call->op, execution->module))
    execution->failedOp = call->op;
  const MlirValue *spent = succeeded ? hmget(execution->lastUses, call->op) : NULL;
  for (ptrdiff_t i = 0; i < arrlen(spent); ++i)
    evaluatorForget(call->evaluator, spent[i]);
  return succeeded;
}

Status executionCall(Execution *execution, MlirOperation function, Value **arguments,
                     Value ***results) {
  MlirOperation exit = findExit(function);
  intptr_t count = exit.ptr ? mlirOperationGetNumOperands(exit) : 0;
  execution->arguments = arguments;
  execution->failedOp.ptr = NULL;
  execution->missingWeight = ref("");
  engineOf(execution)->workDone = 0;
  Value **returned = allocate((size_t)count, sizeof(Value *));
  Status status = exit.ptr ? evaluatorCall(execution->evaluator, function, arguments, returned,
                                           (EvaluatorHost){runInExecution, execution})
                           : staysFor(REASON_UNSUPPORTED_OP);
  if (!execution->failedOp.ptr)
    execution->failedOp = function;
  for (intptr_t i = 0; isOk(status) && i < count; ++i)
    arrput(*results, valueRetain(returned[i]));
  freeValues(returned, count);
  freeValueArray(execution->arguments);
  execution->arguments = NULL;
  return status;
}

static void forgetGlobals(Execution *execution) {
  for (ptrdiff_t i = 0; i < hmlen(execution->globals); ++i)
    valueRelease(execution->globals[i].value);
  hmfree(execution->globals);
}

Status executionRestart(Execution *execution, uint32_t perturbation) {
  forgetGlobals(execution);
  execution->perturbation = perturbation;
  if (!execution->lastUses)
    execution->lastUses = findLastUses(execution->module);
  FOR_EACH_NESTED_OP_SKIPPING (op, execution->module, !opIsModule(op)) {
    Value **results = NULL;
    if (opHas(op, TRAIT_INITIALIZER) && mlirOperationGetNumRegions(op) && functionHasBody(op) &&
        !mlirBlockGetNumArguments(opBlock(op, 0)))
      TRY(executionCall(execution, op, NULL, &results));
    freeValueArray(results);
  }
  return STATUS_OK;
}

void executionDestroy(Execution *execution) {
  forgetGlobals(execution);
  lastUsesDestroy(execution->lastUses);
  arrfree(execution->stores);
}
