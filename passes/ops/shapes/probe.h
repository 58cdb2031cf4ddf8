// Asks an op's own folder, inference and verifier about facts that the IR does not hold yet, on a
// detached copy of the op whose operands have the wanted types.

#ifndef PRERUN_OPS_SHAPES_PROBE_H
#define PRERUN_OPS_SHAPES_PROBE_H

#include "passes/ops/shapes/rules.h"

#include "mlir-c/Diagnostics.h"

/// Probes run between these two, which keep their diagnostics from the user.
MlirDiagnosticHandlerID probesBegin(MlirContext context);
void probesEnd(MlirContext context, MlirDiagnosticHandlerID handler);

/// Whether the op is valid with the site's wanted types and results.
bool probeVerifies(const Site *site);

/// Why the last probe of this thread failed.
const char *probeMessage(void);

/// One type per result, by the op's inference interface.
bool probeInferTypes(const Site *site, MlirType *types);

/// The folder's result for these constant operands, or null.
MlirAttribute probeFold(const Site *site, const MlirAttribute *operands);

#endif // PRERUN_OPS_SHAPES_PROBE_H
