// Turns const-args= and param-names= into attributes of the entry function's arguments.

#include "passes/transforms/bind/bind.h"

#include "capi/core/functions.h"
#include "capi/parameters/files.h"
#include "passes/analysis/entry.h"

#include <ctype.h>

static bool readPosition(const char **text, int64_t *position) {
  char *rest;
  if (!isdigit((unsigned char)**text))
    return false;
  *position = strtoll(*text, &rest, 10);
  *text = rest;
  return true;
}

static Status parseRanges(const char *option, MlirOperation function, MlirAttribute *marks,
                          intptr_t count) {
  MlirLocation location = mlirOperationGetLocation(function);
  for (const char *text = option;; ++text) {
    int64_t first = 0;
    bool isValid = readPosition(&text, &first);
    int64_t last = first;
    if (isValid && *text == '-') {
      ++text;
      isValid = readPosition(&text, &last) && first <= last;
    }
    if (!isValid || (*text && *text != ','))
      return errorAt(location, "const-args=%s is not a list such as 0-201,205", option);
    if (last >= count)
      return errorAt(location, "const-args=%s goes past the %td arguments of @%.*s", option, count,
                     REF_ARGS(symbolName(function)));
    while (first <= last)
      marks[first++] = mlirUnitAttrGet(mlirOperationGetContext(function));
    if (!*text)
      return STATUS_OK;
  }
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

Status declareArguments(Session *session) {
  const Options *options = &session->options;
  TRY(checkMarks(session->module));
  if (!*options->constArgs && !*options->paramNames)
    return checkEntryOption(session->module, options->entry);
  MlirOperation function = findEntry(session->module, options->entry);
  if (mlirOperationIsNull(function))
    return STATUS_ERROR;
  intptr_t count = functionNumArguments(function);
  MlirAttribute *marks = allocate(2 * (size_t)count, sizeof(MlirAttribute)), *names = marks + count;
  Status status =
      *options->constArgs ? parseRanges(options->constArgs, function, marks, count) : STATUS_OK;
  if (isOk(status) && *options->paramNames)
    status = readNames(options->paramNames, function, names, count);
  if (isOk(status) && *options->constArgs)
    addArgumentAttributes(function, CONST_ARGUMENT_ATTRIBUTE, marks, count);
  if (isOk(status) && *options->paramNames)
    addArgumentAttributes(function, PARAMETER_ARGUMENT_ATTRIBUTE, names, count);
  free(marks);
  return status;
}
