#include "passes/transforms/hoist/pre_run.h"

#include "capi/core/attribute_data.h"
#include "passes/analysis/entry.h"
#include "passes/analysis/purity.h"
#include "passes/ops/emit.h"
#include "passes/ops/literal.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/ops/weights.h"
#include "passes/transforms/hoist/globals.h"

#define WRITABLE_ATTRIBUTE "bufferization.writable"

/// The run-once function takes over the attributes that say how an argument is passed, but not
/// these.
static bool isMarkOrWritable(MlirStringRef name) {
  return refStartsWith(name, "prerun.") || refEquals(name, WRITABLE_ATTRIBUTE);
}

/// A pure function is the only one left that takes the weights, so it keeps their names.
static bool isConstMarkOrDonates(MlirStringRef name) {
  return refEquals(name, CONST_ARGUMENT_ATTRIBUTE) || attributeDonates(name);
}

/// StableHLO's portable form has no unit attribute.
static MlirAttribute createMark(MlirContext context) {
  return opTableModelDialect() ? mlirBoolAttrGet(context, true) : mlirUnitAttrGet(context);
}

MlirRegion createBody(const char *terminator, MlirLocation location) {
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
  MlirAttribute *marks = NULL, no = mlirBoolAttrGet(context, false);
  for (ptrdiff_t i = 0; i < arrlen(function->arguments); ++i) {
    MlirValue argument = function->arguments[i];
    bool isPure = function->target != HOIST_TO_GLOBALS;
    MlirAttribute writable = !isPure && valueIsTensor(argument) ? no : mlirAttributeGetNull();
    arrput(types, mlirValueGetType(argument));
    arrput(marks, argumentAttributesWith(function->op, mlirBlockArgumentGetArgNumber(argument),
                                         WRITABLE_ATTRIBUTE, writable,
                                         isPure ? isConstMarkOrDonates : isMarkOrWritable));
    mlirBlockAddArgument(mlirRegionGetFirstBlock(body), types[i], mlirValueGetLocation(argument));
  }
  MlirNamedAttribute attributes[] = {
      namedAttribute("sym_name", mlirStringAttrGet(context, name)),
      namedAttribute("function_type",
                     mlirTypeAttrGet(mlirFunctionTypeGet(context, arrlen(types), types, 0, NULL))),
      namedAttribute("arg_attrs", mlirArrayAttrGet(context, arrlen(marks), marks)),
      namedAttribute(RUNS_ONCE_ATTRIBUTE, createMark(context))};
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

MlirOperation insertCompute(const HoistFunction *function, MlirOperation preRun,
                            MlirStringRef name) {
  MlirOperation compute = insertPreRun(function, name);
  mlirOperationMoveBefore(compute, preRun);
  mlirOperationRemoveAttributeByName(compute, ref("llvm.emit_c_interface"));
  mlirOperationSetAttributeByName(
      compute, ref("sym_visibility"),
      mlirStringAttrGet(mlirOperationGetContext(compute), ref("private")));
  return compute;
}

static MlirOperation endOf(MlirOperation function) {
  return mlirBlockGetTerminator(opBlock(function, 0));
}

void setResults(MlirOperation preRun, const MlirValue *values) {
  MlirType *types = NULL;
  for (ptrdiff_t i = 0; i < arrlen(values); ++i)
    arrput(types, mlirValueGetType(values[i]));
  mlirOperationSetOperands(endOf(preRun), arrlen(values), values);
  MlirType type =
      mlirFunctionTypeGet(mlirOperationGetContext(preRun), 0, NULL, arrlen(types), types);
  mlirOperationSetAttributeByName(preRun, ref("function_type"), mlirTypeAttrGet(type));
  functionFollowBody(preRun);
  arrfree(types);
}

void markHoisted(MlirOperation function) {
  mlirOperationSetDiscardableAttributeByName(function, ref(HOISTED_ATTRIBUTE),
                                             createMark(mlirOperationGetContext(function)));
}

/// Stands in for an operand of which only the static part of the shape matters.
static MlirValue insertEmpty(MlirOperation anchor, MlirType type) {
  static const uint64_t zero[2];
  if (opTableModelDialect() && typeHasStaticShape(builtinTypeOf(type)))
    return insertLiteral(anchor, mlirOperationGetLocation(anchor),
                         attributeFromData(builtinTypeOf(type), zero, true), type, false);
  MlirValue *sizes = NULL;
  for (intptr_t d = 0; d < mlirShapedTypeGetRank(type); ++d)
    if (mlirShapedTypeIsDynamicDim(type, d))
      arrput(sizes, emitIndex(anchor, 0));
  MlirValue empty = emitBefore(anchor, "tensor.empty", arrlen(sizes), sizes, type, NULL);
  arrfree(sizes);
  return empty;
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
                              v < 0 || operandIsUnread(op, i)
                                  ? insertEmpty(clone, mlirValueGetType(operand))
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
        hmputs(read, (typeof(*read)){input->step});
    }
  }
  hmfree(read);
  return steps;
}

