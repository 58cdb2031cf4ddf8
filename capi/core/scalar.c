#include "prerun-c/Scalar.h"

#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "capi/core/ir.h"

#include <inttypes.h>

static bool isSigned(Element element) {
  return element.kind == ELEMENT_INTEGER && element.storage != PRERUN_BOOL &&
         !dataTypeIsUnsigned(element.storage);
}

/// The low `element.bits` of `value`, extended as the element's sign asks.
static uint64_t extend(uint64_t value, Element element) {
  unsigned spare = 64U - element.bits;
  return isSigned(element) ? (uint64_t)((int64_t)(value << spare) >> spare)
                           : value << spare >> spare;
}

static Status rejectAttribute(MlirAttribute attribute, MlirLocation location) {
  // Printing the elements of a tensor could take gigabytes.
  bool isTensor = !mlirAttributeIsNull(attribute) && mlirAttributeIsAElements(attribute);
  char *text = isTensor ? typeToText(mlirAttributeGetType(attribute)) : attributeToText(attribute);
  errorAt(location, "attribute %s'%s' is not a scalar", isTensor ? "of type " : "", text);
  free(text);
  return STATUS_ERROR;
}

MlirLogicalResult prerunScalarFromAttribute(MlirAttribute attribute, MlirLocation location,
                                            PrerunScalar *scalar) {
  memset(scalar, 0, sizeof *scalar);
  MlirType type = scalarAttributeType(attribute);
  if (mlirTypeIsNull(type))
    return logicalResult(rejectAttribute(attribute, location));
  Element element = dataTypeElement(prerunDataTypeFromType(type, location));
  if (element.kind == ELEMENT_NONE)
    return mlirLogicalResultFailure();
  PrerunTensor tensor;
  Buffer *owner;
  if (failed(attributeReadData(attribute, location, &tensor, &owner)))
    return logicalResult(errorAt(location, "there is no memory to read a scalar"));
  scalar->dataType = element.storage;
  memcpy(&scalar->as, tensor.data, element.size);
  bufferRelease(owner);
  if (element.kind == ELEMENT_INTEGER)
    scalar->as.unsignedInteger = extend(scalar->as.unsignedInteger, element);
  return mlirLogicalResultSuccess();
}

MlirAttribute prerunScalarToAttribute(PrerunScalar scalar, MlirLocation location) {
  MlirType type = prerunDataTypeToType(scalar.dataType, location);
  if (mlirTypeIsNull(type))
    return mlirAttributeGetNull();
  Element element = dataTypeElement(scalar.dataType);
  if (element.storage == PRERUN_BOOL || (element.kind != ELEMENT_INTEGER && element.bits >= 16))
    return attributeFromData(type, &scalar.as, true);

  uint64_t value =
      element.kind == ELEMENT_INTEGER ? scalar.as.unsignedInteger : scalar.as.floatBits;
  if (extend(value, element) != value) {
    errorAt(location,
            isSigned(element) ? "%" PRId64 " does not fit %.*s" : "%" PRIu64 " does not fit %.*s",
            value, REF_ARGS(prerunDataTypeGetName(scalar.dataType)));
    return mlirAttributeGetNull();
  }
  value &= UINT64_MAX >> (64U - element.bits);
  return attributeFromData(type, &value, true);
}
