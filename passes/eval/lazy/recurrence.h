// The results of a reduction that depend on each other, and the ways of running them. nestReduce
// takes the first way that applies.

#ifndef PRERUN_EVAL_LAZY_RECURRENCE_H
#define PRERUN_EVAL_LAZY_RECURRENCE_H

#include "passes/eval/tiles/builder.h"

typedef struct {
  /// Its OP_CARRY, its first value and its next. A trace, which keeps its value of every step, has
  /// no first value.
  Register carry, initial, update;
  /// Its last value, once a way has run.
  Register result;
} Variable;

static inline bool isTrace(const Variable *variable) { return variable->initial == NO_REGISTER; }

typedef struct {
  Builder *builder;
  /// The axes of the steps, and those of the results.
  AxisSet sequential, parallel;
  Variable *variables;
  int count;
} Recurrence;

/// One past the last register that the updates may need.
Register recurrenceEnd(const Recurrence *recurrence);

/// The instructions for `roots` and the requirements, with the steps as the first `*split` axes.
/// Either all roots depend on a carry, or there is one, which becomes the last instruction.
Program *recurrenceProgram(const Recurrence *recurrence, Register *roots, int numRoots, int *split);

/// Loads elements that lie `stride` bytes apart, dense over the results. `access` has the buffer
/// and the offset. A trace has a row of them for each step.
Register recurrenceLoad(const Recurrence *recurrence, Access access, int size, int64_t stride,
                        bool isTrace);

/// Whether the f32 `r` is certainly a number of the narrower PrerunDataType.
bool isNarrowNumber(Builder *builder, Register r, int type);

/// The narrowest register that holds a float, of a type that has infinities.
typedef struct {
  Register bits;
  /// Those of the positive infinity.
  uint64_t infinity;
  /// For 16 bits: the PrerunDataType.
  int type;
  /// Whether the float is the magnitude of what `bits` holds.
  bool isMagnitude;
} StoredFloat;

/// Looks through the exact conversions that give the f32 or f64 `r`, and with `takesMagnitude`
/// through absolute values.
StoredFloat storedFloatOf(Builder *builder, Register r, bool takesMagnitude);

/// An array of `end` registers, for emitCopies, in which none is replaced. The caller frees it.
Register *noReplacements(Register end);

/// Emits the instructions before `end` again, each on the `replacements` of its operands, and fills
/// in those that are NO_REGISTER. If `positions` is not null, it replaces the counter of each
/// sequential axis.
void emitCopies(const Recurrence *recurrence, Register *replacements, Register end,
                const Register *positions);

/// Emits one step, whose row-major position is the 64-bit `step`, on each variable's `result`.
/// There may be no requirement, trace, or product that varies with the step.
void emitStep(const Recurrence *recurrence, Register step);

/// Dense memory over the results that holds `initial`, or null.
Buffer *recurrenceStart(const Recurrence *recurrence, Register initial);

/// Memory for an element of `size` at every point, or null.
Buffer *recurrenceAllocateTrace(const Recurrence *recurrence, int size);

/// Takes any body.
bool reduceByStepping(const Recurrence *recurrence);

// These ask for a retry if the recurrence is not of their form.

/// For `x = op(x, element)`, and what can be rewritten to that. With `onlyInPlace`, the elements
/// must be read where they lie.
MUST_USE Status reduceAsFold(const Recurrence *recurrence, bool onlyInPlace);

/// For a sum along rows, together with its trace.
MUST_USE Status reduceAsScan(const Recurrence *recurrence);

/// For a body that keeps or replaces its values by comparing keys, as an argmax does. It needs what
/// emitStep does.
MUST_USE Status reduceAsSelection(const Recurrence *recurrence);

#endif // PRERUN_EVAL_LAZY_RECURRENCE_H
