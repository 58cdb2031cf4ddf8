#include "passes/plan/report_links.h"

#include "capi/core/data_type.h"
#include "capi/core/deferred_resource.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"
#include "passes/plan/work_estimate.h"

/// The op whose body has `op`, or else `op`.
static MlirOperation opAroundBody(MlirOperation op) {
  MlirOperation parent = mlirOperationGetParentOperation(op);
  return parent.ptr && bridgeOpIsStructured(parent) ? parent : op;
}

static bool holdsData(MlirAttribute value) {
  if (!value.ptr || parameterNameOf(value).length)
    return false;
  MlirStringRef bytes;
  return !mlirAttributeIsADenseResourceElements(value) || resourceIsDeferred(value) ||
         bridgeResourceGetBytes(value, &bytes);
}

bool linkSource(const ReportLinker *linker, ReportNode *node, MlirValue value) {
  Report *report = linker->report;
  const ReportConstant *folded = reportFindConstant(report, definingOp(value));
  if (folded && folded->entry >= 0) {
    addPosition(&node->inputs, folded->entry);
    return true;
  }
  ParameterSource source;
  bool isArgument = isConstantArgument(value);
  if (!valueFindSource(value, linker->symbols, &source) && !isArgument)
    return false;
  MlirType type = builtinTypeOf(mlirValueGetType(value));
  ReportWeight weight = {
      .key = {.attribute = source.attribute,
              .location = mlirValueGetLocation(value),
              .type = type,
              .argument = isArgument ? (int32_t)mlirBlockArgumentGetArgNumber(value) : -1},
      .hasValue = holdsData(source.attribute)};
  if (source.name.length) {
    MlirContext context = mlirTypeGetContext(type);
    weight.key.name = mlirIdentifierGet(context, source.name);
    weight.key.location = mlirLocationUnknownGet(context);
    // A global is known by its own name, and not by that of the resource in it.
    weight.key.isGlobal = source.global.ptr != NULL;
  } else if (report->literals) {
    struct ReportLiteralKey literal = {source.attribute, weight.key.location};
    weight.key.name = hmget(report->literals, literal);
  }
  bool isNumber = !mlirTypeIsATensor(type) || typeElementCount(type) < 2;
  if (isNumber && weight.hasValue && !weight.key.name.ptr)
    return true;
  hmputs(report->weights, weight);
  addPosition(&node->sources, (int)hmgeti(report->weights, weight.key));
  return true;
}

/// What a structured op, a loop or the first call passes to a block's argument, or null.
static MlirValue valuePassedTo(const ReportLinker *linker, MlirValue argument) {
  MlirBlock block = blockOfValue(argument);
  MlirOperation op = mlirBlockGetParentOperation(block);
  intptr_t position = mlirBlockArgumentGetArgNumber(argument);
  if (!bridgeOpIsStructured(op)) {
    if (!linker->calls ||
        !mlirBlockEqual(block, mlirRegionGetFirstBlock(mlirBlockGetParentRegion(block))))
      return (MlirValue){NULL};
    if (opFlow(op)) {
      position += mlirOperationGetNumOperands(op) - mlirBlockGetNumArguments(block);
    } else {
      bool isFunction = callGraphFind(linker->calls, op) >= 0;
      MlirOperation *calls = isFunction ? callGraphCallsOf(linker->calls, op) : NULL;
      op = arrlen(calls) ? calls[0] : (MlirOperation){NULL};
    }
  }
  return op.ptr && position >= 0 && position < mlirOperationGetNumOperands(op)
             ? mlirOperationGetOperand(op, position)
             : (MlirValue){NULL};
}

static void followValue(const ReportLinker *linker, ReportNode *node, MlirValue value,
                        int *budget) {
  if (!value.ptr || --*budget < 0 || linkSource(linker, node, value))
    return;
  int s = constantsFindStep(linker->constants, value);
  MlirOperation op = definingOp(value);
  if (s >= 0 && linker->entries && linker->entries[s] >= 0) {
    addPosition(&node->inputs, linker->entries[s]);
  } else if (s >= 0) {
    FOR_EACH_INPUT (input, linker->constants, &linker->constants->steps[s]) {
      if (input->isRead)
        followValue(linker, node, linker->constants->values[input->value].value, budget);
    }
  } else if (!op.ptr) {
    followValue(linker, node, valuePassedTo(linker, value), budget);
  } else if (linker->calls || !mlirOperationEqual(opAroundBody(op), op)) {
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
      if (!operandIsUnread(op, i))
        followValue(linker, node, mlirOperationGetOperand(op, i), budget);
  }
}

void linkValue(const ReportLinker *linker, ReportNode *node, MlirValue value) {
  enum { MOST_VALUES = 48 };
  followValue(linker, node, value, &(int){MOST_VALUES});
}

