#include "capi/parameters/fingerprint.h"

#include <inttypes.h>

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

void tensorSumsAdd(TensorSums *sums, const char *name, int64_t size, uint64_t sampleHash) {
  sums->layouts += hashBytes(name, strlen(name), (uint64_t)size);
  sums->samples += hashBytes(name, strlen(name), sampleHash);
}

char *tensorSumsToText(TensorSums sums) {
  return formatText("%016" PRIx64 "%016" PRIx64, sums.layouts, sums.samples);
}

NamedTensor *listingByName(const ParameterListing *listing) {
  NamedTensor *tensors = NULL;
  for (ptrdiff_t i = 0; i < arrlen(listing->tensors); ++i)
    shput(tensors, listing->tensors[i].name, &listing->tensors[i]);
  return tensors;
}

json_t *readMetadataOfFiles(const ParameterListing *listing) {
  json_t *all = json_array();
  for (ptrdiff_t i = 0; i < arrlen(listing->files); ++i) {
    const char *text = listing->files[i].metadata;
    json_array_append_new(all, json_loads(text ? text : "{}", JSON_ALLOW_NUL, NULL));
  }
  return all;
}

static const char *metadataAt(const json_t *metadata, size_t file, const char *key) {
  return json_string_value(json_object_get(json_array_get(metadata, file), key));
}

/// The files and tensors that a module is given.
typedef struct {
  const ParameterListing *listing;
  const json_t *metadata;
  NamedTensor *tensors;
} Supply;

/// `list` has spaces between its words, and may be null.
static bool listHas(const char *list, const char *word) {
  for (size_t length; list && *list; list += length + (list[length] == ' ')) {
    length = strcspn(list, " ");
    if (length == strlen(word) && memcmp(list, word, length) == 0)
      return true;
  }
  return false;
}

static bool fileHas(const Supply *supply, size_t file, const char *fingerprint) {
  return listHas(metadataAt(supply->metadata, file, FINGERPRINT_KEY), fingerprint);
}

typedef uint64_t Hasher(const char *data, size_t size);
static uint64_t hashWhole(const char *data, size_t size) { return hashBytes(data, size, 0); }

/// Null if the data is not at hand. The caller frees it.
static char *hashOfEntry(const Supply *supply, const TensorEntry *entry, Hasher *hash) {
  const char *data = supply->listing->files[entry->file].data;
  return data ? hashToText(hash(data + entry->begin, (size_t)(entry->end - entry->begin))) : NULL;
}

static char *checkValues(const Supply *supply, const TensorEntry *entry, Hasher *hash,
                         const json_t *expected, size_t overlay) {
  char *actual = json_is_string(expected) ? hashOfEntry(supply, entry, hash) : NULL;
  bool differs = actual && !listHas(json_string_value(expected), actual);
  free(actual);
  const MappedFile *files = supply->listing->files;
  return differs ? formatText("'%s' is not the base of the overlay '%s': it has other values for "
                              "'%s'",
                              files[entry->file].path, files[overlay].path, entry->name)
                 : NULL;
}

static char *checkBase(Supply *supply, json_t *base, size_t overlay) {
  const char *name, *path = supply->listing->files[overlay].path;
  json_t *expected;
  json_object_foreach (base, name, expected) {
    const TensorEntry *entry = shget(supply->tensors, name);
    char *error = entry ? checkValues(supply, entry, hashSample, expected, overlay)
                        : formatText("'%s' is an overlay, and its base is missing: no file has "
                                     "'%s'. Give both, as in BASE,%s",
                                     path, name, path);
    if (error)
      return error;
  }
  return NULL;
}

/// An overlay may itself override one of its inputs, so its own files are passed over.
static char *checkInputs(const Supply *supply, const char *text, size_t overlay) {
  json_t *inputs = json_loads(text, 0, NULL);
  char *error = NULL;
  for (ptrdiff_t i = arrlen(supply->listing->tensors) - 1; !error && i >= 0; --i) {
    const TensorEntry *entry = &supply->listing->tensors[i];
    if (json_equal(json_object_get(json_array_get(supply->metadata, entry->file), FINGERPRINT_KEY),
                   json_object_get(json_array_get(supply->metadata, overlay), FINGERPRINT_KEY)))
      continue;
    error = checkValues(supply, entry, hashWhole, json_object_get(inputs, entry->name), overlay);
    json_object_del(inputs, entry->name);
  }
  json_decref(inputs);
  return error;
}

/// The base of an overlay may be an overlay too, so this checks all that were given.
static char *checkInputsOfOverlays(const Supply *supply) {
  char *error = NULL;
  const char *previous = "";
  for (size_t i = 0; !error && i < arrlenu(supply->listing->files); ++i) {
    const char *text = metadataAt(supply->metadata, i, INPUTS_KEY);
    // The shards of one overlay follow each other.
    if (text && text != previous && strcmp(text, previous) != 0)
      error = checkInputs(supply, text, i);
    previous = text ? text : previous;
  }
  return error;
}

