// The scales and zero points that a quantised type holds, in the layout of a moved weight.

#ifndef PRERUN_REORDER_QUANTIZED_H
#define PRERUN_REORDER_QUANTIZED_H

#include "passes/transforms/reorder/expression.h"

/// From a static tensor of a quantised type to its table of scales. False unless it is uniform.
bool readScaleMap(MlirType tensor, IndexMap *map);

/// What takes the place of the quantised `element` of the operand of `cast`, once that has a
/// dimension for each loop along which it changes.
MlirType movedQuantizedType(const WeightExpression *expression, const ExpressionTerm *cast,
                            MlirType element);

#endif // PRERUN_REORDER_QUANTIZED_H
