// Finds the typing mistakes that MLIR's option parser takes for part of a value.

#include "capi/parameters/files.h"
#include "passes/driver/options.h"
#include "passes/driver/plugin.h"

#include <unistd.h>

#define NO_BREAK_SPACE "\xc2\xa0"
#define WIDE_COMMA "\xef\xbc\x8c"

/// What people put between options. The parser splits only at a plain space outside quotes.
static const char *const separators[] = {
    ",", ";", ":", "&", " ", "\t", "\n", "\r", NO_BREAK_SPACE, WIDE_COMMA, NULL};

/// The parser removes a matching pair of the first two. The others are curly.
static const char *const quotes[] = {
    "\"",           "'", "\xe2\x80\x98", "\xe2\x80\x99", "\xe2\x80\x9c", "\xe2\x80\x9d",
    "\xe2\x80\x9e", NULL};

/// The length of the one of `prefixes` that `text` starts with, or 0.
static size_t matchPrefix(const char *text, const char *const *prefixes) {
  for (; *prefixes; ++prefixes)
    if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
      return strlen(*prefixes);
  return 0;
}

static bool startsWithOption(const char *text, const BridgePassOption *const *options) {
  for (; *options; ++options) {
    size_t length = strlen((*options)->name);
    if (strncmp(text, (*options)->name, length) != 0)
      continue;
    const char *rest = text + length;
    if (*rest == '=' || ((*options)->isFlag && (!*rest || *rest == ',' || *rest == ';')))
      return true;
  }
  return false;
}

/// The end of `text` that is meant as further options, or null. A misspelt option counts too, if
/// the text does not end as the name of one of our files does.
static const char *findJoinedOption(const BridgePass *pass, const char *text) {
  bool endsLikeFile = pathEndsWith(text, ".safetensors") || pathEndsWith(text, ".json") ||
                      pathEndsWith(text, ".dot");
  for (; *text; ++text) {
    size_t length = matchPrefix(text, separators);
    const char *next = text + length;
    for (int dashes = 0; length && dashes < 2 && *next == '-'; ++dashes)
      ++next;
    if (length && ((!endsLikeFile && strchr(next, '=')) || startsWithOption(next, pass->options) ||
                   startsWithOption(next, findPass(ref("prerun"))->options)))
      return next;
  }
  return NULL;
}

/// What follows the folders of `path` that exist, since their names cannot be mistakes.
static const char *skipExistingFolders(const char *path) {
  const char *rest = path;
  for (const char *slash; (slash = strchr(rest, '/')); rest = slash + 1) {
    char *folder = refToText(mlirStringRefCreate(path, (size_t)(slash + 1 - path)));
    bool exists = access(folder, F_OK) == 0;
    free(folder);
    if (!exists)
      break;
  }
  return rest;
}

static bool allPathsExist(const char *list) {
  char **paths = splitPathList(list);
  bool exist = !pathEndsWith(list, ",");
  for (ptrdiff_t i = 0; i < arrlen(paths); ++i)
    exist &= access(paths[i], F_OK) == 0;
  freeTextArray(paths);
  return exist;
}

static Status checkText(const BridgePass *pass, const BridgePassOption *option, const char *text,
                        MlirLocation location) {
  bool isInput = option == &parametersOption || option == &paramNamesOption;
  bool isPath = isInput || option == &exportOption || option == &reportOption;
  if ((isInput && access(text, F_OK) == 0) || (option == &parametersOption && allPathsExist(text)))
    return STATUS_OK;
  // A pipeline has options of its own, and its parser finds the mistakes.
  if (option == &lowerWithOption)
    return STATUS_OK;
  const char *doubtful = isPath ? skipExistingFolders(text) : text;
  // A rule may name a tensor that is called as a flag is.
  bool mayBeJoined = option != &renameOption || strchr(text, '=');
  const char *joined = mayBeJoined ? findJoinedOption(pass, doubtful) : NULL;
  if (joined)
    return errorAt(location,
                   "%s=%s runs into another option: put a space, not a comma or other separator, "
                   "before '%s'",
                   option->name, text, joined);
  if (isPath && (pathEndsWith(text, ",") || pathEndsWith(text, ";")))
    return errorAt(location, "%s=%s ends in a comma or semicolon: only spaces separate options",
                   option->name, text);
  if (doubtful == text && matchPrefix(text, quotes))
    return errorAt(location, "%s=%s has a stray quote: enclose a value in a pair of straight ones",
                   option->name, text);
  return STATUS_OK;
}

Status checkOptionTexts(const BridgePass *pass, const char *const *values, MlirLocation location) {
  // MLIR prints a pipeline with every option, and with empty values for those that were not given.
  bool isPrinted = true;
  for (size_t i = 0; pass->options[i]; ++i)
    isPrinted &= values[i] != NULL;
  for (size_t i = 0; pass->options[i]; ++i) {
    const BridgePassOption *option = pass->options[i];
    if (!values[i] || option->isFlag)
      continue;
    if (!*values[i] && !isPrinted)
      return errorAt(location, "%s= has an empty value: give one, or leave the option out",
                     option->name);
    TRY(checkText(pass, option, values[i], location));
  }
  return STATUS_OK;
}
