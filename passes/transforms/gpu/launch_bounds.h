// Attributes that promise a kernel's block, grid or cluster size. A false one makes launches fail
// or compute wrongly, so each is checked against the launches before a kernel gets it.

#ifndef PRERUN_GPU_LAUNCH_BOUNDS_H
#define PRERUN_GPU_LAUNCH_BOUNDS_H

#include "passes/transforms/gpu/launches.h"
#include "passes/transforms/gpu/selection.h"

/// A bit for each kind of launch bound.
typedef unsigned BoundSet;

typedef struct {
  /// Those that the host has and the options take.
  BoundSet offered;
  /// Those that one of its launches contradicts, which are thus no promise about its others.
  BoundSet doubted;
} HostBounds;

/// False if a host's attribute of this name is not a launch bound.
bool offerBound(HostBounds *bounds, MlirStringRef name, const Selection *selection);

/// Call this for all of a host's callers before appendLaunchBounds.
void doubtContradictedBounds(HostBounds *bounds, const Caller *caller);

/// Appends to `entries` the host's bounds that suit a kernel whose attributes are `own`. A doubted
/// one is taken only if constant launch sizes prove it; for the others the host's word is enough.
void appendLaunchBounds(MlirNamedAttribute **entries, const HostBounds *bounds, MlirAttribute own,
                        const Caller *caller);

#endif // PRERUN_GPU_LAUNCH_BOUNDS_H
