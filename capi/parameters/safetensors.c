#include "capi/parameters/safetensors.h"

#include "capi/parameters/plain_header.h"

#include <inttypes.h>

#define FILE_ERROR(file, format, ...)                                                              \
  formatText("parameter file '%s'" format, (file)->path, __VA_ARGS__)
#define TENSOR_ERROR(file, entry, format, ...)                                                     \
  FILE_ERROR(file, ": tensor '%s' " format, (entry)->name, __VA_ARGS__)

enum { LENGTH_SIZE = sizeof(uint64_t), DATA_ALIGNMENT = 64 };

/// Every dtype that the format defines. The first number in a name is its width in bits.
static const char *const dtypes[] = {
    "BOOL",    "U8",      "I8",      "U16",     "I16",         "U32",        "I32", "U64",
    "I64",     "F16",     "BF16",    "F32",     "F64",         "C64",        "F4",  "F6_E2M3",
    "F6_E3M2", "F8_E4M3", "F8_E5M2", "F8_E8M0", "F8_E4M3FNUZ", "F8_E5M2FNUZ"};

int64_t safetensorsByteSize(unsigned bits, int64_t count) {
  if (bits >= 8 || count == INT64_MAX)
    return saturatingMultiply(count, divideRoundingUp(bits, 8));
  int64_t spareBits = count % 8 * bits;
  return spareBits % 8 ? -1 : count / 8 * bits + spareBits / 8;
}

bool safetensorsSetDtype(TensorEntry *entry, const char *name, size_t length) {
  for (size_t i = 0; i < COUNT_OF(dtypes); ++i)
    if (length && *name == *dtypes[i] && length == strlen(dtypes[i]) &&
        memcmp(name, dtypes[i], length) == 0) {
      const char *width = strpbrk(dtypes[i], "123456789");
      entry->dtype = dtypes[i];
      // A BOOL takes a byte.
      entry->bits = width ? (unsigned)strtoul(width, NULL, 10) : 8;
      return true;
    }
  return false;
}

/// -1 for anything but an integer that is not negative.
static int64_t sizeAt(const json_t *array, size_t index) {
  const json_t *value = json_array_get(array, index);
  return json_is_integer(value) ? maxInt(json_integer_value(value), -1) : -1;
}

static bool parseShape(const json_t *json, TensorEntry *entry) {
  for (size_t d = 0; d < json_array_size(json); ++d) {
    if (sizeAt(json, d) < 0)
      return false;
    arrput(entry->shape, sizeAt(json, d));
  }
  return json_is_array(json);
}

/// Checks the header's offsets, which count from `dataBegin`, and makes them count from the start
/// of the file.
static char *placeEntry(const MappedFile *file, int64_t dataBegin, TensorEntry *entry) {
  int64_t begin = entry->begin, end = entry->end, count = 1;
  if (begin < 0 || end < begin)
    return TENSOR_ERROR(file, entry, "needs %s", "\"data_offsets\" with 0 <= begin <= end");
  for (ptrdiff_t d = 0; d < arrlen(entry->shape); ++d)
    count = saturatingMultiply(count, entry->shape[d]);
  int64_t size = safetensorsByteSize(entry->bits, count),
          dataSize = (int64_t)file->size - dataBegin;
  if (size == INT64_MAX)
    return TENSOR_ERROR(file, entry, "has a shape that takes %s bytes or more", "2^63");
  if (size < 0)
    return TENSOR_ERROR(file, entry, "has %" PRId64 " %s elements, which end within a byte", count,
                        entry->dtype);
  if (size != end - begin)
    return TENSOR_ERROR(file, entry,
                        "has %" PRId64 " bytes of data, but its shape and dtype take %" PRId64,
                        end - begin, size);
  if (end > dataSize)
    return FILE_ERROR(
        file, " is truncated: tensor '%s' ends at byte %" PRId64 " of the data, which has %" PRId64,
        entry->name, end, dataSize);
  entry->begin = dataBegin + begin;
  entry->end = dataBegin + end;
  return NULL;
}

static char *parseEntry(const MappedFile *file, const json_t *json, TensorEntry *entry) {
  const json_t *dtype = json_object_get(json, "dtype");
  if (!json_is_string(dtype))
    return TENSOR_ERROR(file, entry, "needs %s", "a \"dtype\" string");
  if (!safetensorsSetDtype(entry, json_string_value(dtype), json_string_length(dtype)))
    return TENSOR_ERROR(file, entry, "has the unknown dtype '%s'", json_string_value(dtype));
  if (!parseShape(json_object_get(json, "shape"), entry))
    return TENSOR_ERROR(file, entry, "needs %s", "a \"shape\" of integers that are not negative");
  const json_t *offsets = json_object_get(json, "data_offsets");
  entry->begin = json_array_size(offsets) == 2 ? sizeAt(offsets, 0) : -1;
  entry->end = sizeAt(offsets, 1);
  return NULL;
}

