// Evaluates the tensor dialect's ops.

#ifndef PRERUN_OPS_TENSOR_EVALUATION_H
#define PRERUN_OPS_TENSOR_EVALUATION_H

#include "passes/ops/interpreter/body.h"
#include "passes/ops/interpreter/loops.h"

/// In tensor_ops.c.
Runner runEmpty, runSplat, runFromElements, runGenerate, runCast, runCollapse, runExpand,
    runReshape, runDim, runRank, runExtractSlice, runInsertSlice, runConcat, runPad;

/// In indexing_ops.c.
Runner runExtract, runInsert, runGather, runScatter;
BodyCompiler compileFromElements;

#endif // PRERUN_OPS_TENSOR_EVALUATION_H
