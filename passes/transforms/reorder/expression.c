#include "passes/transforms/reorder/expression.h"

#include "mlir-c/Dialect/Quant.h"
#include "passes/ops/roles.h"
#include "passes/plan/rewrite/broadcast_source.h"
#include "passes/transforms/reorder/quantized.h"

enum { NO_TERM = -1 };

typedef struct {
  Rewriter *rewriter;
  ValueSet **staying;
  WeightExpression *expression;
  /// Why the reading failed, if finer axes would help. Otherwise its extent is 0.
  AxisCut cut;
  bool mayTrap;
} ExpressionReader;

static bool isQuantized(MlirType type) { return mlirTypeIsAQuantizedType(elementTypeOf(type)); }

static bool hasOneStaticResult(MlirOperation op) {
  return mlirOperationGetNumResults(op) == 1 && mlirOperationGetNumOperands(op) &&
         isStaticTensor(resultType(op, 0));
}

bool opMovesElements(MlirOperation op) {
  if (!hasOneStaticResult(op))
    return false;
  if (opHas(op, TRAIT_PACKS) || opRowOf(op)->copy == COPY_SLICE)
    return isStaticTensor(operandType(op, 0));
  Structure structure = {.numInputs = opRowOf(op)->copy == COPY_PERMUTE};
  if (!structure.numInputs && !readStructure(op, &structure))
    return false;
  for (int i = 0; i < structure.numInputs; ++i) {
    IndexMap map;
    if (isStaticTensor(operandType(op, i)) && readIndexMap(op, i, &map) && map.rank > 1 &&
        indexMapVaryingAxes(&map) + 1 == 1U << map.rank)
      return true;
  }
  return false;
}

static int addTerm(ExpressionReader *reader, const ExpressionTerm *term) {
  ExpressionTerm **terms = &reader->expression->terms;
  for (int i = 0; i < arrlen(*terms); ++i)
    if (mlirValueEqual((*terms)[i].value, term->value) &&
        !memcmp(&(*terms)[i].map, &term->map, sizeof(IndexMap)))
      return i;
  arrput(*terms, *term);
  return (int)arrlen(*terms) - 1;
}

static int addStoredTerm(ExpressionReader *reader, MlirValue value, const IndexMap *map) {
  ExpressionTerm term = {value, true, *map, .axes = indexMapVaryingAxes(map)};
  return indexMapAsWindow(map, typeElementCount(mlirValueGetType(value)), &(SliceWindow){0})
             ? addTerm(reader, &term)
             : NO_TERM;
}

static int readValue(ExpressionReader *reader, MlirValue value, const IndexMap *map);

static int readOperand(ExpressionReader *reader, MlirOperation op, int operand,
                       const IndexMap *map) {
  IndexMap own, both;
  return isStaticTensor(operandType(op, operand)) && readIndexMap(op, operand, &own) &&
                 indexMapCompose(map, &own, &both, &reader->cut)
             ? readValue(reader, mlirOperationGetOperand(op, operand), &both)
             : NO_TERM;
}

static void noteTraps(ExpressionReader *reader, MlirOperation op) {
  reader->mayTrap |= opRowOf(op)->mayTrap || !bridgeOpIsSpeculatable(op);
}

/// A body that asks where it is would compute something else in another order.
static bool canCopyBody(ExpressionReader *reader, const Structure *structure) {
  FOR_EACH_OP (op, structure->body) {
    if (opHas(op, TRAIT_LOOP_INDEX) || mlirOperationGetNumRegions(op))
      return false;
    if (!opIsBodyYield(op))
      noteTraps(reader, op);
  }
  return isElementwise(structure);
}

static bool isElementwiseOnTensors(MlirOperation op) {
  return opHas(op, TRAIT_ELEMENTWISE) ||
         (opIsFrontEnd(op) ? bridgeOpBroadcasts(op)
                           : opRowOf(op)->scalar.emit && mlirOperationGetNumOperands(op) == 1);
}

