// A transpose that the back end fuses into its user stays. A conversion of its result could then
// not be folded either, so it goes before the transpose, which gives the same bits.

#ifndef PRERUN_FUSE_CONVERSION_FIRST_H
#define PRERUN_FUSE_CONVERSION_FIRST_H

#include "passes/plan/session.h"

void convertBeforeFusedTransposes(Session *session);

#endif // PRERUN_FUSE_CONVERSION_FIRST_H
