// The lowerings that the user brings, by `lower-with=` or as callbacks. A call may cross into
// another process or another MLIR, so all the ops that might fold go in one module, ahead of their
// evaluation. Each distinct op is lowered once in a run.

#ifndef PRERUN_OPS_INTERPRETER_CONVERTER_H
#define PRERUN_OPS_INTERPRETER_CONVERTER_H

#include "passes/ops/table.h"

/// One pipeline or callback, the dialects that it is for, and what it has lowered.
typedef struct Converter Converter;

/// Sets `*converters` to an stb_ds array, even if it fails.
MUST_USE Status convertersCreate(const char *option, const PrerunLowering *lowerings,
                                 intptr_t numLowerings, MlirLocation location,
                                 Converter ***converters);
void convertersDestroy(Converter **converters);

/// Adds the dialects that the pipelines of `lower-with=` make ops of.
void convertersAddDependentDialects(const char *option, MlirDialectRegistry registry);

/// The converter for the dialect of the op of this name, or null.
Converter *findConverter(Converter **converters, MlirStringRef opName);

/// A run of the whole model may take lowerings that no fold would, so it must come after them all.
typedef enum { LOWER_TO_FOLD, LOWER_TO_RUN } LoweringUse;

/// Adds an op whose row has a converter to that converter's next batch, unless its like is known.
/// The op must live until then.
void converterRequest(MlirOperation op, LoweringUse use);

/// Why a lowered function cannot stand for its op, or REASON_NONE. All the functions of one module
/// are judged in a row.
typedef Reason LoweringJudge(MlirOperation function, void *userData);

/// Lowers the ops that have been requested.
void converterRunBatch(Converter *converter, LoweringJudge *judge, void *userData);

typedef struct {
  /// It lives as long as the converter. Null if the op has a reason, or was never requested.
  MlirOperation function;
  Reason reason;
  /// Whether the reason came from the rows, and so the lowering has not seen the op.
  bool isBarred;
} LoweredOp;

/// For an op whose row has a converter. Unless `inputs` is null, it is set to the values for the
/// function's arguments, as an stb_ds array that the caller frees.
LoweredOp converterLookup(MlirOperation op, MlirValue **inputs);

#endif // PRERUN_OPS_INTERPRETER_CONVERTER_H
