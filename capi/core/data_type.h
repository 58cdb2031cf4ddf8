// The rows of the data type table, and how any element type is held in host memory.

#ifndef PRERUN_CORE_DATA_TYPE_H
#define PRERUN_CORE_DATA_TYPE_H

#include "prerun-c/DataType.h"

/// What a float format does with its largest and smallest encodings.
typedef enum {
  /// Infinities and NaNs as in IEEE 754.
  FLOAT_IEEE,
  /// No infinity; all ones in exponent and mantissa is NaN.
  FLOAT_NAN_ALL_ONES,
  /// No infinity; the encoding of -0 is NaN.
  FLOAT_NAN_NEGATIVE_ZERO,
  /// Neither infinity nor NaN.
  FLOAT_FINITE,
  /// A bare exponent: no sign, no zero, and all ones is NaN.
  FLOAT_EXPONENT_ONLY
} FloatSpecials;

typedef struct {
  uint8_t exponentBits;
  uint8_t mantissaBits;
  int16_t bias;
  FloatSpecials specials;
} FloatFormat;

/// Null for a type that is not a real float.
const FloatFormat *dataTypeFloatFormat(PrerunDataType type);

typedef enum { ELEMENT_NONE, ELEMENT_INTEGER, ELEMENT_FLOAT, ELEMENT_COMPLEX } ElementKind;

/// An element type in host memory. This covers more than PrerunDataType does: integers of any
/// width up to 64, complex numbers of any float, and quantised types, as their storage type.
typedef struct {
  /// ELEMENT_NONE for a type that cannot be held.
  ElementKind kind;
  /// The type itself if the table has it, or else an integer of `size` bytes.
  PrerunDataType storage;
  /// The bits that carry the value; the others are zero.
  uint8_t bits;
  /// 1, 2, 4, 8 or 16 bytes.
  uint8_t size;
} Element;

/// `type` is an element type, or a shaped type, whose element type is taken.
Element elementOf(MlirType type);

Element dataTypeElement(PrerunDataType type);
bool dataTypeIsUnsigned(PrerunDataType type);

/// The bits of one element in safetensors and in DLPack: a byte for bool, and otherwise its width.
unsigned dataTypeBitsInFile(PrerunDataType type);
static inline bool dataTypePacks(PrerunDataType type) { return dataTypeBitsInFile(type) < 8; }

uint8_t dataTypeDLPackCode(PrerunDataType type);
PrerunDataType dataTypeFromDLPack(uint8_t code, uint8_t bits);

/// The element type of `type`, or its storage type if that is quantised.
MlirType storedTypeOf(MlirType type);

/// The same, but `uiN` for a quantised type whose storage is unsigned, as TOSA has it.
MlirType tosaStoredTypeOf(MlirType type);

/// 0 unless the type has a static shape and a known element type.
int64_t bytesOfType(MlirType type);

#endif // PRERUN_CORE_DATA_TYPE_H
