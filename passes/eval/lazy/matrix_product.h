// Finds the reductions that are matrix products.

#ifndef PRERUN_EVAL_LAZY_MATRIX_PRODUCT_H
#define PRERUN_EVAL_LAZY_MATRIX_PRODUCT_H

#include "passes/eval/tiles/builder.h"

/// If `update` is carry + load * load, with each load shared by several results: the OP_DOT.
Register emitMatrixProduct(Builder *builder, AxisSet sequential, Register initial, Register update);

#endif // PRERUN_EVAL_LAZY_MATRIX_PRODUCT_H
