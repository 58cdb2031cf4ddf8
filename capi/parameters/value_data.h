// The parameter query of prerun-c/Value.h, in the form that a pass can afford to ask of every op.

#ifndef PRERUN_PARAMETERS_VALUE_DATA_H
#define PRERUN_PARAMETERS_VALUE_DATA_H

#include "capi/bridge/queries.h"
#include "capi/core/attribute_data.h"
#include "prerun-c/Parameters.h"

typedef struct {
  /// The global's symbol, the resource's key or the argument's prerun.param; otherwise empty.
  MlirStringRef name;
  /// The attribute that holds the data. Null if a store has it, under `name`.
  MlirAttribute attribute;
  /// Null unless the value is loaded from a global.
  MlirOperation global;
} ParameterSource;

/// False unless `value` is a constant, a load of an immutable global or an argument with
/// prerun.param. Takes constant time and reads no data.
bool valueFindSource(MlirValue value, BridgeSymbolCache *symbols, ParameterSource *source);

#endif // PRERUN_PARAMETERS_VALUE_DATA_H
