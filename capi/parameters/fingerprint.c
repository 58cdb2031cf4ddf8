#include "capi/parameters/fingerprint.h"

#include "capi/parameters/safetensors.h"

#include <inttypes.h>
#include <jansson.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hashBytes(const void *data, size_t size, uint64_t seed) {
  return XXH3_64bits_withSeed(data, size, seed);
}

char *hashToText(uint64_t hash) { return formatText("%016" PRIx64, hash); }

int64_t sampleRunStart(int64_t size, int run) {
  enum { WIDEST_ELEMENT = 16 };
  // Each run lies somewhere in its own share. Even spacing would see the same columns of each row.
  int64_t share = size / SAMPLE_RUNS, start = run * share;
  if (run == SAMPLE_RUNS - 1)
    start = size - SAMPLE_RUN_BYTES;
  else if (run > 0)
    start += (int64_t)(hashBytes(&run, sizeof run, 0) % (uint64_t)(share - SAMPLE_RUN_BYTES + 1));
  return start - start % WIDEST_ELEMENT;
}

uint64_t hashSample(const char *data, size_t size) {
  if (size <= SAMPLE_BYTES)
    return hashBytes(data, size, 0);
  char sample[SAMPLE_RUNS][SAMPLE_RUN_BYTES];
  for (int run = 0; run < SAMPLE_RUNS; ++run)
    memcpy(sample[run], data + sampleRunStart((int64_t)size, run), SAMPLE_RUN_BYTES);
  return hashBytes(sample, sizeof sample, 0);
}

NamedTensor *listingByName(const ParameterListing *listing) {
  NamedTensor *tensors = NULL;
  for (ptrdiff_t i = 0; i < arrlen(listing->tensors); ++i)
    shput(tensors, listing->tensors[i].name, &listing->tensors[i]);
  return tensors;
}

/// The listing has only the metadata of all its files merged. This gives each file's own, as a JSON
/// array, in which an index has an empty object.
static json_t *readMetadataOfFiles(const ParameterListing *listing) {
  json_t *all = json_array();
  for (ptrdiff_t i = 0; i < arrlen(listing->files); ++i) {
    ParameterListing own = {0};
    arrput(own.files, listing->files[i]);
    free(safetensorsRead(&own, own.files));
    json_array_append_new(all,
                          json_loads(own.metadata ? own.metadata : "{}", JSON_ALLOW_NUL, NULL));
    arrfree(own.files);
    listingFree(&own);
  }
  return all;
}

static const char *metadataAt(const json_t *metadata, size_t file, const char *key) {
  return json_string_value(json_object_get(json_array_get(metadata, file), key));
}

static char *checkBase(const ParameterListing *listing, NamedTensor *tensors, json_t *base,
                       const char *overlay) {
  const char *name;
  json_t *expected;
  json_object_foreach (base, name, expected) {
    const TensorEntry *entry = shget(tensors, name);
    if (!entry)
      return formatText("'%s' is an overlay, and its base is missing: no file has '%s'. Give both, "
                        "as in BASE,%s",
                        overlay, name, overlay);
    const MappedFile *file = &listing->files[entry->file];
    char *actual =
        hashToText(hashSample(file->data + entry->begin, (size_t)(entry->end - entry->begin)));
    bool differs = json_is_string(expected) && strcmp(json_string_value(expected), actual) != 0;
    free(actual);
    if (differs)
      return formatText("'%s' is not the base of the overlay '%s': it has other values for '%s'",
                        file->path, overlay, name);
  }
  return NULL;
}

static char *refuseFile(const char *path, const char *own, const char *fingerprint) {
  return formatText("'%s' is not this module's export: it has %s%s, and the module has %s", path,
                    own ? "the fingerprint " : "no fingerprint", own ? own : "", fingerprint);
}

/// Another export may be the base of an overlay, or serve another module. Apart from that it must
/// supply no tensor, as a later file or a stray shard would.
static char *checkSuppliers(const ParameterListing *listing, NamedTensor *tensors,
                            const json_t *metadata, const json_t *base, const char *fingerprint,
                            const char *const *needed) {
  for (ptrdiff_t i = 0; i < arrlen(needed); ++i) {
    const TensorEntry *entry = shget(tensors, needed[i]);
    const char *own = entry ? metadataAt(metadata, entry->file, FINGERPRINT_KEY) : NULL;
    if (own && strcmp(own, fingerprint) != 0 && !json_object_get(base, needed[i]))
      return refuseFile(listing->files[entry->file].path, own, fingerprint);
  }
  return NULL;
}

char *checkFingerprint(const ParameterListing *listing, const char *paths, const char *fingerprint,
                       const char *const *needed, FingerprintNeed need) {
  json_t *metadata = readMetadataOfFiles(listing);
  size_t match = SIZE_MAX, other = SIZE_MAX;
  for (size_t i = 0; i < arrlenu(listing->files); ++i) {
    const char *own = metadataAt(metadata, i, FINGERPRINT_KEY);
    if (own)
      *(strcmp(own, fingerprint) == 0 ? &match : &other) = i;
  }
  char *error = NULL;
  if (match != SIZE_MAX) {
    NamedTensor *tensors = listingByName(listing);
    json_t *base = json_loads(metadataAt(metadata, match, BASE_KEY), 0, NULL);
    error = checkBase(listing, tensors, base, listing->files[match].path);
    if (!error)
      error = checkSuppliers(listing, tensors, metadata, base, fingerprint, needed);
    json_decref(base);
    shfree(tensors);
  } else if (other != SIZE_MAX) {
    error = refuseFile(listing->files[other].path, metadataAt(metadata, other, FINGERPRINT_KEY),
                       fingerprint);
  } else if (need == FINGERPRINT_REQUIRED) {
    error = refuseFile(paths, NULL, fingerprint);
  }
  json_decref(metadata);
  return error;
}
