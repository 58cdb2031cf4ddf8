// RUN: test-scalars
// Scalars keep every bit on their way to and from attributes.

#include "prerun-c/Scalar.h"
#include "support/check.h"

static MlirContext context;
static MlirLocation location;

static PrerunScalar readScalar(const char *source, PrerunDataType expected) {
  PrerunScalar scalar;
  CHECK(mlirLogicalResultIsSuccess(
      prerunScalarFromAttribute(parseAttribute(context, source), location, &scalar)));
  CHECK_EQUAL(scalar.dataType, expected);
  return scalar;
}

static PrerunScalar roundTrip(const char *source, PrerunDataType expected) {
  PrerunScalar scalar = readScalar(source, expected);
  if (!CHECK(mlirAttributeEqual(prerunScalarToAttribute(scalar, location),
                                parseAttribute(context, source))))
    fprintf(stderr, "  for %s\n", source);
  return scalar;
}

static void checkIntegers(void) {
  CHECK(roundTrip("true", PRERUN_BOOL).as.boolean);
  CHECK(!roundTrip("false", PRERUN_BOOL).as.boolean);
  CHECK_EQUAL(roundTrip("-8 : i4", PRERUN_INT4).as.integer, -8);
  CHECK_EQUAL(roundTrip("15 : ui4", PRERUN_UINT4).as.unsignedInteger, 15);
  CHECK_EQUAL(roundTrip("-128 : i8", PRERUN_INT8).as.integer, -128);
  CHECK_EQUAL(roundTrip("255 : i8", PRERUN_INT8).as.integer, -1);
  CHECK_EQUAL(roundTrip("255 : ui8", PRERUN_UINT8).as.unsignedInteger, 255);
  CHECK_EQUAL(roundTrip("-32768 : i16", PRERUN_INT16).as.integer, INT16_MIN);
  CHECK_EQUAL(roundTrip("65535 : ui16", PRERUN_UINT16).as.unsignedInteger, UINT16_MAX);
  CHECK_EQUAL(roundTrip("2147483647 : i32", PRERUN_INT32).as.integer, INT32_MAX);
  CHECK_EQUAL(roundTrip("4294967295 : ui32", PRERUN_UINT32).as.unsignedInteger, UINT32_MAX);
  CHECK_EQUAL(roundTrip("-9223372036854775808", PRERUN_INT64).as.integer, INT64_MIN);
  CHECK(roundTrip("18446744073709551615 : ui64", PRERUN_UINT64).as.unsignedInteger == UINT64_MAX);
  CHECK_EQUAL(roundTrip("-3 : index", PRERUN_INDEX).as.integer, -3);
  CHECK_EQUAL(readScalar("-5 : si32", PRERUN_INT32).as.integer, -5);
}

static void checkFloats(void) {
  CHECK(roundTrip("0.1 : f32", PRERUN_FLOAT32).as.float32 == 0.1F);
  CHECK(roundTrip("0.1 : f64", PRERUN_FLOAT64).as.float64 == 0.1);
  CHECK_EQUAL(roundTrip("1.0 : f16", PRERUN_FLOAT16).as.floatBits, 0x3C00);
  CHECK_EQUAL(roundTrip("-2.0 : bf16", PRERUN_BFLOAT16).as.floatBits, 0xC000);
  CHECK_EQUAL(roundTrip("-6.0 : f4E2M1FN", PRERUN_FLOAT4_E2M1FN).as.floatBits, 0xF);
  // A detour through double would quieten these NaNs.
  CHECK_EQUAL(roundTrip("0x7F800001 : f32", PRERUN_FLOAT32).as.unsignedInteger, 0x7F800001);
  CHECK_EQUAL(roundTrip("0xFC01 : f16", PRERUN_FLOAT16).as.floatBits, 0xFC01);
  roundTrip("0x7FF0000000000001 : f64", PRERUN_FLOAT64);
  roundTrip("-0.0 : f32", PRERUN_FLOAT32);

  PrerunScalar pair = roundTrip("[1.5 : f32, 0x7F800001 : f32]", PRERUN_COMPLEX64);
  CHECK(pair.as.complex64[0] == 1.5F);
  pair = roundTrip("[0.1, -0.2]", PRERUN_COMPLEX128);
  CHECK(pair.as.complex128[0] == 0.1 && pair.as.complex128[1] == -0.2);
  pair = readScalar("#complex.number<:f32 0.1, -2.0>", PRERUN_COMPLEX64);
  CHECK(pair.as.complex64[0] == 0.1F && pair.as.complex64[1] == -2.0F);
}

static void checkEverySmallFloat(void) {
  for (PrerunDataType type = PRERUN_FLOAT8_E4M3FN; type < PRERUN_DATA_TYPE_END; ++type) {
    if (type >= PRERUN_NUM_DATA_TYPES && type <= PRERUN_UINT4)
      continue;
    for (unsigned bits = 0; bits < 1U << prerunDataTypeGetBitWidth(type); ++bits) {
      PrerunScalar scalar = {type, {.floatBits = (uint16_t)bits}}, back;
      prerunScalarFromAttribute(prerunScalarToAttribute(scalar, location), location, &back);
      CHECK(back.dataType == type && back.as.floatBits == bits);
    }
  }
}

static void refuseAttribute(const char *source, const char *error) {
  PrerunScalar scalar;
  MlirAttribute attribute = source ? parseAttribute(context, source) : (MlirAttribute){NULL};
  CHECK(mlirLogicalResultIsFailure(prerunScalarFromAttribute(attribute, location, &scalar)));
  CHECK_EQUAL(scalar.dataType, PRERUN_UNDEFINED);
  CHECK_ERROR(error);
}

static void refuseScalar(PrerunScalar scalar, const char *error) {
  CHECK(prerunScalarToAttribute(scalar, location).ptr == NULL);
  CHECK_ERROR(error);
}

int main(void) {
  context = createTestContext();
  location = mlirLocationUnknownGet(context);
  checkIntegers();
  checkFloats();
  checkEverySmallFloat();

  refuseAttribute("1 : i24", "'i24'");
  refuseAttribute("1 : i128", "'i128'");
  refuseAttribute("1.0 : f80", "'f80'");
  refuseAttribute("[1.0 : f16, 2.0 : f16]", "'complex<f16>'");
  refuseAttribute("[1.0 : f32, 2.0 : f64]", "is not a scalar");
  refuseAttribute("[1, 2]", "'[1, 2]' is not a scalar");
  refuseAttribute("\"one\"", "'\"one\"' is not a scalar");
  refuseAttribute("dense<1> : tensor<i32>", "of type 'tensor<i32>' is not a scalar");
  refuseAttribute(NULL, "is not a scalar");
  refuseScalar((PrerunScalar){PRERUN_INT8, {.integer = 128}}, "128 does not fit int8");
  refuseScalar((PrerunScalar){PRERUN_INT4, {.integer = -9}}, "-9 does not fit int4");
  refuseScalar((PrerunScalar){PRERUN_UINT16, {.unsignedInteger = 65536}}, "does not fit uint16");
  refuseScalar((PrerunScalar){PRERUN_FLOAT4_E2M1FN, {.floatBits = 16}}, "fit float4_e2m1fn");
  refuseScalar((PrerunScalar){PRERUN_PSTRING, {0}}, "pstring");
  mlirContextDestroy(context);
  return finishChecks();
}
