#include "capi/core/hex_literals.h"

#define DENSE_START "dense<\"0x"

static bool isLetter(char c) { return (unsigned char)((c | 0x20) - 'a') < 26 || c == '_'; }

static size_t identifierLength(const char *at, const char *end) {
  const char *start = at;
  while (at < end && (isLetter(*at) ||
                      (at > start && ((*at >= '0' && *at <= '9') || *at == '$' || *at == '.'))))
    ++at;
  return (size_t)(at - start);
}

bool isBareIdentifier(MlirStringRef text) {
  return text.length && identifierLength(text.data, text.data + text.length) == text.length;
}

typedef struct {
  const char *at, *end;
} Cursor;

static const char *findOrEnd(const char *at, const char *end, char wanted) {
  const char *found = memchr(at, wanted, (size_t)(end - at));
  return found ? found : end;
}

static void skipSpace(Cursor *cursor) {
  while (cursor->at < cursor->end && *cursor->at && strchr(" \t\r\n", *cursor->at))
    ++cursor->at;
}

static bool isAt(const Cursor *cursor, const char *token) {
  return refStartsWith(mlirStringRefCreate(cursor->at, (size_t)(cursor->end - cursor->at)), token);
}

static bool take(Cursor *cursor, const char *token) {
  skipSpace(cursor);
  bool isThere = isAt(cursor, token);
  cursor->at += isThere ? strlen(token) : 0;
  return isThere;
}

/// Takes all up to the next quote, and the quote. Empty if there is none.
static MlirStringRef takeRestOfString(Cursor *cursor) {
  const char *start = cursor->at, *quote = findOrEnd(start, cursor->end, '"');
  cursor->at = quote + (quote < cursor->end);
  return mlirStringRefCreate(start, quote < cursor->end ? (size_t)(quote - start) : 0);
}

/// Empty for a key with an escape.
static MlirStringRef takeKey(Cursor *cursor) {
  if (take(cursor, "\"")) {
    MlirStringRef key = takeRestOfString(cursor);
    return memchr(key.data, '\\', key.length) ? ref("") : key;
  }
  MlirStringRef key = {cursor->at, identifierLength(cursor->at, cursor->end)};
  cursor->at += key.length;
  return key;
}

/// False unless the section has only blobs of the builtin dialect, and ends the text.
static bool takeResources(Cursor *cursor, HexLiteral **literals) {
  if (!take(cursor, "{-#") || !take(cursor, "dialect_resources") || !take(cursor, ":") ||
      !take(cursor, "{") || !take(cursor, "builtin") || !take(cursor, ":") || !take(cursor, "{"))
    return false;
  do {
    MlirStringRef key = takeKey(cursor);
    if (!key.length || !take(cursor, ":") || !take(cursor, "\"0x"))
      return false;
    arrput(*literals, ((HexLiteral){takeRestOfString(cursor), key}));
  } while (take(cursor, ","));
  bool closesDialect = take(cursor, "}");
  bool isClosed = closesDialect && take(cursor, "}") && take(cursor, "#-}");
  skipSpace(cursor);
  return isClosed && cursor->at == cursor->end;
}

/// Passes a dense literal, and returns its digits if it is to be cut. It is not if a value follows
/// on its line, whose op or argument would get another column.
static MlirStringRef takeDenseLiteral(Cursor *cursor) {
  cursor->at += strlen(DENSE_START);
  MlirStringRef digits = takeRestOfString(cursor);
  if (digits.length / 2 < SMALLEST_HEX_LITERAL || !isAt(cursor, ">"))
    return ref("");
  const char *at = cursor->at;
  while (at < cursor->end && *at != '\n' && *at != '%')
    ++at;
  return at < cursor->end && *at == '%' ? ref("") : digits;
}

char *cutHexLiterals(MlirStringRef text, const char *prefix, HexLiteral **literals) {
  if (!memmem(text.data, text.length, "\"0x", strlen("\"0x")))
    return NULL;
  Cursor cursor = {text.data, text.data + text.length};
  TextBuilder rest;
  textBegin(&rest);
  const char *copied = text.data;
  // An alias may be used inside another attribute, where its placeholder would not be found.
  bool mayBeAlias = false;
  while (cursor.at < cursor.end && !(*cursor.at == '{' && isAt(&cursor, "{-#"))) {
    const char *start = cursor.at;
    if (*start == 'd' && isAt(&cursor, DENSE_START)) {
      MlirStringRef digits = takeDenseLiteral(&cursor);
      if (!digits.length || mayBeAlias)
        continue;
      fwrite(copied, 1, (size_t)(start - copied), rest.file);
      fprintf(rest.file, "dense_resource<%s%td", prefix, arrlen(*literals));
      arrput(*literals, ((HexLiteral){.digits = digits}));
      copied = cursor.at;
    } else if (*start == '"') {
      cursor.at = skipString(start, cursor.end) + 1;
    } else if (*start == '/' && isAt(&cursor, "//")) {
      cursor.at = findOrEnd(start, cursor.end, '\n');
    } else {
      mayBeAlias = *start == '#' || (mayBeAlias && *start != '%' && *start != '@');
      ++cursor.at;
    }
  }
  const char *section = cursor.at;
  if (section < cursor.end) {
    // A placeholder may need a second parse, in which MLIR would rename the resources.
    arrfree(*literals);
    fseeko(rest.file, 0, SEEK_SET);
    copied = text.data;
  }
  bool isCut = section < cursor.end ? takeResources(&cursor, literals) : *literals != NULL;
  if (isCut)
    fwrite(copied, 1, (size_t)(section - copied), rest.file);
  char *result = textEnd(&rest);
  // A NUL in the text would hide what follows it.
  if (isCut && strlen(result) == rest.length)
    return result;
  free(result);
  return NULL;
}

const char *skipString(const char *quote, const char *end) {
  while ((quote = memchr(quote + 1, '"', (size_t)(end - quote - 1)))) {
    const char *escapes = quote;
    while (escapes[-1] == '\\')
      --escapes;
    if ((quote - escapes) % 2 == 0)
      return quote;
  }
  return end - 1;
}

// The loops below have no branch and no table, so that they become vector code.

static uint8_t valueOfDigit(uint8_t c) { return (uint8_t)((c & 15) + (c > '9' ? 9 : 0)); }

static uint8_t isNoDigit(uint8_t c) {
  return ((uint8_t)(c - '0') > 9) & ((uint8_t)((c | 0x20) - 'a') > 5);
}

bool decodeHex(char *restrict bytes, const char *restrict digits, size_t size) {
  uint8_t isBad = 0;
  for (size_t i = 0; i < size; ++i) {
    uint8_t high = (uint8_t)digits[2 * i], low = (uint8_t)digits[2 * i + 1];
    isBad |= isNoDigit(high) | isNoDigit(low);
    bytes[i] = (char)(valueOfDigit(high) << 4 | valueOfDigit(low));
  }
  return !isBad;
}

static char digitOf(uint8_t value) { return (char)(value + (value > 9 ? 'A' - 10 : '0')); }

void encodeHex(char *restrict digits, const char *restrict bytes, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    digits[2 * i] = digitOf((uint8_t)bytes[i] >> 4);
    digits[2 * i + 1] = digitOf((uint8_t)bytes[i] & 15);
  }
}
