// RUN: test-dlpack_versioned
// DLPack 1.x: what comes out is marked read-only, or is the caller's own.

#include "prerun-c/DLPack.h"
#include "support/check.h"

enum { FLOAT4_CODE = 17 };

static MlirLocation location;
static PrerunParameterStore store;
static int deletions;

static void countDeletion(DLManagedTensorVersioned *dlpack) {
  (void)dlpack;
  ++deletions;
}

static DLManagedTensorVersioned lend(const char *data, DLDataType type, int64_t *extent,
                                     int64_t *stride, uint64_t flags) {
  return (DLManagedTensorVersioned){
      .version = {1, 3},
      .deleter = countDeletion,
      .flags = flags | DLPACK_FLAG_BITMASK_READ_ONLY,
      .dl_tensor = {(void *)data, {kDLCPU, 0}, 1, type, extent, stride, 0}};
}

static void expectCopy(const char *name, const char *bytes, int64_t extent, int lanes) {
  DLManagedTensorVersioned *copy =
      prerunParameterStoreGetDLPackVersioned(store, text(name), location);
  const DLTensor *tensor = &copy->dl_tensor;
  CHECK(copy->version.major == 1 && copy->flags == DLPACK_FLAG_BITMASK_IS_COPIED);
  CHECK(tensor->shape[0] == extent && tensor->strides[0] == 1 && tensor->dtype.lanes == lanes);
  CHECK_TEXT(mlirStringRefCreate(tensor->data, strlen(bytes)), bytes);
  *(char *)tensor->data = 0;
  copy->deleter(copy);
}

int main(void) {
  MlirContext context = createTestContext();
  location = mlirLocationUnknownGet(context);
  store = prerunParameterStoreCreate();
  static const char letters[] = "abcd";
  DLDataType int8 = {kDLInt, 8, 1}, float4 = {FLOAT4_CODE, 4, 1};
  int64_t four = 4, three = 3, two = 2, zero = 0;
  struct {
    const char *name;
    DLManagedTensorVersioned dlpack;
  } cases[] = {
      {"plain", lend(letters, int8, &four, NULL, 0)},
      {"splat", lend(letters, int8, &four, &zero, 0)},
      {"pairs", lend("\x21\xf3", (DLDataType){FLOAT4_CODE, 4, 2}, &two, NULL, 0)},
      {"odd", lend("\x21\x03", float4, &three, NULL, 0)},
      {"padded",
       lend("\1-\2-\3-\17", float4, &four, &two, DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED)},
  };
  enum { COUNT = sizeof cases / sizeof *cases };
  for (int i = 0; i < COUNT; ++i)
    CHECK_SUCCEEDS(prerunParameterStoreAddDLPackVersioned(store, text(cases[i].name),
                                                          &cases[i].dlpack, location));
  DLManagedTensorVersioned future = {.version = {2, 0}};
  CHECK_FAILS(prerunParameterStoreAddDLPackVersioned(store, text("future"), &future, location),
              "DLPack 2.0");

  expectCopy("splat", "aaaa", 4, 1);
  expectCopy("pairs", "\x21\xf3", 2, 2);
  expectCopy("padded", "\x21\xf3", 2, 2);
  expectCopy("odd", "\x21\x03", 3, 1);

  // The letters lie in read-only memory.
  DLManagedTensor *own = prerunParameterStoreGetDLPack(store, text("plain"), location);
  *(char *)own->dl_tensor.data = 'x';
  CHECK_TEXT(mlirStringRefCreate(own->dl_tensor.data, 4), "xbcd");
  own->deleter(own);

  DLManagedTensorVersioned *view =
      prerunParameterStoreGetDLPackVersioned(store, text("plain"), location);
  prerunParameterStoreDestroy(store);
  CHECK(view->flags == DLPACK_FLAG_BITMASK_READ_ONLY && view->dl_tensor.data == letters);
  CHECK_EQUAL(deletions, COUNT - 1);
  view->deleter(view);
  CHECK_EQUAL(deletions, COUNT);
  mlirContextDestroy(context);
  return finishChecks();
}
