// RUN: test-attribute_layouts
// Data between MLIR's layouts and the host's, and the float formats against MLIR's own APFloat.

#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "capi/core/ir.h"
#include "capi/core/tensor.h"
#include "support/check.h"

#include <math.h>

/// A string literal's bytes, without its final NUL.
#define BYTES(literal) mlirStringRefCreate(literal, sizeof(literal) - 1)

static MlirContext context;
static MlirLocation location;

static double decode(const FloatFormat *format, unsigned width, uint64_t bits) {
  uint64_t maxMantissa = (UINT64_C(1) << format->mantissaBits) - 1, mantissa = bits & maxMantissa;
  int maxExponent = (1 << format->exponentBits) - 1;
  int exponent = (int)(bits >> format->mantissaBits) & maxExponent;
  if (format->specials == FLOAT_EXPONENT_ONLY)
    return exponent == maxExponent ? NAN : ldexp(1, exponent - format->bias);
  double sign = bits >> (width - 1) ? -1 : 1;
  if (format->specials == FLOAT_IEEE && exponent == maxExponent)
    return mantissa ? NAN : sign * INFINITY;
  if (format->specials == FLOAT_NAN_ALL_ONES && exponent == maxExponent && mantissa == maxMantissa)
    return NAN;
  if (format->specials == FLOAT_NAN_NEGATIVE_ZERO && sign < 0 && !exponent && !mantissa)
    return NAN;
  return sign * ldexp((double)(exponent ? maxMantissa + 1 + mantissa : mantissa),
                      (exponent ? exponent : 1) - format->bias - format->mantissaBits);
}

static void checkFloatFormats(void) {
  int formats = 0;
  for (PrerunDataType type = 0; type < PRERUN_DATA_TYPE_END; ++type) {
    const FloatFormat *format = dataTypeFloatFormat(type);
    if (!format)
      continue;
    ++formats;
    unsigned width = prerunDataTypeGetBitWidth(type), varied = width < 13 ? width : 13;
    MlirType mlir = prerunDataTypeToType(type, location);
    for (uint64_t top = 0; top < UINT64_C(1) << varied; ++top) {
      uint64_t bits = top << (width - varied);
      double expected = mlirFloatAttrGetValueDouble(attributeFromData(mlir, &bits, true));
      // APFloat widens the one NaN that has no mantissa to infinity.
      if (format->specials == FLOAT_EXPONENT_ONLY && isinf(expected))
        expected = NAN;
      double actual = decode(format, width, bits);
      if (!CHECK(isnan(expected) ? isnan(actual) : actual == expected))
        fprintf(stderr, "  %.*s %llx is %a, not %a\n", REF_ARGS(prerunDataTypeGetName(type)),
                (unsigned long long)bits, expected, actual);
    }
  }
  CHECK_EQUAL(formats, 15);
}

static void checkElements(void) {
  const struct {
    const char *type;
    Element element;
  } cases[] = {
      {"tensor<2xi1>", {ELEMENT_INTEGER, PRERUN_BOOL, 1, 1}},
      {"i2", {ELEMENT_INTEGER, PRERUN_INT8, 2, 1}},
      {"ui24", {ELEMENT_INTEGER, PRERUN_UINT32, 24, 4}},
      {"i48", {ELEMENT_INTEGER, PRERUN_INT64, 48, 8}},
      {"complex<bf16>", {ELEMENT_COMPLEX, PRERUN_INT32, 32, 4}},
      {"!quant.uniform<i4:f32, 0.5>", {ELEMENT_INTEGER, PRERUN_INT4, 4, 1}},
      {"!quant.calibrated<f32<0.0:1.0>>", {0}},
      {"i0", {0}},
      {"i65", {0}},
      {"f80", {0}},
      {"complex<i8>", {0}},
  };
  for (size_t i = 0; i < COUNT_OF(cases); ++i) {
    Element actual = elementOf(parseType(context, cases[i].type)), expected = cases[i].element;
    checkThat(actual.kind == expected.kind && actual.storage == expected.storage &&
                  actual.bits == expected.bits && actual.size == expected.size,
              cases[i].type, __FILE__, __LINE__);
  }
}

