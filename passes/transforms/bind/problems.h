// The error that lists the missing and mismatched parameters.

#ifndef PRERUN_BIND_PROBLEMS_H
#define PRERUN_BIND_PROBLEMS_H

#include "passes/transforms/bind/match.h"

/// Fails, with one error for them all, if any wanted tensor has the wrong type or shape, or unless
/// `mayBeMissing`, was not found. `rename` is the text of the option.
MUST_USE Status checkMatches(PrerunParameterStore store, const WantedTensor *wanted,
                             const Matching *matching, const char *rename, bool mayBeMissing);

#endif // PRERUN_BIND_PROBLEMS_H
