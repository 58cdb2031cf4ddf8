// RUN: rm -rf %t && mkdir %t && cd %t && test-parameter_writer
// The writer as a pass drives it: ranges of any size, from several threads, in any order.

#include "capi/core/input_pages.h"
#include "capi/core/tensor.h"
#include "capi/parameters/safetensors.h"
#include "capi/parameters/store.h"
#include "capi/parameters/writer.h"
#include "support/files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

enum { THREADS = 4, ELEMENTS = 300004 };

static MlirContext context;
static MlirLocation location;
static const PrerunParameterStore noStore = {NULL};
static const PrerunDataType types[] = {PRERUN_FLOAT4_E2M1FN, PRERUN_FLOAT6_E3M2FN, PRERUN_INDEX};
static const char *const names[] = {"f4", "f6", "index"};
// Two more elements of 4 bits leave the last group of four half empty.
static const int64_t counts[] = {ELEMENTS + 2, ELEMENTS, ELEMENTS / 8};
static char values[ELEMENTS + 2];
static ParameterWriter *writer;

static ParameterWriter *openShards(const char *path, const ParameterLayout *parameters,
                                   size_t count, PrerunParameterStore source,
                                   int64_t maxShardSize) {
  return writerOpen(path, parameters, count, source, (WriterOptions){maxShardSize, NULL}, location);
}

static ParameterWriter *openFile(const char *path, const ParameterLayout *parameters, size_t count,
                                 PrerunParameterStore source) {
  return openShards(path, parameters, count, source, PRERUN_DEFAULT_SHARD_SIZE);
}

static ParameterLayout layout(const char *name, PrerunDataType type, int64_t count) {
  return (ParameterLayout){text(name), prerunTensorGet(type, 1, &count, NULL)};
}

static void *writeShare(void *userData) {
  int thread = *(int *)userData, piece = 0;
  for (size_t i = 0; i < COUNT_OF(types); ++i) {
    int64_t size = counts[i] * (int64_t)prerunDataTypeGetSize(types[i]);
    for (int64_t offset = 0, run; offset < size; offset += run, ++piece) {
      run = minInt(piece % 1000 == 999 ? 70001 : piece % 11, size - offset);
      if (piece % THREADS == thread)
        CHECK(!writerWrite(writer, i, offset, values + offset, (size_t)run));
    }
  }
  return NULL;
}

static void *readAll(void *userData) {
  const char *mlirTypes[] = {"tensor<?xf4E2M1FN>", "tensor<*xf6E3M2FN>", "tensor<37500xindex>"};
  for (size_t i = 0; i < COUNT_OF(types); ++i) {
    PrerunTensor tensor;
    Buffer *owner;
    if (CHECK(isOk(storeFetch((PrerunParameterStore){userData}, text(names[i]),
                              parseType(context, mlirTypes[i]), location, &tensor, &owner))))
      CHECK(tensor.dataType == types[i] && tensor.shape[0] == counts[i] && !owner->isWritable &&
            memcmp(tensor.data, values, (size_t)tensorByteSize(&tensor)) == 0);
  }
  return NULL;
}

static void checkConcurrentRanges(const char *path) {
  ParameterLayout layouts[COUNT_OF(types)];
  for (size_t i = 0; i < COUNT_OF(types); ++i)
    layouts[i] = layout(names[i], types[i], counts[i]);
  writer = openShards(path, layouts, COUNT_OF(types), noStore, 1);
  pthread_t threads[THREADS];
  int numbers[THREADS];
  for (int i = 0; i < THREADS; ++i) {
    numbers[i] = i;
    pthread_create(&threads[i], NULL, writeShare, &numbers[i]);
  }
  for (int i = 0; i < THREADS; ++i)
    pthread_join(threads[i], NULL);
  CHECK(isOk(writerCommit(writer)));

  PrerunParameterStore store = prerunParameterStoreCreate();
  CHECK_SUCCEEDS(prerunParameterStoreAddFile(store, text(path), location));
  for (int i = 0; i < THREADS; ++i)
    pthread_create(&threads[i], NULL, readAll, store.ptr);
  for (int i = 0; i < THREADS; ++i)
    pthread_join(threads[i], NULL);
  prerunParameterStoreDestroy(store);
}

