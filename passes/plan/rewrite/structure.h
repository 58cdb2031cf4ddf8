// The loops, maps and body of a linalg op on tensors, read and changed in place.

#ifndef PRERUN_PLAN_REWRITE_STRUCTURE_H
#define PRERUN_PLAN_REWRITE_STRUCTURE_H

#include "capi/core/ir.h"
#include "mlir-c/AffineExpr.h"
#include "prerun-c/Support.h"

/// Stale once the op's operands change.
typedef struct {
  MlirOperation op;
  MlirAttribute maps;
  MlirBlock body;
  int numInputs, numOperands, numLoops;
  /// Negative where no operand gives a static extent.
  int64_t extents[PRERUN_MAX_RANK];
} Structure;

/// A value, and the map through which a linalg.generic reads it.
typedef struct {
  MlirValue value;
  MlirAffineMap map;
} MappedValue;

/// False for any other op, and past PRERUN_MAX_RANK.
bool readStructure(MlirOperation op, Structure *structure);

/// The same, but it looks only at the destinations and at one operand, so that asking this of each
/// operand takes linear time.
bool readStructureAt(MlirOperation op, int operand, Structure *structure);

MlirAffineMap operandMap(const Structure *structure, int operand);

/// The loop that alone gives a subscript, or -1.
int loopOfSubscript(MlirAffineMap map, int dimension);

/// A bit for each loop that alone gives some subscript.
unsigned loopsOfMap(MlirAffineMap map);

/// Whether the loops visit each element of the operand exactly once.
bool visitsEachOnce(const Structure *structure, int operand);

/// Whether the op writes each element of each result once, and reads no destination.
bool isElementwise(const Structure *structure);

/// Whether an input and the first result have the same type, and are visited in step.
bool matchesResultLayout(const Structure *structure, int input);

/// The position of the input that `scalar` is the body's argument for, or -1.
int inputOfArgument(const Structure *structure, MlirValue scalar);

/// What the body of an op with one result yields.
MlirValue yieldedValue(const Structure *structure);

/// Adds an input to a linalg.generic, and returns the body's new argument.
MlirValue genericAddInput(MlirOperation generic, MappedValue input, MlirLocation location);

/// The same, but only the body and `*operands` get the input, until genericSetOperands. MLIR keeps
/// every list of maps that an op has had, so many changes must be made as one.
MlirValue genericStageInput(MlirOperation generic, MappedValue **operands, MappedValue input,
                            MlirLocation location);

/// Removes the inputs set in `removes`, which the body does not read. One that some loop needs for
/// its extent stays, and is cleared there. The body becomes a new block.
void genericRemoveInputs(MlirOperation generic, bool *removes);

/// The operands of a structured op with their maps, as an stb_ds array.
MappedValue *collectMappedOperands(MlirOperation generic);

/// Whether the maps in such an array give every loop an extent.
bool loopsAreBounded(const MappedValue *operands);

/// Sets the operands of a linalg.generic, or another op that lists its maps, and those maps.
void genericSetOperands(MlirOperation generic, const MappedValue *operands, int numOperands);

#endif // PRERUN_PLAN_REWRITE_STRUCTURE_H