/// Since an earlier fold, a rewrite may have given the op other constants.
static void forgetSteps(const Report *report, ReportNode *node) {
  size_t numLeft = 0;
  for (ptrdiff_t i = 0; i < arrlen(node->inputs); ++i)
    if (!report->entries[node->inputs[i]].isStep)
      node->inputs[numLeft++] = node->inputs[i];
  if (node->inputs)
    arrsetlen(node->inputs, numLeft);
  arrfree(node->sources);
}

/// For an operand of a run-time op. The zeros that its sums start from are no weight.
static bool mayBeWeight(MlirOperation op, intptr_t operand) {
  MlirOperation source = definingOp(mlirOperationGetOperand(op, operand));
  MlirAttribute held =
      source.ptr && opIsConstant(source) ? opConstantValue(source) : (MlirAttribute){NULL};
  return !operandIsUnread(op, operand) &&
         !(held.ptr && mlirAttributeIsADenseElements(held) && mlirDenseElementsAttrIsSplat(held));
}

/// An op that reads weights as they lie shows them too.
static ReportUser *linkUser(const ReportLinker *linker, MlirOperation op) {
  enum { MOST_OPERANDS = 8 };
  int position = reportAddUser(linker->report, op);
  ReportUser *user = &linker->report->users[position];
  if (user->fold != linker->report->numFolds)
    forgetSteps(linker->report, &user->node);
  user->fold = linker->report->numFolds;
  bool passesOn = opHas(op, TRAIT_TERMINATOR) || opFlow(op) || bridgeOpIsCall(op);
  for (intptr_t i = 0; !passesOn && i < minInt(mlirOperationGetNumOperands(op), MOST_OPERANDS); ++i)
    if (mayBeWeight(op, i))
      linkSource(linker, &user->node, mlirOperationGetOperand(op, i));
  return user;
}

void linkUse(const ReportLinker *linker, MlirOpOperand use) {
  MlirOperation op = opAroundBody(mlirOpOperandGetOwner(use));
  if (!mlirOperationGetNumResults(op) ||
      constantsFindStep(linker->constants, mlirOperationGetResult(op, 0)) < 0)
    linkValue(linker, &linkUser(linker, op)->node, mlirOpOperandGetValue(use));
}

int64_t bytesOfResults(MlirOperation op) {
  int64_t bytes = 0;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    bytes = saturatingAdd(bytes, bytesOfType(builtinTypeOf(resultType(op, i))));
  MlirOperation around = opAroundBody(op);
  if (mlirOperationEqual(around, op))
    return bytes;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(around); ++i)
    if (!typeHasStaticShape(operandType(around, i)))
      return 0;
  double points = countPoints(around, (Work){.kind = WORK_COMPUTE}, NULL);
  return saturatingMultiply(bytes, points >= 0x1p63 ? INT64_MAX : (int64_t)points);
}

/// An op that an earlier round left keeps its entry.
static int addOrUpdate(Report *report, MlirOperation op, OpOutcome outcome, Reason reason) {
  int entry = reportFindStayed(report, op);
  if (entry < 0)
    return reportAddOp(report, op, outcome, reason, bytesOfResults(op));
  report->entries[entry].outcome = outcome;
  report->entries[entry].reason = reason;
  return entry;
}

void reportAddLayer(Report *report, AnalysisCache *analyses, MlirOperation op,
                    MlirOperation layer) {
  int entry = report && layer.ptr ? reportFindStayed(report, op) : -1;
  ReportLinker linker = {report, analyses->symbols, &analyses->constants, NULL, NULL};
  for (intptr_t i = 0; entry >= 0 && i < mlirOperationGetNumOperands(layer); ++i)
    if (mayBeWeight(layer, i))
      linkValue(&linker, &report->entries[entry].node, mlirOperationGetOperand(layer, i));
}

void reportAddRewritten(Report *report, AnalysisCache *analyses, CallGraph *calls, MlirOperation op,
                        OpOutcome outcome, Reason reason) {
  if (!report)
    return;
  ReportLinker linker = {report, analyses->symbols, &analyses->constants, NULL, calls};
  int entry = addOrUpdate(report, op, outcome, reason);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
    if (!operandIsUnread(op, i))
      linkValue(&linker, &report->entries[entry].node, mlirOperationGetOperand(op, i));
  MlirOperation user = opAroundBody(op);
  if (mlirOperationEqual(user, op)) {
    if (!mlirOperationGetNumResults(op) || !valueIsUsed(mlirOperationGetResult(op, 0)))
      return;
    user = mlirOpOperandGetOwner(mlirValueGetFirstUse(mlirOperationGetResult(op, 0)));
  }
  int position = reportAddUser(report, user);
  addPosition(&report->users[position].node.inputs, entry);
}

void reportAddAbsorbed(Report *report, MlirOperation op, MlirOperation producer, Inexact inexact) {
  if (!report)
    return;
  int entry = addOrUpdate(report, op, OUTCOME_ABSORBED, REASON_NONE);
  int user = reportAddUser(report, producer);
  report->entries[entry].inexact = inexact;
  arrput(report->users[user].absorbed, entry);
}
