// New ops that stand in the IR, unused, until a rewrite is accepted or withdrawn.

#ifndef PRERUN_PLAN_REWRITE_DRAFT_H
#define PRERUN_PLAN_REWRITE_DRAFT_H

#include "passes/plan/rewrite/structure.h"

/// Ops go before `anchor`. Start it with that, a location and no ops.
typedef struct {
  MlirOperation anchor;
  MlirLocation location;
  MlirOperation *ops;
} Draft;

void draftKeep(Draft *draft);
void draftWithdraw(Draft *draft);

/// Adds a detached op with one result, and returns that result.
MlirValue draftAdd(Draft *draft, MlirOperation op);

/// Adds an op with one result and no region, and returns that result.
MlirValue draftOp(Draft *draft, const char *name, int numOperands, const MlirValue *operands,
                  MlirType result);

/// The same, with one attribute.
MlirValue draftOpWith(Draft *draft, const char *name, int numOperands, const MlirValue *operands,
                      MlirType result, MlirNamedAttribute attribute);

MlirValue draftEmpty(Draft *draft, int rank, const int64_t *shape, MlirType element);

/// An uninitialised tensor with the type and shape of `value`.
MlirValue draftEmptyLike(Draft *draft, MlirValue value);

/// A tensor with a static shape, as one dimension.
MlirValue draftFlatten(Draft *draft, MlirValue value);

/// A tensor with a static shape, in another of rank 1 or more. Adds nothing if that is its own.
MlirValue draftReshape(Draft *draft, MlirValue value, int rank, const int64_t *shape);

/// TOSA's own. A shape may have one dynamic extent. Dimension d of a transpose is `order[d]`.
MlirValue draftTosaShape(Draft *draft, int rank, const int64_t *extents);
MlirValue draftTosaReshape(Draft *draft, MlirValue value, int rank, const int64_t *shape);
MlirValue draftTosaTranspose(Draft *draft, MlirValue value, const int32_t *order);

/// A scalar constant: a float, a signless integer or an index.
MlirValue draftNumber(Draft *draft, MlirType type, double number);

/// The attribute of a linalg.generic whose loops are parallel, but for the bits of `reductions`.
MlirNamedAttribute iteratorTypes(MlirContext context, int numLoops, unsigned reductions);

/// Adds a linalg.generic with one parallel loop per dimension of `destination`, and returns its
/// body, which has an argument per input and no ops yet.
MlirBlock draftGeneric(Draft *draft, const MappedValue *inputs, int numInputs,
                       MlirValue destination);

/// Appends an op on scalars to such a body. `second` may be null.
MlirValue appendScalarOp(MlirBlock body, const char *name, MlirValue first, MlirValue second,
                         MlirType result);

/// Ends the body, and returns the result of its op.
MlirValue appendYield(MlirBlock body, MlirValue element);

#endif // PRERUN_PLAN_REWRITE_DRAFT_H
