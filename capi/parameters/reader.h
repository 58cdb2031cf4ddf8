// The reader of parameter files. It maps a file of any supported format, and lists where each
// tensor lies in it. It consists of formats.c (the table of formats), listing.c, sources.c (lists
// and folders), and one file a format.
//
// The reader must not use MLIR, so that a compiled model can link it alone. Its functions that can
// fail return null on success, and otherwise an error message that the caller frees.

#ifndef PRERUN_PARAMETERS_READER_H
#define PRERUN_PARAMETERS_READER_H

#include "capi/parameters/paths.h"

#include <sys/stat.h>

typedef struct {
  /// The name for messages.
  char *path;
  /// A read-only mapping of the whole file. Whoever takes it over sets `size` to 0.
  const char *data;
  size_t size;
  struct stat status;
  /// Its own: the text of a JSON object, or null.
  char *metadata;
} MappedFile;

typedef struct {
  char *name;
  /// The element type as safetensors spells it, such as "BF16". The text is static.
  const char *dtype;
  /// The bits that one element takes in the file. Elements of fewer than 8 bits are packed.
  unsigned bits;
  /// An stb_ds array of any length.
  int64_t *shape;
  /// The number of the file that holds the data, and the range of bytes in that file.
  size_t file;
  int64_t begin, end;
} TensorEntry;

/// Starts zeroed, and owns all that it points to. The arrays are stb_ds arrays.
typedef struct {
  MappedFile *files;
  /// The reader lists them file by file.
  TensorEntry *tensors;
  /// The metadata of the tensor files and of the shard index: the text of a JSON object, or null.
  char *metadata, *indexMetadata;
} ParameterListing;

/// Adds the files and tensors of `path` to `listing`, which must be freed even after an error.
/// A model folder stands for its checkpoint.
/// If `stagedPath` is not null, the safetensors file there is read instead, under the name `path`.
char *readParameterFile(ParameterListing *listing, const char *path, const char *stagedPath);

/// The same for a file that a shard index names, whose extension does not matter.
char *readShardFile(ParameterListing *listing, const char *path);

/// The paths in a comma-separated list, for freeTextArray. A path may hold commas of its own.
char **splitPathList(const char *list);

bool pathIsFolder(const char *path);

/// Finds the file or shard index that a model folder stands for, which is the first of `*found`.
/// After an error, `*found` has the candidates. It starts null, and is for freeTextArray.
char *findCheckpoint(const char *folder, char ***found);

/// Whether `path` has the extension of a format that Prerun does not read.
bool isNamedAsOtherFormat(const char *path);

/// An error if `path` has the extension of a format that Prerun does not write.
char *checkFormatIsWritable(const char *path);

/// Maps the regular file at `path`, and sets all fields but `file->path`.
char *mapFile(const char *path, MappedFile *file);

static inline bool fileStartsWith(const MappedFile *file, const char *prefix) {
  return file->size >= strlen(prefix) && memcmp(file->data, prefix, strlen(prefix)) == 0;
}

/// Adds to `*metadata` the keys of `added` that it lacks. `added` is ignored unless it is the text
/// of a JSON object.
void metadataMerge(char **metadata, const char *added);

/// The first tensor of the stb_ds array that has the name of an earlier one, or null.
const TensorEntry *findRepeatedName(const TensorEntry *tensors);

void mappedFileClose(MappedFile *file);
void tensorEntryFree(TensorEntry *entry);
void listingFree(ParameterListing *listing);

#endif // PRERUN_PARAMETERS_READER_H
