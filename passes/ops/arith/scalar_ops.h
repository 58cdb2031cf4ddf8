// Evaluates arith's comparisons and float conversions, whose attributes say what they do.

#ifndef PRERUN_OPS_ARITH_SCALAR_OPS_H
#define PRERUN_OPS_ARITH_SCALAR_OPS_H

#include "passes/ops/interpreter/conversion.h"

ScalarEmitter compareIntegers, compareFloatsByPredicate, convertFloat;

#endif // PRERUN_OPS_ARITH_SCALAR_OPS_H
