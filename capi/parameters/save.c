// Writes a whole store to disk.

#include "capi/core/tensor.h"
#include "capi/parameters/store_fingerprints.h"
#include "capi/parameters/writer.h"

enum { CHUNK_BYTES = 1 << 20 };

static int writeTensor(ParameterWriter *writer, size_t index, const PrerunTensor *tensor) {
  if (prerunTensorIsContiguous(tensor))
    return writerWrite(writer, index, 0, tensor->data, (size_t)tensorByteSize(tensor));
  int64_t size = (int64_t)prerunDataTypeGetSize(tensor->dataType);
  int64_t count = prerunTensorGetNumElements(tensor),
          chunkLength = minInt(count, CHUNK_BYTES / size);
  char *chunk = allocate((size_t)chunkLength, (size_t)size);
  int error = 0;
  for (int64_t first = 0; !error && first < count; first += chunkLength) {
    int64_t run = minInt(chunkLength, count - first);
    tensorGather(tensor, first, run, chunk);
    error = writerWrite(writer, index, first * size, chunk, (size_t)(run * size));
  }
  free(chunk);
  return error;
}

MlirLogicalResult prerunParameterStoreSave(PrerunParameterStore store, MlirStringRef path,
                                           int64_t maxShardSize, MlirLocation location) {
  size_t count = (size_t)prerunParameterStoreGetNumParameters(store);
  ParameterLayout *layouts = allocate(count, sizeof *layouts);
  bool isReadable = true;
  for (size_t i = 0; isReadable && i < count; ++i) {
    layouts[i].name = prerunParameterStoreGetName(store, (intptr_t)i);
    isReadable = storeView(store, layouts[i].name, location, &layouts[i].tensor) != NULL;
  }
  char *text = refToText(path), *metadata = storePrintExportMetadata(store);
  ParameterWriter *writer = isReadable
                                ? writerOpen(text, layouts, count, store,
                                             (WriterOptions){maxShardSize, metadata}, location)
                                : NULL;
  for (size_t i = 0; writer && i < count && !writeTensor(writer, i, &layouts[i].tensor); ++i)
    continue;
  free(metadata);
  free(text);
  free(layouts);
  return logicalResult(writer ? writerCommit(writer) : STATUS_ERROR);
}
