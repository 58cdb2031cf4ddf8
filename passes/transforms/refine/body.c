// Flattens one function into the steps and values of a FlatBody.

#include "passes/transforms/refine/module.h"

static int addStep(FlatBody *body, BodyStep step) {
  step.firstValue = (int)arrlen(body->values);
  step.next = (int)arrlen(body->steps) + 1;
  arrput(body->steps, step);
  return step.next - 1;
}

static void addValue(FlatBody *body, MlirValue value) {
  arrput(body->values, value);
  arrput(body->declared, mlirValueGetType(value));
  ++arrlast(body->steps).numValues;
}

static int addOp(FlatBody *body, MlirOperation op, int parent);

static void addRegions(FlatBody *body, MlirOperation op, int parent) {
  for (int region = 0; region < mlirOperationGetNumRegions(op); ++region) {
    FOR_EACH_BLOCK (block, mlirOperationGetRegion(op, region)) {
      int step = addStep(body, (BodyStep){BODY_BLOCK, op, .parent = parent, .region = region,
                                          .isEntry = mlirBlockEqual(block, opBlock(op, region))});
      for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i)
        addValue(body, mlirBlockGetArgument(block, i));
      int last = -1;
      FOR_EACH_OP (nested, block)
        last = addOp(body, nested, step);
      body->steps[step].lastOp = last;
      body->steps[step].next = (int)arrlen(body->steps);
    }
  }
}

static int addOp(FlatBody *body, MlirOperation op, int parent) {
  int step = addStep(body, (BodyStep){BODY_OP, op, .rule = &opRowOf(op)->shapes, .parent = parent});
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    addValue(body, mlirOperationGetResult(op, i));
  if (mlirOperationGetNumRegions(op) && !bridgeOpIsSymbolTable(op)) {
    addRegions(body, op, step);
    addStep(body, (BodyStep){BODY_EXIT, op, .parent = step});
    body->steps[step].next = (int)arrlen(body->steps);
  }
  return step;
}

/// Where blocks are out of order, or in a graph region, a use may come before the solver knows the
/// value. The op that defines it is then left as it is.
static void freeze(BodyStep *step) {
  static const ShapeRule none;
  if (step->kind == BODY_OP)
    step->rule = &none;
  step->isFrozen = true;
}

static void numberOperands(FlatBody *body) {
  struct {
    MlirValue key;
    int value, step;
  } *definitions = NULL;
  for (int i = 0; body->values && i < arrlen(body->steps); ++i)
    for (int v = body->steps[i].firstValue;
         v < body->steps[i].firstValue + body->steps[i].numValues; ++v)
      hmputs(definitions, ((typeof(*definitions)){body->values[v], v, i}));
  for (int i = 0; i < arrlen(body->steps); ++i) {
    BodyStep *step = &body->steps[i];
    step->firstOperand = (int)arrlen(body->operands);
    step->numOperands = step->kind == BODY_OP ? (int)mlirOperationGetNumOperands(step->op) : 0;
    for (int k = 0; k < step->numOperands; ++k) {
      MlirValue operand = mlirOperationGetOperand(step->op, k);
      typeof(*definitions) definition = hmgets(definitions, operand);
      arrput(body->operands, definition.value);
      BodyStep *source = &body->steps[definition.step];
      if (i < (source->kind == BODY_OP ? source->next : definition.step))
        freeze(source);
    }
  }
  hmfree(definitions);
}

FlatBody bodyCreate(MlirOperation function) {
  FlatBody body = {0};
  addRegions(&body, function, -1);
  numberOperands(&body);
  return body;
}

void bodyDestroy(FlatBody *body) {
  arrfree(body->steps);
  arrfree(body->values);
  arrfree(body->declared);
  arrfree(body->operands);
}
