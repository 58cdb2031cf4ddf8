// Moves transposes, slices and packs ahead of a dequantisation or a widening cast, bit for bit.

#ifndef PRERUN_REORDER_REORDER_H
#define PRERUN_REORDER_REORDER_H

#include "passes/plan/session.h"

MUST_USE Status reorderCopies(Session *session);

#endif // PRERUN_REORDER_REORDER_H
