#include "capi/core/data_type.h"

#include "capi/core/ir.h"

#include "mlir-c/Dialect/Quant.h"

#include <dlpack/dlpack.h>

typedef struct {
  const char *name;
  const char *safetensorsName;
  /// Given as a number where it is newer than the oldest DLPack header that Prerun builds with.
  uint8_t dlpackCode;
  ElementKind kind;
  uint8_t bits;
  uint8_t size;
  bool isUnsigned;
  /// For a float, and for the parts of a complex number.
  bool (*isFloatType)(MlirType);
  MlirType (*getFloatType)(MlirContext);
  FloatFormat format;
} DataTypeInfo;

#define INTEGER(bits_, isUnsigned_)                                                                \
  .kind = ELEMENT_INTEGER, .bits = (bits_), .size = ((bits_) + 7) / 8, .isUnsigned = (isUnsigned_)
#define FLOAT_TYPE(Name) .isFloatType = mlirTypeIsA##Name, .getFloatType = mlir##Name##TypeGet
#define FLOAT(Name, bits_, ...)                                                                    \
  .kind = ELEMENT_FLOAT, .bits = (bits_), .size = ((bits_) + 7) / 8, FLOAT_TYPE(Name),             \
  .format = {__VA_ARGS__}
#define COMPLEX(Name, bits_)                                                                       \
  .kind = ELEMENT_COMPLEX, .bits = (bits_), .size = (bits_) / 8, FLOAT_TYPE(Name)

static const DataTypeInfo table[PRERUN_DATA_TYPE_END] = {
    [PRERUN_BOOL] = {"bool", "BOOL", 6, INTEGER(1, false)},
    [PRERUN_UINT8] = {"uint8", "U8", kDLUInt, INTEGER(8, true)},
    [PRERUN_INT8] = {"int8", "I8", kDLInt, INTEGER(8, false)},
    [PRERUN_UINT16] = {"uint16", "U16", kDLUInt, INTEGER(16, true)},
    [PRERUN_INT16] = {"int16", "I16", kDLInt, INTEGER(16, false)},
    [PRERUN_UINT32] = {"uint32", "U32", kDLUInt, INTEGER(32, true)},
    [PRERUN_INT32] = {"int32", "I32", kDLInt, INTEGER(32, false)},
    [PRERUN_UINT64] = {"uint64", "U64", kDLUInt, INTEGER(64, true)},
    [PRERUN_INT64] = {"int64", "I64", kDLInt, INTEGER(64, false)},
    [PRERUN_FLOAT32] = {"float32", "F32", kDLFloat, FLOAT(F32, 32, 8, 23, 127, FLOAT_IEEE)},
    [PRERUN_FLOAT64] = {"float64", "F64", kDLFloat, FLOAT(F64, 64, 11, 52, 1023, FLOAT_IEEE)},
    [PRERUN_COMPLEX64] = {"complex64", "C64", kDLComplex, COMPLEX(F32, 64)},
    [PRERUN_COMPLEX128] = {"complex128", NULL, kDLComplex, COMPLEX(F64, 128)},
    // The size of Paddle's string object. No host tensor holds one.
    [PRERUN_PSTRING] = {"pstring", NULL, .size = 48},
    [PRERUN_FLOAT16] = {"float16", "F16", kDLFloat, FLOAT(F16, 16, 5, 10, 15, FLOAT_IEEE)},
    [PRERUN_BFLOAT16] = {"bfloat16", "BF16", kDLBfloat, FLOAT(BF16, 16, 8, 7, 127, FLOAT_IEEE)},
    [PRERUN_FLOAT8_E4M3FN] = {"float8_e4m3fn", "F8_E4M3", 10,
                              FLOAT(Float8E4M3FN, 8, 4, 3, 7, FLOAT_NAN_ALL_ONES)},
    [PRERUN_FLOAT8_E5M2] = {"float8_e5m2", "F8_E5M2", 12,
                            FLOAT(Float8E5M2, 8, 5, 2, 15, FLOAT_IEEE)},
    [PRERUN_INDEX] = {"index", NULL, kDLInt, INTEGER(64, false)},
    [PRERUN_INT4] = {"int4", NULL, kDLInt, INTEGER(4, false)},
    [PRERUN_UINT4] = {"uint4", NULL, kDLUInt, INTEGER(4, true)},
    [PRERUN_FLOAT8_E4M3] = {"float8_e4m3", NULL, 8, FLOAT(Float8E4M3, 8, 4, 3, 7, FLOAT_IEEE)},
    [PRERUN_FLOAT8_E4M3FNUZ] = {"float8_e4m3fnuz", "F8_E4M3FNUZ", 11,
                                FLOAT(Float8E4M3FNUZ, 8, 4, 3, 8, FLOAT_NAN_NEGATIVE_ZERO)},
    [PRERUN_FLOAT8_E5M2FNUZ] = {"float8_e5m2fnuz", "F8_E5M2FNUZ", 13,
                                FLOAT(Float8E5M2FNUZ, 8, 5, 2, 16, FLOAT_NAN_NEGATIVE_ZERO)},
    [PRERUN_FLOAT8_E4M3B11FNUZ] = {"float8_e4m3b11fnuz", NULL, 9,
                                   FLOAT(Float8E4M3B11FNUZ, 8, 4, 3, 11, FLOAT_NAN_NEGATIVE_ZERO)},
    [PRERUN_FLOAT8_E3M4] = {"float8_e3m4", NULL, 7, FLOAT(Float8E3M4, 8, 3, 4, 3, FLOAT_IEEE)},
    [PRERUN_FLOAT8_E8M0FNU] = {"float8_e8m0fnu", "F8_E8M0", 14,
                               FLOAT(Float8E8M0FNU, 8, 8, 0, 127, FLOAT_EXPONENT_ONLY)},
    [PRERUN_FLOAT6_E2M3FN] = {"float6_e2m3fn", "F6_E2M3", 15,
                              FLOAT(Float6E2M3FN, 6, 2, 3, 1, FLOAT_FINITE)},
    [PRERUN_FLOAT6_E3M2FN] = {"float6_e3m2fn", "F6_E3M2", 16,
                              FLOAT(Float6E3M2FN, 6, 3, 2, 3, FLOAT_FINITE)},
    [PRERUN_FLOAT4_E2M1FN] = {"float4_e2m1fn", "F4", 17,
                              FLOAT(Float4E2M1FN, 4, 2, 1, 1, FLOAT_FINITE)},
};

