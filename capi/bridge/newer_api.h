// The parts of MLIR 22's C API that Prerun uses and MLIR 21 lacks, where the bridge supplies them.

#ifndef PRERUN_BRIDGE_NEWER_API_H
#define PRERUN_BRIDGE_NEWER_API_H

#include "mlir-c/IR.h"
#include "llvm/Config/llvm-config.h"

/// Whether a tosa.const of a quantised type with unsigned storage takes unsigned values.
#define BRIDGE_TOSA_TAKES_UNSIGNED_STORAGE (LLVM_VERSION_MAJOR >= 22)

#if LLVM_VERSION_MAJOR >= 22
#include "mlir-c/Dialect/Bufferization.h"
#include "mlir-c/Dialect/Complex.h"
#else
#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Bufferization, bufferization);
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Complex, complex);

bool mlirAttributeIsAComplex(MlirAttribute attribute);
double mlirComplexAttrGetRealDouble(MlirAttribute attribute);
double mlirComplexAttrGetImagDouble(MlirAttribute attribute);
bool mlirOperationIsBeforeInBlock(MlirOperation op, MlirOperation other);

#ifdef __cplusplus
}
#endif
#endif

#endif // PRERUN_BRIDGE_NEWER_API_H
