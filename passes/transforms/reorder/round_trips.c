// The fold would store the wide result of such an op. Once it is cut, the fold stores the narrow
// weight, and the copies after it can move ahead of the widening. An op that would stay is left
// whole, since two would cost a call more.

#include "passes/transforms/reorder/round_trips.h"

#include "capi/core/data_type.h"
#include "passes/ops/literal.h"
#include "passes/plan/rewrite/broadcast_source.h"
#include "passes/plan/rewrite/round_trip.h"
#include "passes/plan/trial.h"

#include <math.h>

typedef struct {
  Structure generic;
  KnownScalars *known;
  MlirValue narrow;
} RoundTrip;

static bool mayWiden(const Step *step) {
  return step->kind == STEP_WORK && step->numValues == 1 && opHas(step->op, TRAIT_GENERIC) &&
         isLargeTensor(resultType(step->op, 0));
}

/// An operand that the body does not read would stay with the second op, and be stored as well.
static bool holdsUnreadWeight(Rewriter *rewriter, const Structure *generic) {
  for (int i = 0; i < generic->numOperands; ++i) {
    MlirValue operand = mlirOperationGetOperand(generic->op, i);
    if (!valueIsUsed(mlirBlockGetArgument(generic->body, i)) &&
        isLargeTensor(mlirValueGetType(operand)) && isKnownConstant(rewriter, operand) &&
        isnan(uniformFloat(rewriter, operand)))
      return true;
  }
  return false;
}

static RoundTrip *findRoundTrips(Rewriter *rewriter) {
  RoundTrip *trips = NULL;
  const Step *steps = rewriter->analyses.constants.steps;
  for (const Step *step = steps; step < steps + arrlen(steps); ++step) {
    RoundTrip trip;
    if (!mayWiden(step) || !readStructure(step->op, &trip.generic) || !isElementwise(&trip.generic))
      continue;
    trip.known = findKnownScalars(rewriter, &trip.generic, &(ValueSet *){NULL});
    trip.narrow = findRoundTrip(rewriter->session, &trip.generic, &trip.known);
    if (trip.narrow.ptr && !holdsUnreadWeight(rewriter, &trip.generic) &&
        elementOf(mlirValueGetType(trip.narrow)).bits <
            elementOf(elementTypeOf(resultType(step->op, 0))).bits)
      arrput(trips, trip);
    else
      hmfree(trip.known);
  }
  return trips;
}

static void cut(Rewriter *rewriter, RoundTrip *trip) {
  MlirOperation op = definingOp(trip->narrow);
  MlirLocation location = mlirOperationGetLocation(op);
  Draft draft = {trip->generic.op, mlirOperationGetLocation(trip->generic.op), NULL};
  MappedValue tensor = liftScalar(&draft, &trip->generic, &trip->known, trip->narrow);
  rewriterReport(rewriter, op, OUTCOME_SPLIT, REASON_NONE);
  rewriterReplaceScalar(rewriter, op, genericAddInput(trip->generic.op, tensor, location));
  draftKeep(&draft);
}

Status cutRoundTrips(Session *session) {
  if (opTableModelDialect())
    return STATUS_OK;
  Rewriter rewriter = rewriterCreate(session);
  RoundTrip *trips = findRoundTrips(&rewriter);
  Trial trial = {.rewriter = &rewriter};
  for (ptrdiff_t i = 0; i < arrlen(trips); ++i)
    trialNote(&trial, mlirOperationGetResult(trips[i].generic.op, 0), CHANGE_QUERIED);
  Status status = trialRun(&trial);
  for (ptrdiff_t i = 0; i < arrlen(trips); ++i)
    if (!isOk(status) || trialPlanReason(&trial, mlirOperationGetResult(trips[i].generic.op, 0)))
      trips[i].narrow = (MlirValue){NULL};
  trialDestroy(&trial);
  for (ptrdiff_t i = 0; i < arrlen(trips); ++i) {
    if (trips[i].narrow.ptr)
      cut(&rewriter, &trips[i]);
    hmfree(trips[i].known);
  }
  arrfree(trips);
  rewriterFinish(&rewriter);
  return status;
}
