// Questions about a value or an op. Errors go to the location of the value or op that was asked
// about. A null value or op gets the answer for an error, without a diagnostic.

#ifndef PRERUN_C_VALUE_H
#define PRERUN_C_VALUE_H

#include "prerun-c/Parameters.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The extent of a dynamic dimension.
#define PRERUN_DYNAMIC_EXTENT (-1)

/// Returns the rank, and writes the first `capacity` extents to `shape`. An integer, float or
/// complex number has rank 0. For an unranked or any other type, emits an error and returns -1.
PRERUN_CAPI_EXPORTED intptr_t prerunValueGetShape(MlirValue value, intptr_t capacity,
                                                  int64_t *shape);

/// The data type of the value or of its elements; for a quantised type, of its storage. If there is
/// none, emits an error that names the type and returns PRERUN_UNDEFINED.
PRERUN_CAPI_EXPORTED PrerunDataType prerunValueGetDataType(MlirValue value);

/// The data behind a value.
typedef struct PrerunParameter {
  /// The global's symbol, the resource's key or the argument's prerun.param. Empty for an inline
  /// constant. The text lives as long as the context.
  MlirStringRef name;
  /// A read-only view, row-major or a splat, that lives until the parameter is released or the
  /// context destroyed. An element type without a data type, such as i48, is zero-extended to the
  /// next integer.
  PrerunTensor tensor;
  void *owner;
} PrerunParameter;

typedef enum PrerunParameterStatus {
  /// Name and data are filled in.
  PRERUN_PARAMETER_FOUND,
  /// Only the name is: the resource is elided, the value is external and no store was given, or no
  /// host tensor can hold it.
  PRERUN_PARAMETER_NO_DATA,
  /// The value is not a constant, a load of an immutable global or an argument with prerun.param.
  PRERUN_PARAMETER_NONE,
  /// The data is missing from the store, does not match the value's type or does not fit in memory.
  /// An error that names it has been emitted.
  PRERUN_PARAMETER_ERROR
} PrerunParameterStatus;

/// `store`, which may be null, has the data of extern globals and of arguments. The data is copied
/// only where its layout is not the host's. Finding a global takes time linear in the module's
/// symbols. Release `parameter` whatever the status.
PRERUN_CAPI_EXPORTED PrerunParameterStatus prerunValueGetParameter(MlirValue value,
                                                                   PrerunParameterStore store,
                                                                   PrerunParameter *parameter);
PRERUN_CAPI_EXPORTED void prerunParameterRelease(PrerunParameter *parameter);

/// The op that defines operand `index`. Null for a block argument, and after an error for a bad
/// index.
PRERUN_CAPI_EXPORTED MlirOperation prerunOperationGetInputDefiningOp(MlirOperation op,
                                                                     intptr_t index);

/// Returns how many uses result `index` has, and writes the first `capacity` to `uses`, in the
/// order in which the IR prints. Each gives its user and operand number. -1 after an error for a
/// bad index. It updates MLIR's cached op order, so no other thread may be using those blocks.
PRERUN_CAPI_EXPORTED intptr_t prerunOperationGetOutputUses(MlirOperation op, intptr_t index,
                                                           intptr_t capacity, MlirOpOperand *uses);

/// The user of the first of those uses. Null for an unused result, and after an error for a bad
/// index.
PRERUN_CAPI_EXPORTED MlirOperation prerunOperationGetOutputFirstUser(MlirOperation op,
                                                                     intptr_t index);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_C_VALUE_H
