// Tests on every element of an op's operands or results, run as vector code.

#ifndef PRERUN_OPS_INTERPRETER_SCAN_H
#define PRERUN_OPS_INTERPRETER_SCAN_H

#include "passes/ops/interpreter/rule.h"

enum { MAX_SCANNED = 4 };

/// A nest over values that are broadcast against each other, with their last dimensions aligned.
typedef struct {
  Nest nest;
  Register elements[MAX_SCANNED];
  /// If not null, the call whose result takes the requirement along, and that result's element.
  Call *call;
  Register result;
} Scan;

/// No value may be empty. nestRequire, scanTest or nestFinishOne ends the scan, and only then fails
/// if a value could not be read.
Builder *scanBegin(Scan *scan, Engine *engine, Value *const *values, int count);

/// For the first `count` operands of an elementwise op that has run. scanRequire ends it. If the
/// result is only to be stored, the test may wait until then, so that the operands are read once.
Builder *scanBeginOnOperands(Scan *scan, Call *call, int count);

/// As nestRequire. It may replace the call's result, and is the last thing done with that.
bool scanRequire(Scan *scan, Register condition, Reason reason);

/// The entry of a table of rank 1 at a 64-bit index.
Register scanExtract(Scan *scan, Value *table, Register index);

/// Sets `*holds` to whether `condition` holds everywhere. On failure it is false.
bool scanTest(Scan *scan, Register condition, bool *holds);

/// The greatest distance of a signed integer in `value` from `origin`, up to INT64_MAX.
bool scanDistance(Engine *engine, Value *value, Element type, int64_t origin, int64_t *distance);

/// Whether a lane has other bits than these.
Register emitDiffers(Builder *builder, Register lane, uint64_t bits);

/// Compares a lane of a float type, or its magnitude, with a number.
Register emitFloatTest(Builder *builder, Register lane, Element type, int outcomes, double number);
Register emitMagnitudeTest(Builder *builder, Register lane, Element type, int outcomes,
                           double number);

/// Fails with `reason` unless every float of operand `i` is finite.
bool requireFiniteOperand(Call *call, int i, Reason reason);

/// Fails with `reason` if operand 0 holds the least signed integer of its type. As
/// scanRequire, it may replace the result.
bool requireNoLeastInteger(Call *call, Reason reason);

#endif // PRERUN_OPS_INTERPRETER_SCAN_H
