// What the rows' `compile` functions use to emit branches and loops inside a body. Every lane runs
// every instruction, and selects decide whose values count.

#ifndef PRERUN_OPS_INTERPRETER_BODY_H
#define PRERUN_OPS_INTERPRETER_BODY_H

#include "passes/ops/interpreter/rule.h"

typedef struct Body Body;

/// One op of a body, while it is compiled. All of its operands and results are scalars.
typedef struct BodyOp {
  Body *body;
  Evaluator *evaluator;
  Nest *nest;
  Builder *builder;
  MlirOperation op;
  int numOperands, numResults;
  const Scalar *operands;
  Scalar *results;
} BodyOp;

/// Asks for a retry if the op needs the interpreter. The results of a terminator with successors
/// say, for each of them, whether a lane goes there.
typedef Status BodyCompiler(BodyOp *op);

/// Emits one of the op's regions on `arguments`, and gives the operands of its terminator. Its
/// requirements hold only in the lanes where `isTaken` is 1.
MUST_USE Status compileRegion(const BodyOp *op, intptr_t region, Register isTaken,
                              const Scalar *arguments, Scalar *results);

/// The same for one block of a region that is being compiled.
MUST_USE Status compileMaskedBlock(Body *body, MlirBlock block, Register isTaken,
                                   const Scalar *arguments, Scalar *results);

/// For a region of several blocks. Asks for a retry unless every branch goes forward.
MUST_USE Status compileBlocks(const BodyOp *owner, MlirRegion region, const Scalar *arguments,
                              Scalar *results);

/// Region 0 gives the results where `holds` is 1, and region 1, which may be empty, elsewhere.
MUST_USE Status compileBranch(BodyOp *op, Register holds);

/// The bounds and the step are signed 64-bit integers. The last operands are the results' first
/// values.
MUST_USE Status compileCountedLoop(BodyOp *op, Register lower, Register upper, Register step);

/// Region 0 gives the condition, and then the arguments of region 1, which are also the results.
BodyCompiler compileWhile;

#endif // PRERUN_OPS_INTERPRETER_BODY_H
