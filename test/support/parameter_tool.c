// test-parameter_tool INPUT [OUTPUT [SHARD-SIZE]]
// Saves the parameters of INPUT to OUTPUT. Without one, prints a line for each: its name in
// hexadecimal, its data type and shape, and its last bytes in the host layout.

#include "prerun-c/Parameters.h"
#include "support/check.h"

#include <inttypes.h>

enum { BYTES_SHOWN = 256 };

static void printHex(const char *bytes, size_t size) {
  for (size_t i = size > BYTES_SHOWN ? size - BYTES_SHOWN : 0; i < size; ++i)
    printf("%02x", (unsigned char)bytes[i]);
}

static bool printParameter(PrerunParameterStore store, MlirStringRef name) {
  PrerunTensor tensor;
  if (!prerunParameterStoreLookup(store, name, &tensor))
    return false;
  printHex(name.data, name.length);
  MlirStringRef type = prerunDataTypeGetSafetensorsName(tensor.dataType);
  printf(" %.*s [", (int)type.length, type.data);
  for (int d = 0; d < tensor.rank; ++d)
    printf("%s%" PRId64, d ? "," : "", tensor.shape[d]);
  printf("] ");
  printHex(tensor.data,
           (size_t)prerunTensorGetNumElements(&tensor) * prerunDataTypeGetSize(tensor.dataType));
  printf("\n");
  return true;
}

int main(int argc, char **argv) {
  MlirContext context = mlirContextCreateWithThreading(false);
  MlirLocation location = mlirLocationUnknownGet(context);
  PrerunParameterStore store = prerunParameterStoreCreate();
  bool succeeded = argc > 1 && mlirLogicalResultIsSuccess(
                                   prerunParameterStoreAddFile(store, text(argv[1]), location));
  if (succeeded && argc > 2) {
    int64_t shardSize = argc > 3 ? strtoll(argv[3], NULL, 10) : PRERUN_DEFAULT_SHARD_SIZE;
    succeeded = mlirLogicalResultIsSuccess(
        prerunParameterStoreSave(store, text(argv[2]), shardSize, location));
  }
  for (intptr_t i = 0; argc == 2 && i < prerunParameterStoreGetNumParameters(store); ++i)
    succeeded &= printParameter(store, prerunParameterStoreGetName(store, i));
  prerunParameterStoreDestroy(store);
  mlirContextDestroy(context);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
