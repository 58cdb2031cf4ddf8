// tosa.scatter, which upstream lowers to a loop of single insertions.

#ifndef PRERUN_OPS_TOSA_SCATTER_H
#define PRERUN_OPS_TOSA_SCATTER_H

#include "passes/ops/interpreter/rule.h"

Runner runTosaScatter;

#endif // PRERUN_OPS_TOSA_SCATTER_H
