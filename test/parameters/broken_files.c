// RUN: rm -rf %t && mkdir %t && cd %t && test-broken_files
// Every way for a safetensors file or an index to be wrong gives an error that names it, and leaves
// the store as it was.

#include "prerun-c/Parameters.h"
#include "support/files.h"

#include <sys/stat.h>

#define ENTRY(name, dtype, shape, offsets)                                                         \
  "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":" shape ",\"data_offsets\":" offsets "}"
#define ONLY(dtype, shape, offsets) "{" ENTRY("w", dtype, shape, offsets) "}"
#define BYTE_AT(name, offsets) ENTRY(name, "U8", "[1]", offsets)

static MlirLocation location;
static PrerunParameterStore store;
static const char zeros[16];

static void refuse(const char *path, const char *error) {
  intptr_t before = prerunParameterStoreGetNumParameters(store);
  CHECK(mlirLogicalResultIsFailure(prerunParameterStoreAddFile(store, text(path), location)));
  CHECK_ERROR(error);
  CHECK_EQUAL(prerunParameterStoreGetNumParameters(store), before);
}

static const struct {
  const char *header;
  size_t dataSize;
  const char *error;
} headers[] = {
    {"", 0, "'bad': invalid JSON"},
    {"{\"w\":", 0, "'bad': invalid JSON at byte 5"},
    {"{} x", 0, "'bad': invalid JSON"},
    {"{\"\xff\":1}", 0, "'bad': invalid JSON"},
    {"{\"a\\u0000\":1}", 0, "NUL byte in object key"},
    {"[]", 0, "'bad': the header is not a JSON object"},
    {"{" BYTE_AT("w", "[0,1]") "," BYTE_AT("w", "[1,2]") "}", 2,
     "duplicate object key near '\"w\"'"},
    {"{\"w\":1}", 0, "'bad': tensor 'w' needs a \"dtype\""},
    {"{\"w\":{\"dtype\":\"U8\"}}", 0, "tensor 'w' needs a \"shape\""},
    {"{\"w\":{\"dtype\":\"U8\",\"shape\":[]}}", 1, "tensor 'w' needs \"data_offsets\""},
    {ONLY("I4", "[2]", "[0,1]"), 1, "tensor 'w' has the unknown dtype 'I4'"},
    {ONLY("U8\\u0000", "[1]", "[0,1]"), 1, "unknown dtype"},
    {ONLY("U8", "1", "[0,1]"), 1, "tensor 'w' needs a \"shape\""},
    {ONLY("U8", "[-1,-1]", "[0,1]"), 1, "tensor 'w' needs a \"shape\""},
    {ONLY("U8", "[1.0]", "[0,1]"), 1, "tensor 'w' needs a \"shape\""},
    {ONLY("U8", "[\"1\"]", "[0,1]"), 1, "tensor 'w' needs a \"shape\""},
    {ONLY("U8", "[18446744073709551615]", "[0,1]"), 1, "too big integer"},
    {ONLY("U8", "[4294967296,4294967296]", "[0,0]"), 0, "tensor 'w' has a shape that takes 2^63"},
    {ONLY("F32", "[4611686018427387904]", "[0,0]"), 0, "tensor 'w' has a shape that takes 2^63"},
    {ONLY("F4", "[3]", "[0,2]"), 2, "tensor 'w' has 3 F4 elements, which end within a byte"},
    {ONLY("F6_E2M3", "[2]", "[0,2]"), 2, "end within a byte"},
    {ONLY("U8", "[1]", "[0]"), 1, "tensor 'w' needs \"data_offsets\""},
    {ONLY("U8", "[1]", "[0,1,2]"), 1, "tensor 'w' needs \"data_offsets\""},
    {ONLY("U8", "[1]", "[1,0]"), 1, "tensor 'w' needs \"data_offsets\""},
    {ONLY("U8", "[1]", "[-1,0]"), 1, "tensor 'w' needs \"data_offsets\""},
    {ONLY("F32", "[2]", "[0,4]"), 4,
     "tensor 'w' has 4 bytes of data, but its shape and dtype take 8"},
    {ONLY("F32", "[2]", "[0,8]"), 7, "'bad' is truncated: tensor 'w' ends at byte 8"},
    {ONLY("U8", "[1]", "[9223372036854775806,9223372036854775807]"), 1, "'bad' is truncated"},
    {ONLY("U8", "[1]", "[1,2]"), 2, "tensor 'w' follows a gap of 1 bytes"},
    {ONLY("U8", "[1]", "[0,1]"), 3, "'bad' ends with 2 bytes that belong to no tensor"},
    {"{" BYTE_AT("a", "[0,1]") "," BYTE_AT("b", "[0,1]") "}", 1, "tensor 'b' overlaps 'a'"},
    {"{" BYTE_AT("b", "[2,3]") "," BYTE_AT("a", "[0,1]") "}", 3, "tensor 'b' follows a gap"},
    {"{\"__metadata__\":[]}", 0, "'bad': __metadata__ is not an object"},
    {"{\"__metadata__\":{\"epoch\":3}}", 0, "'bad': metadata 'epoch' is not a string"},
    {"{" BYTE_AT("new", "[0,1]") "," BYTE_AT("first", "[1,2]") "}", 2,
     "parameter 'first' of 'bad' is already in the store"},
};

