#include "capi/parameters/safetensors.h"

#include "capi/core/data_type.h"

#include <inttypes.h>
#include <sys/stat.h>

enum { LENGTH_SIZE = sizeof(uint64_t), DATA_ALIGNMENT = 64 };

int64_t safetensorsByteSize(PrerunDataType type, int64_t count) {
  if (!dataTypePacks(type) || count == INT64_MAX)
    return saturatingMultiply(count, (int64_t)prerunDataTypeGetSize(type));
  int64_t bits = prerunDataTypeGetBitWidth(type), spareBits = count % 8 * bits;
  return spareBits % 8 ? -1 : count / 8 * bits + spareBits / 8;
}

typedef struct {
  const char *path;
  MlirLocation location;
  int64_t dataBegin, fileSize;
} Source;

#define FILE_ERROR(source, format, ...)                                                            \
  errorAt((source)->location, "parameter file '%s'" format, (source)->path, __VA_ARGS__)
#define TENSOR_ERROR(source, entry, format, ...)                                                   \
  FILE_ERROR(source, ": tensor '%s' " format, (entry)->name, __VA_ARGS__)

/// -1 for anything but an integer that is not negative.
static int64_t sizeAt(const json_t *array, size_t index) {
  const json_t *value = json_array_get(array, index);
  return json_is_integer(value) ? maxInt(json_integer_value(value), -1) : -1;
}

/// Returns the number of elements, or -1 if `json` is not a shape.
static int64_t parseShape(const json_t *json, PrerunDataType type, SafetensorsEntry *entry) {
  int64_t shape[PRERUN_MAX_RANK], count = 1;
  size_t rank = json_array_size(json);
  for (size_t d = 0; d < rank; ++d) {
    int64_t extent = sizeAt(json, d);
    if (extent < 0)
      return -1;
    count = saturatingMultiply(count, extent);
    if (d < PRERUN_MAX_RANK)
      shape[d] = extent;
  }
  entry->exceedsMaxRank = rank > PRERUN_MAX_RANK;
  entry->tensor = prerunTensorGet(type, entry->exceedsMaxRank ? 0 : (int)rank, shape, NULL);
  return json_is_array(json) ? count : -1;
}

static bool parseEntry(const Source *source, const json_t *json, SafetensorsEntry *entry) {
  const json_t *dtype = json_object_get(json, "dtype");
  if (!json_is_string(dtype))
    return TENSOR_ERROR(source, entry, "needs %s", "a \"dtype\" string");
  PrerunDataType type = prerunDataTypeFromSafetensorsName(
      mlirStringRefCreate(json_string_value(dtype), json_string_length(dtype)));
  if (type == PRERUN_UNDEFINED)
    return TENSOR_ERROR(source, entry, "has the unknown dtype '%s'", json_string_value(dtype));

  int64_t count = parseShape(json_object_get(json, "shape"), type, entry);
  if (count < 0)
    return TENSOR_ERROR(source, entry, "needs %s", "a \"shape\" of integers that are not negative");
  const json_t *offsets = json_object_get(json, "data_offsets");
  int64_t begin = sizeAt(offsets, 0), end = sizeAt(offsets, 1);
  if (json_array_size(offsets) != 2 || begin < 0 || end < begin)
    return TENSOR_ERROR(source, entry, "needs %s", "\"data_offsets\" with 0 <= begin <= end");

  int64_t size = safetensorsByteSize(type, count), dataSize = source->fileSize - source->dataBegin;
  if (size == INT64_MAX)
    return TENSOR_ERROR(source, entry, "has a shape that takes %s bytes or more", "2^63");
  if (size < 0)
    return TENSOR_ERROR(source, entry, "has %" PRId64 " %s elements, which end within a byte",
                        count, json_string_value(dtype));
  if (size != end - begin)
    return TENSOR_ERROR(source, entry,
                        "has %" PRId64 " bytes of data, but its shape and dtype take %" PRId64,
                        end - begin, size);
  if (end > dataSize)
    return FILE_ERROR(source,
                      " is truncated: tensor '%s' ends at byte %" PRId64
                      " of the data, which has %" PRId64,
                      entry->name, end, dataSize);
  entry->begin = source->dataBegin + begin;
  entry->end = source->dataBegin + end;
  return true;
}

static bool checkMetadata(const Source *source, json_t *metadata) {
  if (!json_is_object(metadata))
    return FILE_ERROR(source, ": %s is not an object", SAFETENSORS_METADATA_KEY);
  const char *key;
  json_t *value;
  json_object_foreach (metadata, key, value)
    if (!json_is_string(value))
      return FILE_ERROR(source, ": metadata '%s' is not a string", key);
  return true;
}

static int compareByPlace(const void *left, const void *right) {
  const SafetensorsEntry *a = left, *b = right;
  if (a->begin != b->begin)
    return a->begin < b->begin ? -1 : 1;
  if (a->end != b->end)
    return a->end < b->end ? -1 : 1;
  return strcmp(a->name, b->name);
}

/// Sorts the entries, which must then cover the data exactly.
static bool checkCoverage(const Source *source, SafetensorsEntry *entries) {
  if (entries)
    qsort(entries, arrlenu(entries), sizeof *entries, compareByPlace);
  int64_t covered = source->dataBegin;
  for (size_t i = 0; i < arrlenu(entries); covered = entries[i++].end) {
    if (i > 0 && entries[i].begin < covered)
      return TENSOR_ERROR(source, &entries[i], "overlaps '%s'", entries[i - 1].name);
    if (entries[i].begin > covered)
      return TENSOR_ERROR(source, &entries[i], "follows a gap of %" PRId64 " bytes",
                          entries[i].begin - covered);
  }
  return covered == source->fileSize ||
         FILE_ERROR(source, " ends with %" PRId64 " bytes that belong to no tensor",
                    source->fileSize - covered);
}

