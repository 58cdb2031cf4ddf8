// A weight on the per-call path, read as elementwise ops on stored tensors. The copies among those
// ops leave only an index map on each stored tensor.

#ifndef PRERUN_REORDER_EXPRESSION_H
#define PRERUN_REORDER_EXPRESSION_H

#include "passes/plan/rewrite/scalars.h"
#include "passes/transforms/reorder/index_map.h"

/// Bounds on one expression, which keep the stage linear in the ops.
enum { MOST_VISITS = 64, MOST_TERM_INPUTS = 8 };

typedef struct {
  MlirValue value;
  /// Otherwise it is the result of an elementwise op.
  bool isStored;
  /// From the expression's axes to the value, and for a quantised operand to its table of scales.
  IndexMap map, scales;
  /// A bit for each of the expression's axes along which it changes.
  unsigned axes;
  /// Per input of the op: its term, or -1 for one that is passed as it is.
  int inputs[MOST_TERM_INPUTS], numInputs;
} ExpressionTerm;

typedef struct {
  /// The last op, whose result the expression gives.
  MlirOperation root;
  /// The dimensions of the result, or of the source of a pack. One is cut into several where a
  /// term needs that, as a scale for each group does.
  Axes axes;
  /// The result's elements in order. Each loop names the axis that it runs along, and its extent
  /// may be 1. There is a loop for each axis, and after those a pack has one for each axis that it
  /// tiles.
  Axes loops;
  /// Per axis: the extent of its tile, or 0.
  int64_t tiles[PRERUN_MAX_RANK];
  /// A bit for each axis whose last tile is padded.
  unsigned padded;
  /// stb_ds arrays. Each term comes after its inputs, and the last one is the result.
  ExpressionTerm *terms;
  /// The results of all the ops that were read, and those of them that are the widened weight.
  MlirValue *visited, *wide;
} WeightExpression;

/// Whether the op packs, or reads an operand in another order or in part, without repeating it.
bool opMovesElements(MlirOperation op);

/// Looks through the values in `staying`. False, with nothing to destroy, unless something is
/// computed there and every copy can go ahead of it.
bool readExpression(Rewriter *rewriter, ValueSet **staying, MlirOperation root,
                    WeightExpression *expression);
void expressionDestroy(WeightExpression *expression);

static inline bool loopIsAlong(const WeightExpression *expression, int loop, unsigned axes) {
  return axes >> expression->loops.dimensions[loop] & 1;
}

/// How far one step of the loop goes along its axis.
static inline int64_t stepOfLoop(const WeightExpression *expression, int loop) {
  return loop < expression->axes.count
             ? maxInt(expression->tiles[expression->loops.dimensions[loop]], 1)
             : 1;
}

#endif // PRERUN_REORDER_EXPRESSION_H
