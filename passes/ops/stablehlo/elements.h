// For the ops that StableHLO's makers do not lower, such as scatter and sort. They work on copies
// of their operands in memory, and run their regions on one element at a time.

#ifndef PRERUN_OPS_STABLEHLO_ELEMENTS_H
#define PRERUN_OPS_STABLEHLO_ELEMENTS_H

#include "passes/ops/stablehlo/stablehlo.h"

/// The operands of a call in row-major memory, with room for the values that its regions exchange.
typedef struct {
  Call *call;
  Buffer **data;
  Value **arguments, **results;
} Elements;

/// elementsEnd is called even if this fails.
bool elementsBegin(Elements *elements, Call *call);

/// If the work succeeded, the memory of the first operands becomes the results.
bool elementsEnd(Elements *elements, bool succeeded);

char *elementAt(const Elements *elements, int operand, int64_t position);
Value *scalarAt(const Elements *elements, int operand, int64_t position);

/// Runs region `r` on `arguments`, which it releases.
bool runOnScalars(Elements *elements, intptr_t r);

MlirType scalarTypeOf(MlirType element);

/// Whether the first operands have one shape, and the results their types.
bool keepsFirstOperands(const Call *call);

/// Whether the op has this attribute, and it is true.
bool isSet(const Call *call, const char *name);

#endif // PRERUN_OPS_STABLEHLO_ELEMENTS_H
