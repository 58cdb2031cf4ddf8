// Writes a parameter file so that it appears whole or not at all.

#ifndef PRERUN_PARAMETERS_WRITER_H
#define PRERUN_PARAMETERS_WRITER_H

#include "capi/parameters/file_id.h"
#include "prerun-c/Parameters.h"

typedef struct {
  MlirStringRef name;
  /// The data type and shape; `data` and `strides` are not read.
  PrerunTensor tensor;
} ParameterLayout;

typedef struct ParameterWriter ParameterWriter;

/// Whether a tensor of this name can be written.
bool writerAcceptsName(MlirStringRef name);

/// Whether a value of this static type can be written, and read back by storeFetch. An i48 or a
/// complex<f16> cannot, although the integer type that holds it in memory can.
bool writerAcceptsType(MlirType type);

typedef struct {
  /// A shard has at most this many bytes of data, or one tensor.
  int64_t maxShardSize;
  /// Null, or a JSON object whose entries override the source's metadata. A null removes one.
  const char *metadata;
} WriterOptions;

/// Creates a temporary file beside `path`, reserves its space and writes the header. `source`,
/// which may be null, supplies the metadata and must outlive the writer. Its files are never
/// written over.
/// A `path` that ends in ".index.json" gets shards. Null after an error at `location`.
ParameterWriter *writerOpen(const char *path, const ParameterLayout *parameters, size_t count,
                            PrerunParameterStore source, WriterOptions options,
                            MlirLocation location);

/// Protects more input files from removal, in case they are shards of the checkpoint being
/// replaced. `inputs` is an stb_ds array, and is copied.
void writerSpare(ParameterWriter *writer, const FileId *inputs);

/// Writes `size` bytes of parameter `index`, which are in the host layout and start `offset` bytes
/// into it. Thread-safe. Returns 0 or an errno value, which is kept for writerCommit to report.
int writerWrite(ParameterWriter *writer, size_t index, int64_t offset, const void *data,
                size_t size);

enum { LARGEST_BATCHED_TENSOR = 16 << 10 };

/// Writes all of each parameter whose entry in `data` is not null, and which must be no larger than
/// that. Those that adjoin in the file take one system call. An error is kept, as above.
void writerWriteBatch(ParameterWriter *writer, const char *const *data);

/// Pre-faults the file's pages for such a write, which several threads can do at once. Optional.
void writerPrepare(ParameterWriter *writer, size_t index, int64_t offset, size_t size);

/// Null, or where the parameter lies in a mapping of its file. In place of writerWrite, a range of
/// that memory may be filled between the two calls below, which are thread-safe. The first returns
/// what writerWrite does.
char *writerMemory(const ParameterWriter *writer, size_t index);
int writerBeginInPlace(ParameterWriter *writer, size_t index, int64_t offset, size_t size);
void writerEndInPlace(ParameterWriter *writer, size_t index, int64_t offset, size_t size);

/// The number of the shard that holds the parameter. Those of one shard follow each other.
size_t writerShardOf(const ParameterWriter *writer, size_t index);

/// Where in its shard a parameter starts, counted in its own elements. 0 for a packed type.
int64_t writerElementsBefore(const ParameterWriter *writer, size_t index);

/// As hashSample, for a parameter that has been written, is too large for a batch and is not
/// packed.
uint64_t writerHashSample(const ParameterWriter *writer, size_t index);

/// Gives an entry of the metadata another text, which must take as many bytes in JSON. An error is
/// kept, as above.
void writerReplaceMetadata(ParameterWriter *writer, const char *key, const char *text);

/// Hands the file to transactionAdd, or emits an error and removes it. A parameter that was not
/// written in full is an error. Frees the writer.
MUST_USE Status writerCommit(ParameterWriter *writer);

/// Removes the temporary file and frees the writer.
void writerDiscard(ParameterWriter *writer);

#endif // PRERUN_PARAMETERS_WRITER_H
