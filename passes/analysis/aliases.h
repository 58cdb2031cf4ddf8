// Describes any use of a tensor, a call's too. A call does to its operand what the callee does to
// its argument, which is summarised once for each function.

#ifndef PRERUN_ANALYSIS_ALIASES_H
#define PRERUN_ANALYSIS_ALIASES_H

#include "passes/analysis/buffer_use.h"
#include "passes/analysis/call_graph.h"

/// Start it with the module and symbols of `calls`, and zeros otherwise.
typedef struct {
  CallGraph calls;
  /// Per function of the graph. Null until the first call is asked about.
  struct FunctionSummary *summaries;
} Aliases;

void aliasesDestroy(Aliases *aliases);

/// As describeBufferUse.
BufferUse aliasesDescribeUse(Aliases *aliases, MlirOpOperand use);

/// The argument that a call's operand becomes. Null for another op, or a callee without a body.
MlirValue aliasesCalleeArgument(Aliases *aliases, MlirOpOperand use);

#endif // PRERUN_ANALYSIS_ALIASES_H
