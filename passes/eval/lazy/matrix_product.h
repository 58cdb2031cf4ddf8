// Finds the reductions that are sums of products, such as matmuls and convolutions.

#ifndef PRERUN_EVAL_LAZY_MATRIX_PRODUCT_H
#define PRERUN_EVAL_LAZY_MATRIX_PRODUCT_H

#include "passes/eval/tiles/builder.h"

/// If `update` is carry + a * b, and several results share a factor: the last value, by an OP_DOT.
/// Otherwise NO_REGISTER.
Register emitMatrixProduct(Builder *builder, AxisSet sequential, Register initial, Register update);

#endif // PRERUN_EVAL_LAZY_MATRIX_PRODUCT_H