static char *refuseFile(const char *path, const char *own, const char *fingerprint) {
  return formatText("'%s' is not this module's export: it has %s%s, and the module has %s", path,
                    own ? "the fingerprint " : "no fingerprint", own ? own : "", fingerprint);
}

static bool haveSameBytes(const Supply *supply, const TensorEntry *a, const TensorEntry *b) {
  const char *first = supply->listing->files[a->file].data;
  const char *second = supply->listing->files[b->file].data;
  return first && second && a->end - a->begin == b->end - b->begin &&
         memcmp(first + a->begin, second + b->begin, (size_t)(a->end - a->begin)) == 0;
}

/// Another export may be the base of an overlay, or serve another module, and a checkpoint may have
/// what was left for run time. But no file may change one of the export's tensors, which belong
/// with the others and with the module's constants.
static char *checkSuppliers(Supply *supply, const json_t *base, const char *fingerprint,
                            const char *const *needed) {
  const ParameterListing *listing = supply->listing;
  NamedTensor *exported = NULL;
  for (ptrdiff_t i = 0; i < arrlen(listing->tensors); ++i)
    if (fileHas(supply, listing->tensors[i].file, fingerprint))
      shput(exported, listing->tensors[i].name, &listing->tensors[i]);
  char *error = NULL;
  for (ptrdiff_t i = 0; !error && i < arrlen(needed); ++i) {
    const TensorEntry *entry = shget(supply->tensors, needed[i]), *own = shget(exported, needed[i]);
    if (!entry || entry == own || json_object_get(base, needed[i]))
      continue;
    const char *path = listing->files[entry->file].path;
    const char *other = metadataAt(supply->metadata, entry->file, FINGERPRINT_KEY);
    if (other)
      error = refuseFile(path, other, fingerprint);
    else if (own && !haveSameBytes(supply, entry, own))
      error = formatText("'%s' would override '%s' of this module's export '%s'; give it before "
                         "the export, or export again with it",
                         path, needed[i], listing->files[own->file].path);
  }
  shfree(exported);
  return error;
}

/// A tool may have dropped an export's metadata. But a fine-tuned checkpoint, or its export, has
/// the same names and sizes, and would meet constants that came from other weights.
static char *checkSamples(const ParameterListing *listing, const char *paths,
                          const char *fingerprint, const char *const *needed) {
  NamedTensor *tensors = listingByName(listing);
  TensorSums sums = {0};
  for (ptrdiff_t i = 0; i < arrlen(needed); ++i) {
    const TensorEntry *entry = shget(tensors, needed[i]);
    const char *data = entry ? listing->files[entry->file].data : NULL;
    if (data)
      tensorSumsAdd(&sums, entry->name, entry->end - entry->begin,
                    hashSample(data + entry->begin, (size_t)(entry->end - entry->begin)));
    // A name may be needed in several places.
    shput(tensors, needed[i], NULL);
  }
  shfree(tensors);
  char *text = tensorSumsToText(sums);
  size_t length = strlen(text);
  bool differs =
      strncmp(fingerprint, text, length / 2) == 0 && strncmp(fingerprint, text, length) != 0;
  free(text);
  return differs ? formatText("'%s' is not this module's export: it has no fingerprint, and other "
                              "values than were exported",
                              paths)
                 : NULL;
}

char *checkFingerprint(const ParameterListing *listing, const json_t *metadata, const char *paths,
                       const char *fingerprint, const char *const *needed, FingerprintNeed need) {
  Supply supply = {listing, metadata, NULL};
  size_t match = SIZE_MAX, other = SIZE_MAX;
  for (size_t i = 0; i < arrlenu(listing->files); ++i)
    if (metadataAt(metadata, i, FINGERPRINT_KEY))
      *(fileHas(&supply, i, fingerprint) ? &match : &other) = i;
  if (match == SIZE_MAX && other != SIZE_MAX)
    return refuseFile(listing->files[other].path, metadataAt(metadata, other, FINGERPRINT_KEY),
                      fingerprint);
  if (match == SIZE_MAX)
    return need == FINGERPRINT_REQUIRED ? refuseFile(paths, NULL, fingerprint)
                                        : checkSamples(listing, paths, fingerprint, needed);
  supply.tensors = listingByName(listing);
  json_t *base = json_loads(metadataAt(metadata, match, BASE_KEY), 0, NULL);
  char *error = checkBase(&supply, base, match);
  error = error ? error : checkSuppliers(&supply, base, fingerprint, needed);
  error = error ? error : checkInputsOfOverlays(&supply);
  json_decref(base);
  shfree(supply.tensors);
  return error;
}
