#include "passes/transforms/fuse/conversion_first.h"

#include "passes/ops/table.h"
#include "passes/plan/rewrite/rewriter.h"

static void exchange(MlirOperation transpose, MlirOperation conversion) {
  MlirValue weight = mlirOperationGetOperand(transpose, 0);
  MlirValue transposed = mlirOperationGetResult(transpose, 0);
  MlirValue converted = mlirOperationGetResult(conversion, 0);
  MlirType type = mlirValueGetType(converted);
  mlirValueReplaceAllUsesOfWith(converted, transposed);
  mlirOperationSetOperand(conversion, 0, weight);
  mlirValueSetType(converted, withElementType(mlirValueGetType(weight), elementTypeOf(type)));
  mlirOperationSetOperand(transpose, 0, converted);
  mlirValueSetType(transposed, type);
  mlirOperationMoveBefore(conversion, transpose);
}

void convertBeforeFusedTransposes(Session *session) {
  Rewriter rewriter = rewriterCreate(session);
  for (ptrdiff_t i = 0; i < arrlen(rewriter.analyses.runTimeOps); ++i) {
    MlirOperation op = rewriter.analyses.runTimeOps[i];
    for (intptr_t k = 0; opRowOf(op)->fusedOps && k < mlirOperationGetNumOperands(op); ++k) {
      MlirOperation *ops = opRowOf(op)->fusedOps(op, k);
      if (arrlen(ops) == 2 && mlirOperationGetNumOperands(ops[0]) == 1 &&
          valueHasOneUse(mlirOperationGetResult(ops[1], 0)) &&
          isKnownConstant(&rewriter, mlirOperationGetOperand(op, k))) {
        exchange(ops[1], ops[0]);
        rewriter.hasChanged = true;
      }
      arrfree(ops);
    }
  }
  rewriterFinish(&rewriter);
}