static const struct {
  const char *index, *error;
} indexes[] = {
    {"", "index 'bad.json': invalid UTF-8 JSON"},
    {"{\n\"weight_map\": {,}}", "at line 2"},
    {"\xff\xfe{", "invalid UTF-8 JSON"},
    {"[]", "index 'bad.json' has no \"weight_map\" object"},
    {"{\"weight_map\":[]}", "has no \"weight_map\" object"},
    {"{\"weight_map\":{\"w\":\"shard\",\"w\":\"shard\"}}", "duplicate object key"},
    {"{\"weight_map\":{\"w\":1}}", "tensor 'w' needs the name of a file"},
    {"{\"weight_map\":{\"w\":\"\"}}", "tensor 'w' needs the name of a file"},
    {"{\"weight_map\":{\"w\":\"..\"}}", "own folder, not '..'"},
    {"{\"weight_map\":{\"w\":\"../shard\"}}", "own folder, not '../shard'"},
    {"{\"weight_map\":{\"w\":\"/shard\"}}", "own folder, not '/shard'"},
    {"{\"weight_map\":{\"w\":\"folder/shard\"}}", "own folder"},
    {"{\"weight_map\":{\"w\":\"shard\\u0000x\"}}", "own folder"},
    {"{\"weight_map\":{\"w\":\"shard\",\"v\":\"absent\"}}", "'absent': No such file"},
    {"{\"weight_map\":{\"w\":\"shard\",\"v\":\"shard\"}}",
     "places tensor 'v' in 'shard', which lacks"},
    {"{\"weight_map\":{\"w\":\"bad.json\"}}", "'bad.json' is not a safetensors file"},
};

static void checkContainers(void) {
  refuse("absent", "cannot read parameter file 'absent': No such file");
  refuse("", "No such file");
  CHECK(mkdir("folder", 0777) == 0 && mkfifo("pipe", 0666) == 0);
  refuse("folder", "model folder 'folder' has no safetensors file");
  refuse("pipe", "'pipe': it is not a regular file");
  writeText("bad", "");
  refuse("bad", "'bad' is truncated: it has only 0 bytes");
  writeText("bad", "1234567");
  refuse("bad", "'bad' is truncated: it has only 7 bytes");
  writeText("bad", "version https://git-lfs.github.com/spec/v1\n");
  refuse("bad", "'bad' is only a Git LFS pointer");
  writeParts("bad", 3, text("{}"), zeros, 0);
  refuse("bad", "'bad' is truncated: its header takes 3 bytes, and 2 remain");
  writeParts("bad", UINT64_MAX, text("{}"), zeros, 0);
  refuse("bad", "'bad' is not a safetensors file");
}

static void checkLimits(void) {
  writeParts("bad", 100000001, text("{}"), zeros, 0);
  CHECK(truncate("bad", 200000000) == 0);
  refuse("bad", "would take 100000001 bytes, and the limit is 100000000");
  writeText("bad.json", "{}");
  CHECK(truncate("bad.json", 100000001) == 0);
  refuse("bad.json", "has 100000001 bytes, and the limit is 100000000");
  static char nested[100000];
  memset(nested, '[', sizeof nested - 1);
  writeSafetensors("bad", nested, zeros, 0);
  refuse("bad", "maximum parsing depth");

  // One tensor of too high a rank does not spoil its file.
  writeSafetensors("deep",
                   "{" ENTRY("deep", "U8", "[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,2]", "[0,2]") "}",
                   zeros, 2);
  PrerunTensor tensor;
  CHECK_SUCCEEDS(prerunParameterStoreAddFile(store, text("deep"), location));
  CHECK(!prerunParameterStoreLookup(store, text("deep"), &tensor));
  CHECK_FAILS(prerunParameterStoreSave(store, text("out"), 0, location),
              "parameter 'deep' in 'deep' has a rank above the limit of 16");
}

int main(void) {
  MlirContext context = createTestContext();
  location = mlirLocationUnknownGet(context);
  store = prerunParameterStoreCreate();
  writeSafetensors("good", "{" BYTE_AT("first", "[0,1]") "}", zeros, 1);
  writeSafetensors("shard", ONLY("U8", "[]", "[0,1]"), zeros, 1);
  CHECK_SUCCEEDS(prerunParameterStoreAddFile(store, text("good"), location));

  for (size_t i = 0; i < sizeof headers / sizeof *headers; ++i) {
    writeSafetensors("bad", headers[i].header, zeros, headers[i].dataSize);
    refuse("bad", headers[i].error);
  }
  for (size_t i = 0; i < sizeof indexes / sizeof *indexes; ++i) {
    writeText("bad.json", indexes[i].index);
    refuse("bad.json", indexes[i].error);
  }
  checkContainers();
  checkLimits();
  prerunParameterStoreDestroy(store);
  mlirContextDestroy(context);
  return finishChecks();
}
