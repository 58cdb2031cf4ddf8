#include "passes/transforms/refine/rewrite.h"

#include "capi/core/functions.h"
#include "passes/ops/emit.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/ops/shapes/empty_tensors.h"
#include "passes/plan/copies.h"

typedef struct {
  const Instance *instance;
  const FlatBody *body;
  /// Per value: the one that holds the same with the most exact type, and whether the original
  /// may still be used.
  MlirValue *best;
  bool *isReplaced;
  /// The ops that others have replaced, as an stb_ds array in step order.
  MlirOperation *doomed;
  /// An stb_ds set: the ops that stay even if nothing uses them.
  struct {
    MlirOperation key;
  } *spared;
} Retyper;

bool becomesConstant(const BodyStep *step, const Fact *fact) {
  return step->kind == BODY_OP && !step->rule->isConstant && fact->isFromShape &&
         !mlirAttributeIsNull(fact->value) && !mlirTypeIsAFloat(fact->type);
}

const Instance *calledVersion(const StepState *state) {
  if (!state->callee)
    return NULL;
  const RefinedFunction *function = state->callee->function;
  return functionIsPinned(function) ? function->root : state->callee->version;
}

static bool hasType(MlirValue value, MlirType type) {
  return mlirTypeEqual(mlirValueGetType(value), type);
}

/// An existing cast is used before a new one is made, so that a second run changes nothing.
static MlirValue valueAs(const Retyper *retyper, int value, MlirType type, MlirOperation user) {
  MlirValue best = retyper->best[value], original = retyper->body->values[value];
  if (hasType(best, type))
    return best;
  if (!retyper->isReplaced[value] && hasType(original, type))
    return original;
  // The terminator that holds a loop's updates may hold nothing else.
  return emitBefore(opHas(user, TRAIT_UPDATES_LOOP) ? mlirOperationGetParentOperation(user) : user,
                    nameOfShapeCast(), 1, &best, type, NULL);
}

/// Whether `type` leaves an extent of the value's type dynamic.
static bool hidesExtent(MlirType type, MlirValue value) {
  PartialShape wide = tensorShape(type), exact = tensorShape(mlirValueGetType(value));
  for (int d = 0; wide.rank == exact.rank && d < wide.rank; ++d)
    if (wide.extents[d] == UNKNOWN && exact.extents[d] != UNKNOWN)
      return true;
  return false;
}

/// For a loop that absorbs casts, and would then cut a growing tensor down to its first size.
static MlirValue initialValueAs(const Retyper *retyper, int value, MlirType type,
                                MlirOperation loop) {
  MlirValue best = retyper->best[value];
  if (!hidesExtent(type, best))
    return valueAs(retyper, value, type, loop);
  // A second run finds the reshape that the first one made.
  if (!mlirValueEqual(best, retyper->body->values[value]) || !valueHasOneUse(best) ||
      copyKindOf(definingOp(best)) != COPY_RESHAPE || opIsFrontEnd(definingOp(best)))
    return emitOpaqueCast(loop, best, type);
  mlirValueSetType(best, type);
  return best;
}

static void replaceValue(Retyper *retyper, int value, MlirValue replacement) {
  retyper->best[value] = replacement;
  retyper->isReplaced[value] = true;
}

/// Setting an operand reorders the uses of its value even where it stays the same.
static void setOperand(MlirOperation op, int index, MlirValue value) {
  if (!mlirValueEqual(mlirOperationGetOperand(op, index), value))
    mlirOperationSetOperand(op, index, value);
}

static void retypeValues(const Retyper *retyper, const BodyStep *step) {
  for (int value = step->firstValue; value < step->firstValue + step->numValues; ++value)
    mlirValueSetType(retyper->body->values[value], retyper->instance->facts[value].type);
}

