// The distinct shapes of a model's weight work. A pattern is one op of the per-call path with the
// entries and the weights that feed it. Layers that differ only in names and sizes share one.

#ifndef PRERUN_DRIVER_REPORT_PATTERNS_H
#define PRERUN_DRIVER_REPORT_PATTERNS_H

#include "passes/plan/report.h"

typedef enum {
  PART_WEIGHT,
  PART_ENTRY,
  PART_USER,
  /// The entries that were absorbed into a user.
  PART_ABSORBED,
  /// Stands for the rest of a chain that is too long, which has `count` ops.
  PART_CHAIN,
  /// Stands for `count` inputs of an op that has too many.
  PART_INPUTS
} PartKind;

typedef struct {
  PartKind kind;
  /// In the report's list of weights, entries or users.
  int position, count;
} PatternPart;

typedef struct {
  int from, to;
} PatternEdge;

/// From the least worth drawing to the most.
typedef enum { HAS_ONLY_FILLS, HAS_WORK, HAS_WORK_ON_WEIGHTS } Interest;

enum { MOST_PATTERN_PARTS = 48 };

typedef struct {
  /// Those of the occurrence with the most bytes.
  PatternPart parts[MOST_PATTERN_PARTS];
  PatternEdge edges[2 * MOST_PATTERN_PARTS];
  int numParts, numEdges;
  Interest interest;
  /// The results of the entries, in that occurrence and in all.
  int64_t bytes, totalBytes;
  int64_t occurrences;
  /// Its place in the order of the model.
  int number;
} Pattern;

/// An stb_ds array, in order of interest, and then of size. The time is
/// linear in the report.
Pattern *findPatterns(const Report *report);

#endif // PRERUN_DRIVER_REPORT_PATTERNS_H
