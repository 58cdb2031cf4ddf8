#include "capi/runtime/weights.h"

#include "capi/core/narrow.h"
#include "capi/parameters/fingerprint.h"

void unloadWeights(LoadedWeights *loaded) {
  if (!loaded)
    return;
  listingFree(&loaded->listing);
  arrfree(loaded->descriptors);
  freeTextArray(loaded->copies);
  free(loaded);
}

static char *checkType(const TensorEntry *entry, const char *path, const char *dtype,
                       const json_t *shape) {
  json_t *own = manifestShape(entry->shape, arrlen(entry->shape));
  char *error = NULL;
  if (strcmp(entry->dtype, dtype) != 0 || !json_equal(own, shape)) {
    char *actual = json_dumps(own, 0), *wanted = json_dumps(shape, 0);
    error = formatText("parameter '%s' in '%s' is %s %s, but the model expects %s %s", entry->name,
                       path, entry->dtype, actual, dtype, wanted);
    free(actual);
    free(wanted);
  }
  json_decref(own);
  return error;
}

/// Compiled code needs each element aligned, in whole bytes, and a bool as 0 or 1. A tensor that is
/// not so in the file is copied, as is one that the model writes.
static char *addDescriptor(LoadedWeights *loaded, const TensorEntry *entry, bool isMutable) {
  static const Element boolean = {.bits = 1, .size = 1};
  char *data = (char *)loaded->listing.files[entry->file].data + entry->begin;
  bool isPacked = entry->bits < 8, isBool = strcmp(entry->dtype, "BOOL") == 0;
  size_t size = (size_t)(entry->end - entry->begin);
  size = isPacked ? size * 8 / entry->bits : size;
  if (isMutable || isPacked || (uintptr_t)data % (entry->bits / 8) ||
      (isBool && hasStrayBits(data, size, boolean))) {
    char *copy = malloc(size ? size : 1);
    if (!copy)
      return formatText("parameter '%s' needs a copy, and there is no memory for it", entry->name);
    arrput(loaded->copies, copy);
    if (isPacked)
      unpackBits(copy, data, size, entry->bits);
    else
      memcpy(copy, data, size);
    if (isBool)
      clearStrayBits(copy, size, boolean);
    data = copy;
  }
  // With no allocated pointer, a host that frees a returned weight frees nothing.
  arrput(loaded->descriptors,
         ((WeightDescriptor){.aligned = data, .size = (int64_t)size, .stride = 1}));
  return NULL;
}

static char *findWeights(LoadedWeights *loaded, const char *paths, const json_t *weights) {
  NamedTensor *tensors = listingByName(&loaded->listing);
  char *error = NULL;
  for (size_t i = 0; !error && i < json_array_size(weights); ++i) {
    const char *name, *dtype;
    json_t *shape;
    int isMutable;
    json_unpack(json_array_get(weights, i), WEIGHT_FORMAT, &name, &dtype, &shape, &isMutable);
    const TensorEntry *entry = shget(tensors, name);
    error = entry ? checkType(entry, loaded->listing.files[entry->file].path, dtype, shape)
                  : formatText("parameter '%s' is not in '%s'", name, paths);
    if (entry && !error)
      error = addDescriptor(loaded, entry, isMutable);
  }
  shfree(tensors);
  return error;
}

char *loadWeights(char *const *paths, const char *fingerprint, const json_t *weights,
                  LoadedWeights **loaded) {
  LoadedWeights *own = allocate(1, sizeof(LoadedWeights));
  TextBuilder list;
  textBegin(&list);
  char *error = NULL;
  for (ptrdiff_t i = 0; !error && i < arrlen(paths); ++i) {
    fprintf(list.file, "%s%s", i ? "," : "", paths[i]);
    error = readParameterFile(&own->listing, paths[i], NULL);
  }
  char *text = textEnd(&list);
  const char **names = NULL;
  for (size_t i = 0; i < json_array_size(weights); ++i)
    arrput(names, json_string_value(json_array_get(json_array_get(weights, i), 0)));
  if (!error && *fingerprint) {
    json_t *metadata = readMetadataOfFiles(&own->listing);
    error =
        checkFingerprint(&own->listing, metadata, text, fingerprint, names, FINGERPRINT_REQUIRED);
    json_decref(metadata);
  }
  arrfree(names);
  if (!error)
    error = findWeights(own, text, weights);
  free(text);
  if (error)
    unloadWeights(own);
  else
    *loaded = own;
  return error;
}
