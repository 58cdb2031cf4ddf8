// MLIR's parser will not do: it tells nothing of a pipeline that has a mistake or an unknown pass,
// and mlir-opt deletes its output for those too.

#include "passes/driver/files/pipeline_text.h"

#include "passes/driver/plugin.h"

#include <ctype.h>
#include <unistd.h>

static bool isSpace(char c) { return isspace((unsigned char)c); }

static const char *skipSpaces(const char *at, const char *end) {
  while (at < end && isSpace(*at))
    ++at;
  return at;
}

static const char *skipName(const char *at, const char *end) {
  while (at < end && (isalnum((unsigned char)*at) || *at == '-' || *at == '_'))
    ++at;
  return at;
}

/// A value ends at a space or a closing brace, unless that is within quotes or braces.
static const char *skipValue(const char *at, const char *end) {
  for (int depth = 0; at < end && (depth > 0 || (!isSpace(*at) && *at != '}')); ++at) {
    const char *quote =
        *at == '"' || *at == '\'' ? memchr(at + 1, *at, (size_t)(end - at - 1)) : NULL;
    depth += (*at == '{') - (*at == '}');
    at = quote ? quote : at;
  }
  return at;
}

/// Without the quotes or braces around it, as MLIR reads it. The caller frees it.
static char *unquote(const char *begin, const char *end) {
  if (end - begin >= 2 && strchr("\"'{", *begin) && end[-1] == (*begin == '{' ? '}' : *begin)) {
    --end;
    begin = skipSpaces(begin + 1, end);
    while (end > begin && isSpace(end[-1]))
      --end;
  }
  return refToText(mlirStringRefCreate(begin, (size_t)(end - begin)));
}

/// An input such as "a,exact=true" fails the run, which must not cost the file that was meant.
static void addMistakenList(FileUse **uses, int pass, char *value) {
  if (!strchr(value, ',') || access(value, F_OK) == 0)
    return;
  for (char *rest = value; rest;)
    addUse(uses, USE_PARAMETERS, pass, "", strsep(&rest, ","));
}

static const char *readOptions(FileUse **uses, int pass, const char *at, const char *end) {
  for (at = skipSpaces(at, end); at < end && *at != '}'; at = skipSpaces(at, end)) {
    const char *nameEnd = skipName(at, end), *valueEnd = skipValue(at, end);
    if (nameEnd < valueEnd && *nameEnd == '=') {
      MlirStringRef name = mlirStringRefCreate(at, (size_t)(nameEnd - at));
      char *value = unquote(nameEnd + 1, valueEnd);
      ptrdiff_t before = arrlen(*uses);
      addOptionUse(uses, pass, name, value);
      if (arrlen(*uses) > before && arrlast(*uses).kind < USE_TOOL_OUTPUT)
        addMistakenList(uses, pass, value);
      free(value);
    }
    at = valueEnd;
  }
  return at;
}

void addUsesInText(FileUse **uses, MlirStringRef text, int *numPasses) {
  for (const char *at = text.data, *end = at + text.length; at < end;) {
    const char *nameEnd = *at == '-' ? at : skipName(at, end), *next = skipSpaces(nameEnd, end);
    if (next < end && (*next == '{' || *next == '=') &&
        findPass(mlirStringRefCreate(at, (size_t)(nameEnd - at))))
      at = readOptions(uses, (*numPasses)++, next + 1, end);
    else
      at = nameEnd > at ? nameEnd : at + 1;
  }
}
