// The strided memory that copies and matrix products work on.

#ifndef PRERUN_EVAL_PLANE_H
#define PRERUN_EVAL_PLANE_H

#include <stdint.h>

enum { CACHE_LINE = 64 };

/// Two axes of strided memory. Strides are in bytes.
typedef struct {
  char *data;
  int64_t row, column;
} Plane;

static inline Plane planeFrom(Plane plane, int64_t row, int64_t column) {
  plane.data += row * plane.row + column * plane.column;
  return plane;
}

/// Dense runs of memory. Run i starts at `offsets[i]`, or without those at `i * stride`.
typedef struct {
  char *data;
  int64_t count, stride;
  const int64_t *offsets;
} Runs;

#endif // PRERUN_EVAL_PLANE_H
