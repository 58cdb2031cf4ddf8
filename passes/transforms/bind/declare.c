// Turns const-args= and param-names= into attributes of the entry functions' arguments.

#include "passes/transforms/bind/bind.h"

#include "capi/core/functions.h"
#include "capi/parameters/files.h"
#include "passes/analysis/entry.h"

#include <ctype.h>

/// An entry of an stb_ds map from a function to the attributes that its arguments are to get.
typedef struct {
  MlirOperation key;
  intptr_t count;
  /// `names` lies in the memory of `marks`.
  MlirAttribute *marks, *names;
} ArgumentMarks;

static ArgumentMarks *marksOf(ArgumentMarks **all, MlirOperation function) {
  if (hmgeti(*all, function) < 0) {
    intptr_t count = functionNumArguments(function);
    MlirAttribute *marks = allocate(2 * (size_t)count, sizeof(MlirAttribute));
    hmputs(*all, ((ArgumentMarks){function, count, marks, marks + count}));
  }
  return hmgetp(*all, function);
}

static MlirOperation *findFunctionsOf(const Session *session, const char *option,
                                      const EntryItem *item) {
  return item->function ? findEntries(session->module, option, item->function)
                        : findEntries(session->module, "entry", session->options.entry);
}

static bool readPosition(const char **text, int64_t *position) {
  char *rest;
  if (!isdigit((unsigned char)**text))
    return false;
  *position = strtoll(*text, &rest, 10);
  *text = rest;
  return true;
}

static Status parseRange(const char *option, const char *text, ArgumentMarks *declaration) {
  MlirOperation function = declaration->key;
  MlirLocation location = mlirOperationGetLocation(function);
  int64_t first = 0;
  bool isValid = readPosition(&text, &first);
  int64_t last = first;
  if (isValid && *text == '-') {
    ++text;
    isValid = readPosition(&text, &last) && first <= last;
  }
  if (!isValid || *text)
    return errorAt(location,
                   "const-args=%s is not a list such as 0-201,205 or prefill:0-3,decode:1", option);
  if (last >= declaration->count)
    return errorAt(location, "const-args=%s goes past the %td arguments of @%.*s", option,
                   declaration->count, REF_ARGS(symbolName(function)));
  while (first <= last)
    declaration->marks[first++] = mlirUnitAttrGet(mlirOperationGetContext(function));
  return STATUS_OK;
}

static MlirStringRef trimmed(MlirStringRef text) {
  while (text.length && isspace((unsigned char)text.data[text.length - 1]))
    --text.length;
  while (text.length && isspace((unsigned char)*text.data))
    text = mlirStringRefCreate(text.data + 1, text.length - 1);
  return text;
}

static Status parseNames(const char *path, MlirStringRef text, MlirOperation function,
                         MlirAttribute *names, intptr_t count) {
  static const char byteOrderMark[] = "\xef\xbb\xbf";
  MlirLocation location = mlirOperationGetLocation(function);
  if (text.length && memchr(text.data, 0, text.length))
    return errorAt(location, "'%s' is not UTF-8 text; it may be UTF-16", path);
  size_t start = refStartsWith(text, byteOrderMark) ? strlen(byteOrderMark) : 0;
  intptr_t numNames = 0;
  for (size_t end; start < text.length; start = end + 1) {
    for (end = start; end < text.length && text.data[end] != '\n' && text.data[end] != '\r';)
      ++end;
    MlirStringRef name = trimmed(mlirStringRefCreate(text.data + start, end - start));
    if (name.length && numNames++ < count && !refEquals(name, "-"))
      names[numNames - 1] = mlirStringAttrGet(mlirOperationGetContext(function), name);
  }
  if (numNames == count)
    return STATUS_OK;
  return errorAt(location, "'%s' has %td names, but @%.*s has %td arguments", path, numNames,
                 REF_ARGS(symbolName(function)), count);
}

static Status readNames(const char *path, MlirOperation function, MlirAttribute *names,
                        intptr_t count) {
  struct stat fileStatus;
  Buffer *file = fileMap(path, &fileStatus, mlirOperationGetLocation(function));
  Status status = file ? parseNames(path, bufferBytes(file), function, names, count) : STATUS_ERROR;
  bufferRelease(file);
  return status;
}

/// A range is for the function that was last named, and before any for the entry functions.
static Status declareConstants(const Session *session, ArgumentMarks **all) {
  const char *option = session->options.constArgs;
  EntryItem *items = splitEntryItems(option, false);
  MlirOperation *functions = NULL;
  Status status = STATUS_OK;
  for (ptrdiff_t i = 0; isOk(status) && i < arrlen(items); ++i) {
    if (items[i].function || !functions) {
      arrfree(functions);
      functions = findFunctionsOf(session, "const-args", &items[i]);
    }
    status = functions ? STATUS_OK : STATUS_ERROR;
    for (ptrdiff_t f = 0; isOk(status) && f < arrlen(functions); ++f)
      status = parseRange(option, items[i].text, marksOf(all, functions[f]));
  }
  arrfree(functions);
  entryItemsDestroy(items);
  return status;
}

/// Of the files that name no function, one serves all entry functions, and several one each.
static Status declareNames(const Session *session, ArgumentMarks **all) {
  const char *option = session->options.paramNames;
  EntryItem *items = splitEntryItems(option, true);
  ptrdiff_t numPlain = 0, position = 0;
  for (ptrdiff_t i = 0; i < arrlen(items); ++i)
    numPlain += !items[i].function;
  Status status = STATUS_OK;
  for (ptrdiff_t i = 0; isOk(status) && i < arrlen(items); ++i) {
    MlirOperation *functions = findFunctionsOf(session, "param-names", &items[i]);
    bool isPaired = !items[i].function && numPlain > 1;
    if (!functions)
      status = STATUS_ERROR;
    else if (isPaired && numPlain != arrlen(functions))
      status = errorAt(mlirOperationGetLocation(session->module),
                       "param-names=%s is no file, nor a list with a file for each entry function",
                       option);
    for (ptrdiff_t f = 0; isOk(status) && f < arrlen(functions); ++f) {
      if (isPaired && f != position)
        continue;
      ArgumentMarks *declaration = marksOf(all, functions[f]);
      status = readNames(items[i].text, functions[f], declaration->names, declaration->count);
    }
    position += isPaired;
    arrfree(functions);
  }
  entryItemsDestroy(items);
  return status;
}

Status declareArguments(Session *session) {
  const Options *options = &session->options;
  TRY(checkMarks(session->module));
  TRY(checkEntryOption(session->module, options->entry));
  ArgumentMarks *all = NULL;
  Status status = *options->constArgs ? declareConstants(session, &all) : STATUS_OK;
  if (isOk(status) && *options->paramNames)
    status = declareNames(session, &all);
  for (ArgumentMarks *own = all; own && own < all + hmlen(all); ++own) {
    if (isOk(status) && *options->constArgs)
      addArgumentAttributes(own->key, CONST_ARGUMENT_ATTRIBUTE, own->marks, own->count);
    if (isOk(status) && *options->paramNames)
      addArgumentAttributes(own->key, PARAMETER_ARGUMENT_ATTRIBUTE, own->names, own->count);
    free(own->marks);
  }
  hmfree(all);
  return status;
}