static void expectData(MlirAttribute attribute, MlirStringRef rowMajor) {
  PrerunTensor tensor;
  Buffer *owner;
  char bytes[64];
  if (CHECK(isOk(attributeReadData(attribute, location, &tensor, &owner))) &&
      CHECK_EQUAL(tensorByteSize(&tensor), rowMajor.length)) {
    tensorGather(&tensor, 0, prerunTensorGetNumElements(&tensor), bytes);
    if (!CHECK(memcmp(bytes, rowMajor.data, rowMajor.length) == 0))
      mlirAttributeDump(attribute);
  }
  bufferRelease(owner);
}

static void expectBothWays(const char *source, MlirStringRef rowMajor) {
  MlirAttribute attribute = parseAttribute(context, source);
  MlirType type = scalarAttributeType(attribute);
  if (mlirTypeIsNull(type))
    type = mlirAttributeGetType(attribute);
  expectData(attribute, rowMajor);
  checkThat(mlirAttributeEqual(attributeFromData(type, rowMajor.data, false), attribute), source,
            __FILE__, __LINE__);
  if (!mlirTypeIsAShaped(type))
    return;
  if (mlirDenseElementsAttrIsSplat(attribute))
    CHECK(mlirAttributeEqual(attributeFromData(type, rowMajor.data, true), attribute));
  expectData(attributeFromBuffer(type, text("copy"), rowMajor.data, NULL), rowMajor);
}

static void checkInline(void) {
  expectBothWays("dense<[1, 0, 0, 1, 1, 0, 1, 0, 0, 1]> : tensor<10xi1>",
                 BYTES("\1\0\0\1\1\0\1\0\0\1"));
  expectBothWays("dense<[1, 0, 0]> : tensor<3xi1>", BYTES("\1\0\0"));
  expectBothWays("dense<true> : tensor<9xi1>", BYTES("\1\1\1\1\1\1\1\1\1"));
  expectBothWays("dense<true> : tensor<3xi1>", BYTES("\1\1\1"));
  expectBothWays("dense<false> : tensor<2xi1>", BYTES("\0\0"));
  expectBothWays("dense<true> : tensor<i1>", BYTES("\1"));
  expectBothWays("dense<[-2, 7]> : tensor<2xi4>", BYTES("\16\7"));
  expectBothWays("dense<[-1, 2]> : tensor<2xi12>", BYTES("\377\17\2\0"));
  expectBothWays("dense<[-1, 2]> : tensor<2xi24>", BYTES("\377\377\377\0\2\0\0\0"));
  expectBothWays("dense<-2> : tensor<2xi20>", BYTES("\376\377\17\0\376\377\17\0"));
  expectBothWays("dense<[-1]> : vector<1xi48>", BYTES("\377\377\377\377\377\377\0\0"));
  expectBothWays("dense<[(1.0, -2.0), (0.0, 2.0)]> : tensor<2xcomplex<f16>>",
                 BYTES("\0\x3c\0\xc0\0\0\0\x40"));
  expectBothWays("dense<> : tensor<2x0xi1>", BYTES(""));
  expectBothWays("dense<> : tensor<0x4611686018427387904x4xf32>", BYTES(""));
  expectBothWays("true", BYTES("\1"));
  expectBothWays("-1 : i24", BYTES("\377\377\377\0"));
  expectBothWays("[1.0 : f16, -2.0 : f16]", BYTES("\0\x3c\0\xc0"));
}

static void checkSparse(void) {
  const struct {
    const char *source;
    MlirStringRef rowMajor;
  } cases[] = {
      {"sparse<[[0, 1], [1, 2]], [5, 6]> : tensor<2x3xi8>", BYTES("\0\5\0\0\0\6")},
      {"sparse<[[1, 1]], [5]> : tensor<2x2xi8>", BYTES("\0\0\0\5")},
      {"sparse<[2, 0], true> : tensor<3xi1>", BYTES("\1\0\1")},
      {"sparse<[1, 1], [5, 6]> : tensor<2xi8>", BYTES("\0\5")},
      {"sparse<1, 7> : tensor<2x2xi8>", BYTES("\0\0\0\7")},
      {"sparse<> : tensor<2xi16>", BYTES("\0\0\0\0")},
  };
  for (size_t i = 0; i < COUNT_OF(cases); ++i)
    expectData(parseAttribute(context, cases[i].source), cases[i].rowMajor);
}