static bool parseEntries(const Source *source, SafetensorsHeader *header) {
  if (!json_is_object(header->json))
    return FILE_ERROR(source, ": the header is not a JSON %s", "object");
  const char *name;
  json_t *value;
  json_object_foreach (header->json, name, value) {
    if (strcmp(name, SAFETENSORS_METADATA_KEY) != 0) {
      SafetensorsEntry entry = {.name = name};
      if (!parseEntry(source, value, &entry))
        return false;
      arrput(header->entries, entry);
    } else if (!json_is_null(value)) {
      if (!checkMetadata(source, value))
        return false;
      header->metadata = value;
    }
  }
  return checkCoverage(source, header->entries);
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

bool safetensorsParse(MlirStringRef bytes, const char *path, MlirLocation location,
                      SafetensorsHeader *header) {
  *header = (SafetensorsHeader){0};
  Source source = {path, location, 0, (int64_t)bytes.length};
  if (bytes.length < LENGTH_SIZE)
    return FILE_ERROR(&source, " is truncated: it has only %zu bytes", bytes.length);
  if (refStartsWith(bytes, "version https://git-lfs"))
    return FILE_ERROR(&source, " is only a Git LFS pointer; fetch it with '%s'", "git lfs pull");
  uint64_t length;
  memcpy(&length, bytes.data, LENGTH_SIZE);
  if (length > SAFETENSORS_MAX_HEADER)
    return FILE_ERROR(&source,
                      " is not a safetensors file: its header would take %" PRIu64
                      " bytes, and the limit is %d",
                      length, SAFETENSORS_MAX_HEADER);
  if (length > bytes.length - LENGTH_SIZE)
    return FILE_ERROR(&source, " is truncated: its header takes %" PRIu64 " bytes, and %zu remain",
                      length, bytes.length - LENGTH_SIZE);
  source.dataBegin = (int64_t)(LENGTH_SIZE + length);

  json_error_t error;
  header->json =
      json_loadb(bytes.data + LENGTH_SIZE, length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
  if (!header->json)
    return FILE_ERROR(&source, ": invalid JSON at byte %d of the header: %s", error.position,
                      error.text);
  if (parseEntries(&source, header))
    return true;
  safetensorsHeaderFree(header);
  return false;
}

void safetensorsHeaderFree(SafetensorsHeader *header) {
  arrfree(header->entries);
  json_decref(header->json);
}

static json_t *entryToJson(const SafetensorsEntry *entry) {
  json_t *shape = json_array();
  for (int d = 0; d < entry->tensor.rank; ++d)
    json_array_append_new(shape, json_integer(entry->tensor.shape[d]));
  MlirStringRef dtype = prerunDataTypeGetSafetensorsName(entry->tensor.dataType);
  return json_pack("{s:s%, s:o, s:[I,I]}", "dtype", dtype.data, dtype.length, "shape", shape,
                   "data_offsets", (json_int_t)entry->begin, (json_int_t)entry->end);
}

static int appendText(const char *text, size_t size, void *userData) {
  char **bytes = userData;
  memcpy(arraddnptr(*bytes, size), text, size);
  return arrlenu(*bytes) > SAFETENSORS_MAX_HEADER - DATA_ALIGNMENT ? -1 : 0;
}

/// The format allows no padding, so only the order can align the tensors: widest first.
static int compareForLayout(const void *first, const void *second) {
  const SafetensorsEntry *a = *(SafetensorsEntry *const *)first,
                         *b = *(SafetensorsEntry *const *)second;
  int wider = (int)prerunDataTypeGetSize(b->tensor.dataType) -
              (int)prerunDataTypeGetSize(a->tensor.dataType);
  return wider ? wider : strcmp(a->name, b->name);
}

char *safetensorsLayOut(SafetensorsEntry *entries, size_t count, json_t *metadata) {
  json_t *json = json_object();
  bool isComplete = json_object_size(metadata) == 0 ||
                    json_object_set(json, SAFETENSORS_METADATA_KEY, metadata) == 0;
  SafetensorsEntry **order = allocate(count, sizeof(SafetensorsEntry *));
  for (size_t i = 0; i < count; ++i)
    order[i] = &entries[i];
  qsort(order, count, sizeof(SafetensorsEntry *), compareForLayout);
  int64_t dataSize = 0;
  for (size_t i = 0; i < count; ++i) {
    const PrerunTensor *tensor = &order[i]->tensor;
    order[i]->begin = dataSize;
    order[i]->end = dataSize = saturatingAdd(
        dataSize, safetensorsByteSize(tensor->dataType, prerunTensorGetNumElements(tensor)));
    isComplete &= json_object_set_new(json, order[i]->name, entryToJson(order[i])) == 0;
  }
  free(order);

  char *bytes = NULL;
  arrsetlen(bytes, (size_t)LENGTH_SIZE);
  isComplete = isComplete && json_dump_callback(json, appendText, &bytes, JSON_COMPACT) == 0;
  json_decref(json);
  if (!isComplete || saturatingAdd(dataSize, SAFETENSORS_MAX_HEADER) == INT64_MAX) {
    arrfree(bytes);
    return NULL;
  }
  while (arrlenu(bytes) % DATA_ALIGNMENT)
    arrput(bytes, ' ');
  uint64_t length = arrlenu(bytes) - LENGTH_SIZE;
  memcpy(bytes, &length, LENGTH_SIZE);
  for (size_t i = 0; i < count; ++i) {
    entries[i].begin += arrlen(bytes);
    entries[i].end += arrlen(bytes);
  }
  return bytes;
}
