// Finds the small constant that a tensor merely repeats.

#ifndef PRERUN_PLAN_REWRITE_BROADCAST_SOURCE_H
#define PRERUN_PLAN_REWRITE_BROADCAST_SOURCE_H

#include "passes/plan/rewrite/axes.h"
#include "passes/plan/rewrite/rewriter.h"

/// A value's elements are those of `source` along `inSource`, laid along `inValue`, and repeated
/// along every other dimension. The two may cut the same elements into different extents.
typedef struct {
  MlirValue source;
  Axes inSource, inValue;
} BroadcastSource;

/// Looks through broadcasts, fills and the copies between them for the smallest constant, which
/// may be `value` itself. False if there is none. A broadcast to a dynamic shape has one too.
bool findBroadcastSource(Rewriter *rewriter, MlirValue value, BroadcastSource *broadcast);

/// The same, but it also drops the axes along which the source is known not to change, as with a
/// splat. `inSource` then lacks some of the source's dimensions, and has at most one.
bool findNarrowestBroadcastSource(Rewriter *rewriter, MlirValue value, BroadcastSource *broadcast);

/// The map that reads the source, given a subscript for each axis of `inSource`.
MlirAffineMap mapOfSource(const BroadcastSource *broadcast, int numLoops,
                          const MlirAffineExpr *subscripts);

/// The one number that a constant holds throughout, or else NaN. An integer is taken as signed.
double uniformFloat(Rewriter *rewriter, MlirValue value);

#endif // PRERUN_PLAN_REWRITE_BROADCAST_SOURCE_H
