// Ops that run a scalar body at every point of some loops: linalg's structured ops,
// tensor.generate and the padding of tensor.pad.

#ifndef PRERUN_OPS_INTERPRETER_LOOPS_H
#define PRERUN_OPS_INTERPRETER_LOOPS_H

#include "mlir-c/AffineMap.h"
#include "passes/ops/interpreter/rule.h"

typedef struct {
  Value *value;
  MlirAffineMap map;
  /// Null if the body does not read it.
  MlirValue argument;
  bool hasOtherUsers;
} LoopOperand;

typedef struct {
  Evaluator *evaluator;
  /// Only interpretLoops takes loops that are empty.
  Shape loops;
  MlirRegion body;
  /// The inputs, then one first value per result.
  LoopOperand *operands;
  int numInputs, numResults;
  /// Whether the body's arguments are the loop counters, in place of the operands' elements.
  bool takesCounters;
  /// As in Nest.
  bool mayDeferChecks;
} Loops;

/// Runs all points at once, as a program. This and the other functions that compile ask for a retry
/// if the body or the maps need the interpreter.
MUST_USE Status compileLoops(const Loops *loops, Value **results);

/// Runs the points one at a time. It is slow, but takes any body and any maps.
bool interpretLoops(const Loops *loops, Value **results);

/// The tensor whose elements are given by the op's region, which takes their indices.
Value *generateTensor(Call *call, const Shape *shape);

/// Emits the region that `block` enters, and gives the operands of the op that leaves it. An
/// argument that is not used may be anything.
MUST_USE Status compileBlock(Evaluator *evaluator, Nest *nest, MlirBlock block,
                             const Scalar *arguments, Scalar *results);

/// Emits one op that works on scalars, or on the elements of tensors.
MUST_USE Status compileScalarOp(Evaluator *evaluator, Nest *nest, MlirOperation op,
                                const Scalar *operands, Scalar *results);

#endif // PRERUN_OPS_INTERPRETER_LOOPS_H
