// prerun-opt's entry point.

#include "prerun-c/Passes.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/// A response file may hold any flag.
static bool mayLoadPlugin(int argc, char **argv) {
  for (int i = 1; i < argc; ++i)
    if (argv[i][0] == '@' ||
        (argv[i][0] == '-' && strncmp(argv[i] + strspn(argv[i], "-"), "load-", 5) == 0))
      return true;
  return false;
}

int main(int argc, char **argv) {
  if (!mayLoadPlugin(argc, argv))
    return prerunOptMain(argc, argv);
  // A plugin registers itself with the shared MLIR, and this program may have a copy of its own.
  int (*sharedMain)(int, char **) = NULL;
  void *library = dlopen("libprerun.so", RTLD_LAZY | RTLD_GLOBAL);
  if (library)
    *(void **)&sharedMain = dlsym(library, "prerunOptMain");
  if (sharedMain)
    return sharedMain(argc, argv);
  fprintf(stderr, "error: %s\n", dlerror());
  return 1;
}
