// Evaluates linalg.pack and linalg.unpack, as slices, reshapes and transposes.

#ifndef PRERUN_OPS_LINALG_PACKING_OPS_H
#define PRERUN_OPS_LINALG_PACKING_OPS_H

#include "passes/ops/interpreter/conversion.h"

Runner runPack, runUnpack;

#endif // PRERUN_OPS_LINALG_PACKING_OPS_H
