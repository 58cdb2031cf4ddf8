// Moves constant scales and shifts into the convolution or matmul before them. This changes
// rounding.

#ifndef PRERUN_ABSORB_ABSORB_H
#define PRERUN_ABSORB_ABSORB_H

#include "passes/plan/session.h"

/// Does nothing with `exact=true`.
MUST_USE Status absorbScales(Session *session);

#endif // PRERUN_ABSORB_ABSORB_H
