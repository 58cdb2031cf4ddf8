// Evaluates the branches and loops that only scf has. Parallel loops run their trips in order.

#ifndef PRERUN_OPS_SCF_CONTROL_FLOW_H
#define PRERUN_OPS_SCF_CONTROL_FLOW_H

#include "passes/ops/interpreter/body.h"
#include "passes/ops/interpreter/control_flow.h"

Runner runSwitch, runExecuteRegion, runFor, runForall, runParallel;
BodyCompiler compileIf, compileExecuteRegion, compileSwitch, compileFor;

#endif // PRERUN_OPS_SCF_CONTROL_FLOW_H
