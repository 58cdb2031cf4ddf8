// Element types, and their names in MLIR and in safetensors. All functions are thread-safe.

#ifndef PRERUN_C_DATATYPE_H
#define PRERUN_C_DATATYPE_H

#include "prerun-c/Support.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Names and values up to 19 are those of Paddle's `phi::DataType`. Values never change.
typedef enum PrerunDataType {
  PRERUN_UNDEFINED = 0,
  PRERUN_BOOL = 1,
  PRERUN_UINT8 = 2,
  PRERUN_INT8 = 3,
  PRERUN_UINT16 = 4,
  PRERUN_INT16 = 5,
  PRERUN_UINT32 = 6,
  PRERUN_INT32 = 7,
  PRERUN_UINT64 = 8,
  PRERUN_INT64 = 9,
  PRERUN_FLOAT32 = 10,
  PRERUN_FLOAT64 = 11,
  PRERUN_COMPLEX64 = 12,
  PRERUN_COMPLEX128 = 13,
  PRERUN_PSTRING = 14,
  PRERUN_FLOAT16 = 15,
  PRERUN_BFLOAT16 = 16,
  PRERUN_FLOAT8_E4M3FN = 17,
  PRERUN_FLOAT8_E5M2 = 18,
  /// Paddle's end marker, which is not a type.
  PRERUN_NUM_DATA_TYPES = 19,
  PRERUN_INDEX = 20,
  PRERUN_INT4 = 21,
  PRERUN_UINT4 = 22,
  PRERUN_FLOAT8_E4M3 = 23,
  PRERUN_FLOAT8_E4M3FNUZ = 24,
  PRERUN_FLOAT8_E5M2FNUZ = 25,
  PRERUN_FLOAT8_E4M3B11FNUZ = 26,
  PRERUN_FLOAT8_E3M4 = 27,
  PRERUN_FLOAT8_E8M0FNU = 28,
  PRERUN_FLOAT6_E2M3FN = 29,
  PRERUN_FLOAT6_E3M2FN = 30,
  PRERUN_FLOAT4_E2M1FN = 31,
  /// One past the last type.
  PRERUN_DATA_TYPE_END = 32
} PrerunDataType;

/// The lower-case name, such as "float32". The text is static, and empty for a value that names no
/// type.
PRERUN_CAPI_EXPORTED MlirStringRef prerunDataTypeGetName(PrerunDataType type);

/// The bytes that one element takes in a host tensor, or 0 for a value that names no type. Types
/// narrower than a byte take one byte each, zero-extended.
PRERUN_CAPI_EXPORTED size_t prerunDataTypeGetSize(PrerunDataType type);

/// The bits that carry one element's value: 1 for bool, 4 for int4, 64 for complex64.
PRERUN_CAPI_EXPORTED unsigned prerunDataTypeGetBitWidth(PrerunDataType type);

/// Signless and signed integers both give the signed data type. For a type that has no data type,
/// emits an error that names it at `location` (unless null) and returns PRERUN_UNDEFINED.
PRERUN_CAPI_EXPORTED PrerunDataType prerunDataTypeFromType(MlirType type, MlirLocation location);

/// Signed data types give signless integers. For a data type that MLIR lacks, emits an error that
/// names it at `location` and returns a null type. `location` also supplies the context.
PRERUN_CAPI_EXPORTED MlirType prerunDataTypeToType(PrerunDataType type, MlirLocation location);

/// PRERUN_UNDEFINED for a name that safetensors does not define.
PRERUN_CAPI_EXPORTED PrerunDataType prerunDataTypeFromSafetensorsName(MlirStringRef name);

/// Static text, which is empty for a type that safetensors lacks.
PRERUN_CAPI_EXPORTED MlirStringRef prerunDataTypeGetSafetensorsName(PrerunDataType type);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_C_DATATYPE_H
