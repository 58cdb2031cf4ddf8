#include "capi/parameters/plain_header.h"

typedef struct {
  const char *at, *end;
} HeaderCursor;

static void skipSpaces(HeaderCursor *cursor) {
  while (cursor->at < cursor->end && *cursor->at == ' ')
    ++cursor->at;
}

/// Takes the spaces after the token too, as all functions here do.
static inline bool take(HeaderCursor *cursor, const char *token) {
  size_t length = strlen(token);
  if ((size_t)(cursor->end - cursor->at) < length || memcmp(cursor->at, token, length) != 0)
    return false;
  cursor->at += length;
  skipSpaces(cursor);
  return true;
}

static bool takeString(HeaderCursor *cursor, const char **text, size_t *length) {
  if (cursor->at == cursor->end || *cursor->at != '"')
    return false;
  *text = ++cursor->at;
  while (cursor->at < cursor->end && isPlainCharacter(*cursor->at))
    ++cursor->at;
  *length = (size_t)(cursor->at - *text);
  return take(cursor, "\"");
}

static bool takeSize(HeaderCursor *cursor, int64_t *size) {
  enum { MOST_DIGITS = 18 };
  const char *start = cursor->at;
  for (*size = 0; cursor->at < cursor->end && cursor->at - start < MOST_DIGITS &&
                  *cursor->at >= '0' && *cursor->at <= '9';
       ++cursor->at)
    *size = *size * 10 + (*cursor->at - '0');
  return cursor->at > start && (*start != '0' || cursor->at == start + 1);
}

static bool takeShape(HeaderCursor *cursor, int64_t **shape) {
  if (take(cursor, "]"))
    return true;
  do {
    if (!takeSize(cursor, arraddnptr(*shape, 1)))
      return false;
  } while (take(cursor, ","));
  return take(cursor, "]");
}

static bool takeTensor(HeaderCursor *cursor, TensorEntry *entry) {
  const char *dtype;
  size_t length;
  return take(cursor, "{") && take(cursor, "\"dtype\":") && takeString(cursor, &dtype, &length) &&
         safetensorsSetDtype(entry, dtype, length) && take(cursor, ",") &&
         take(cursor, "\"shape\":") && take(cursor, "[") && takeShape(cursor, &entry->shape) &&
         take(cursor, ",") && take(cursor, "\"data_offsets\":") && take(cursor, "[") &&
         takeSize(cursor, &entry->begin) && take(cursor, ",") && takeSize(cursor, &entry->end) &&
         take(cursor, "]") && take(cursor, "}");
}

static bool takeMetadata(HeaderCursor *cursor, json_t **metadata) {
  if (*metadata)
    return false;
  json_error_t outcome;
  *metadata = json_loadb(cursor->at, (size_t)(cursor->end - cursor->at),
                         SAFETENSORS_JSON_FLAGS | JSON_DISABLE_EOF_CHECK, &outcome);
  cursor->at += *metadata ? outcome.position : 0;
  return *metadata != NULL;
}

static bool takeMember(HeaderCursor *cursor, TensorEntry **tensors, json_t **metadata) {
  if (take(cursor, "\"" SAFETENSORS_METADATA_KEY "\""))
    return take(cursor, ":") && takeMetadata(cursor, metadata);
  const char *name;
  size_t length;
  if (!takeString(cursor, &name, &length) || !take(cursor, ":"))
    return false;
  arrput(*tensors, ((TensorEntry){.name = memcpy(allocate(length + 1, 1), name, length)}));
  return takeTensor(cursor, &arrlast(*tensors));
}

bool readPlainHeader(const char *text, size_t length, TensorEntry **tensors, json_t **metadata) {
  HeaderCursor cursor = {text, text + length};
  bool isPlain = take(&cursor, "{") && takeMember(&cursor, tensors, metadata);
  while (isPlain && take(&cursor, ","))
    isPlain = takeMember(&cursor, tensors, metadata);
  return isPlain && take(&cursor, "}") && cursor.at == cursor.end && !findRepeatedName(*tensors);
}
