// The check's random numbers. They are recipes, so they take no memory until an op reads them, and
// they are the same on every machine.

#ifndef PRERUN_DRIVER_CHECK_RANDOM_H
#define PRERUN_DRIVER_CHECK_RANDOM_H

#include "passes/eval/lazy/value.h"

/// Floats and the parts of complex numbers are uniform in [low, high]. Integers are uniform in
/// [0, count), or take all their bits if `count` is 0.
typedef struct {
  double low, high;
  int64_t count;
  /// In place of `count`: three in four are 1, as is the first of each row, and the others 0.
  bool isMask;
} Distribution;

Value *randomValue(Engine *engine, const Shape *shape, MlirType type, Distribution distribution,
                   uint32_t seed);

/// The largest relative change that perturbValue makes to an element of `type`. It is 0 for all but
/// f16, bf16, f32 and f64.
double perturbationOf(MlirType type);

/// Changes each element as another rounding might have. Equal elements stay equal. Splats and whole
/// numbers stay as they are, since a model may rely on their exact values.
Value *perturbValue(Engine *engine, Value *value, MlirType type, uint32_t seed);

#endif // PRERUN_DRIVER_CHECK_RANDOM_H
