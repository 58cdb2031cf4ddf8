// prerun-opt, on a machine with as many processors as its first argument says.

#include "prerun-c/Passes.h"

#include <sched.h>
#include <stdlib.h>

static size_t numProcessors;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int sched_getaffinity(pid_t process, size_t size, cpu_set_t *set) {
  (void)process;
  CPU_ZERO_S(size, set);
  for (size_t i = 0; i < numProcessors; ++i)
    CPU_SET_S(i, size, set);
  return 0;
}

int main(int argc, char **argv) {
  numProcessors = strtoul(argv[1], NULL, 10);
  argv[1] = argv[0];
  return prerunOptMain(argc - 1, argv + 1);
}
