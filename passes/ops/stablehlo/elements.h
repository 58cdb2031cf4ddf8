// For the ops that StableHLO's makers do not lower, such as scatter and sort. They work on copies
// of their operands in memory, and run their regions on one element or one run at a time.

#ifndef PRERUN_OPS_STABLEHLO_ELEMENTS_H
#define PRERUN_OPS_STABLEHLO_ELEMENTS_H

#include "passes/eval/tiles/tile.h"
#include "passes/ops/stablehlo/stablehlo.h"

/// A region as programs, one per result, that read their arguments from `memory`.
typedef struct {
  bool isTried;
  /// Null if the region needs the interpreter.
  Buffer *memory;
  /// stb_ds arrays.
  Program **programs;
  TileRunner *runners;
} CompiledRegion;

/// The operands of a call in row-major memory, with room for the values that its regions exchange.
typedef struct {
  Call *call;
  Buffer **data;
  Value **arguments, **results;
  CompiledRegion regions[2];
} Elements;

/// elementsEnd is called even if this fails.
bool elementsBegin(Elements *elements, Call *call);

/// If the work succeeded, the memory of the first operands becomes the results.
bool elementsEnd(Elements *elements, bool succeeded);

char *elementAt(const Elements *elements, int operand, int64_t position);
Value *scalarAt(const Elements *elements, int operand, int64_t position);

/// Runs region `r`, which requireRegion has passed, on `arguments`, which it releases.
bool runOnScalars(Elements *elements, intptr_t r);

/// Runs region 0 on `length` consecutive elements of each result's operand from `target` on, and as
/// many of each operand from `firstSource` on, which start at `source`. They replace the former.
bool combineRuns(Elements *elements, int64_t target, int firstSource, int64_t source,
                 int64_t length);

/// Whether the first operands have one shape, and the results their types.
bool keepsFirstOperands(const Call *call);

/// Whether the op has this attribute, and it is true.
bool isSet(const Call *call, const char *name);

#endif // PRERUN_OPS_STABLEHLO_ELEMENTS_H
