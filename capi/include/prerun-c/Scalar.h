// One number with its data type, to and from MLIR's attributes, without changing a bit.

#ifndef PRERUN_C_SCALAR_H
#define PRERUN_C_SCALAR_H

#include "prerun-c/DataType.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct PrerunScalar {
  /// Says which member of `as` holds the value.
  PrerunDataType dataType;
  union {
    /// Every signed integer type, and index. Sign-extended.
    int64_t integer;
    uint64_t unsignedInteger;
    bool boolean;
    float float32;
    double float64;
    /// The encoding of a float of 16 bits or fewer.
    uint16_t floatBits;
    /// The real part, then the imaginary one.
    float complex64[2];
    double complex128[2];
  } as;
} PrerunScalar;

/// Reads an integer, bool or float attribute, a #complex.number, or the [re, im] that
/// complex.constant takes. For any other attribute, or a type that has no data type, emits an error
/// that names it at `location` (unless null).
PRERUN_CAPI_EXPORTED MlirLogicalResult prerunScalarFromAttribute(MlirAttribute attribute,
                                                                 MlirLocation location,
                                                                 PrerunScalar *scalar);

/// The attribute that arith.constant or complex.constant takes, in the context of `location`. Null,
/// after an error there, if MLIR lacks the data type or the value does not fit it.
PRERUN_CAPI_EXPORTED MlirAttribute prerunScalarToAttribute(PrerunScalar scalar,
                                                           MlirLocation location);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_C_SCALAR_H
