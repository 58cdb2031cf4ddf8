// The fingerprint by which a module knows its export.

#ifndef PRERUN_PLAN_FINGERPRINTS_H
#define PRERUN_PLAN_FINGERPRINTS_H

#include "capi/parameters/fingerprint.h"
#include "passes/plan/session.h"

/// That of the nearest module that has one, from `op` outwards. Empty if there is none. The text
/// ends in a NUL.
MlirStringRef fingerprintAround(MlirOperation op);

/// Opens the files of `parameters=` as the session's parameters. Fails if they, or an embedder's
/// store, are not the export of a module that has a fingerprint and names weights.
MUST_USE Status checkFingerprints(Session *session, FingerprintNeed need);

/// Removes those of the modules inside `module`, and its own too if `fingerprint` is empty.
void setFingerprint(MlirOperation module, const char *fingerprint);

#endif // PRERUN_PLAN_FINGERPRINTS_H
