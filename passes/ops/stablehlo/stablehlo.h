// What the rows of StableHLO and CHLO share.

#ifndef PRERUN_OPS_STABLEHLO_STABLEHLO_H
#define PRERUN_OPS_STABLEHLO_STABLEHLO_H

#include "passes/ops/interpreter/conversion.h"
#include "passes/ops/model_dialect.h"

extern const ModelDialect stablehloModel;

#endif // PRERUN_OPS_STABLEHLO_STABLEHLO_H
