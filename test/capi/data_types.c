// RUN: test-data_types
// The data type table, to and from MLIR's types and safetensors' names.

#include "prerun-c/DataType.h"
#include "support/check.h"

static const struct {
  int value;
  const char *name, *mlir, *safetensors;
  int size, bits;
} rows[] = {
    {1, "bool", "i1", "BOOL", 1, 1},
    {2, "uint8", "ui8", "U8", 1, 8},
    {3, "int8", "i8", "I8", 1, 8},
    {4, "uint16", "ui16", "U16", 2, 16},
    {5, "int16", "i16", "I16", 2, 16},
    {6, "uint32", "ui32", "U32", 4, 32},
    {7, "int32", "i32", "I32", 4, 32},
    {8, "uint64", "ui64", "U64", 8, 64},
    {9, "int64", "i64", "I64", 8, 64},
    {10, "float32", "f32", "F32", 4, 32},
    {11, "float64", "f64", "F64", 8, 64},
    {12, "complex64", "complex<f32>", "C64", 8, 64},
    {13, "complex128", "complex<f64>", "", 16, 128},
    {15, "float16", "f16", "F16", 2, 16},
    {16, "bfloat16", "bf16", "BF16", 2, 16},
    {17, "float8_e4m3fn", "f8E4M3FN", "F8_E4M3", 1, 8},
    {18, "float8_e5m2", "f8E5M2", "F8_E5M2", 1, 8},
    {20, "index", "index", "", 8, 64},
    {21, "int4", "i4", "", 1, 4},
    {22, "uint4", "ui4", "", 1, 4},
    {23, "float8_e4m3", "f8E4M3", "", 1, 8},
    {24, "float8_e4m3fnuz", "f8E4M3FNUZ", "F8_E4M3FNUZ", 1, 8},
    {25, "float8_e5m2fnuz", "f8E5M2FNUZ", "F8_E5M2FNUZ", 1, 8},
    {26, "float8_e4m3b11fnuz", "f8E4M3B11FNUZ", "", 1, 8},
    {27, "float8_e3m4", "f8E3M4", "", 1, 8},
    {28, "float8_e8m0fnu", "f8E8M0FNU", "F8_E8M0", 1, 8},
    {29, "float6_e2m3fn", "f6E2M3FN", "F6_E2M3", 1, 6},
    {30, "float6_e3m2fn", "f6E3M2FN", "F6_E3M2", 1, 6},
    {31, "float4_e2m1fn", "f4E2M1FN", "F4", 1, 4},
};

int main(void) {
  MlirContext context = createTestContext();
  MlirLocation location = mlirLocationUnknownGet(context);
  for (size_t i = 0; i < sizeof rows / sizeof *rows; ++i) {
    PrerunDataType type = (PrerunDataType)rows[i].value;
    MlirType mlir = parseType(context, rows[i].mlir);
    CHECK_TEXT(prerunDataTypeGetName(type), rows[i].name);
    CHECK_EQUAL(prerunDataTypeGetSize(type), rows[i].size);
    CHECK_EQUAL(prerunDataTypeGetBitWidth(type), rows[i].bits);
    CHECK_EQUAL(prerunDataTypeFromType(mlir, location), type);
    CHECK(mlirTypeEqual(prerunDataTypeToType(type, location), mlir));
    CHECK_TEXT(prerunDataTypeGetSafetensorsName(type), rows[i].safetensors);
    CHECK_EQUAL(prerunDataTypeFromSafetensorsName(text(rows[i].safetensors)),
                *rows[i].safetensors ? type : PRERUN_UNDEFINED);
  }
  CHECK_EQUAL(prerunDataTypeFromType(parseType(context, "si16"), location), PRERUN_INT16);
  CHECK_EQUAL(prerunDataTypeFromSafetensorsName(text("f32")), PRERUN_UNDEFINED);

  const char *unsupported[] = {"i0",   "i24",          "i128",         "f80",           "f128",
                               "tf32", "complex<f16>", "complex<i32>", "tensor<2xf32>", "none"};
  for (size_t i = 0; i < sizeof unsupported / sizeof *unsupported; ++i) {
    MlirType type = parseType(context, unsupported[i]);
    CHECK_EQUAL(prerunDataTypeFromType(type, location), PRERUN_UNDEFINED);
    CHECK_ERROR(unsupported[i]);
    CHECK_EQUAL(prerunDataTypeFromType(type, (MlirLocation){NULL}), PRERUN_UNDEFINED);
  }

  CHECK_EQUAL(prerunDataTypeGetSize(PRERUN_PSTRING), 48);
  CHECK(mlirTypeIsNull(prerunDataTypeToType(PRERUN_PSTRING, location)));
  CHECK_ERROR("'pstring' has no MLIR type");
  const int notTypes[] = {PRERUN_UNDEFINED, PRERUN_NUM_DATA_TYPES, PRERUN_DATA_TYPE_END, -1};
  for (size_t i = 0; i < sizeof notTypes / sizeof *notTypes; ++i) {
    PrerunDataType type = (PrerunDataType)notTypes[i];
    CHECK_TEXT(prerunDataTypeGetName(type), "");
    CHECK_EQUAL(prerunDataTypeGetSize(type), 0);
    CHECK(mlirTypeIsNull(prerunDataTypeToType(type, location)));
    CHECK_ERROR("is not a data type");
  }
  mlirContextDestroy(context);
  return finishChecks();
}
