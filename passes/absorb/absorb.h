// Moves constant scales and shifts into the convolution or matmul before them, and merges the
// others into one multiplication and one addition. This changes rounding.

#ifndef PRERUN_ABSORB_ABSORB_H
#define PRERUN_ABSORB_ABSORB_H

#include "passes/session.h"

/// Does nothing with `exact=true`. False after an error about malformed input.
bool absorbScales(Session *session);

#endif // PRERUN_ABSORB_ABSORB_H