/// The quantised type holds the scales, so they get an index map of their own.
static int readDequantizingCast(ExpressionReader *reader, ExpressionTerm *term) {
  MlirValue operand = mlirOperationGetOperand(definingOp(term->value), 0);
  MlirType type = mlirValueGetType(operand);
  IndexMap scales;
  if (!isStaticTensor(type) || !readScaleMap(type, &scales) ||
      !indexMapCompose(&term->map, &scales, &term->scales, &reader->cut))
    return NO_TERM;
  term->inputs[0] = addStoredTerm(reader, operand, &term->map);
  term->axes = indexMapVaryingAxes(&term->map);
  return term->inputs[0] == NO_TERM ? NO_TERM : addTerm(reader, term);
}

static int readComputation(ExpressionReader *reader, MlirOperation op, const IndexMap *map) {
  Structure structure;
  bool isStructured = readStructure(op, &structure);
  ExpressionTerm term = {.value = mlirOperationGetResult(op, 0), .map = *map};
  term.numInputs = isStructured ? structure.numInputs : (int)mlirOperationGetNumOperands(op);
  if (term.numInputs > MOST_TERM_INPUTS ||
      !(isStructured ? canCopyBody(reader, &structure) : isElementwiseOnTensors(op)))
    return NO_TERM;
  if (!isStructured)
    noteTraps(reader, op);
  if (!isStructured && !opIsFrontEnd(op) && isQuantized(operandType(op, 0)))
    return mlirTypeIsAFloat(elementTypeOf(resultType(op, 0))) ? readDequantizingCast(reader, &term)
                                                              : NO_TERM;
  for (int i = 0; i < term.numInputs; ++i) {
    term.inputs[i] = NO_TERM;
    if (operandMustBeLiteral(op, i) || !mlirTypeIsAShaped(operandType(op, i)))
      continue;
    term.inputs[i] = readOperand(reader, op, i, map);
    if (term.inputs[i] == NO_TERM)
      return NO_TERM;
    term.axes |= reader->expression->terms[term.inputs[i]].axes;
  }
  return addTerm(reader, &term);
}

static bool isWideWeight(const WeightExpression *expression, int term) {
  return term != NO_TERM && !expression->terms[term].isStored &&
         expression->terms[term].axes + 1 == 1U << expression->axes.count;
}

static int readValue(ExpressionReader *reader, MlirValue value, const IndexMap *map) {
  WeightExpression *expression = reader->expression;
  BroadcastSource broadcast;
  if (isQuantized(mlirValueGetType(value)))
    return NO_TERM;
  if (findNarrowestBroadcastSource(reader->rewriter, value, &broadcast) &&
      !broadcast.inValue.count) {
    IndexMap first = {.rank = map->rank};
    memcpy(first.extents, map->extents, sizeof first.extents);
    return addStoredTerm(reader, value, &first);
  }
  if (!setContains(reader->staying, value))
    return addStoredTerm(reader, value, map);
  MlirOperation op = definingOp(value);
  if (arrlen(expression->visited) == MOST_VISITS || !hasOneStaticResult(op))
    return NO_TERM;
  arrput(expression->visited, value);
  int term = copyKindOf(op) ? readOperand(reader, op, 0, map) : readComputation(reader, op, map);
  if (isWideWeight(expression, term) && !mlirOperationEqual(op, expression->root))
    arrput(expression->wide, value);
  return term;
}

static bool cutAxis(Axes *axes, AxisCut cut) {
  if (!cut.extent || axes->count == PRERUN_MAX_RANK)
    return false;
  for (int i = axes->count++; i > cut.axis; --i) {
    axes->dimensions[i] = axes->dimensions[i - 1];
    axes->extents[i] = axes->extents[i - 1];
  }
  axes->extents[cut.axis] /= cut.extent;
  axes->extents[cut.axis + 1] = cut.extent;
  return true;
}

static bool addLoop(Axes *loops, int axis, int64_t extent) {
  if (loops->count == PRERUN_MAX_RANK)
    return false;
  loops->dimensions[loops->count] = axis;
  loops->extents[loops->count++] = extent;
  return true;
}