/// Stock lowering needs the sizes of a static TOSA slice spelled out, and not left to -1.
static void spellOutTosaSizes(const Retyper *retyper, const BodyStep *step) {
  int operand = step->numOperands - 1;
  Fact sizes = retyper->instance->facts[retyper->body->operands[step->firstOperand + operand]];
  PartialShape shape = tensorShape(resultType(step->op, 0));
  Integers items;
  if (mlirAttributeIsNull(sizes.value) || !factIntegers(&sizes, &items) ||
      items.count != shape.rank)
    return;
  MlirAttribute before = sizes.value;
  for (int d = 0; d < shape.rank; ++d)
    if (items.items[d] == -1)
      items.items[d] = shape.extents[d];
  factSetIntegers(&sizes, &items);
  if (mlirAttributeEqual(sizes.value, before))
    return;
  MlirOperation constant = factMaterialize(&sizes, mlirOperationGetLocation(step->op));
  setOperand(step->op, operand, mlirOperationGetResult(insertBefore(step->op, constant), 0));
}

static void retype(const Retyper *retyper, const BodyStep *step) {
  const FlatBody *body = retyper->body;
  const SizeOperands *sizes = step->rule->sizes;
  retypeValues(retyper, step);
  if (sizes)
    dropStaticSizes(step->op, sizes,
                    body->declared[sizes->describesOperand ? body->operands[step->firstOperand]
                                                           : step->firstValue]);
  if (step->rule->isConcat)
    dropEmptyOperands(step->op);
  if (opIsFrontEnd(step->op) &&
      (copyKindOf(step->op) == COPY_SLICE || copyKindOf(step->op) == COPY_RESHAPE))
    spellOutTosaSizes(retyper, step);
}

static void replaceOp(Retyper *retyper, const BodyStep *step) {
  MlirValue *operands = allocate((size_t)step->numOperands, sizeof *operands);
  for (int i = 0; i < step->numOperands; ++i)
    operands[i] = retyper->best[retyper->body->operands[step->firstOperand + i]];
  MlirType type = retyper->instance->facts[step->firstValue].type;
  replaceValue(retyper, step->firstValue, emitReplacement(step->op, step->rule, operands, type));
  free(operands);
}

static void redirectCall(const BodyStep *step, const Instance *callee) {
  MlirAttribute name =
      mlirFlatSymbolRefAttrGet(mlirOperationGetContext(step->op), symbolName(callee->op));
  mlirOperationSetInherentAttributeByName(step->op, ref("callee"), name);
  MlirType signature = functionSignature(callee->op);
  for (int i = 0; i < step->numValues; ++i)
    mlirValueSetType(mlirOperationGetResult(step->op, i), mlirFunctionTypeGetResult(signature, i));
}

static void rewriteOperands(Retyper *retyper, const BodyStep *step, const Decision *decision) {
  const int *operands = retyper->body->operands + step->firstOperand;
  if (decision->action == ACTION_CAST) {
    MlirValue source = retyper->best[operands[0]];
    setOperand(step->op, 0, source);
    if (hasType(source, retyper->instance->facts[step->firstValue].type))
      retyper->best[step->firstValue] = source;
    return;
  }
  bool absorbsCasts = opHas(step->op, TRAIT_ABSORBS_CASTS);
  for (int i = 0; i < step->numOperands; ++i) {
    // A parallel insertion must write to its loop's own argument.
    bool isLoopArgument = i == 1 && opHas(step->op, TRAIT_UPDATES_LOOP);
    MlirType type = retyper->instance->wanted[step->firstOperand + i];
    if (!isLoopArgument)
      setOperand(step->op, i,
                 (absorbsCasts ? initialValueAs : valueAs)(retyper, operands[i], type, step->op));
  }
}

