// PRERUN_ISA, by which the environment limits the instruction set of the kernels.

#ifndef PRERUN_EVAL_ISA_H
#define PRERUN_EVAL_ISA_H

#include "capi/core/support.h"

/// Fails, and lists the known values, if it has another.
MUST_USE Status checkIsaLimit(MlirLocation location);

#endif // PRERUN_EVAL_ISA_H
