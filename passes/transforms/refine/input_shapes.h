// Reads the option input-shapes=, and matches its shapes with a function's arguments.

#ifndef PRERUN_REFINE_INPUT_SHAPES_H
#define PRERUN_REFINE_INPUT_SHAPES_H

#include "mlir-c/IR.h"

/// The new type of each argument, which the caller frees. An empty option changes none. Null after
/// an error.
MlirType *parseInputShapes(MlirOperation function, const char *option);

#endif // PRERUN_REFINE_INPUT_SHAPES_H
