// What the rows of StableHLO and CHLO share.

#ifndef PRERUN_OPS_STABLEHLO_STABLEHLO_H
#define PRERUN_OPS_STABLEHLO_STABLEHLO_H

#include "passes/ops/interpreter/conversion.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/work.h"

extern const ModelDialect stablehloModel;

/// For the ops that go through the user's lowering. They stay where the specification leaves the
/// result to the back end, and where StableHLO's own lowering to linalg contradicts it.
extern const Lowering stablehloLowering, stablehloDivision, stablehloPower, stablehloReduction,
    stablehloContraction, stablehloGather, stablehloRounding, stablehloAddition, stablehloIndexing,
    stablehloOrdering, stablehloConvolution, stablehloReshape;

Work stablehloWork(MlirOperation op);

/// These two ask about the element type.
bool typeIsQuantised(MlirType type);
bool typeIsUnsigned(MlirType type);

/// The `checkForm` that every op needs: back ends differ in how they compute with quantised types.
Reason checkStablehloTypes(MlirOperation op, bool isNested);

/// The `fusedOps` of dot and dot_general.
MlirOperation *opsFusedIntoDot(MlirOperation op, intptr_t operand);

/// Fails if an unsigned index among these operands has its top bit set, since the reference
/// interpreter takes it for negative and XLA does not.
bool requireSmallIndices(Call *call, int first, int end);

/// What the region of a reduction or a scatter does with its two operands.
typedef enum {
  /// The order of the elements may matter.
  COMBINE_OTHER,
  COMBINE_ADD,
  COMBINE_MULTIPLY,
  COMBINE_XOR,
  /// It gives the same for an element that comes twice, as a maximum does.
  COMBINE_IDEMPOTENT,
  /// It only chooses among its operands by comparing them, as an argmax does.
  COMBINE_CHOOSE,
  /// It gives its second operands.
  COMBINE_REPLACE
} Combiner;

/// That of region `r`. `op` need not be valid.
Combiner combinerOf(MlirOperation op, intptr_t r);

static inline bool isCommutative(Combiner combiner) {
  return combiner >= COMBINE_ADD && combiner <= COMBINE_IDEMPOTENT;
}

/// A back end may bring in an initial value any number of times. This fails if that could matter.
bool requireIdentity(Call *call, int operand, Combiner combiner);

/// The model's `runUnfolded`.
Runner runStablehloOnOneDevice;

/// The rules of the ops that have no lowering. Their regions' ops are lowered one by one.
Runner runStablehloIf, runStablehloCase, runStablehloWhile, runStablehloScatter, runStablehloSort,
    runStablehloSelectAndScatter, runStablehloDimensionSize, runStablehloDynamicReshape;

/// The stablehlo.return that ends region `r`. Null unless that is one block that ends so.
MlirOperation exitOfRegion(MlirOperation op, intptr_t r);

/// Nothing has verified an op in generic form. This fails unless region `r` is one block with
/// arguments of these types that returns those. Both are stb_ds arrays, which it frees.
bool requireRegion(Call *call, intptr_t r, MlirType *arguments, MlirType *results);

/// The region that a stablehlo.case runs.
int chooseStablehloCase(MlirOperation op, int64_t index);

#endif // PRERUN_OPS_STABLEHLO_STABLEHLO_H
