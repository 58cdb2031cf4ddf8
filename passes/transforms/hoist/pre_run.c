#include "passes/transforms/hoist/pre_run.h"

#include "capi/core/functions.h"
#include "passes/analysis/entry.h"
#include "passes/analysis/purity.h"
#include "passes/ops/literal.h"
#include "passes/ops/roles.h"
#include "passes/transforms/hoist/globals.h"

#define WRITABLE_ATTRIBUTE "bufferization.writable"

/// An stb_ds array.
static MlirValue *constantArgumentsOf(MlirOperation function) {
  MlirValue *arguments = NULL;
  MlirBlock entry = opBlock(function, 0);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(entry); ++i)
    if (isConstantArgument(mlirBlockGetArgument(entry, i)))
      arrput(arguments, mlirBlockGetArgument(entry, i));
  return arguments;
}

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

MlirOperation insertPreRun(MlirOperation function, MlirStringRef name) {
  static const char *const inherited[] = {"sym_visibility", "llvm.emit_c_interface"};
  MlirContext context = mlirOperationGetContext(function);
  MlirLocation location = mlirOperationGetLocation(function);
  MlirRegion body = createBody("func.return", location);
  MlirValue *arguments = constantArgumentsOf(function);
  MlirType *types = NULL;
  MlirAttribute *marks = NULL;
  for (ptrdiff_t i = 0; i < arrlen(arguments); ++i) {
    arrput(types, mlirValueGetType(arguments[i]));
    arrput(marks, attributesForTwin(function, arguments[i]));
    mlirBlockAddArgument(mlirRegionGetFirstBlock(body), types[i],
                         mlirValueGetLocation(arguments[i]));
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
  MlirOperation preRun = insertBefore(function, mlirOperationCreate(&state));
  for (size_t i = 0; i < COUNT_OF(inherited); ++i)
    if (!mlirAttributeIsNull(opAttribute(function, inherited[i])))
      mlirOperationSetAttributeByName(preRun, ref(inherited[i]),
                                      opAttribute(function, inherited[i]));
  arrfree(arguments);
  arrfree(types);
  arrfree(marks);
  return preRun;
}

static MlirOperation endOf(MlirOperation function) {
  return mlirBlockGetTerminator(opBlock(function, 0));
}

typedef struct {
  WorkGraph *graph;
  const MlirValue *copies;
  MlirOperation copy;
} Remapping;

static bool isDefinedIn(MlirValue value, MlirOperation root) {
  MlirOperation op = mlirValueIsAOpResult(value)
                         ? definingOp(value)
                         : mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value));
  while (!mlirOperationIsNull(op) && !mlirOperationEqual(op, root))
    op = mlirOperationGetParentOperation(op);
  return !mlirOperationIsNull(op);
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

static MlirWalkResult remapOperands(MlirOperation op, void *userData) {
  const Remapping *remapping = userData;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    MlirValue operand = mlirOperationGetOperand(op, i);
    if (isDefinedIn(operand, remapping->copy))
      continue;
    int v = constantsFind(&remapping->graph->constants, operand);
    mlirOperationSetOperand(op, i,
                            operandIsUnread(op, i)
                                ? insertEmpty(remapping->copy, mlirValueGetType(operand))
                                : remapping->copies[remapping->graph->values[v].original]);
  }
  return MlirWalkResultAdvance;
}

/// An stb_ds array of steps, last first. It clears `copies` at the function's values.
static int *findStepsToCopy(WorkGraph *graph, const Function *function, BridgeSymbolCache *symbols,
                            MlirValue *copies) {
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

void copySteps(WorkGraph *graph, const Function *function, MlirOperation preRun,
               BridgeSymbolCache *symbols, MlirValue *copies) {
  int *steps = findStepsToCopy(graph, function, symbols, copies);
  MlirValue *arguments = constantArgumentsOf(function->op);
  for (ptrdiff_t i = 0; i < arrlen(arguments); ++i)
    copies[constantsFind(&graph->constants, arguments[i])] =
        mlirBlockGetArgument(opBlock(preRun, 0), i);
  while (arrlen(steps)) {
    const Step *step = &graph->constants.steps[arrpop(steps)];
    if (step->numValues && !mlirValueIsNull(copies[graph->values[step->firstValue].original]))
      continue;
    Remapping remapping = {graph, copies,
                           insertBefore(endOf(preRun), mlirOperationClone(step->op))};
    mlirOperationWalk(remapping.copy, remapOperands, &remapping, MlirWalkPreOrder);
    FOR_EACH_RESULT (v, step) {
      copies[graph->values[v].original] =
          mlirOperationGetResult(remapping.copy, v - step->firstValue);
    }
  }
  arrfree(arguments);
  arrfree(steps);
}

void setFlag(MlirOperation preRun, MlirOperation flag, bool isDue) {
  MlirLocation location = mlirOperationGetLocation(preRun);
  MlirType type = mlirTypeAttrGetValue(opAttribute(flag, "type"));
  MlirAttribute value = mlirDenseElementsAttrBoolSplatGet(type, isDue);
  insertGlobalStore(endOf(preRun), location, flag,
                    insertLiteral(endOf(preRun), location, value, type, false));
}

void insertFirstCall(MlirOperation function, MlirOperation preRun, MlirOperation flag) {
  MlirContext context = mlirOperationGetContext(function);
  MlirLocation location = mlirOperationGetLocation(function);
  MlirOperation first = mlirBlockGetFirstOperation(opBlock(function, 0));
  MlirValue isDue = insertGlobalLoad(first, location, flag, mlirIntegerTypeGet(context, 1));

  MlirRegion regions[] = {createBody("scf.yield", location), mlirRegionCreate()};
  MlirOperationState state = mlirOperationStateGet(ref("scf.if"), location);
  mlirOperationStateAddOperands(&state, 1, &isDue);
  mlirOperationStateAddOwnedRegions(&state, COUNT_OF(regions), regions);
  MlirOperation branch = insertBefore(first, mlirOperationCreate(&state));

  MlirValue *arguments = constantArgumentsOf(function);
  MlirNamedAttribute callee =
      namedAttribute("callee", mlirFlatSymbolRefAttrGet(context, symbolName(preRun)));
  insertBefore(endOf(branch), createOp("func.call", location, arrlen(arguments), arguments,
                                       (MlirType){NULL}, 1, &callee));
  arrfree(arguments);
  mlirOperationSetDiscardableAttributeByName(function, ref(HOISTED_ATTRIBUTE),
                                             mlirUnitAttrGet(context));
}

void protectArguments(WorkGraph *graph, const Function *function, MlirOperation preRun,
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
  MlirValue *arguments = constantArgumentsOf(function->op);
  for (ptrdiff_t i = 0; i < arrlen(arguments); ++i) {
    intptr_t number = mlirBlockArgumentGetArgNumber(arguments[i]);
    if ((isReadPerCall[number] ||
         graph->values[constantsFind(&graph->constants, arguments[i])].runTimeUses) &&
        mlirTypeIsATensor(mlirValueGetType(arguments[i])) &&
        valueIsUsed(mlirBlockGetArgument(opBlock(preRun, 0), i))) {
      marks[number] = mlirBoolAttrGet(mlirOperationGetContext(preRun), false);
      arrput(*protected, arguments[i]);
    }
  }
  if (arguments)
    addArgumentAttributes(function->op, WRITABLE_ATTRIBUTE, marks, count);
  arrfree(arguments);
  free(marks);
  free(isReadPerCall);
}
