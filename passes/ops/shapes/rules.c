// Chooses an op's rule, and backs out of it where it finds a problem.

#include "passes/ops/shapes/rules.h"

#include "passes/ops/roles.h"
#include "passes/ops/shapes/common.h"
#include "passes/ops/shapes/probe.h"

#include <inttypes.h>
#include <stdarg.h>

void completeShapeRule(MlirOperation op, bool isFrontEnd, bool hasDescriptor, ShapeRule *rule) {
  bool hasRegions = mlirOperationGetNumRegions(op) > 0;
  if (bridgeOpIsConstantLike(op)) {
    *rule = (ShapeRule){.inferValues = inferConstant, .isConstant = true};
    return;
  }
  if (hasDescriptor && !hasRegions) {
    *rule = (ShapeRule){inferTypesByDescriptor, inferValuesByDescriptor, .allowsEmpty = true};
    return;
  }
  rule->isStrict = rule->inferShapes || rule->flow || isFrontEnd || bridgeOpIsStructured(op);
  if (rule->inferShapes || rule->flow)
    return;
  bool infers = !hasRegions && (bridgeOpCanInferTypes(op) || bridgeOpBroadcasts(op));
  if (bridgeOpIsStructured(op))
    rule->inferShapes = inferStructured;
  else if (!hasRegions && bridgeOpKeepsShape(op) && !(isFrontEnd && infers))
    rule->inferShapes = inferSameShape;
  else if (!hasRegions && bridgeOpIsDestinationStyle(op))
    rule->inferShapes = inferFromDestination;
  else if (infers)
    rule->inferShapes = inferByInterface;
}

/// Says what is wrong, and with which tensors.
static void describe(Site *site, Problem problem, const char *reason) {
  enum { MAX_LISTED = 4 };
  TextBuilder message;
  textBegin(&message);
  fprintf(message.file, "'%.*s' op ", REF_ARGS(opName(site->op)));
  int listed = 0;
  for (int i = 0; i < site->numOperands && listed < MAX_LISTED; ++i) {
    if (!mlirTypeIsATensor(site->operands[i].type) && !typeIsTs(site->operands[i].type))
      continue;
    PartialShape shape = factShape(&site->operands[i]);
    char *text = shapeToText(&shape);
    fprintf(message.file, "%s%s", listed++ ? ", " : "cannot take the shapes (", text);
    free(text);
  }
  fprintf(message.file, "%s: %s", listed ? ")" : "cannot run", reason);
  free(site->decision->message);
  site->decision->message = textEnd(&message);
  site->decision->problem = problem;
  for (int i = 0; i < site->numOperands; ++i)
    site->decision->hasEmptyOperand |= typeIsEmpty(site->operands[i].type);
}

bool contradict(Site *site, const char *format, ...) {
  char reason[256];
  va_list list;
  va_start(list, format);
  vsnprintf(reason, sizeof reason, format, list);
  va_end(list);
  describe(site, PROBLEM_CONTRADICTION, reason);
  return false;
}

void acceptOperands(Site *site) {
  for (int i = 0; i < site->numOperands; ++i)
    site->wanted[i] = site->operands[i].type;
  site->decision->action = ACTION_RETYPE;
}

void forwardOperands(Site *site, int first) {
  site->decision->action = ACTION_FORWARD;
  site->decision->choice = first;
  for (int i = 0; i < site->numResults; ++i)
    site->results[i] = site->operands[first + i];
}

void wantShape(Site *site, int operand, const PartialShape *shape) {
  site->wanted[operand] = shapeToType(shape, site->wanted[operand]);
}

bool refineResult(Site *site, int result, const PartialShape *shape) {
  MlirType *type = &site->results[result].type;
  PartialShape merged = tensorShape(*type);
  if (shapeMerge(&merged, shape)) {
    *type = shapeToType(&merged, *type);
    return true;
  }
  PartialShape declared = tensorShape(*type);
  char *inferredText = shapeToText(shape), *declaredText = shapeToText(&declared);
  contradict(site, "they give %s, where the result is %s", inferredText, declaredText);
  free(inferredText);
  free(declaredText);
  return false;
}

bool mergeSize(Site *site, PartialShape *shape, int dimension, int64_t size) {
  if (size == NO_INTEGER || (size >= 0 && mergeExtent(&shape->extents[dimension], size)))
    return true;
  return contradict(site, "dimension %d cannot have the size %" PRId64, dimension, size);
}

