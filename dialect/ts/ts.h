// What the passes need of the `ts` dialect, beyond its public API.

#ifndef PRERUN_DIALECT_TS_TS_H
#define PRERUN_DIALECT_TS_TS_H

#include "dialect/ts/shape.h"

extern const PrerunDialectDescriptor tsDialect;

/// Null for an op of another dialect.
const PrerunOpDescriptor *tsDescriptorOf(MlirOperation op);

static inline bool typeIsTs(MlirType type) {
  return prerunTypeIsATsShape(type) || prerunTypeIsATsPartialShape(type);
}

/// How an op that is not constant runs, as MLIR text for the body of a function; see
/// passes/transforms/lower_ts/runtime_source.h. Null if the result is the shape that the first
/// input is or has.
static inline const char *tsRunTimeBody(const PrerunOpDescriptor *op) { return op->userData; }

#endif // PRERUN_DIALECT_TS_TS_H
