// Takes libFuzzer's place in an ordinary build: gives the harness each file that is named.

#include "fuzz/harness.h"

#include <stdio.h>

int main(int argc, char **argv) {
  static char data[1 << 16];
  for (int i = 1; i < argc; ++i) {
    FILE *file = fopen(argv[i], "rb");
    require(file != NULL);
    size_t size = fread(data, 1, sizeof data, file);
    require(feof(file));
    fclose(file);
    LLVMFuzzerTestOneInput(data, size);
  }
  return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
