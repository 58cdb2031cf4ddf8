// Ties an export to its module, and an overlay to its base, at a cost that does not grow with the
// weights. Like the reader, it does without MLIR. Files keep these hashes, so they must not change.

#ifndef PRERUN_PARAMETERS_FINGERPRINT_H
#define PRERUN_PARAMETERS_FINGERPRINT_H

#include "capi/parameters/reader.h"

/// In each file of an export: the text that its module has too.
#define FINGERPRINT_KEY "prerun.fingerprint"

/// In an overlay: a JSON object with the sample hash of each tensor that it leaves to its base, or
/// null where that is not known.
#define BASE_KEY "prerun.base"

/// A tensor's sample is this many runs of this many bytes, or all of it if that is no more.
enum { SAMPLE_RUNS = 16, SAMPLE_RUN_BYTES = 64, SAMPLE_BYTES = SAMPLE_RUNS * SAMPLE_RUN_BYTES };

/// Where a run starts in a tensor of `size` bytes, which is at least SAMPLE_BYTES. No run splits an
/// element.
int64_t sampleRunStart(int64_t size, int run);

uint64_t hashBytes(const void *data, size_t size, uint64_t seed);

/// The hash of the sample of these bytes.
uint64_t hashSample(const char *data, size_t size);

/// The caller frees it.
char *hashToText(uint64_t hash);

/// An entry of an stb_ds string map.
typedef struct {
  const char *key;
  const TensorEntry *value;
} NamedTensor;

/// The last tensor of each name. The caller frees the map.
NamedTensor *listingByName(const ParameterListing *listing);

/// Whether files pass if none of them has a fingerprint.
typedef enum { FINGERPRINT_REQUIRED, FINGERPRINT_IF_PRESENT } FingerprintNeed;

/// An error unless the listing, which was read from `paths`, has the export with this fingerprint,
/// and for an overlay its base. None of the names in the stb_ds array `needed` may lead to another
/// export.
char *checkFingerprint(const ParameterListing *listing, const char *paths, const char *fingerprint,
                       const char *const *needed, FingerprintNeed need);

#endif // PRERUN_PARAMETERS_FINGERPRINT_H
