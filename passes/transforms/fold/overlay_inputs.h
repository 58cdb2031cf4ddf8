// Finds the inputs of an overlay: the tensors whose values go into it or into its module. A base
// with other values for those would give a mix of two models, so the overlay records their hashes.
// A tensor that the model only loads from the base is none, and is never read whole.
// Without `overlay=true`, these functions do nothing.

#ifndef PRERUN_FOLD_OVERLAY_INPUTS_H
#define PRERUN_FOLD_OVERLAY_INPUTS_H

#include "passes/plan/work_graph.h"
#include "passes/transforms/fold/export_tensors.h"

/// Marks the parameter that the attribute was made from, if any. The attribute may be null.
void markInput(Session *session, MlirAttribute attribute);

/// Marks what the steps that the plan removes have read, also through steps that stay.
void markFoldedParameters(Session *session, const WorkGraph *graph, BridgeSymbolCache *symbols);

/// Marks the parameters that the overlay holds a copy of. `tensors` is an stb_ds array.
void markCopiedTensors(Session *session, const ExportedTensor *tensors);

#endif // PRERUN_FOLD_OVERLAY_INPUTS_H