static MlirAttribute resource(const char *type, MlirStringRef blob) {
  return mlirUnmanagedDenseResourceElementsAttrGet(
      parseType(context, type), text("blob"), (void *)blob.data, blob.length, 1, false, NULL, NULL);
}

static void expectStatus(MlirAttribute attribute, Status expected) {
  PrerunTensor tensor;
  Buffer *owner;
  Status status = attributeReadData(attribute, location, &tensor, &owner);
  CHECK_EQUAL(status.code, expected.code);
  CHECK_EQUAL(status.reason, expected.reason);
  CHECK(owner == NULL);
}

static void checkResources(void) {
  expectData(resource("tensor<4xi1>", BYTES("\1\0\377\2")), BYTES("\1\0\1\1"));
  expectData(resource("tensor<9xi4>", BYTES("\1\2\3\4\5\6\7\7\376")), BYTES("\1\2\3\4\5\6\7\7\16"));
  expectData(resource("tensor<9xi4>", BYTES("\370\2\3\4\5\6\7\7\7")), BYTES("\10\2\3\4\5\6\7\7\7"));
  expectData(resource("tensor<1xi12>", BYTES("\377\377")), BYTES("\377\17"));
  expectData(resource("tensor<1xi20>", BYTES("\377\377\377")), BYTES("\377\377\17\0"));
  expectData(resource("tensor<1xcomplex<f4E2M1FN>>", BYTES("\361\362")), BYTES("\1\2"));

  expectStatus(resource("tensor<2xi16>", BYTES("ab")), STATUS_ERROR);
  CHECK_ERROR("holds 2 bytes, but tensor<2xi16> takes 4");
  expectStatus(resource("tensor<1xi8>", BYTES("ab")), STATUS_ERROR);
  CHECK_ERROR("holds 2 bytes");
  expectStatus(resource("tensor<16xi1>", BYTES("ab")), STATUS_ERROR);
  CHECK_ERROR("takes 16");
  expectStatus(resource("tensor<4294967296x4294967296xi8>", BYTES("")), STATUS_ERROR);
  CHECK_ERROR("takes at least");
  expectStatus(resource("tensor<?xi8>", BYTES("ab")), staysFor(REASON_UNSUPPORTED_TYPE));
  expectStatus(parseAttribute(context, "dense_resource<gone> : tensor<2xi8>"),
               staysFor(REASON_ELIDED));

  const char *unsupported[] = {"dense<1> : tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xi8>",
                               "dense<1> : tensor<4294967296x4294967296xi8>",
                               "dense<1> : vector<[4]xi8>",
                               "dense<1.0> : tensor<2xf128>",
                               "sparse<[0], [1.0]> : tensor<2xf8E8M0FNU>",
                               "array<i8: 1, 2>",
                               "unit"};
  for (size_t i = 0; i < COUNT_OF(unsupported); ++i)
    expectStatus(parseAttribute(context, unsupported[i]), staysFor(REASON_UNSUPPORTED_TYPE));
}

static void *dataOfResource(const char *type, const void *data, Buffer *owner) {
  PrerunTensor tensor = {0};
  Buffer *view;
  CHECK(
      isOk(attributeReadData(attributeFromBuffer(parseType(context, type), text("w"), data, owner),
                             location, &tensor, &view)));
  bufferRelease(view);
  return tensor.data;
}

int main(void) {
  context = createTestContext();
  location = mlirLocationUnknownGet(context);
  checkFloatFormats();
  checkElements();
  checkInline();
  checkSparse();
  checkResources();

  Buffer *buffer = bufferAllocate(16);
  memset(buffer->data, 1, buffer->size);
  CHECK(dataOfResource("tensor<2xf32>", buffer->data, buffer) == buffer->data);
  CHECK(dataOfResource("tensor<9xi1>", buffer->data, buffer) == buffer->data);
  CHECK((uintptr_t)dataOfResource("tensor<2xf32>", buffer->data + 1, buffer) % sizeof(float) == 0);
  CHECK_EQUAL(buffer->references, 3);
  mlirContextDestroy(context);
  CHECK_EQUAL(buffer->references, 1);
  bufferRelease(buffer);
  return finishChecks();
}