void copySteps(WorkGraph *graph, const HoistFunction *function, MlirOperation preRun,
               BridgeSymbolCache *symbols, MlirValue *copies) {
  int *steps = findStepsToCopy(graph, function, symbols, copies);
  for (ptrdiff_t i = 0; i < arrlen(function->arguments); ++i)
    copies[graph->values[constantsFind(&graph->constants, function->arguments[i])].original] =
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

void setFlag(MlirOperation preRun, MlirOperation flag, bool value) {
  MlirLocation location = mlirOperationGetLocation(preRun);
  MlirType type = globalType(flag);
  MlirAttribute splat = mlirDenseElementsAttrBoolSplatGet(type, value);
  insertGlobalStore(endOf(preRun), location, flag,
                    insertLiteral(endOf(preRun), location, splat, type, false));
}

MlirOperation insertCall(MlirOperation anchor, MlirOperation callee, const MlirValue *arguments) {
  MlirNamedAttribute name = namedAttribute(
      "callee", mlirFlatSymbolRefAttrGet(mlirOperationGetContext(callee), symbolName(callee)));
  MlirOperationState state =
      mlirOperationStateGet(ref("func.call"), mlirOperationGetLocation(callee));
  mlirOperationStateAddOperands(&state, arrlen(arguments), arguments);
  mlirOperationStateAddAttributes(&state, 1, &name);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(endOf(callee)); ++i)
    mlirOperationStateAddResults(&state, 1, (MlirType[]){operandType(endOf(callee), i)});
  return insertBefore(anchor, mlirOperationCreate(&state));
}

MlirOperation insertBranchOnFlag(MlirOperation anchor, MlirLocation location, MlirOperation flag,
                                 const MlirType *results) {
  MlirValue condition = insertGlobalLoad(anchor, location, flag, elementTypeOf(globalType(flag)));
  MlirRegion regions[] = {createBody("scf.yield", location),
                          results ? createBody("scf.yield", location) : mlirRegionCreate()};
  MlirOperationState state = mlirOperationStateGet(ref("scf.if"), location);
  mlirOperationStateAddOperands(&state, 1, &condition);
  mlirOperationStateAddResults(&state, arrlen(results), results);
  mlirOperationStateAddOwnedRegions(&state, COUNT_OF(regions), regions);
  return insertBefore(anchor, mlirOperationCreate(&state));
}

void insertFirstCall(const HoistFunction *function, MlirOperation preRun, MlirOperation flag) {
  MlirOperation branch = insertBranchOnFlag(mlirBlockGetFirstOperation(opBlock(function->op, 0)),
                                            mlirOperationGetLocation(function->op), flag, NULL);
  insertCall(endOf(branch), preRun, function->arguments);
}

void protectArguments(WorkGraph *graph, const HoistFunction *function, MlirOperation preRun,
                      MlirValue **protected) {
  intptr_t count = mlirBlockGetNumArguments(opBlock(function->op, 0));
  // The steps that stay are part of the per-call path now.
  for (ptrdiff_t i = 0; i < arrlen(function->steps); ++i) {
    FOR_EACH_INPUT (input, &graph->constants, &graph->constants.steps[function->steps[i]]) {
      graph->values[input->value].runTimeUses += graph->steps[function->steps[i]].stays;
    }
  }
  MlirAttribute *marks = allocate((size_t)count, sizeof(MlirAttribute));
  for (ptrdiff_t i = 0; i < arrlen(function->arguments); ++i) {
    MlirValue argument = function->arguments[i];
    if (graph->values[constantsFind(&graph->constants, argument)].runTimeUses &&
        valueIsTensor(argument) && valueIsUsed(mlirBlockGetArgument(opBlock(preRun, 0), i))) {
      marks[mlirBlockArgumentGetArgNumber(argument)] =
          mlirBoolAttrGet(mlirOperationGetContext(preRun), false);
      arrput(*protected, argument);
    }
  }
  if (function->arguments)
    addArgumentAttributes(function->op, WRITABLE_ATTRIBUTE, marks, count);
  free(marks);
}
