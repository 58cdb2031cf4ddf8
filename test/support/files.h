// Scratch files for the C test programs.

#ifndef PRERUN_TEST_FILES_H
#define PRERUN_TEST_FILES_H

#include "support/check.h"

#include <dirent.h>
#include <stdint.h>
#include <unistd.h>

/// Writes a safetensors file from its parts, which need not agree.
static inline void writeParts(const char *path, uint64_t length, MlirStringRef header,
                              const void *data, size_t size) {
  FILE *file = fopen(path, "wb");
  if (!CHECK(file != NULL))
    exit(EXIT_FAILURE);
  fwrite(&length, sizeof length, 1, file);
  fwrite(header.data, 1, header.length, file);
  fwrite(data, 1, size, file);
  CHECK(fclose(file) == 0);
}

static inline void writeSafetensors(const char *path, const char *header, const void *data,
                                    size_t size) {
  writeParts(path, strlen(header), text(header), data, size);
}

static inline void writeText(const char *path, const char *contents) {
  FILE *file = fopen(path, "wb");
  if (!CHECK(file != NULL))
    exit(EXIT_FAILURE);
  fputs(contents, file);
  CHECK(fclose(file) == 0);
}

/// The names in the current folder, sorted, each followed by a space. Lives until the next call.
static inline MlirStringRef listFolder(void) {
  static CheckText names;
  names.length = 0;
  struct dirent **entries;
  int count = scandir(".", &entries, NULL, alphasort);
  for (int i = 0; i < count; ++i) {
    if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0) {
      appendCheckText(text(entries[i]->d_name), &names);
      appendCheckText(text(" "), &names);
    }
    free(entries[i]);
  }
  if (count >= 0)
    free((void *)entries);
  return mlirStringRefCreate(names.data, names.length);
}

/// Makes a new folder inside the one that the program started in, and goes there.
static inline void enterNewFolder(void) {
  static bool hasEntered;
  char name[] = "case-XXXXXX";
  if (!CHECK((!hasEntered || chdir("..") == 0) && mkdtemp(name) && chdir(name) == 0))
    exit(EXIT_FAILURE);
  hasEntered = true;
}

#endif // PRERUN_TEST_FILES_H
