// A loop nest under construction. Every op that reads tensors is one: it admits its operands,
// loads them through linear index maps, computes, and makes values of the results. Loading a
// recipe copies its instructions, which is how ops fuse.

#ifndef PRERUN_EVAL_LAZY_NEST_H
#define PRERUN_EVAL_LAZY_NEST_H

#include "passes/eval/lazy/value.h"
#include "passes/eval/tiles/builder.h"

/// One subscript of an operand: origin + the sum of steps[i] * loop i.
typedef struct {
  int64_t origin;
  int64_t steps[PRERUN_MAX_RANK];
} Subscript;

/// Subscripts in which dimension d follows loop d.
void identitySubscripts(Subscript *subscripts, int rank);

/// A loop has one axis, or none if it runs once. It is cut into several where an operand was
/// reshaped from finer axes.
typedef struct {
  Builder builder;
  Shape loops;
  bool mayCutLoops;
  /// Set if nothing will read the result before it is stored. Checks that would take a temporary
  /// then wait for that.
  bool mayDeferChecks;
  /// Set if its inputs do not hold their values yet, or its points will not all run. It then takes
  /// no checkpoint.
  bool runsLater;
  /// Per axis of the builder's program: its loop, and how far one step moves that loop.
  int loopOfAxis[MAX_AXES];
  int64_t stepOfAxis[MAX_AXES];
} Nest;

/// No loop is empty.
void nestInit(Nest *nest, Engine *engine, const Shape *loops);

/// Calling it again does nothing.
void nestDestroy(Nest *nest);

/// Whether origin + the sum of steps[i] * i, with each i below counts[i], stays inside `extent`.
bool staysInside(int64_t origin, const int64_t *steps, const int64_t *counts, int rank,
                 int64_t extent);

/// Checks the subscripts' bounds, and gets `value` and the axes ready for nestLoad. All operands
/// are admitted before the first instruction. `isReadOnce` says that the loops that the subscripts
/// ignore do not read it again.
bool nestAdmit(Nest *nest, Value *value, const Subscript *subscripts, bool isReadOnce);

Register nestLoad(Nest *nest, const Value *value, const Subscript *subscripts);

/// The loop's counter, as a 64-bit integer.
Register nestIndex(Nest *nest, int loop);

AxisSet nestAxesOfLoops(const Nest *nest, AxisSet loops);

/// Per result of the nest: its element, and the loop that each dimension follows. A dimension of
/// extent 1 may have -1.
typedef struct {
  Register element;
  Shape shape;
  int loopOfDimension[PRERUN_MAX_RANK];
} NestResult;

/// As programExtract, for one root, which becomes the last instruction.
Program *programEndingWith(const Program *program, Register root, bool keepRequirements,
                           const int *order, int rank);

/// A result whose dimensions are the loops.
NestResult nestResultOverLoops(const Nest *nest, Register element);

/// Charges the work, checks the requirements, and makes the values. A value that exists can
/// therefore no longer fail, unless its checks were deferred. On failure, the caller releases those
/// that were made.
bool nestFinish(Nest *nest, const NestResult *results, int numResults, Value **values);

/// nestFinish for one result over the loops, and then nestDestroy. Null if that fails, or if
/// `element` is the NO_REGISTER of an earlier failure.
Value *nestFinishOne(Nest *nest, Register element);

/// Fails with `reason` unless `condition` holds everywhere. It ends the nest as nestFinishOne does.
bool nestRequire(Nest *nest, Register condition, Reason reason);

/// The running value of a result of a reduction.
Register nestCarry(Nest *nest, int result, int size);

/// Runs the loops in `sequentialLoops` as the steps of a reduction, together with the
/// requirements. Result i starts as initial[i], is read in the body through nestCarry, and its
/// `element` is its next value. Afterwards `element` is its last value, and no other register is
/// valid. A result whose first value is NO_REGISTER is not carried, and keeps every step's element.
bool nestReduce(Nest *nest, AxisSet sequentialLoops, const Register *initial, NestResult *results,
                int numResults);

/// Checks the requirements so far, and drops the instructions from `first` on. Those of them in
/// `live` are computed, and replaced by loads. Asks for a retry if any depends on a carry.
MUST_USE Status nestCheckpoint(Nest *nest, Register first, Register *live, int count);

/// Whether `condition` is 1 at some point. The requirements so far must have been checked.
bool nestHoldsAnywhere(Nest *nest, Register condition, bool *holds);

#endif // PRERUN_EVAL_LAZY_NEST_H
