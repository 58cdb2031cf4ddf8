// Sorts the lines of dense tensors by integer keys.

#ifndef PRERUN_EVAL_TILES_SORT_H
#define PRERUN_EVAL_TILES_SORT_H

#include "passes/eval/engine.h"

/// Dense elements of `size` bytes.
typedef struct {
  char *data;
  int size;
} Column;

typedef struct {
  /// Unsigned, and of at most 8 bytes.
  Column keys;
  /// What is put in the order of the keys, in place.
  const Column *columns;
  int numColumns;
  /// A line has `length` elements that lie `stride` elements apart, as along an axis.
  int64_t numLines, length, stride;
  /// Equal keys keep their order. If this is not set, their elements must not differ.
  bool isStable;
} Sorting;

/// Charges the work. Fails with REASON_UNSPECIFIED where the order of ties shows but is not fixed.
bool sortLines(Engine *engine, const Sorting *sorting);

#endif // PRERUN_EVAL_TILES_SORT_H
