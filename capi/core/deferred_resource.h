// Resources whose data is another tensor's, in another float type, and has not been computed. The
// evaluator reads the source and converts as it goes, so a weight that is only folded or exported
// is never copied. Until it is filled, MLIR sees a resource without a blob.

#ifndef PRERUN_CORE_DEFERRED_RESOURCE_H
#define PRERUN_CORE_DEFERRED_RESOURCE_H

#include "capi/core/buffer.h"
#include "capi/core/ir.h"
#include "prerun-c/Tensor.h"

/// The row-major elements of `source` as those of `type`, in new memory. Null if there is none.
typedef Buffer *Converter(const PrerunTensor *source, Buffer *owner, MlirType type);

/// It retains `owner`, which holds the row-major `source`. MLIR makes `name` unique.
MlirAttribute resourceDefer(MlirType type, MlirStringRef name, const PrerunTensor *source,
                            Buffer *owner, Converter *convert);

bool resourceIsDeferred(MlirAttribute attribute);

/// Lends the buffer that holds `*source`. Null unless `attribute` is a deferred resource.
Buffer *resourceGetSource(MlirAttribute attribute, PrerunTensor *source);

/// Computes the blob, after which the resource is an ordinary one. Does nothing to any other
/// attribute. The only reason to fail is REASON_MEMORY.
MUST_USE Status resourceFill(MlirAttribute attribute);

/// Lets go of the source, so that the resource never gets a blob. Does nothing to any other
/// attribute. Each deferred resource must be filled or abandoned.
void resourceAbandon(MlirAttribute attribute);

#endif // PRERUN_CORE_DEFERRED_RESOURCE_H
