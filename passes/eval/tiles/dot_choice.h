// Chooses the fastest kernel that gives a product's bits, from the numbers that it is about to get.

#ifndef PRERUN_EVAL_TILES_DOT_CHOICE_H
#define PRERUN_EVAL_TILES_DOT_CHOICE_H

#include "passes/eval/kernels.h"

/// What is known of the left-hand factors.
typedef struct {
  FloatRange range;
  /// Whether two of them fit a lane, for DOT_I32_PAIRS or DOT_F32_PAIRS.
  bool mayPair;
} LeftFactors;

/// What is known of a panel. It starts zeroed, and is filled in once a choice needs it.
typedef struct {
  bool areExamined, areShort;
  FloatRange range;
} RightFactors;

/// Whether there may be a faster kernel than that of `kind`. `first` has a lane of each factor if
/// that is at hand, and else null.
bool mayHaveFasterKind(const Kernels *kernels, DotKind kind, const char *const first[2]);

/// `lanes` are dense rows of `depth`.
LeftFactors examineLeftFactors(const Kernels *kernels, DotKind kind, const char *lanes,
                               int64_t rows, int64_t depth);

/// Writes `count` lanes as the kernels for pairs take them.
void pairLeftFactors(const Kernels *kernels, DotKind kind, const char *lanes, int64_t count,
                     char *pairs);

/// The right-hand factors of `dot` are lanes, and form a plane. It need not have its left-hand
/// ones.
DotKind chooseDotKind(const Kernels *kernels, DotKind kind, const LeftFactors *left,
                      RightFactors *right, const Dot *dot);

#endif // PRERUN_EVAL_TILES_DOT_CHOICE_H
