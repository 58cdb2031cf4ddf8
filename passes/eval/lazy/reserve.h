// Keeps room around a tensor that grows by concatenation or padding, so that a chain of such ops
// copies each element a bounded number of times.

#ifndef PRERUN_EVAL_LAZY_RESERVE_H
#define PRERUN_EVAL_LAZY_RESERVE_H

#include "passes/eval/lazy/value.h"

/// Computes a piecewise tensor that is mostly one piece of computed memory, around that piece if
/// there is room. `*view` gets a view of the result. Asks for a retry for any other tensor.
MUST_USE Status computeAroundCore(Engine *engine, const PiecewiseTensor *piecewise, Program **view);

#endif // PRERUN_EVAL_LAZY_RESERVE_H
