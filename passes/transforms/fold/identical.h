// Finds tensors with the same elements, without holding either in memory.

#ifndef PRERUN_FOLD_IDENTICAL_H
#define PRERUN_FOLD_IDENTICAL_H

#include "passes/eval/lazy/value.h"

/// Null unless its elements lie in memory, in row-major order.
static inline const char *valueDenseData(const Value *value) {
  return value->piecewise ? NULL : programDenseData(value->program);
}

/// These functions take values of at least SAMPLE_BYTES that are not splats. Since they compute
/// elements, they may ask for a retry, or fail for lack of memory.

/// Computes only the sample. The hash is that of hashSample.
MUST_USE Status valueHashSample(Engine *engine, const Value *value, uint64_t *hash);

/// Compares all bytes of two values of one size.
MUST_USE Status valuesAreIdentical(Engine *engine, const Value *a, const Value *b, bool *areSame);

typedef struct {
  MlirType type;
  uint64_t hash;
} ContentKey;

typedef struct {
  ContentKey key;
  const Value *value;
  ptrdiff_t number;
  /// For an entry of `byRun`: whether `bySample` has it too.
  bool isSampled;
} KnownContent;

/// Starts zeroed. It borrows its values.
typedef struct {
  /// stb_ds maps, by a hash of one run of the sample, of the sample, and of all. Each has only
  /// tensors that the one before could not tell apart, since its hash takes longer.
  KnownContent *byRun, *bySample, *byWhole;
} ContentSet;

/// If the set has a tensor with this type and the elements of `value`, sets `*number` to that
/// one's. Otherwise it adds `value` under `*number`.
MUST_USE Status contentSetFindOrAdd(ContentSet *set, Engine *engine, MlirType type,
                                    const Value *value, ptrdiff_t *number);

void contentSetDestroy(ContentSet *set);

#endif // PRERUN_FOLD_IDENTICAL_H