/// Fills the two halves of a large tensor in place and by a write, as threads may.
static void checkFillingInPlace(void) {
  enum { HALF = (5 << 20) + 3 };
  ParameterLayout large = layout("large", PRERUN_UINT8, 2L * HALF);
  writer = openFile("in_place.safetensors", &large, 1, noStore);
  char *expected = allocate(2, HALF), *memory = writerMemory(writer, 0);
  for (int i = 0; i < 2 * HALF; ++i)
    expected[i] = (char)(i % 251);
  // Not every file system gets a mapping.
  if (memory && CHECK(!writerBeginInPlace(writer, 0, HALF, HALF))) {
    memcpy(memory + HALF, expected + HALF, HALF);
    writerEndInPlace(writer, 0, HALF, HALF);
  }
  CHECK(!writerWrite(writer, 0, 0, expected, memory ? HALF : 2 * HALF));
  CHECK(isOk(writerCommit(writer)));
  PrerunParameterStore store = prerunParameterStoreCreate();
  PrerunTensor read;
  CHECK_SUCCEEDS(prerunParameterStoreAddFile(store, text("in_place.safetensors"), location));
  if (CHECK(prerunParameterStoreLookup(store, text("large"), &read))) {
    releaseInputPages(read.data, HALF);
    CHECK(memcmp(read.data, expected, 2L * HALF) == 0);
  }
  prerunParameterStoreDestroy(store);
  // The advice would zero memory that is not a file's.
  releaseInputPages(expected, 2L * HALF);
  CHECK(expected[HALF] == (char)(HALF % 251));
  free(expected);
}

static void *publishOwnNumber(void *number) {
  ParameterLayout pair[] = {layout("a", PRERUN_UINT8, 1), layout("b", PRERUN_UINT8, 1)};
  ParameterWriter *own = openShards("race.index.json", pair, 2, noStore, 1);
  CHECK(!writerWrite(own, 0, 0, number, 1) && !writerWrite(own, 1, 0, number, 1));
  CHECK(isOk(writerCommit(own)));
  return NULL;
}

/// Of several runs that publish one index at once, the last one's shards are all there.
static void checkRacingPublishers(void) {
  // A user's own lock on the folder must not hold them up.
  int folder = open(".", O_RDONLY);
  CHECK(flock(folder, LOCK_EX) == 0);
  for (int round = 0; round < 3; ++round) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; ++i)
      pthread_create(&threads[i], NULL, publishOwnNumber, (void *)&"abcd"[i]);
    for (int i = 0; i < THREADS; ++i)
      pthread_join(threads[i], NULL);
    PrerunParameterStore store = prerunParameterStoreCreate();
    PrerunTensor a, b;
    CHECK_SUCCEEDS(prerunParameterStoreAddFile(store, text("race.index.json"), location));
    CHECK(prerunParameterStoreLookup(store, text("a"), &a) &&
          prerunParameterStoreLookup(store, text("b"), &b) && memcmp(a.data, b.data, 1) == 0);
    prerunParameterStoreDestroy(store);
  }
  close(folder);
}

/// The file system that the writer is told of, or 0 for the real one.
static long pretendedSystem;
static size_t copyBudget;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int fstatfs(int file, struct statfs *system) {
  int result = (int)syscall(SYS_fstatfs, file, system);
  if (pretendedSystem)
    *system = (struct statfs){.f_type = pretendedSystem, .f_bsize = 4096};
  return result;
}