/// Shares a dimension's tile among its axes, from the innermost. Only the outermost can be padded.
static bool tileDimension(WeightExpression *expression, int64_t dimension, int64_t tile) {
  const Axes *axes = &expression->axes;
  for (int i = axes->count - 1; i >= 0 && tile > 1; --i) {
    if (axes->dimensions[i] != dimension)
      continue;
    bool isOutermost = axesFind(axes, (int)dimension) == i;
    int64_t own = expression->tiles[i] = isOutermost ? tile : minInt(tile, axes->extents[i]);
    if (tile % own || (!isOutermost && axes->extents[i] % own))
      return false;
    expression->padded |= axes->extents[i] % own ? 1U << i : 0;
    tile /= own;
  }
  return tile == 1;
}

static bool findPackedLoops(WeightExpression *expression) {
  MlirOperation pack = expression->root;
  const Axes *axes = &expression->axes;
  MlirType packed = resultType(pack, 0);
  MlirAttribute order = opAttribute(pack, "outer_dims_perm");
  bool isPermuted = !mlirAttributeIsNull(order) && mlirDenseArrayGetNumElements(order);
  int64_t rank = mlirShapedTypeGetRank(operandType(pack, 0));
  for (int64_t d = rank; d < mlirShapedTypeGetRank(packed); ++d)
    if (!tileDimension(expression, opArrayElement(pack, "inner_dims_pos", d - rank),
                       mlirShapedTypeGetDimSize(packed, d)))
      return false;
  for (int64_t d = 0; d < mlirShapedTypeGetRank(packed); ++d) {
    int64_t source = d >= rank    ? opArrayElement(pack, "inner_dims_pos", d - rank)
                     : isPermuted ? mlirDenseI64ArrayGetElement(order, d)
                                  : d;
    for (int i = 0; i < axes->count; ++i) {
      int64_t tile = expression->tiles[i];
      int64_t extent = d < rank ? divideRoundingUp(axes->extents[i], maxInt(tile, 1)) : tile;
      if (axes->dimensions[i] == source && extent && !addLoop(&expression->loops, i, extent))
        return false;
    }
  }
  return axesElements(&expression->loops) == typeElementCount(packed);
}

/// The padding is computed from zeros too, and then replaced. No arith constant is unsigned.
static bool canPad(const ExpressionReader *reader) {
  const WeightExpression *expression = reader->expression;
  for (ptrdiff_t i = 0; i < arrlen(expression->terms); ++i) {
    const ExpressionTerm *term = &expression->terms[i];
    MlirType element = elementTypeOf(mlirValueGetType(term->value));
    if (term->isStored && term->axes & expression->padded && !isQuantized(element) &&
        !mlirTypeIsAFloat(element) &&
        !(mlirTypeIsAInteger(element) && mlirIntegerTypeIsSignless(element)))
      return false;
  }
  return !reader->mayTrap;
}

bool readExpression(Rewriter *rewriter, ValueSet **staying, MlirOperation root,
                    WeightExpression *expression) {
  bool packs = opHas(root, TRAIT_PACKS);
  MlirValue value = packs ? mlirOperationGetOperand(root, 0) : mlirOperationGetResult(root, 0);
  Axes axes = axesOfType(mlirValueGetType(value));
  ExpressionReader reader;
  do {
    *expression = (WeightExpression){.root = root, .axes = axes};
    reader = (ExpressionReader){rewriter, staying, .expression = expression};
    IndexMap map = indexMapOfAxes(&axes);
    if (packs)
      arrput(expression->visited, mlirOperationGetResult(root, 0));
    else
      expression->loops = axesCompacted(&axes);
    if (axes.count && isWideWeight(expression, readValue(&reader, value, &map)) &&
        (!packs || (findPackedLoops(expression) && (!expression->padded || canPad(&reader)))))
      return true;
    expressionDestroy(expression);
  } while (cutAxis(&axes, reader.cut));
  return false;
}

void expressionDestroy(WeightExpression *expression) {
  arrfree(expression->terms);
  arrfree(expression->visited);
  arrfree(expression->wide);
}
