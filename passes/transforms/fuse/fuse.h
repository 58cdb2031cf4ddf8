// Takes the permutations that the growth rule refuses off the per-call path, bit for bit.

#ifndef PRERUN_FUSE_FUSE_H
#define PRERUN_FUSE_FUSE_H

#include "passes/plan/session.h"

MUST_USE Status fusePermutations(Session *session);

#endif // PRERUN_FUSE_FUSE_H