ssize_t copy_file_range(int from, off_t *source, int to, off_t *target, size_t size,
                        unsigned flags) {
  size = size < copyBudget ? size : copyBudget;
  copyBudget -= size;
  return size ? syscall(SYS_copy_file_range, from, source, to, target, size, flags) : -1;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static PrerunParameterStore writeAndOpen(const char *path, const char *name, const char *data,
                                         PrerunParameterStore source) {
  ParameterLayout one = layout(name, PRERUN_UINT8, ELEMENTS);
  writer = openFile(path, &one, 1, source);
  CHECK(!writerWrite(writer, 0, 0, data, ELEMENTS) && isOk(writerCommit(writer)));
  PrerunParameterStore store = prerunParameterStoreCreate();
  CHECK_SUCCEEDS(prerunParameterStoreAddFile(store, text(path), location));
  return store;
}

/// Exports the source's tensor as `name`, and returns how many bytes the kernel has copied.
static size_t countCopied(PrerunParameterStore source, const char *name, long system,
                          size_t budget) {
  pretendedSystem = system;
  copyBudget = budget;
  PrerunTensor tensor;
  CHECK(prerunParameterStoreLookup(source, text("a"), &tensor));
  unlink("copy");
  PrerunParameterStore copy = writeAndOpen("copy", name, tensor.data, source);
  CHECK(prerunParameterStoreLookup(copy, text(name), &tensor) &&
        memcmp(tensor.data, values, ELEMENTS) == 0);
  prerunParameterStoreDestroy(copy);
  pretendedSystem = 0;
  return budget - copyBudget;
}

static void checkKernelCopies(void) {
  const char *movesData = "a name of more than 64 characters, which makes the file's header longer";
  PrerunParameterStore source = writeAndOpen("source", "a", values, noStore);
  CHECK(countCopied(source, movesData, NFS_SUPER_MAGIC, SIZE_MAX) == ELEMENTS);
  CHECK(countCopied(source, "a", NFS_SUPER_MAGIC, 1000) == 1000);
  CHECK(countCopied(source, "a", XFS_SUPER_MAGIC, SIZE_MAX) == (ELEMENTS / 4096 - 1) * 4096UL);
  CHECK(countCopied(source, movesData, XFS_SUPER_MAGIC, SIZE_MAX) == 0);
  CHECK(countCopied(source, "a", EXT4_SUPER_MAGIC, SIZE_MAX) == 0);
  prerunParameterStoreDestroy(writeAndOpen("source", "a", values + 1, noStore));
  CHECK(countCopied(source, "a", NFS_SUPER_MAGIC, SIZE_MAX) == 0);
  prerunParameterStoreDestroy(source);
}

static void checkRefusals(void) {
  enterNewFolder();
  ParameterLayout two[] = {layout("a", PRERUN_INT8, 4), layout("a", PRERUN_INT8, 4)};
  CHECK(!openFile("out", two, 2, noStore));
  CHECK_ERROR("tensor 'a' (4xint8) has the name of another");
  two[1] = layout("b", PRERUN_INT4, 2);
  CHECK(!openFile("out", two, 2, noStore));
  CHECK_ERROR("tensor 'b' (2xint4) has a type or size");
  two[0] = layout("a", PRERUN_INT8, INT64_MAX / 2),
  two[1] = layout("b", PRERUN_INT8, INT64_MAX / 2);
  CHECK(!openFile("out", two, 2, noStore));
  CHECK_ERROR("past the format's limit");

  two[0] = layout("a", PRERUN_INT8, 4);
  writer = openFile("out", two, 1, noStore);
  CHECK(!writerWrite(writer, 0, 0, "abc", 3) && failed(writerCommit(writer)));
  CHECK_ERROR("tensor 'a' (4xint8) was not written in full");
  writer = openFile("out", two, 1, noStore);
  CHECK(writerWrite(writer, 0, 1, "abcd", 4) && failed(writerCommit(writer)));
  CHECK_ERROR("cannot write parameter file 'out'");
  writerDiscard(openFile("out.index.json", two, 1, noStore));
  CHECK_TEXT(listFolder(), "");

  CHECK(writerAcceptsName(text("a/b.\xc3\xa9\"\n")) && writerAcceptsName(text("")));
  CHECK(!writerAcceptsName(text("__metadata__")) && !writerAcceptsName(text("\xff")));
  CHECK(!writerAcceptsName(mlirStringRefCreate("a\0b", 3)));
  const char *accepted[] = {"f32", "tensor<2xf4E2M1FN>", "tensor<0xi1>", "tensor<2xindex>",
                            "tensor<2x!quant.uniform<i8:f32, 0.5>>"};
  const char *refused[] = {"tensor<2xi4>",       "tensor<2xi48>",          "tensor<2xcomplex<f16>>",
                           "tensor<3xf4E2M1FN>", "tensor<2xcomplex<f64>>", "tensor<?xf32>"};
  for (size_t i = 0; i < COUNT_OF(accepted); ++i)
    CHECK(writerAcceptsType(parseType(context, accepted[i])));
  for (size_t i = 0; i < COUNT_OF(refused); ++i)
    CHECK(!writerAcceptsType(parseType(context, refused[i])));
}

static void checkOffsetsPast4GiB(void) {
  TensorEntry entries[] = {{.name = "small", .dtype = "I8", .bits = 8, .end = 3},
                           {.name = "large", .dtype = "I32", .bits = 32, .end = INT64_C(1) << 32}};
  size_t size;
  char *header = safetensorsLayOut(entries, 2, NULL, &size);
  CHECK_EQUAL(entries[0].begin, (int64_t)size + (INT64_C(1) << 32));
  CHECK(memmem(header, size, "[4294967296,4294967299]", 23) != NULL);
  free(header);
}

/// The reader has its own list of dtypes, which must agree with the table of data types.
static void checkEveryDtypeIsReadBack(void) {
  for (PrerunDataType type = 0; type < PRERUN_DATA_TYPE_END; ++type) {
    if (!prerunDataTypeGetSafetensorsName(type).length)
      continue;
    ParameterLayout one = layout("a", type, 8);
    writer = openFile("typed", &one, 1, noStore);
    CHECK(!writerWrite(writer, 0, 0, values, (size_t)tensorByteSize(&one.tensor)));
    CHECK(isOk(writerCommit(writer)));
    PrerunParameterStore store = prerunParameterStoreCreate();
    PrerunTensor tensor;
    CHECK_SUCCEEDS(prerunParameterStoreAddFile(store, text("typed"), location));
    CHECK(prerunParameterStoreLookup(store, text("a"), &tensor) && tensor.dataType == type);
    prerunParameterStoreDestroy(store);
  }
}

int main(void) {
  context = createTestContext();
  mlirContextEnableMultithreading(context, true);
  location = mlirLocationUnknownGet(context);
  for (size_t i = 0; i < sizeof values; ++i)
    values[i] = (char)(i * 2654435761U >> 13 & 15);
  checkConcurrentRanges("single.safetensors");
  checkConcurrentRanges("sharded.index.json");
  checkFillingInPlace();
  checkRacingPublishers();
  checkKernelCopies();
  checkRefusals();
  checkOffsetsPast4GiB();
  checkEveryDtypeIsReadBack();
  mlirContextDestroy(context);
  return finishChecks();
}