static void rewriteOp(Retyper *retyper, const BodyStep *step, const StepState *state) {
  const Decision *decision = &state->decision;
  const PrerunOpDescriptor *descriptor = opRowOf(step->op)->descriptor;
  if (!opIsUsed(step->op) || (descriptor && descriptor->failure))
    hmputs(retyper->spared, (typeof(*retyper->spared)){step->op});
  bool isDoomed = decision->action >= ACTION_FORWARD;
  if (isDoomed)
    arrput(retyper->doomed, step->op);
  else
    rewriteOperands(retyper, step, decision);
  if (decision->action == ACTION_RETYPE)
    retype(retyper, step);
  if (decision->action == ACTION_REPLACE)
    replaceOp(retyper, step);
  for (int i = 0; decision->action == ACTION_FORWARD && i < step->numValues; ++i) {
    int source = retyper->body->operands[step->firstOperand + decision->choice + i];
    replaceValue(retyper, step->firstValue + i, retyper->best[source]);
  }
  if (state->callee)
    redirectCall(step, calledVersion(state));
  for (int value = step->firstValue; value < step->firstValue + step->numValues; ++value) {
    const Fact *fact = &retyper->instance->facts[value];
    if (!becomesConstant(step, fact) || !valueIsUsed(retyper->body->values[value]))
      continue;
    MlirOperation constant = factMaterialize(fact, mlirOperationGetLocation(step->op));
    replaceValue(retyper, value, mlirOperationGetResult(insertBefore(step->op, constant), 0));
    markNewConstant(mlirOperationGetResult(constant, 0));
  }
}

static void inlineRegion(Retyper *retyper, const BodyStep *step, int region) {
  MlirBlock block = opBlock(step->op, region);
  if (mlirBlockIsNull(block))
    return;
  MlirOperation yield = mlirBlockGetTerminator(block);
  for (int i = 0; i < step->numValues; ++i)
    if (!retyper->isReplaced[step->firstValue + i])
      replaceValue(retyper, step->firstValue + i, mlirOperationGetOperand(yield, i));
  while (!mlirOperationEqual(mlirBlockGetFirstOperation(block), yield))
    mlirOperationMoveBefore(mlirBlockGetFirstOperation(block), step->op);
}

/// Users go before their sources, so one sweep takes a whole chain.
static void removeDeadOps(Retyper *retyper, MlirOperation function) {
  for (size_t i = arrlenu(retyper->doomed); i-- > 0;)
    mlirOperationDestroy(retyper->doomed[i]);
  MlirOperation *ops = collectOps(function, NULL);
  for (size_t i = arrlenu(ops); i-- > 0;)
    if (mlirOperationGetNumResults(ops[i]) && !opIsUsed(ops[i]) &&
        hmgeti(retyper->spared, ops[i]) < 0 && bridgeOpIsRemovable(ops[i]))
      mlirOperationDestroy(ops[i]);
  arrfree(ops);
}

static void setSignature(const Instance *version) {
  int numArguments = version->function->body.steps[0].numValues;
  MlirType *types = allocate((size_t)numArguments + (size_t)version->numResults, sizeof *types);
  for (int i = 0; i < numArguments; ++i)
    types[i] = version->facts[i].type;
  for (int i = 0; i < version->numResults; ++i)
    types[numArguments + i] = returnedType(version, i);
  MlirType signature = mlirFunctionTypeGet(mlirOperationGetContext(version->op), numArguments,
                                           types, version->numResults, types + numArguments);
  mlirOperationSetInherentAttributeByName(version->op, ref("function_type"),
                                          mlirTypeAttrGet(signature));
  free(types);
}

void rewriteFunction(const Instance *version, const FlatBody *body) {
  size_t numValues = arrlenu(body->values);
  assert(arrlen(body->steps) == arrlen(version->function->body.steps));
  Retyper retyper = {version, body, .best = allocate(numValues, sizeof(MlirValue)),
                     .isReplaced = allocate(numValues, sizeof(bool))};
  for (size_t i = 0; i < numValues; ++i)
    retyper.best[i] = body->values[i];
  FOR_EACH_LIVE_STEP (position, version) {
    const BodyStep *step = &body->steps[position];
    if (step->kind == BODY_OP)
      rewriteOp(&retyper, step, &version->states[position]);
    else if (step->kind == BODY_BLOCK)
      retypeValues(&retyper, step);
    else if (version->states[step->parent].decision.action == ACTION_INLINE)
      inlineRegion(&retyper, &body->steps[step->parent],
                   version->states[step->parent].decision.choice);
  }
  removeDeadOps(&retyper, version->op);
  setSignature(version);
  free(retyper.best);
  free(retyper.isReplaced);
  arrfree(retyper.doomed);
  hmfree(retyper.spared);
}