static const DataTypeInfo *infoOf(PrerunDataType type) {
  return &table[(unsigned)type < PRERUN_DATA_TYPE_END ? type : PRERUN_UNDEFINED];
}

static MlirStringRef refOrEmpty(const char *text) { return ref(text ? text : ""); }

MlirStringRef prerunDataTypeGetName(PrerunDataType type) { return refOrEmpty(infoOf(type)->name); }

size_t prerunDataTypeGetSize(PrerunDataType type) { return infoOf(type)->size; }

unsigned prerunDataTypeGetBitWidth(PrerunDataType type) { return infoOf(type)->bits; }

MlirStringRef prerunDataTypeGetSafetensorsName(PrerunDataType type) {
  return refOrEmpty(infoOf(type)->safetensorsName);
}

PrerunDataType prerunDataTypeFromSafetensorsName(MlirStringRef name) {
  for (PrerunDataType type = 0; type < PRERUN_DATA_TYPE_END; ++type)
    if (table[type].safetensorsName && refEquals(name, table[type].safetensorsName))
      return type;
  return PRERUN_UNDEFINED;
}

const FloatFormat *dataTypeFloatFormat(PrerunDataType type) {
  return infoOf(type)->kind == ELEMENT_FLOAT ? &infoOf(type)->format : NULL;
}

bool dataTypeIsUnsigned(PrerunDataType type) { return infoOf(type)->isUnsigned; }

unsigned dataTypeBitsInFile(PrerunDataType type) {
  return type == PRERUN_BOOL ? 8 : infoOf(type)->bits;
}

uint8_t dataTypeDLPackCode(PrerunDataType type) { return infoOf(type)->dlpackCode; }

PrerunDataType dataTypeFromDLPack(uint8_t code, uint8_t bits) {
  for (PrerunDataType type = 0; type < PRERUN_DATA_TYPE_END; ++type)
    if (table[type].kind != ELEMENT_NONE && table[type].dlpackCode == code &&
        dataTypeBitsInFile(type) == bits)
      return type;
  return PRERUN_UNDEFINED;
}

static PrerunDataType findInteger(unsigned bits, bool isUnsigned) {
  if (bits == 1)
    return PRERUN_BOOL;
  for (PrerunDataType type = 0; type < PRERUN_DATA_TYPE_END; ++type)
    if (table[type].kind == ELEMENT_INTEGER && table[type].bits == bits &&
        table[type].isUnsigned == isUnsigned)
      return type;
  return PRERUN_UNDEFINED;
}

