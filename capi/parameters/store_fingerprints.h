// Fingerprints and overlays for tensors that are in a store.

#ifndef PRERUN_PARAMETERS_STORE_FINGERPRINTS_H
#define PRERUN_PARAMETERS_STORE_FINGERPRINTS_H

#include "capi/parameters/fingerprint.h"
#include "capi/parameters/store.h"

/// As checkFingerprint, with FINGERPRINT_IF_PRESENT.
char *storeCheckFingerprint(PrerunParameterStore store, const char *fingerprint,
                            const char *const *needed);

/// As checkFingerprint, for an stb_ds array of listings.
char *checkFingerprintOfListings(const ParameterListing *listings, const char *paths,
                                 const char *fingerprint, const char *const *needed,
                                 FingerprintNeed need);

/// The value of INPUTS_KEY for the view's marked tensors, which it reads. `base` is that of
/// BASE_KEY, or null. The caller owns the result.
json_t *storeHashInputs(MlirContext context, PrerunParameterStore view, const json_t *base);

/// The text of the metadata that ties an export to its module, for WriterOptions. It removes what
/// is not given: an empty fingerprint, and null or empty objects. The caller frees it.
char *printExportMetadata(const char *fingerprint, const json_t *base, const json_t *inputs);

/// The same for a file that holds all of the store's exports.
char *storePrintExportMetadata(PrerunParameterStore store);

#endif // PRERUN_PARAMETERS_STORE_FINGERPRINTS_H
