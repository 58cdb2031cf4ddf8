// Takes weight-only work out of the bodies of run-time linalg.generic ops, bit for bit.

#ifndef PRERUN_SPLIT_SPLIT_H
#define PRERUN_SPLIT_SPLIT_H

#include "passes/plan/session.h"

MUST_USE Status splitGenerics(Session *session);

#endif // PRERUN_SPLIT_SPLIT_H
