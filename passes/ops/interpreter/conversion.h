// Brings an op to the evaluator's core through its makers' lowering, in a scratch function.
// A built-in lowering runs here, once the op's shapes are known; one that the user brings has run
// before, in converter.c. The op stays where its dialect finds that the lowering does not give what
// the definition does.

#ifndef PRERUN_OPS_INTERPRETER_CONVERSION_H
#define PRERUN_OPS_INTERPRETER_CONVERSION_H

#include "passes/ops/interpreter/rule.h"

typedef enum {
  /// It is lowered for one element, and then fused like any scalar op.
  ON_ELEMENTS,
  /// Its result has the shape of its first operand.
  KEEPS_SHAPE,
  /// A pass gives the shapes that its results leave open.
  INFERS_SHAPES,
  /// It is lowered with the types that it has in the IR, and only if the user gives a converter.
  AS_DECLARED
} ShapeUse;

/// What is needed around the passes that lower an op. Every pointer may be null.
typedef struct Lowering {
  ShapeUse shapeUse;
  /// For INFERS_SHAPES: the pass.
  const char *shapeInference;
  /// The element type that the passes are shown in place of that of the tensor type `type`.
  MlirType (*elementType)(MlirOperation op, MlirType type);
  /// Whether the passes would crash on the op, or change its meaning, whatever its data.
  Runner *isFaulty;
  /// For AS_DECLARED: why the op must not even be lowered, or REASON_NONE. It is also asked about
  /// the ops in the regions of a lowered op, for which `checkResults` cannot run.
  Reason (*checkForm)(MlirOperation op, bool isNested);
  /// Runs after the lowered function. Fails if the op must stay.
  Runner *checkResults;
  /// For ON_ELEMENTS, in place of those two: emits the checks, and may correct the results.
  void (*checkElements)(Builder *builder, MlirOperation op, const Scalar *operands,
                        Scalar *results);
} Lowering;

/// ON_ELEMENTS, with no checks.
extern const Lowering loweringOnElements;

/// A function with the op's operands and results, which lives as long as its cache, or null
/// on failure. Without `operands`, it works on the elements of the op's types.
MlirOperation convertOp(Evaluator *evaluator, MlirOperation op, Value *const *operands);

#endif // PRERUN_OPS_INTERPRETER_CONVERSION_H
