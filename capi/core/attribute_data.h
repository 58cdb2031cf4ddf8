// Moves tensor data between MLIR's attributes and host memory, whose layouts differ for i1 and for
// odd widths.

#ifndef PRERUN_CORE_ATTRIBUTE_DATA_H
#define PRERUN_CORE_ATTRIBUTE_DATA_H

#include "capi/core/buffer.h"
#include "capi/core/ir.h"
#include "prerun-c/Tensor.h"

/// Views a scalar attribute (integer, float, #complex.number, or the [re, im] of complex.constant)
/// as rank 0, or dense, sparse or resource elements, in the layout of elementOf(). The tensor is
/// row-major or a splat. It copies only where the layouts differ. On success, `*owner` is a
/// reference to release, and the data lives as long as both it and the context.
/// A deferred resource is filled first.
/// A resource of the wrong size is an error. Otherwise the reason is REASON_ELIDED for a resource
/// without a blob, REASON_UNSUPPORTED_TYPE for what no host tensor can hold, or REASON_MEMORY.
MUST_USE Status attributeReadData(MlirAttribute attribute, MlirLocation location,
                                  PrerunTensor *tensor, Buffer **owner);

/// The type of a scalar attribute of any of those forms. Null for other attributes.
MlirType scalarAttributeType(MlirAttribute attribute);

/// The type of an elements attribute, or of a scalar one.
static inline MlirType attributeValueType(MlirAttribute attribute) {
  return mlirAttributeIsAElements(attribute) ? mlirAttributeGetType(attribute)
                                             : scalarAttributeType(attribute);
}

/// Fails for a resource whose blob does not have its type's size. Takes constant time.
MUST_USE Status attributeCheckSize(MlirAttribute attribute, MlirLocation location);

/// Copies row-major `data` into an inline attribute: dense elements for a static shaped `type`,
/// and for a scalar `type` the attribute that its constant op takes. With `isSplat`, `data` holds
/// one element. The element type is not quantised.
MlirAttribute attributeFromData(MlirType type, const void *data, bool isSplat);

/// A dense_resource over row-major `data`; it retains `owner`. MLIR makes `name` unique. It copies
/// only misaligned data and widths such as i24, and gives null if there is no memory for that.
MlirAttribute attributeFromBuffer(MlirType type, MlirStringRef name, const void *data,
                                  Buffer *owner);

/// As attributeFromBuffer, but misaligned data is not copied. Stock passes must not see the result.
MlirAttribute attributeFromMisalignedBuffer(MlirType type, MlirStringRef name, const void *data,
                                            Buffer *owner);

#endif // PRERUN_CORE_ATTRIBUTE_DATA_H
