#include "capi/bridge/newer_api.h"

#if LLVM_VERSION_MAJOR < 22
#include "mlir/CAPI/Registration.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"

using namespace mlir;

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Bufferization, bufferization,
                                      bufferization::BufferizationDialect)
MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Complex, complex, complex::ComplexDialect)

bool mlirAttributeIsAComplex(MlirAttribute attribute) {
  return isa<complex::NumberAttr>(unwrap(attribute));
}

double mlirComplexAttrGetRealDouble(MlirAttribute attribute) {
  return cast<complex::NumberAttr>(unwrap(attribute)).getReal().convertToDouble();
}

double mlirComplexAttrGetImagDouble(MlirAttribute attribute) {
  return cast<complex::NumberAttr>(unwrap(attribute)).getImag().convertToDouble();
}

bool mlirOperationIsBeforeInBlock(MlirOperation op, MlirOperation other) {
  return unwrap(op)->isBeforeInBlock(unwrap(other));
}
#endif