static PrerunDataType findFloat(ElementKind kind, MlirType floatType) {
  for (PrerunDataType type = 0; type < PRERUN_DATA_TYPE_END; ++type)
    if (table[type].kind == kind && table[type].isFloatType(floatType))
      return type;
  return PRERUN_UNDEFINED;
}

static PrerunDataType findType(MlirType type) {
  if (mlirTypeIsAInteger(type))
    return findInteger(mlirIntegerTypeGetWidth(type), mlirIntegerTypeIsUnsigned(type));
  if (mlirTypeIsAIndex(type))
    return PRERUN_INDEX;
  if (mlirTypeIsAComplex(type))
    return findFloat(ELEMENT_COMPLEX, mlirComplexTypeGetElementType(type));
  return findFloat(ELEMENT_FLOAT, type);
}

PrerunDataType prerunDataTypeFromType(MlirType type, MlirLocation location) {
  PrerunDataType found = mlirTypeIsNull(type) ? PRERUN_UNDEFINED : findType(type);
  if (found == PRERUN_UNDEFINED && !mlirLocationIsNull(location)) {
    char *text = typeToText(type);
    errorAt(location, "type '%s' has no Prerun data type", text);
    free(text);
  }
  return found;
}

MlirType prerunDataTypeToType(PrerunDataType type, MlirLocation location) {
  MlirContext context = mlirLocationGetContext(location);
  const DataTypeInfo *info = infoOf(type);
  switch (info->kind) {
  case ELEMENT_INTEGER:
    if (type == PRERUN_INDEX)
      return mlirIndexTypeGet(context);
    return info->isUnsigned ? mlirIntegerTypeUnsignedGet(context, info->bits)
                            : mlirIntegerTypeGet(context, info->bits);
  case ELEMENT_FLOAT:
    return info->getFloatType(context);
  case ELEMENT_COMPLEX:
    return mlirComplexTypeGet(info->getFloatType(context));
  case ELEMENT_NONE:
    break;
  }
  if (info->name)
    errorAt(location, "data type '%s' has no MLIR type", info->name);
  else
    errorAt(location, "%d is not a data type", (int)type);
  return (MlirType){NULL};
}

Element dataTypeElement(PrerunDataType type) {
  const DataTypeInfo *info = infoOf(type);
  return info->kind == ELEMENT_NONE ? (Element){ELEMENT_NONE, PRERUN_UNDEFINED, 0, 0}
                                    : (Element){info->kind, type, info->bits, info->size};
}

static Element heldInInteger(ElementKind kind, unsigned bits, bool isUnsigned) {
  unsigned storageBits = 8;
  while (storageBits < bits)
    storageBits *= 2;
  return (Element){kind, findInteger(storageBits, isUnsigned), (uint8_t)bits,
                   (uint8_t)(storageBits / 8)};
}

MlirType storedTypeOf(MlirType type) {
  type = elementTypeOf(type);
  // A calibrated type has no storage type.
  if (mlirTypeIsAQuantizedType(type) && !mlirTypeIsNull(mlirQuantizedTypeGetStorageType(type)))
    return mlirQuantizedTypeGetStorageType(type);
  return type;
}

MlirType tosaStoredTypeOf(MlirType type) {
  MlirType element = elementTypeOf(type), stored = storedTypeOf(type);
  if (mlirTypeEqual(element, stored) || mlirQuantizedTypeIsSigned(element))
    return stored;
  return mlirIntegerTypeUnsignedGet(mlirTypeGetContext(type), mlirIntegerTypeGetWidth(stored));
}

Element elementOf(MlirType type) {
  type = elementTypeOf(type);
  if (mlirTypeIsAF32(type))
    return dataTypeElement(PRERUN_FLOAT32);
  type = storedTypeOf(type);
  PrerunDataType found = findType(type);
  if (found != PRERUN_UNDEFINED)
    return dataTypeElement(found);
  if (mlirTypeIsAInteger(type)) {
    unsigned bits = mlirIntegerTypeGetWidth(type);
    if (bits > 0 && bits <= 64)
      return heldInInteger(ELEMENT_INTEGER, bits, mlirIntegerTypeIsUnsigned(type));
  } else if (mlirTypeIsAComplex(type)) {
    PrerunDataType part = findFloat(ELEMENT_FLOAT, mlirComplexTypeGetElementType(type));
    if (part != PRERUN_UNDEFINED)
      return heldInInteger(ELEMENT_COMPLEX, 16U * table[part].size, false);
  }
  return dataTypeElement(PRERUN_UNDEFINED);
}

int64_t bytesOfType(MlirType type) {
  return typeHasStaticShape(type) ? saturatingMultiply(typeElementCount(type), elementOf(type).size)
                                  : 0;
}