static char *parseMetadata(const MappedFile *file, json_t *json, ParameterListing *listing) {
  if (!json_is_object(json) && !json_is_null(json))
    return FILE_ERROR(file, ": %s is not an object", SAFETENSORS_METADATA_KEY);
  const char *key;
  json_t *value;
  json_object_foreach (json, key, value)
    if (!json_is_string(value))
      return FILE_ERROR(file, ": metadata '%s' is not a string", key);
  char *text = json_dumps(json, 0);
  metadataMerge(&listing->metadata, text);
  if (listing->files)
    metadataMerge(&arrlast(listing->files).metadata, text);
  free(text);
  return NULL;
}

static int compareByOffset(const void *left, const void *right) {
  const TensorEntry *a = left, *b = right;
  if (a->begin != b->begin)
    return a->begin < b->begin ? -1 : 1;
  if (a->end != b->end)
    return a->end < b->end ? -1 : 1;
  return strcmp(a->name, b->name);
}

/// Sorts the entries by offset, and checks that they cover the data without a gap or an overlap.
static char *checkCoverage(const MappedFile *file, int64_t dataBegin, TensorEntry *entries,
                           size_t count) {
  if (count)
    qsort(entries, count, sizeof *entries, compareByOffset);
  int64_t covered = dataBegin;
  for (size_t i = 0; i < count; covered = entries[i++].end) {
    if (i > 0 && entries[i].begin < covered)
      return TENSOR_ERROR(file, &entries[i], "overlaps '%s'", entries[i - 1].name);
    if (entries[i].begin > covered)
      return TENSOR_ERROR(file, &entries[i], "follows a gap of %" PRId64 " bytes",
                          entries[i].begin - covered);
  }
  size_t extra = file->size - (size_t)covered;
  return extra ? FILE_ERROR(file, " ends with %zu bytes that belong to no tensor", extra) : NULL;
}

/// As readPlainHeader, for any JSON.
static char *parseHeader(const MappedFile *file, size_t length, TensorEntry **tensors,
                         json_t **metadata) {
  json_error_t syntax;
  json_t *header = json_loadb(file->data + LENGTH_SIZE, length, SAFETENSORS_JSON_FLAGS, &syntax);
  if (!header)
    return FILE_ERROR(file, ": invalid JSON at byte %d of the header: %s", syntax.position,
                      syntax.text);
  char *error =
      json_is_object(header) ? NULL : FILE_ERROR(file, ": the header is not a JSON %s", "object");
  const char *name;
  json_t *value;
  json_object_foreach (header, name, value)
    if (!error && strcmp(name, SAFETENSORS_METADATA_KEY) != 0) {
      arrput(*tensors, ((TensorEntry){.name = duplicateText(name)}));
      error = parseEntry(file, value, &arrlast(*tensors));
    }
  *metadata = json_incref(json_object_get(header, SAFETENSORS_METADATA_KEY));
  json_decref(header);
  return error;
}

static char *readHeader(const MappedFile *file, size_t length, ParameterListing *listing) {
  TensorEntry *tensors = NULL;
  json_t *metadata = NULL;
  char *error = NULL;
  if (!readPlainHeader(file->data + LENGTH_SIZE, length, &tensors, &metadata)) {
    listingFree(&(ParameterListing){.tensors = tensors});
    json_decref(metadata);
    tensors = NULL;
    metadata = NULL;
    error = parseHeader(file, length, &tensors, &metadata);
  }
  if (!error && metadata)
    error = parseMetadata(file, metadata, listing);
  json_decref(metadata);
  int64_t dataBegin = (int64_t)(LENGTH_SIZE + length);
  for (ptrdiff_t i = 0; !error && i < arrlen(tensors); ++i)
    error = placeEntry(file, dataBegin, &tensors[i]);
  error = error ? error : checkCoverage(file, dataBegin, tensors, arrlenu(tensors));
  for (ptrdiff_t i = 0; i < arrlen(tensors); ++i) {
    tensors[i].file = arrlenu(listing->files) - 1;
    arrput(listing->tensors, tensors[i]);
  }
  arrfree(tensors);
  return error;
}

bool fileLooksLikeSafetensors(const char *path) {
  struct stat status;
  bool isRegular = stat(path, &status) == 0 && S_ISREG(status.st_mode);
  FILE *file = isRegular ? fopen(path, "re") : NULL;
  if (!file)
    return false;
  uint64_t length;
  bool matches = fread(&length, sizeof length, 1, file) == 1 && length <= SAFETENSORS_MAX_HEADER &&
                 fgetc(file) == '{';
  fclose(file);
  return matches;
}

