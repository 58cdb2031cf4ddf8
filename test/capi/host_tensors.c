// RUN: rm -rf %t && mkdir %t && cd %t && test-host_tensors
// Host tensors, their DLPack form, and stores that are filled from memory.

#include "prerun-c/DLPack.h"
#include "support/check.h"

enum { BOOL_CODE = 6, FLOAT6_E2M3_CODE = 15, FLOAT4_CODE = 17 };

static MlirLocation location;
static int deletions;

static void countDeletion(DLManagedTensor *dlpack) {
  (void)dlpack;
  ++deletions;
}

static DLManagedTensor lend(void *data, DLDataType type, int rank, int64_t *shape,
                            int64_t *strides) {
  return (DLManagedTensor){{data, {kDLCPU, 0}, rank, type, shape, strides, 0}, NULL, countDeletion};
}

static void checkViews(void) {
  PrerunTensor tensor = prerunTensorGet(PRERUN_INT8, 3, (int64_t[]){2, 1, 3}, "abcdef");
  CHECK(tensor.strides[0] == 3 && tensor.strides[2] == 1);
  CHECK_EQUAL(prerunTensorGetNumElements(&tensor), 6);
  tensor.strides[1] = 99;
  CHECK(prerunTensorIsContiguous(&tensor));
  tensor.strides[0] = 0;
  CHECK(!prerunTensorIsContiguous(&tensor));
  tensor = prerunTensorGet(PRERUN_INT8, 3, (int64_t[]){INT64_MAX, INT64_MAX, 0}, NULL);
  CHECK(prerunTensorGetNumElements(&tensor) == 0 && prerunTensorIsContiguous(&tensor));
  int64_t deep[PRERUN_MAX_RANK + 1] = {0};
  CHECK_EQUAL(prerunTensorGet(PRERUN_INT8, PRERUN_MAX_RANK + 1, deep, NULL).dataType,
              PRERUN_UNDEFINED);
}

static void checkConversions(void) {
  double data[4];
  DLTensor dlpack;
  for (PrerunDataType type = PRERUN_BOOL; type < PRERUN_DATA_TYPE_END; ++type) {
    PrerunTensor tensor = prerunTensorGet(type, 1, (int64_t[]){2}, data), back;
    unsigned bits = prerunDataTypeGetBitWidth(type);
    if (bits == 0 || bits == 4 || bits == 6) {
      CHECK_FAILS(prerunTensorToDLPack(&tensor, location, &dlpack), bits ? "packs" : "cannot hold");
    } else if (CHECK_SUCCEEDS(prerunTensorToDLPack(&tensor, location, &dlpack)) &&
               CHECK_SUCCEEDS(prerunTensorFromDLPack(&dlpack, location, &back))) {
      CHECK_EQUAL(dlpack.dtype.bits, 8 * prerunDataTypeGetSize(type));
      CHECK_EQUAL(back.dataType, type == PRERUN_INDEX ? PRERUN_INT64 : type);
      CHECK(back.data == data && back.rank == 1 && back.shape[0] == 2 && back.strides[0] == 1);
    }
  }

  PrerunTensor tensor;
  const DLTensor good =
      lend(data, (DLDataType){kDLFloat, 32, 1}, 1, (int64_t[]){2}, NULL).dl_tensor;
  dlpack = good, dlpack.byte_offset = 8;
  CHECK_SUCCEEDS(prerunTensorFromDLPack(&dlpack, location, &tensor));
  CHECK(tensor.dataType == PRERUN_FLOAT32 && tensor.data == data + 1 && tensor.strides[0] == 1);
  dlpack = good, dlpack.device.device_type = kDLCUDA;
  CHECK_FAILS(prerunTensorFromDLPack(&dlpack, location, &tensor), "not in host memory");
  dlpack = good, dlpack.dtype.lanes = 4;
  CHECK_FAILS(prerunTensorFromDLPack(&dlpack, location, &tensor), "{code 2, 32 bits, 4 lanes}");
  dlpack = good, dlpack.dtype.bits = 128;
  CHECK_FAILS(prerunTensorFromDLPack(&dlpack, location, &tensor), "{code 2, 128 bits, 1 lanes}");
  dlpack = good, dlpack.ndim = 17;
  CHECK_FAILS(prerunTensorFromDLPack(&dlpack, location, &tensor), "rank 17, and the limit is 16");
  dlpack = good, dlpack.shape = (int64_t[]){-1};
  CHECK_FAILS(prerunTensorFromDLPack(&dlpack, location, &tensor), "negative extent");
  dlpack = good, dlpack.shape = (int64_t[]){INT64_MAX / 2};
  CHECK_FAILS(prerunTensorFromDLPack(&dlpack, location, &tensor), "2^63 bytes");
  dlpack = good, dlpack.data = NULL;
  CHECK_FAILS(prerunTensorFromDLPack(&dlpack, location, &tensor), "no data");
}

