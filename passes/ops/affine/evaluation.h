// Evaluates the affine dialect's maps, sets and loops.

#ifndef PRERUN_OPS_AFFINE_EVALUATION_H
#define PRERUN_OPS_AFFINE_EVALUATION_H

#include "passes/ops/interpreter/body.h"
#include "passes/ops/interpreter/conversion.h"

ScalarEmitter applyMap;
Runner runAffineIf, runAffineFor;
extern const Lowering delinearization;
BodyCompiler compileAffineIf, compileAffineFor;

#endif // PRERUN_OPS_AFFINE_EVALUATION_H
