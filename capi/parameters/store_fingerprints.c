#include "capi/parameters/store_fingerprints.h"

#include "capi/core/input_pages.h"
#include "capi/core/threads.h"

static const char *textAt(const json_t *metadata, const char *key) {
  return json_string_value(json_object_get(metadata, key));
}

char *storeCheckFingerprint(PrerunParameterStore store, const char *fingerprint,
                            const char *const *needed) {
  // Each source's metadata stands for a file without tensors, and each tensor is a file of its own.
  json_t *metadata = json_copy((json_t *)storeAllMetadata(store));
  ParameterListing listing = {0};
  for (size_t i = 0; i < json_array_size(metadata); ++i)
    arrput(listing.files, (MappedFile){.path = "the store"});
  for (ptrdiff_t i = 0; i < prerunParameterStoreGetNumParameters(store); ++i) {
    StoreEntry entry = storeEntryAt(store, i);
    MlirStringRef bytes = storeFileBytes(store, i);
    arrput(listing.tensors, ((TensorEntry){.name = (char *)entry.name,
                                           .file = arrlenu(listing.files),
                                           .end = (int64_t)bytes.length}));
    arrput(listing.files, ((MappedFile){.path = (char *)(entry.file ? entry.file : "the store"),
                                        .data = bytes.data}));
    json_array_append(metadata, entry.metadata ? entry.metadata : json_null());
  }
  char *error = checkFingerprint(&listing, metadata, "the store", fingerprint, needed,
                                 FINGERPRINT_IF_PRESENT);
  arrfree(listing.files);
  arrfree(listing.tensors);
  json_decref(metadata);
  return error;
}

char *checkFingerprintOfListings(const ParameterListing *listings, const char *paths,
                                 const char *fingerprint, const char *const *needed,
                                 FingerprintNeed need) {
  // It borrows all that it points to.
  ParameterListing all = {0};
  for (const ParameterListing *own = listings; own < listings + arrlen(listings); ++own) {
    for (ptrdiff_t i = 0; i < arrlen(own->tensors); ++i) {
      arrput(all.tensors, own->tensors[i]);
      arrlast(all.tensors).file += arrlenu(all.files);
    }
    for (ptrdiff_t i = 0; i < arrlen(own->files); ++i)
      arrput(all.files, own->files[i]);
  }
  json_t *metadata = readMetadataOfFiles(&all);
  char *error = checkFingerprint(&all, metadata, paths, fingerprint, needed, need);
  json_decref(metadata);
  arrfree(all.files);
  arrfree(all.tensors);
  return error;
}

typedef struct {
  const char *name;
  MlirStringRef bytes;
  uint64_t hash;
} HashedInput;

typedef struct {
  /// An stb_ds array.
  HashedInput *inputs;
  atomic_ptrdiff_t next;
} Hashing;

static void hashInputs(void *userData) {
  Hashing *hashing = userData;
  for (ptrdiff_t i; hashing->inputs && (i = hashing->next++) < arrlen(hashing->inputs);) {
    HashedInput *input = &hashing->inputs[i];
    input->hash = hashBytes(input->bytes.data, input->bytes.length, 0);
    releaseInputPages(input->bytes.data, input->bytes.length);
  }
}

json_t *storeHashInputs(MlirContext context, PrerunParameterStore view, const json_t *base) {
  json_t *inputs = json_object();
  Hashing hashing = {0};
  for (ptrdiff_t i = prerunParameterStoreGetNumParameters(view) - 1; i >= 0; --i) {
    const char *name = storeEntryAt(view, i).name;
    // An adapter that is wholly in the overlay may be left out, which uncovers what it overrode.
    bool counts =
        json_object_get(inputs, name) ? !json_object_get(base, name) : storeIsInput(view, i);
    MlirStringRef bytes = counts ? storeFileBytes(view, i) : ref("");
    if (!bytes.length)
      continue;
    arrput(hashing.inputs, ((HashedInput){name, bytes, 0}));
    json_object_set_new(inputs, name, json_null());
  }
  runOnThreads(context, arrlen(hashing.inputs), hashInputs, &hashing);
  for (ptrdiff_t i = 0; i < arrlen(hashing.inputs); ++i) {
    const char *name = hashing.inputs[i].name, *later = textAt(inputs, name);
    char *hash = hashToText(hashing.inputs[i].hash);
    json_object_set_new(inputs, name,
                        later ? json_sprintf("%s %s", later, hash) : json_string(hash));
    free(hash);
  }
  arrfree(hashing.inputs);
  return inputs;
}

static char *printUnlessEmpty(const json_t *object) {
  return json_object_size(object) ? json_dumps(object, JSON_COMPACT | JSON_SORT_KEYS) : NULL;
}

char *printExportMetadata(const char *fingerprint, const json_t *base, const json_t *inputs) {
  char *baseText = printUnlessEmpty(base), *inputsText = printUnlessEmpty(inputs);
  json_t *metadata =
      json_pack("{s:s?, s:s?, s:s?}", FINGERPRINT_KEY, *fingerprint ? fingerprint : NULL, BASE_KEY,
                baseText, INPUTS_KEY, inputsText);
  char *text = json_dumps(metadata, 0);
  json_decref(metadata);
  free(inputsText);
  free(baseText);
  return text;
}

char *storePrintExportMetadata(PrerunParameterStore store) {
  const json_t *all = storeAllMetadata(store);
  json_t *base = json_object(), *inputs = json_object();
  TextBuilder fingerprints;
  textBegin(&fingerprints);
  const char *separator = "";
  for (size_t i = 0; i < json_array_size(all); ++i) {
    const json_t *metadata = json_array_get(all, i);
    if (!textAt(metadata, FINGERPRINT_KEY))
      continue;
    fprintf(fingerprints.file, "%s%s", separator, textAt(metadata, FINGERPRINT_KEY));
    separator = " ";
    json_object_update_new(base, json_loads(textAt(metadata, BASE_KEY), 0, NULL));
    json_object_update_new(inputs, json_loads(textAt(metadata, INPUTS_KEY), 0, NULL));
  }
  char *list = textEnd(&fingerprints), *text = printExportMetadata(list, base, inputs);
  free(list);
  json_decref(inputs);
  json_decref(base);
  return text;
}
