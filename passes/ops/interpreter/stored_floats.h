// Converts a checkpoint's f16, bf16, f32 or f64 to another of those types, in the evaluator's
// loops. Each number is rounded once, to nearest even.

#ifndef PRERUN_OPS_INTERPRETER_STORED_FLOATS_H
#define PRERUN_OPS_INTERPRETER_STORED_FLOATS_H

#include "capi/core/deferred_resource.h"
#include "passes/eval/lazy/value.h"

/// Whether a finite element of the row-major `source` would be infinite in `type`. It reads the
/// data only if that can happen.
bool conversionOverflows(const PrerunTensor *source, Buffer *owner, MlirType type);

Converter convertFloats;

/// As attributeReadData, but gives a value. That of a deferred resource is a recipe.
MUST_USE Status attributeReadValue(Engine *engine, MlirAttribute attribute, MlirLocation location,
                                   Value **value);

/// Whether `type` has the smaller range.
bool conversionMayOverflow(PrerunDataType source, MlirType type);

/// A tensor that storeFetch gave for `type`, which is converted as it is read. Null on failure.
Value *valueOfStoredTensor(Engine *engine, const PrerunTensor *source, Buffer *owner,
                           MlirType type);

#endif // PRERUN_OPS_INTERPRETER_STORED_FLOATS_H
