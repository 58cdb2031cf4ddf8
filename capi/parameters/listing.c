// What the readers of all formats share: mapping a file, merging metadata and freeing a listing.

#include "capi/parameters/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <sys/mman.h>
#include <unistd.h>

char *mapFile(const char *path, MappedFile *file) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  bool isOpen = descriptor >= 0 && fstat(descriptor, &file->status) == 0;
  const char *reason = isOpen ? "it is not a regular file" : strerror(errno);
  if (isOpen && S_ISREG(file->status.st_mode)) {
    size_t size = (size_t)file->status.st_size;
    file->data = size ? mmap(NULL, size, PROT_READ, MAP_SHARED, descriptor, 0) : "";
    reason = file->data == MAP_FAILED ? strerror(errno) : NULL;
    file->size = reason ? 0 : size;
  }
  if (descriptor >= 0)
    close(descriptor);
  return reason ? formatText("cannot read parameter file '%s': %s", path, reason) : NULL;
}

void mappedFileClose(MappedFile *file) {
  munmap((void *)file->data, file->size);
  free(file->metadata);
  free(file->path);
}

void metadataMerge(char **metadata, const char *added) {
  json_t *merged = json_loads(*metadata ? *metadata : "{}", JSON_ALLOW_NUL, NULL);
  json_object_update_missing_new(merged, json_loads(added, JSON_ALLOW_NUL, NULL));
  free(*metadata);
  *metadata = json_dumps(merged, 0);
  json_decref(merged);
}

const TensorEntry *findRepeatedName(const TensorEntry *tensors) {
  struct {
    char *key;
    bool value;
  } *names = NULL;
  const TensorEntry *repeated = NULL;
  for (ptrdiff_t i = 0; !repeated && i < arrlen(tensors); ++i) {
    shput(names, tensors[i].name, true);
    repeated = shlen(names) == i ? &tensors[i] : NULL;
  }
  shfree(names);
  return repeated;
}

void tensorEntryFree(TensorEntry *entry) {
  free(entry->name);
  arrfree(entry->shape);
}

void listingFree(ParameterListing *listing) {
  for (ptrdiff_t i = 0; i < arrlen(listing->files); ++i)
    mappedFileClose(&listing->files[i]);
  for (ptrdiff_t i = 0; i < arrlen(listing->tensors); ++i)
    tensorEntryFree(&listing->tensors[i]);
  arrfree(listing->files);
  arrfree(listing->tensors);
  free(listing->metadata);
  free(listing->indexMetadata);
}
