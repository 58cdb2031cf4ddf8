// RUN: rm -rf %t && mkdir %t && cd %t && test-many_threads
// With many threads, an export is computed straight into a mapping of its file. The program stands
// in for the C library's count of processors.

#include "prerun-c/Passes.h"
#include "support/files.h"

#include <sched.h>
#include <sys/wait.h>

static size_t numProcessors;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int sched_getaffinity(pid_t process, size_t size, cpu_set_t *set) {
  (void)process;
  CPU_ZERO_S(size, set);
  for (size_t i = 0; i < numProcessors; ++i)
    CPU_SET_S(i, size, set);
  return 0;
}

// Two results that share a page, one of them transposed and padded, and one that is small.
static const char model[] =
    "!in = tensor<1001x1303xi32>\n"
    "!turned = tensor<1303x1001xi32>\n"
    "!out = tensor<1305x1002xi32>\n"
    "func.func @main() -> (!in, !out, tensor<1x1303xi32>) {\n"
    "  %a = tensor.generate {\n"
    "  ^bb0(%i: index, %j: index):\n"
    "    %square = arith.muli %j, %j : index\n"
    "    %sum = arith.addi %i, %square : index\n"
    "    %x = arith.index_cast %sum : index to i32\n"
    "    tensor.yield %x : i32\n"
    "  } : !in\n"
    "  %e = tensor.empty() : !turned\n"
    "  %t = linalg.transpose ins(%a : !in) outs(%e : !turned) permutation = [1, 0]\n"
    "  %one = arith.constant 1 : i32\n"
    "  %b = tensor.pad %t low[2, 0] high[0, 1] {\n"
    "  ^bb0(%i: index, %j: index):\n"
    "    tensor.yield %one : i32\n"
    "  } : !turned to !out\n"
    "  %c = tensor.extract_slice %a[5, 0] [1, 1303] [1, 1] : !in to tensor<1x1303xi32>\n"
    "  return %a, %b, %c : !in, !out, tensor<1x1303xi32>\n"
    "}\n";

static FILE *exportOn(size_t processors) {
  unlink("e.safetensors");
  pid_t child = fork();
  if (child == 0) {
    numProcessors = processors;
    char *arguments[] = {"prerun-opt", "--prerun=max-growth=inf export=e.safetensors", "m.mlir",
                         "-o=/dev/null", NULL};
    _exit(prerunOptMain(4, arguments));
  }
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  return fopen("e.safetensors", "r");
}

int main(void) {
  FILE *file = fopen("m.mlir", "w");
  if (!CHECK(file && fputs(model, file) >= 0 && fclose(file) == 0))
    return finishChecks();
  FILE *one = exportOn(1), *many = exportOn(32);
  long size = 0;
  for (int byte = 0; one && many && byte != EOF; ++size) {
    byte = getc_unlocked(one);
    if (!CHECK(byte == getc_unlocked(many)))
      break;
  }
  CHECK(size > 10000000);
  return finishChecks();
}