char *safetensorsRead(ParameterListing *listing, const MappedFile *file) {
  if (file->size < LENGTH_SIZE)
    return FILE_ERROR(file, " is truncated: it has only %zu bytes", file->size);
  if (fileStartsWith(file, "version https://git-lfs"))
    return FILE_ERROR(file, " is only a Git LFS pointer; fetch it with '%s'", "git lfs pull");
  uint64_t length;
  memcpy(&length, file->data, LENGTH_SIZE);
  if (length > SAFETENSORS_MAX_HEADER)
    return FILE_ERROR(file,
                      " is not a safetensors file: its header would take %" PRIu64
                      " bytes, and the limit is %d",
                      length, SAFETENSORS_MAX_HEADER);
  if (length > file->size - LENGTH_SIZE)
    return FILE_ERROR(file, " is truncated: its header takes %" PRIu64 " bytes, and %zu remain",
                      length, file->size - LENGTH_SIZE);
  return readHeader(file, length, listing);
}

static bool isPlainName(const char *name, size_t length) {
  while (length && isPlainCharacter(name[length - 1]))
    --length;
  return !length;
}

bool safetensorsAcceptsName(const char *name, size_t length) {
  if (isPlainName(name, length))
    return length != strlen(SAFETENSORS_METADATA_KEY) ||
           memcmp(name, SAFETENSORS_METADATA_KEY, length) != 0;
  json_t *utf8 = json_stringn(name, length);
  bool isAccepted = utf8 && !memchr(name, '\0', length);
  json_decref(utf8);
  return isAccepted;
}

/// Takes over `json`. False if it is null.
static bool printJson(FILE *out, json_t *json) {
  bool isPrinted = json_dumpf(json, out, JSON_COMPACT | JSON_ENCODE_ANY) == 0;
  json_decref(json);
  return isPrinted;
}

/// False if its name is not UTF-8.
static bool printEntry(FILE *out, const TensorEntry *entry) {
  if (isPlainName(entry->name, strlen(entry->name)))
    fprintf(out, "\"%s\"", entry->name);
  else if (!printJson(out, json_string(entry->name)))
    return false;
  fprintf(out, ":{\"dtype\":\"%s\",\"shape\":[", entry->dtype);
  for (ptrdiff_t d = 0; d < arrlen(entry->shape); ++d)
    fprintf(out, d ? ",%" PRId64 : "%" PRId64, entry->shape[d]);
  fprintf(out, "],\"data_offsets\":[%" PRId64 ",%" PRId64 "]}", entry->begin, entry->end);
  return true;
}

/// The format allows no padding, so the tensors are aligned by putting the widest elements first.
static int compareForLayout(const void *first, const void *second) {
  const TensorEntry *a = *(TensorEntry *const *)first, *b = *(TensorEntry *const *)second;
  int wider = (int)(divideRoundingUp(b->bits, 8) - divideRoundingUp(a->bits, 8));
  return wider ? wider : strcmp(a->name, b->name);
}

char *safetensorsLayOut(TensorEntry *entries, size_t count, const char *metadata, size_t *size) {
  TextBuilder header;
  textBegin(&header);
  // The spaces leave room for the length.
  fprintf(header.file, "%*s{", LENGTH_SIZE, "");
  bool hasMetadata = metadata && strcmp(metadata, "{}") != 0, isComplete = true;
  if (hasMetadata) {
    fputs("\"" SAFETENSORS_METADATA_KEY "\":", header.file);
    isComplete = printJson(header.file, json_loads(metadata, JSON_ALLOW_NUL, NULL));
  }
  TensorEntry **order = allocate(count, sizeof(TensorEntry *));
  for (size_t i = 0; i < count; ++i)
    order[i] = &entries[i];
  qsort(order, count, sizeof(TensorEntry *), compareForLayout);
  int64_t dataSize = 0;
  for (size_t i = 0; i < count; ++i) {
    order[i]->end = saturatingAdd(dataSize, order[i]->end - order[i]->begin);
    order[i]->begin = dataSize;
    dataSize = order[i]->end;
    if (i || hasMetadata)
      fputc(',', header.file);
    isComplete &= printEntry(header.file, order[i]);
  }
  free(order);

  fputc('}', header.file);
  int64_t unpadded = ftello(header.file);
  fprintf(header.file, "%*s", (int)(-unpadded & (DATA_ALIGNMENT - 1)), "");
  char *bytes = textEnd(&header);
  if (!isComplete || unpadded > SAFETENSORS_MAX_HEADER - DATA_ALIGNMENT ||
      saturatingAdd(dataSize, SAFETENSORS_MAX_HEADER) == INT64_MAX) {
    free(bytes);
    return NULL;
  }
  *size = header.length;
  uint64_t length = *size - LENGTH_SIZE;
  memcpy(bytes, &length, LENGTH_SIZE);
  for (size_t i = 0; i < count; ++i) {
    entries[i].begin += (int64_t)*size;
    entries[i].end += (int64_t)*size;
  }
  return bytes;
}
