// Ties an export to its module, and an overlay to its base. Like the reader, it does without MLIR.
// Files keep these hashes, so they must not change.

#ifndef PRERUN_PARAMETERS_FINGERPRINT_H
#define PRERUN_PARAMETERS_FINGERPRINT_H

#include "capi/parameters/reader.h"

#include <jansson.h>

/// In each file of an export: the text that its module has too. A file that holds the exports of
/// several modules has theirs with spaces between.
#define FINGERPRINT_KEY "prerun.fingerprint"

/// In an overlay: a JSON object with the sample hash of each tensor that it leaves to its base, or
/// null where that is not known.
#define BASE_KEY "prerun.base"

/// In an overlay: a JSON object with the hash of all of each input that the overlay or its module
/// was computed from. A base may lack those, but must not have other values for them. Where
/// a later source overrode a tensor, the overridden one's hash follows after a space.
#define INPUTS_KEY "prerun.inputs"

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

/// A fingerprint is the text of these two sums over the export's tensors, and then that of a hash
/// of the module.
typedef struct {
  uint64_t layouts, samples;
} TensorSums;

void tensorSumsAdd(TensorSums *sums, const char *name, int64_t size, uint64_t sampleHash);

/// The start of a fingerprint. The caller frees it.
char *tensorSumsToText(TensorSums sums);

/// An entry of an stb_ds string map.
typedef struct {
  const char *key;
  const TensorEntry *value;
} NamedTensor;

/// The last tensor of each name. The caller frees the map.
NamedTensor *listingByName(const ParameterListing *listing);

/// Whether files may pass if none of them has a fingerprint. They then fail only if they have all
/// of the export's tensors, with other samples.
typedef enum { FINGERPRINT_REQUIRED, FINGERPRINT_IF_PRESENT } FingerprintNeed;

/// The metadata of each of the listing's files, as a JSON array. That of an index is empty.
json_t *readMetadataOfFiles(const ParameterListing *listing);

/// An error unless the listing, which was read from `paths`, has the export with this fingerprint,
/// and for an overlay its base. `metadata` has an object for each file. None of the names in the
/// stb_ds array `needed` may lead to a tensor that takes the place of the export's. The values in a
/// file whose `data` is null are not compared.
char *checkFingerprint(const ParameterListing *listing, const json_t *metadata, const char *paths,
                       const char *fingerprint, const char *const *needed, FingerprintNeed need);

#endif // PRERUN_PARAMETERS_FINGERPRINT_H
