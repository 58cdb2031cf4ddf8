#include "passes/transforms/hoist/pre_run.h"

#include "passes/analysis/entry.h"
#include "passes/analysis/purity.h"
#include "passes/ops/literal.h"
#include "passes/ops/roles.h"
#include "passes/transforms/hoist/globals.h"

#define WRITABLE_ATTRIBUTE "bufferization.writable"

/// Those that say how the argument is passed carry over; the marks and its being writable do not.
static MlirAttribute attributesForTwin(MlirOperation function, MlirValue argument) {
  MlirContext context = mlirOperationGetContext(function);
  MlirAttribute own = mlirArrayAttrGetElement(opAttribute(function, "arg_attrs"),
                                              mlirBlockArgumentGetArgNumber(argument));
  MlirNamedAttribute *entries = NULL;
  for (intptr_t i = 0; i < mlirDictionaryAttrGetNumElements(own); ++i) {
    MlirNamedAttribute entry = mlirDictionaryAttrGetElement(own, i);
    MlirStringRef name = mlirIdentifierStr(entry.name);
    if (!refStartsWith(name, "prerun.") && !refEquals(name, WRITABLE_ATTRIBUTE))
      arrput(entries, entry);
  }
  if (mlirTypeIsATensor(mlirValueGetType(argument)))
    arrput(entries, namedAttribute(WRITABLE_ATTRIBUTE, mlirBoolAttrGet(context, false)));
  MlirAttribute attributes = mlirDictionaryAttrGet(context, arrlen(entries), entries);
  arrfree(entries);
  return attributes;
}

/// A region of one block, which holds only a terminator.
static MlirRegion createBody(const char *terminator, MlirLocation location) {
  MlirRegion region = mlirRegionCreate();
  MlirBlock block = mlirBlockCreate(0, NULL, NULL);
  mlirRegionAppendOwnedBlock(region, block);
  mlirBlockAppendOwnedOperation(block,
                                createOp(terminator, location, 0, NULL, (MlirType){NULL}, 0, NULL));
  return region;
}

MlirOperation insertPreRun(const HoistFunction *function, MlirStringRef name) {
  static const char *const inherited[] = {"sym_visibility", "llvm.emit_c_interface"};
  MlirContext context = mlirOperationGetContext(function->op);
  MlirLocation location = mlirOperationGetLocation(function->op);
  MlirRegion body = createBody("func.return", location);
  MlirType *types = NULL;
  MlirAttribute *marks = NULL;
  for (ptrdiff_t i = 0; i < arrlen(function->arguments); ++i) {
    arrput(types, mlirValueGetType(function->arguments[i]));
    arrput(marks, attributesForTwin(function->op, function->arguments[i]));
    mlirBlockAddArgument(mlirRegionGetFirstBlock(body), types[i],
                         mlirValueGetLocation(function->arguments[i]));
  }
  MlirNamedAttribute attributes[] = {
      namedAttribute("sym_name", mlirStringAttrGet(context, name)),
      namedAttribute("function_type",
                     mlirTypeAttrGet(mlirFunctionTypeGet(context, arrlen(types), types, 0, NULL))),
      namedAttribute("arg_attrs", mlirArrayAttrGet(context, arrlen(marks), marks)),
      namedAttribute(RUNS_ONCE_ATTRIBUTE, mlirUnitAttrGet(context))};
  MlirOperationState state = mlirOperationStateGet(ref("func.func"), location);
  mlirOperationStateAddAttributes(&state, COUNT_OF(attributes), attributes);
  mlirOperationStateAddOwnedRegions(&state, 1, &body);
  MlirOperation preRun = insertBefore(function->op, mlirOperationCreate(&state));
  for (size_t i = 0; i < COUNT_OF(inherited); ++i)
    if (!mlirAttributeIsNull(opAttribute(function->op, inherited[i])))
      mlirOperationSetAttributeByName(preRun, ref(inherited[i]),
                                      opAttribute(function->op, inherited[i]));
  arrfree(types);
  arrfree(marks);
  return preRun;
}

static MlirOperation endOf(MlirOperation function) {
  return mlirBlockGetTerminator(opBlock(function, 0));
}

/// Stands in for an operand of which only the static part of the shape matters.
static MlirValue insertEmpty(MlirOperation anchor, MlirType type) {
  MlirLocation location = mlirOperationGetLocation(anchor);
  MlirType index = mlirIndexTypeGet(mlirTypeGetContext(type));
  MlirValue *sizes = NULL;
  for (intptr_t d = 0; d < mlirShapedTypeGetRank(type); ++d)
    if (mlirShapedTypeIsDynamicDim(type, d))
      arrput(sizes, insertLiteral(anchor, location, mlirIntegerAttrGet(index, 0), index, false));
  MlirOperation empty = createOp("tensor.empty", location, arrlen(sizes), sizes, type, 0, NULL);
  arrfree(sizes);
  return mlirOperationGetResult(insertBefore(anchor, empty), 0);
}

/// Makes `clone`, and the ops inside it, use the copies of the values that come from outside it.
static void remapOperands(WorkGraph *graph, const MlirValue *copies, MlirOperation clone) {
  FOR_EACH_NESTED_OP (op, clone)
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
      MlirValue operand = mlirOperationGetOperand(op, i);
      if (opIsWithin(mlirBlockGetParentOperation(blockOfValue(operand)), clone))
        continue;
      int v = constantsFind(&graph->constants, operand);
      mlirOperationSetOperand(op, i,
                              operandIsUnread(op, i) ? insertEmpty(clone, mlirValueGetType(operand))
                                                     : copies[graph->values[v].original]);
    }
}

