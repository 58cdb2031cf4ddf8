// What kind of work an op does each time that it runs, as far as its row and its types tell.

#ifndef PRERUN_OPS_WORK_H
#define PRERUN_OPS_WORK_H

#include "passes/ops/table.h"

typedef enum {
  WORK_UNKNOWN,
  /// Nothing runs for it: a constant, a load of a global, a terminator or an empty tensor.
  WORK_NONE,
  /// It touches no element: a view, a query of a shape or an assertion.
  WORK_VIEW,
  /// It copies elements of its operands into its results.
  WORK_MOVE,
  /// It copies its other operands into a part of `destination`.
  WORK_UPDATE,
  /// It loads from a buffer, or stores to one.
  WORK_ACCESS,
  /// It runs its body, or one operation if it has none, at each point of its loops or else for each
  /// element of its largest tensor. A pool does so `count` times for each element of its result.
  WORK_COMPUTE,
  /// Each element of its result is a sum of `count` products.
  WORK_PRODUCT,
  /// It runs its regions `count` times, which is negative if that is not known.
  WORK_LOOP,
  /// It runs one of its regions.
  WORK_BRANCH
} WorkKind;

typedef struct Work {
  WorkKind kind;
  double count;
  int destination;
  /// Whether back ends differ in the last bit of its result, as for exp.
  bool isTranscendental;
} Work;

/// For any op but a call.
Work workOf(MlirOperation op);

/// These two go by a value's builtin type, and take an extent that is dynamic or absent for 1. A
/// negative dimension counts from the end.
double extentOfValue(MlirValue value, int64_t dimension);
double elementsOfValue(MlirValue value);

// For the dialects' rows. The ops need not be valid.

/// `names` ends with a null.
bool opIsAnyOf(MlirOperation op, const char *const *names);
#define OP_IS_ANY_OF(op, ...) opIsAnyOf(op, (const char *const[]){__VA_ARGS__, NULL})

/// A pool whose window has the extents that this attribute lists.
Work poolWork(MlirOperation op, const char *window);

/// A product that sums over the last dimension of this operand.
Work matrixProductWork(MlirOperation op, intptr_t operand);

/// A product in which each element of the result takes one channel's share of operand 1.
Work convolutionWork(MlirOperation op, int64_t channelDimension);

/// The same, but it is each element of operand 0 that takes a channel's share.
Work transposedConvolutionWork(MlirOperation op, int64_t channelDimension);

#endif // PRERUN_OPS_WORK_H
