// Finds where each row of keys has its greatest or least, and its NaNs.

#ifndef PRERUN_EVAL_TILES_EXTREMES_H
#define PRERUN_EVAL_TILES_EXTREMES_H

#include "passes/eval/tiles/program.h"

typedef enum {
  /// The search gives up if it meets one.
  NAN_UNEXPECTED,
  NAN_SKIPPED,
  /// Numbers count only up to a row's first NaN.
  NAN_ENDS_ROW
} NanPolicy;

/// The positions that a search gives for a row: its landmarks. They rise in this order, but for
/// those that the row lacks or that were not asked for, which are no higher than the one before.
typedef enum {
  FIRST_EXTREME,
  /// If the extreme is a zero: one with the sign that wins in OP_FLOAT_MAXIMUM or OP_FLOAT_MINIMUM.
  WINNING_ZERO,
  LAST_EXTREME,
  FIRST_NAN,
  LAST_NAN,
  NUM_LANDMARKS
} Landmark;

typedef struct {
  int64_t positions[NUM_LANDMARKS];
  /// The extreme, as a number that is greater for a better key.
  int64_t score;
  bool hasNumber, hasNan;
} RowExtremes;

typedef struct {
  /// It gives the keys. Its first `numSequential` axes run along a row, and suit a sweep by rows.
  const Program *program;
  int numSequential;
  /// The comparison that orders the keys.
  Opcode comparison;
  /// For floats, which may be of any width: the bits of the positive infinity.
  uint64_t infinity;
  bool seeksGreatest, seeksLast, seeksWinningZero;
  NanPolicy nanPolicy;
} ExtremeSearch;

/// Charges the work, and returns a RowExtremes for each row, or null on failure. `*landmarks` gets
/// a bit for each Landmark that some row has.
Buffer *findExtremes(Engine *engine, const ExtremeSearch *search, unsigned *landmarks);

#endif // PRERUN_EVAL_TILES_EXTREMES_H
