// ts-refine-shapes: makes every knowable shape static.
//
// module.c lists the functions, and body.c numbers the ops of each. solve.c works out what is known
// of every value, once per function and set of argument facts, by the ops' shape rules and through
// regions by channels.c. Only then does specialize.c choose which copies of a function are needed,
// and rewrite.c change them.

#ifndef PRERUN_REFINE_REFINE_H
#define PRERUN_REFINE_REFINE_H

#include "passes/plan/session.h"

void addRefineShapesDialects(MlirDialectRegistry registry);

/// An option that was not given is an empty string. A module that has no dynamic tensor and no `ts`
/// computation is only read, once.
MUST_USE Status refineShapes(MlirOperation module, const char *entry, const char *inputShapes,
                             Warnings **warnings);

/// A further run, after other changes. With `fixesEntry`, as after `input-shapes=`, the entry
/// function's results are refined too.
MUST_USE Status refineShapesAgain(MlirOperation module, const char *entry, bool fixesEntry,
                                  Warnings **warnings);

#endif // PRERUN_REFINE_REFINE_H
