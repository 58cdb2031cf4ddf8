#include "passes/driver/files/conflicts.h"

#include "capi/parameters/checkpoint.h"
#include "capi/parameters/safetensors.h"
#include "capi/parameters/shard_index.h"
#include "passes/analysis/entry.h"
#include "passes/driver/options.h"

void addUse(FileUse **uses, UseKind kind, int pass, const char *prefix, const char *path) {
  if (*path)
    arrput(*uses,
           ((FileUse){kind, pass, duplicateText(path), formatText("%s%s", prefix, path), false}));
}

/// A folder stands for its checkpoint, or for every candidate if that is in doubt.
static void addParameterUses(FileUse **uses, int pass, const char *prefix, const char *list) {
  char **paths = splitPathList(list);
  for (ptrdiff_t i = 0; i < arrlen(paths); ++i) {
    char **found = NULL;
    if (pathIsFolder(paths[i]))
      free(findCheckpoint(paths[i], &found));
    else
      addUse(uses, USE_PARAMETERS, pass, prefix, paths[i]);
    for (ptrdiff_t j = 0; j < arrlen(found); ++j)
      addUse(uses, USE_PARAMETERS, pass, prefix, found[j]);
    freeTextArray(found);
  }
  freeTextArray(paths);
}

static void addNamesUses(FileUse **uses, int pass, const char *prefix, const char *list) {
  EntryItem *items = splitEntryItems(list, true);
  for (ptrdiff_t i = 0; i < arrlen(items); ++i)
    addUse(uses, USE_OTHER_INPUT, pass, prefix, items[i].text);
  entryItemsDestroy(items);
}

void addOptionUse(FileUse **uses, int pass, MlirStringRef option, const char *value) {
  static const struct {
    const BridgePassOption *option;
    UseKind kind;
  } rows[] = {{&parametersOption, USE_PARAMETERS},
              {&paramNamesOption, USE_OTHER_INPUT},
              {&checkInputsOption, USE_PARAMETERS},
              {&exportOption, USE_EXPORT},
              {&reportOption, USE_REPORT}};
  for (size_t i = 0; i < COUNT_OF(rows); ++i) {
    if (!refEquals(option, rows[i].option->name) ||
        (rows[i].kind >= USE_EXPORT && strcmp(value, "-") == 0))
      continue;
    char *prefix = formatText("%s=", rows[i].option->name);
    if (rows[i].kind == USE_PARAMETERS)
      addParameterUses(uses, pass, prefix, value);
    else if (rows[i].option == &paramNamesOption)
      addNamesUses(uses, pass, prefix, value);
    else
      addUse(uses, rows[i].kind, pass, prefix, value);
    free(prefix);
  }
}

void freeUses(FileUse *uses) {
  for (ptrdiff_t i = 0; i < arrlen(uses); ++i) {
    free(uses[i].path);
    free(uses[i].label);
  }
  arrfree(uses);
}

/// Whether `reader` takes its parameters from the export `writer` of an earlier pass.
static bool readsExport(const FileUse *reader, const FileUse *writer) {
  if (reader->kind != USE_PARAMETERS || writer->kind != USE_EXPORT || reader->pass <= writer->pass)
    return false;
  char *read = pathResolve(reader->path), *written = pathResolve(writer->path);
  bool isSame = strcmp(read, written) == 0;
  free(written);
  free(read);
  return isSame;
}

bool isPassedOn(const FileUse *uses, const FileUse *use) {
  for (ptrdiff_t i = 0; i < arrlen(uses); ++i)
    if (readsExport(use, &uses[i]) || readsExport(&uses[i], use))
      return true;
  return false;
}

bool isBoundLater(const FileUse *uses, const FileUse *export) {
  for (ptrdiff_t i = 0; i < arrlen(uses); ++i)
    if (readsExport(&uses[i], export) && !uses[i].needsExport)
      return true;
  return false;
}

/// A use, and the files on disk that it stands for.
typedef struct {
  const FileUse *use;
  FileId file, *shards;
} Files;

static bool isOutput(const FileUse *use) { return use->kind >= USE_TOOL_OUTPUT; }
static bool isToolOutput(const FileUse *use) { return isOutput(use) && use->pass == NO_PASS; }

static bool exportsShards(const FileUse *use) {
  return use->kind == USE_EXPORT && pathEndsWith(use->path, INDEX_SUFFIX);
}