static void expectBytes(PrerunParameterStore store, const char *name, const char *bytes) {
  PrerunTensor tensor;
  if (CHECK(prerunParameterStoreLookup(store, text(name), &tensor)))
    CHECK_TEXT(mlirStringRefCreate(tensor.data, (size_t)prerunTensorGetNumElements(&tensor) *
                                                    prerunDataTypeGetSize(tensor.dataType)),
               bytes);
}

static void checkStore(void) {
  char letters[] = "aAbBcCdDeEfF";
  DLDataType int16 = {kDLInt, 16, 1};
  int64_t shape[] = {3, 2}, four[] = {4};
  struct {
    const char *name, *rowMajor;
    DLManagedTensor dlpack;
  } cases[] = {
      {"plain", letters, lend(letters, int16, 2, shape, NULL)},
      {"transposed", "aAdDbBeEcCfF", lend(letters, int16, 2, shape, (int64_t[]){1, 3})},
      {"reversed", "fFeEdDcCbBaA", lend(letters + 10, int16, 2, shape, (int64_t[]){-2, -1})},
      {"broadcast", "aAaAbBbBcCcC", lend(letters, int16, 2, shape, (int64_t[]){1, 0})},
      {"scalar", "aA", lend(letters, int16, 0, NULL, NULL)},
      {"empty", "", lend(NULL, int16, 2, (int64_t[]){2, 0}, NULL)},
      {"bool", "\1\1\1\1", lend("\1\2\376\377", (DLDataType){BOOL_CODE, 8, 1}, 1, four, NULL)},
      {"f4", "\1\2\3\17", lend("\x21\xf3", (DLDataType){FLOAT4_CODE, 4, 1}, 1, four, NULL)},
      {"pairs", "\1\2\3\17",
       lend("\x21\xf3", (DLDataType){FLOAT4_CODE, 4, 2}, 2, (int64_t[]){2, 1}, NULL)},
      {"f6", "\1\2\3\77",
       lend("\x81\x30\xfc", (DLDataType){FLOAT6_E2M3_CODE, 6, 1}, 1, four, NULL)},
  };
  enum { COUNT = sizeof cases / sizeof *cases };
  PrerunParameterStore store = prerunParameterStoreCreate(), saved = prerunParameterStoreCreate();
  for (int i = 0; i < COUNT; ++i)
    CHECK_SUCCEEDS(
        prerunParameterStoreAddDLPack(store, text(cases[i].name), &cases[i].dlpack, location));
  CHECK_FAILS(prerunParameterStoreAddDLPack(store, text("plain"), &cases[0].dlpack, location),
              "'plain' is already in the store");
  CHECK_FAILS(prerunParameterStoreAddDLPack(store, mlirStringRefCreate("a\0b", 3), &cases[0].dlpack,
                                            location),
              "NUL");
  DLManagedTensor skipping = lend(letters, (DLDataType){kDLInt, 4, 1}, 1, four, (int64_t[]){2});
  CHECK_FAILS(prerunParameterStoreAddDLPack(store, text("i4"), &skipping, location), "row-major");
  CHECK_EQUAL(prerunParameterStoreGetNumParameters(store), COUNT);
  CHECK_TEXT(prerunParameterStoreGetName(store, 1), "transposed");
  CHECK_TEXT(prerunParameterStoreGetName(store, COUNT), "");
  CHECK_TEXT(prerunParameterStoreGetName(store, -1), "");

  CHECK_SUCCEEDS(prerunParameterStoreSave(store, text("all.safetensors"), 0, location));
  CHECK_SUCCEEDS(prerunParameterStoreAddFile(saved, text("all.safetensors"), location));
  for (int i = 0; i < COUNT; ++i)
    expectBytes(saved, cases[i].name, cases[i].rowMajor);
  prerunParameterStoreDestroy(saved);

  CHECK(prerunParameterStoreGetDLPack(store, text("other"), location) == NULL);
  CHECK_ERROR("'other' is not in the store");
  DLManagedTensor *packed = prerunParameterStoreGetDLPack(store, text("f6"), location);
  DLManagedTensorVersioned *view =
      prerunParameterStoreGetDLPackVersioned(store, text("transposed"), location);
  CHECK_EQUAL(deletions, 0);
  prerunParameterStoreDestroy(store);
  CHECK_EQUAL(deletions, COUNT - 1);
  CHECK(view->dl_tensor.data == letters && view->dl_tensor.strides[1] == 3);
  CHECK(view->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
  CHECK(packed->dl_tensor.dtype.bits == 6 && !memcmp(packed->dl_tensor.data, "\x81\x30\xfc", 3));
  view->deleter(view);
  packed->deleter(packed);
  CHECK_EQUAL(deletions, COUNT);
}

int main(void) {
  MlirContext context = createTestContext();
  location = mlirLocationUnknownGet(context);
  checkViews();
  checkConversions();
  checkStore();
  mlirContextDestroy(context);
  return finishChecks();
}
