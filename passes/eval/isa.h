// PRERUN_ISA, by which the environment limits the instruction set of the kernels.

#ifndef PRERUN_EVAL_ISA_H
#define PRERUN_EVAL_ISA_H

#include "capi/core/support.h"

/// False, after an error that lists the known values, if it has another.
bool checkIsaLimit(MlirLocation location);

#endif // PRERUN_EVAL_ISA_H
