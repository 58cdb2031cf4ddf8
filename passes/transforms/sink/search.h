// Finds hidden work: the ops that would be steps, or that split or absorb would take, if weights
// were followed through calls, loops and run-time slices. It changes nothing. The rewrites ask it
// which values are worth following, and the report lists what they leave.

#ifndef PRERUN_SINK_SEARCH_H
#define PRERUN_SINK_SEARCH_H

#include "passes/transforms/sink/round.h"

typedef enum {
  FROM_RUN_TIME,
  /// The same on every call.
  FROM_WEIGHT,
  /// From a slice of a weight at a run-time offset, and from other weights.
  FROM_LAYER,
  /// The result of a convolution or matmul with a weight, or that plus a weight.
  FROM_PRODUCT
} ValueOrigin;

/// Where a value comes from, and the width of the weight behind it at its narrowest.
typedef struct {
  uint8_t origin, bits;
} Provenance;

/// A value that is not constant, but has an origin.
typedef struct {
  MlirValue key;
  Provenance provenance;
  /// If a loop or a call only passes a value on, `source` is that value, and otherwise null.
  /// `first` is where a chain of such sources starts.
  MlirValue source, first;
  /// Whether hidden work that could be done once rests on it.
  bool isWanted;
} HiddenValue;

typedef struct {
  MlirOperation key;
  /// Why it would stay even as a step, or REASON_NONE.
  Reason reason;
  bool isOnLayer;
} HiddenOp;

/// What a function hides, given the provenance of its arguments.
typedef struct HiddenWork {
  /// stb_ds maps. The work behind an opaque call is only reported.
  HiddenValue *values;
  HiddenOp *ops;
  struct {
    MlirOperation key;
    struct HiddenWork *value;
  } *calls, *opaqueCalls;
  bool isReported;
} HiddenWork;

/// Start it with `round`, and zeros otherwise.
typedef struct {
  SinkRound *round;
  /// An stb_ds map, by the function and its arguments as text.
  struct {
    char *key;
    HiddenWork *value;
  } *found;
  /// How many ops have been looked at for a caller's sake, and how deep in calls the search is.
  int64_t visits;
  int depth;
} HiddenSearch;

void searchDestroy(HiddenSearch *search);

/// `given` has an entry per argument, or is null if nothing is known of them. The search owns the
/// result.
HiddenWork *searchFunction(HiddenSearch *search, MlirOperation function, const Provenance *given);

Provenance provenanceOf(SinkRound *round, HiddenWork *work, MlirValue value);

static inline bool isWanted(HiddenWork *work, MlirValue value) {
  return hmgeti(work->values, value) >= 0 && hmgetp(work->values, value)->isWanted;
}

/// Whether `op` is a branch or a loop with regions.
bool isControlFlow(MlirOperation op);

/// Whether operand 0 of `op` chooses a region, a successor or one of two other operands.
bool opChooses(MlirOperation op);

/// Whether such a choice is between weights or the work on them.
bool choiceInvolvesWeights(SinkRound *round, MlirOperation op);

/// Adds the hidden ops to the report. `works` has an entry, or null, per function of the call
/// graph.
void reportHiddenWork(HiddenSearch *search, HiddenWork *const *works);

#endif // PRERUN_SINK_SEARCH_H