static void keepAsDeclared(Site *site) {
  for (int i = 0; i < site->numOperands; ++i)
    site->wanted[i] = operandType(site->op, i);
  for (int i = 0; i < site->numResults; ++i)
    site->results[i] = factOfType(resultType(site->op, i));
  site->decision->action = ACTION_KEEP;
}

static bool hasRefinedOperand(const Site *site) {
  for (int i = 0; i < site->numOperands; ++i)
    if (!mlirTypeEqual(site->operands[i].type, operandType(site->op, i)))
      return true;
  return false;
}

static bool hasRefinedResult(const Site *site) {
  for (int i = 0; i < site->numResults; ++i)
    if (!mlirTypeEqual(site->results[i].type, resultType(site->op, i)))
      return true;
  return false;
}

static bool isWorthInferring(const Site *site) {
  bool hasDynamic = false;
  for (int i = 0; i < site->numOperands + site->numResults; ++i) {
    MlirType type = i < site->numOperands ? operandType(site->op, i)
                                          : resultType(site->op, i - site->numOperands);
    if (mlirTypeIsATensor(type) && !typeIsRefinable(type))
      return false;
    hasDynamic |= typeIsDynamic(type);
  }
  return hasDynamic;
}

static bool hasEmptyTensor(const Site *site) {
  for (int i = 0; i < site->numOperands + site->numResults; ++i)
    if (typeIsEmpty(i < site->numOperands ? site->wanted[i]
                                          : site->results[i - site->numOperands].type))
      return true;
  return false;
}

/// Whether the op does nothing but give an empty tensor, whose extents can be had without it.
static bool isReplaceableByEmpty(const Site *site) {
  const ShapeRule *rule = site->rule;
  if (site->numResults != 1 || !typeIsEmpty(site->results[0].type) || rule->allowsEmpty)
    return false;
  return (!typeIsDynamic(site->results[0].type) || rule->emitResultExtent) &&
         bridgeOpIsRemovable(site->op);
}

/// Backs out of the exact types where the op cannot have them.
static void checkExactTypes(Site *site) {
  if (isReplaceableByEmpty(site)) {
    site->decision->action = ACTION_REPLACE;
  } else if (!site->isSureToVerify && !probeVerifies(site)) {
    if (site->rule->isStrict)
      describe(site, PROBLEM_REFUSED, probeMessage());
    keepAsDeclared(site);
  } else if (opIsFrontEnd(site->op) && !site->rule->isConcat && hasEmptyTensor(site)) {
    keepAsDeclared(site);
  }
}

static void inferShapes(Site *site) {
  Decision *decision = site->decision;
  site->rule->inferShapes(site);
  if (decision->problem)
    return;
  if (decision->action < ACTION_FORWARD && !hasRefinedOperand(site) && !hasRefinedResult(site))
    keepAsDeclared(site);
  else if (decision->action == ACTION_RETYPE)
    checkExactTypes(site);
}

/// Folders compute `index` at 64 bits. A narrower one agrees with them, signed or unsigned, as long
/// as no operand or result is negative or overflows.
static void forgetWidthDependentIndices(Fact *fact, int64_t width) {
  Integers integers;
  if (!mlirTypeIsAIndex(elementTypeOf(fact->type)) || !factIntegers(fact, &integers))
    return;
  for (int i = 0; i < integers.count; ++i)
    if (integers.items[i] < 0 || (uint64_t)integers.items[i] * 2 >> width)
      integers.items[i] = NO_INTEGER;
  *fact = (Fact){.type = fact->type, .isFromShape = fact->isFromShape};
  factSetIntegers(fact, &integers);
}

void applyShapeRule(Site *site) {
  free(site->decision->message);
  *site->decision = (Decision){.action = ACTION_KEEP};
  keepAsDeclared(site);
  if (site->rule->inferShapes && isWorthInferring(site))
    inferShapes(site);
  if (site->rule->inferValues && !site->decision->problem)
    site->rule->inferValues(site);
  if (site->decision->problem)
    keepAsDeclared(site);
  if (site->indexWidth < 64 && site->decision->action != ACTION_ERASE)
    for (int i = 0; i < site->numResults; ++i)
      forgetWidthDependentIndices(&site->results[i], site->indexWidth);
}
