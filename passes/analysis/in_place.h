// Some results must lie in the memory of an operand, or bufferization fails. No constant can take
// their place.

#ifndef PRERUN_ANALYSIS_IN_PLACE_H
#define PRERUN_ANALYSIS_IN_PLACE_H

#include "capi/core/ir.h"

/// An entry of an stb_ds map: whether a tensor lies in memory that a loop carries.
typedef struct {
  MlirValue key;
  bool value;
} CarriedTensors;

/// Whether the result overwrites a tensor that a loop carries, or is itself to be overwritten by
/// bufferization.materialize_in_destination. `*known` keeps many queries linear in time.
bool resultMustStayInPlace(CarriedTensors **known, MlirValue result);

#endif // PRERUN_ANALYSIS_IN_PLACE_H