/// An stb_ds array of steps, last first. It clears `copies` at the function's values.
static int *findStepsToCopy(WorkGraph *graph, const HoistFunction *function,
                            BridgeSymbolCache *symbols, MlirValue *copies) {
  struct {
    int key;
  } *read = NULL;
  int *steps = NULL;
  for (ptrdiff_t i = arrlen(function->steps) - 1; i >= 0; --i) {
    int s = function->steps[i];
    const Step *step = &graph->constants.steps[s];
    bool isWanted =
        hmgeti(read, s) >= 0 || (stepIsRemoved(graph, s) && !opIsRemovable(step->op, symbols));
    FOR_EACH_RESULT (v, step) {
      isWanted |= graph->values[v].isStored;
      copies[graph->values[v].original] = (MlirValue){NULL};
    }
    if (!isWanted || step->kind == STEP_ARGUMENT)
      continue;
    arrput(steps, s);
    FOR_EACH_INPUT (input, &graph->constants, step) {
      if (input->isRead)
        hmputs(read, (typeof(*read)){graph->constants.values[input->value].step});
    }
  }
  hmfree(read);
  return steps;
}

void copySteps(WorkGraph *graph, const HoistFunction *function, MlirOperation preRun,
               BridgeSymbolCache *symbols, MlirValue *copies) {
  int *steps = findStepsToCopy(graph, function, symbols, copies);
  for (ptrdiff_t i = 0; i < arrlen(function->arguments); ++i)
    copies[constantsFind(&graph->constants, function->arguments[i])] =
        mlirBlockGetArgument(opBlock(preRun, 0), i);
  while (arrlen(steps)) {
    const Step *step = &graph->constants.steps[arrpop(steps)];
    if (step->numValues && !mlirValueIsNull(copies[graph->values[step->firstValue].original]))
      continue;
    MlirOperation clone = insertBefore(endOf(preRun), mlirOperationClone(step->op));
    remapOperands(graph, copies, clone);
    FOR_EACH_RESULT (v, step) {
      copies[graph->values[v].original] = mlirOperationGetResult(clone, v - step->firstValue);
    }
  }
  arrfree(steps);
}

void setFlag(MlirOperation preRun, MlirOperation flag, bool isDue) {
  MlirLocation location = mlirOperationGetLocation(preRun);
  MlirType type = mlirTypeAttrGetValue(opAttribute(flag, "type"));
  MlirAttribute value = mlirDenseElementsAttrBoolSplatGet(type, isDue);
  insertGlobalStore(endOf(preRun), location, flag,
                    insertLiteral(endOf(preRun), location, value, type, false));
}

void insertFirstCall(const HoistFunction *function, MlirOperation preRun, MlirOperation flag) {
  MlirContext context = mlirOperationGetContext(function->op);
  MlirLocation location = mlirOperationGetLocation(function->op);
  MlirOperation first = mlirBlockGetFirstOperation(opBlock(function->op, 0));
  MlirValue isDue = insertGlobalLoad(first, location, flag, mlirIntegerTypeGet(context, 1));

  MlirRegion regions[] = {createBody("scf.yield", location), mlirRegionCreate()};
  MlirOperationState state = mlirOperationStateGet(ref("scf.if"), location);
  mlirOperationStateAddOperands(&state, 1, &isDue);
  mlirOperationStateAddOwnedRegions(&state, COUNT_OF(regions), regions);
  MlirOperation branch = insertBefore(first, mlirOperationCreate(&state));

  MlirNamedAttribute callee =
      namedAttribute("callee", mlirFlatSymbolRefAttrGet(context, symbolName(preRun)));
  insertBefore(endOf(branch), createOp("func.call", location, arrlen(function->arguments),
                                       function->arguments, (MlirType){NULL}, 1, &callee));
  mlirOperationSetDiscardableAttributeByName(function->op, ref(HOISTED_ATTRIBUTE),
                                             mlirUnitAttrGet(context));
}

void protectArguments(WorkGraph *graph, const HoistFunction *function, MlirOperation preRun,
                      MlirValue **protected) {
  intptr_t count = mlirBlockGetNumArguments(opBlock(function->op, 0));
  bool *isReadPerCall = allocate((size_t)count, sizeof(bool));
  for (ptrdiff_t i = 0; i < arrlen(function->steps); ++i) {
    FOR_EACH_INPUT (input, &graph->constants, &graph->constants.steps[function->steps[i]]) {
      MlirValue value = graph->constants.values[input->value].value;
      if (graph->steps[function->steps[i]].stays && mlirValueIsABlockArgument(value))
        isReadPerCall[mlirBlockArgumentGetArgNumber(value)] = true;
    }
  }
  MlirAttribute *marks = allocate((size_t)count, sizeof(MlirAttribute));
  for (ptrdiff_t i = 0; i < arrlen(function->arguments); ++i) {
    intptr_t number = mlirBlockArgumentGetArgNumber(function->arguments[i]);
    if ((isReadPerCall[number] ||
         graph->values[constantsFind(&graph->constants, function->arguments[i])].runTimeUses) &&
        mlirTypeIsATensor(mlirValueGetType(function->arguments[i])) &&
        valueIsUsed(mlirBlockGetArgument(opBlock(preRun, 0), i))) {
      marks[number] = mlirBoolAttrGet(mlirOperationGetContext(preRun), false);
      arrput(*protected, function->arguments[i]);
    }
  }
  if (function->arguments)
    addArgumentAttributes(function->op, WRITABLE_ATTRIBUTE, marks, count);
  free(marks);
  free(isReadPerCall);
}
