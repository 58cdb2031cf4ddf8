// Where the results of a loop op go in its outputs.

#ifndef PRERUN_OPS_INTERPRETER_LOOP_OUTPUTS_H
#define PRERUN_OPS_INTERPRETER_LOOP_OUTPUTS_H

#include "passes/ops/interpreter/loops.h"

/// The nest gives an output's elements as a part, with one dimension for each of the loops that its
/// map uses.
typedef struct {
  /// Those of them that run more than once.
  AxisSet loops;
  /// Without the element.
  NestResult part;
  /// The box that the part fills, unless it has `positions`.
  Slice slice;
  /// For any other map: the row-major position of each element.
  Value *positions;
  bool areDistinct;
} OutputPlan;

/// `subscripts` is null if the map is not linear. Asks for a retry if a point reads what a point
/// at another place of the part wrote. The caller releases `positions`, even on failure.
MUST_USE Status planOutput(const Loops *loops, const LoopOperand *output,
                           const Subscript *subscripts, OutputPlan *plan);

/// Whether the part is the whole output, in its order.
bool isWholeOutput(const LoopOperand *output, const OutputPlan *plan);

/// The output with `part` in its place. It takes over `part`.
Value *placeOutput(Engine *engine, const LoopOperand *output, const OutputPlan *plan, Value *part);

/// The indices that an operand's map gives at each point of the nest.
void emitMap(Nest *nest, MlirAffineMap map, Register *indices);

#endif // PRERUN_OPS_INTERPRETER_LOOP_OUTPUTS_H
