// The scalars in the body of a linalg.generic that depend only on constants and loop counters, and
// how one becomes a tensor of its own.

#ifndef PRERUN_PLAN_REWRITE_SCALARS_H
#define PRERUN_PLAN_REWRITE_SCALARS_H

#include "passes/plan/rewrite/axes.h"
#include "passes/plan/rewrite/draft.h"
#include "passes/plan/rewrite/rewriter.h"

typedef struct {
  /// One bit for each loop that it depends on. All of these have static extents.
  unsigned loops;
  /// False if it is only cheap arithmetic on counters, or constant as it stands.
  bool isWeightWork;
  /// Whether computing it needs the guards that the body has, or that the loops run at all.
  bool mayTrap;
  /// The ops that lifting a user of it would copy. 0 if it is lifted ahead of its users instead,
  /// since they would each copy many.
  int numOps;
  /// Null unless it has been lifted.
  MappedValue lifted;
} KnownScalar;

/// Entries of stb_ds maps.
typedef struct {
  MlirValue key;
  KnownScalar value;
} KnownScalars;
typedef struct {
  MlirValue key;
} ValueSet;

static inline bool setContains(ValueSet **set, MlirValue value) {
  return *set && hmgeti(*set, value) >= 0;
}

/// Leaves out the arguments and results in `excluded`, and all that follows from them.
KnownScalars *findKnownScalars(Rewriter *rewriter, const Structure *generic, ValueSet **excluded);

/// Null if it is not known.
KnownScalar *lookUpScalar(KnownScalars **known, MlirValue value);

/// Its loops, in their order.
Axes axesOfScalar(const Structure *generic, const KnownScalar *scalar);

/// Drafts a tensor with a dimension for each loop of the known result `value`, and returns it with
/// the map through which `generic` would read it. It builds on the scalars lifted before.
MappedValue liftScalar(Draft *draft, const Structure *generic, KnownScalars **known,
                       MlirValue value);

#endif // PRERUN_PLAN_REWRITE_SCALARS_H