/// Leaves out a use that only reads what an earlier pass exports, since that pass answers for it.
static Files *findFiles(const FileUse *uses) {
  Files *all = NULL;
  for (ptrdiff_t i = 0; i < arrlen(uses); ++i) {
    const FileUse *use = &uses[i];
    if (use->kind == USE_PARAMETERS && isPassedOn(uses, use))
      continue;
    bool isIndex =
        exportsShards(use) || (use->kind == USE_PARAMETERS && pathEndsWith(use->path, ".json"));
    arrput(all,
           ((Files){use, fileIdOf(use->path), isIndex ? checkpointListShards(use->path) : NULL}));
  }
  return all;
}

/// Any number of outputs may share a device or a pipe.
static bool isOneFile(const FileId *a, const FileId *b) {
  return fileIdEquals(a, b) && (!fileIdExists(a) || S_ISREG(a->status.st_mode));
}

static bool isShardOf(const Files *index, const FileId *file) {
  for (ptrdiff_t i = 0; i < arrlen(index->shards); ++i)
    if (isOneFile(&index->shards[i], file))
      return true;
  return false;
}

static char *describeLostInput(const Files *output, const Files *input) {
  const FileUse *writer = output->use, *reader = input->use;
  if (isShardOf(input, &output->file))
    return formatText("%s would overwrite an input: a shard of %s", writer->label, reader->label);
  if (writer->kind == USE_STAGED_MODULE && reader->kind == USE_MODEL)
    return NULL;
  if (isOneFile(&output->file, &input->file))
    return formatText("%s would overwrite an input: %s", writer->label, reader->label);
  // An export spares the shards that are inputs, so the reader would not get what was exported.
  if (exportsShards(writer) && reader->pass > writer->pass &&
      checkpointMayName(writer->path, input->file.path) &&
      (!fileIdExists(&input->file) || isShardOf(output, &input->file)))
    return formatText("%s would overwrite an input: %s is one of its shards; name the index there",
                      writer->label, reader->label);
  return NULL;
}

static char *describeLostOutput(const Files *output, const Files *other) {
  const FileUse *writer = output->use, *rival = other->use;
  if (exportsShards(writer) &&
      (isShardOf(output, &other->file) || checkpointMayName(writer->path, other->file.path)))
    return formatText("%s is also a shard of %s", rival->label, writer->label);
  // Each pair comes here in both orders.
  if (!isOneFile(&output->file, &other->file) ||
      (writer->pass == NO_PASS && rival->pass != NO_PASS) ||
      (writer->kind == USE_REPORT && rival->kind == USE_EXPORT))
    return NULL;
  if (rival->pass != NO_PASS)
    return formatText("%s is also the %s: %s", writer->label,
                      rival->kind == USE_REPORT ? "report" : "export of another pass",
                      rival->label);
  // The shell may have sent standard output and a log on standard error to one file.
  if (writer->pass == NO_PASS && fileIsOpenInThisProcess(writer->path))
    return NULL;
  return formatText("%s is also the tool's input or output: %s", writer->label, rival->label);
}

static char *describeConflict(const Files *output, const Files *other, ConflictScope scope) {
  bool isInScope = scope == CONFLICTS_OF_TOOL
                       ? isToolOutput(output->use) || isToolOutput(other->use)
                       : output->use->pass != NO_PASS || other->use->pass != NO_PASS;
  if (!isInScope || output == other || !isOutput(output->use))
    return NULL;
  return isOutput(other->use) ? describeLostOutput(output, other)
                              : describeLostInput(output, other);
}

char *findConflict(const FileUse *uses, ConflictScope scope, FileId **inputs) {
  bool writes = false;
  for (ptrdiff_t i = 0; i < arrlen(uses); ++i)
    writes |= isOutput(&uses[i]);
  Files *all = writes ? findFiles(uses) : NULL;
  char *message = NULL;
  for (ptrdiff_t i = 0; i < arrlen(all); ++i)
    for (ptrdiff_t j = 0; j < arrlen(all) && !message; ++j)
      message = describeConflict(&all[i], &all[j], scope);
  for (ptrdiff_t i = 0; i < arrlen(all); ++i) {
    arrput(all[i].shards, all[i].file);
    for (ptrdiff_t j = 0; inputs && !isOutput(all[i].use) && j < arrlen(all[i].shards); ++j)
      arrput(*inputs, fileIdCopy(&all[i].shards[j]));
    fileIdsFree(all[i].shards);
  }
  arrfree(all);
  return message;
}

char *findToolConflict(const FileUse *uses, const char *prefix, const char *output) {
  char *message = findConflict(uses, CONFLICTS_OF_TOOL, NULL);
  if (message || strcmp(output, "-") == 0 || !fileLooksLikeSafetensors(output))
    return message;
  return formatText("%s%s would overwrite an input: it is a safetensors file", prefix, output);
}
