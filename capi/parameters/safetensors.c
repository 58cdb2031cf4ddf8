#include "capi/parameters/safetensors.h"

#include <inttypes.h>
#include <jansson.h>

#define METADATA_KEY "__metadata__"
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

/// `name` is a JSON string, which may hold a NUL. False if it names no dtype.
static bool parseDtype(const json_t *name, TensorEntry *entry) {
  for (size_t i = 0; i < COUNT_OF(dtypes); ++i)
    if (json_string_length(name) == strlen(dtypes[i]) &&
        strcmp(json_string_value(name), dtypes[i]) == 0) {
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

/// Returns the number of elements, or -1 if `json` is not a shape.
static int64_t parseShape(const json_t *json, TensorEntry *entry) {
  int64_t count = 1;
  for (size_t d = 0; d < json_array_size(json); ++d) {
    int64_t extent = sizeAt(json, d);
    if (extent < 0)
      return -1;
    count = saturatingMultiply(count, extent);
    arrput(entry->shape, extent);
  }
  return json_is_array(json) ? count : -1;
}

/// Offsets in the header count from `dataBegin`, and those in `entry` from the start of the file.
static char *parseEntry(const MappedFile *file, int64_t dataBegin, const json_t *json,
                        TensorEntry *entry) {
  const json_t *dtype = json_object_get(json, "dtype");
  if (!json_is_string(dtype))
    return TENSOR_ERROR(file, entry, "needs %s", "a \"dtype\" string");
  if (!parseDtype(dtype, entry))
    return TENSOR_ERROR(file, entry, "has the unknown dtype '%s'", json_string_value(dtype));

  int64_t count = parseShape(json_object_get(json, "shape"), entry);
  if (count < 0)
    return TENSOR_ERROR(file, entry, "needs %s", "a \"shape\" of integers that are not negative");
  const json_t *offsets = json_object_get(json, "data_offsets");
  int64_t begin = sizeAt(offsets, 0), end = sizeAt(offsets, 1);
  if (json_array_size(offsets) != 2 || begin < 0 || end < begin)
    return TENSOR_ERROR(file, entry, "needs %s", "\"data_offsets\" with 0 <= begin <= end");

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

static char *parseMetadata(const MappedFile *file, json_t *json, ParameterListing *listing) {
  if (!json_is_object(json) && !json_is_null(json))
    return FILE_ERROR(file, ": %s is not an object", METADATA_KEY);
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

static char *parseHeader(const MappedFile *file, int64_t dataBegin, json_t *header,
                         ParameterListing *listing) {
  if (!json_is_object(header))
    return FILE_ERROR(file, ": the header is not a JSON %s", "object");
  size_t first = arrlenu(listing->tensors);
  const char *name;
  json_t *value;
  json_object_foreach (header, name, value) {
    bool isTensor = strcmp(name, METADATA_KEY) != 0;
    if (isTensor)
      arrput(listing->tensors,
             ((TensorEntry){.name = duplicateText(name), .file = arrlenu(listing->files) - 1}));
    char *error = isTensor ? parseEntry(file, dataBegin, value, &arrlast(listing->tensors))
                           : parseMetadata(file, value, listing);
    if (error)
      return error;
  }
  size_t count = arrlenu(listing->tensors) - first;
  return checkCoverage(file, dataBegin, count ? listing->tensors + first : NULL, count);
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

  json_error_t syntax;
  json_t *header = json_loadb(file->data + LENGTH_SIZE, length,
                              JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &syntax);
  if (!header)
    return FILE_ERROR(file, ": invalid JSON at byte %d of the header: %s", syntax.position,
                      syntax.text);
  char *error = parseHeader(file, (int64_t)(LENGTH_SIZE + length), header, listing);
  json_decref(header);
  return error;
}

bool safetensorsAcceptsName(const char *name, size_t length) {
  json_t *utf8 = json_stringn(length ? name : "", length);
  const char *text = json_string_value(utf8);
  bool isAccepted = text && strlen(text) == length && strcmp(text, METADATA_KEY) != 0;
  json_decref(utf8);
  return isAccepted;
}

static json_t *entryToJson(const TensorEntry *entry) {
  json_t *shape = json_array();
  for (ptrdiff_t d = 0; d < arrlen(entry->shape); ++d)
    json_array_append_new(shape, json_integer(entry->shape[d]));
  return json_pack("{s:s, s:o, s:[I,I]}", "dtype", entry->dtype, "shape", shape, "data_offsets",
                   (json_int_t)entry->begin, (json_int_t)entry->end);
}

/// The format allows no padding, so the tensors are aligned by putting the widest elements first.
static int compareForLayout(const void *first, const void *second) {
  const TensorEntry *a = *(TensorEntry *const *)first, *b = *(TensorEntry *const *)second;
  int wider = (int)(divideRoundingUp(b->bits, 8) - divideRoundingUp(a->bits, 8));
  return wider ? wider : strcmp(a->name, b->name);
}

char *safetensorsLayOut(TensorEntry *entries, size_t count, const char *metadata, size_t *size) {
  json_t *json = json_object();
  if (metadata && strcmp(metadata, "{}") != 0)
    json_object_set_new(json, METADATA_KEY, json_loads(metadata, JSON_ALLOW_NUL, NULL));
  TensorEntry **order = allocate(count, sizeof(TensorEntry *));
  for (size_t i = 0; i < count; ++i)
    order[i] = &entries[i];
  qsort(order, count, sizeof(TensorEntry *), compareForLayout);
  int64_t dataSize = 0;
  bool isComplete = true;
  for (size_t i = 0; i < count; ++i) {
    order[i]->end = saturatingAdd(dataSize, order[i]->end - order[i]->begin);
    order[i]->begin = dataSize;
    dataSize = order[i]->end;
    isComplete &= json_object_set_new(json, order[i]->name, entryToJson(order[i])) == 0;
  }
  free(order);

  char *text = isComplete ? json_dumps(json, JSON_COMPACT) : NULL, *bytes = NULL;
  json_decref(json);
  int64_t unpadded = text ? LENGTH_SIZE + (int64_t)strlen(text) : INT64_MAX;
  if (unpadded <= SAFETENSORS_MAX_HEADER - DATA_ALIGNMENT &&
      saturatingAdd(dataSize, SAFETENSORS_MAX_HEADER) < INT64_MAX) {
    *size = (size_t)divideRoundingUp(unpadded, DATA_ALIGNMENT) * DATA_ALIGNMENT;
    uint64_t length = *size - LENGTH_SIZE;
    // Leave room for the length, and pad the JSON with spaces.
    bytes = formatText("%*s%-*s", LENGTH_SIZE, "", (int)length, text);
    memcpy(bytes, &length, LENGTH_SIZE);
  }
  for (size_t i = 0; bytes && i < count; ++i) {
    entries[i].begin += (int64_t)*size;
    entries[i].end += (int64_t)*size;
  }
  free(text);
  return bytes;
}
