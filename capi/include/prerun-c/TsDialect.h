// The `ts` dialect of tensor shapes; docs/ts-dialect.md is its reference.

#ifndef PRERUN_C_TSDIALECT_H
#define PRERUN_C_TSDIALECT_H

#include "prerun-c/Dialect.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The highest rank of a shape.
#define PRERUN_TS_MAX_RANK 64

/// An extent or a rank that a partial shape leaves open.
#define PRERUN_TS_UNKNOWN (-1)

PRERUN_CAPI_EXPORTED MlirDialectHandle mlirGetDialectHandle__ts__(void);

/// The op table, which is static. prerunDialectBuildOp builds any of its ops.
PRERUN_CAPI_EXPORTED const PrerunDialectDescriptor *prerunTsGetDialect(void);

/// These load the dialect.
PRERUN_CAPI_EXPORTED MlirType prerunTsShapeTypeGet(MlirContext context);
PRERUN_CAPI_EXPORTED MlirType prerunTsPartialShapeTypeGet(MlirContext context);

PRERUN_CAPI_EXPORTED bool prerunTypeIsATsShape(MlirType type);
PRERUN_CAPI_EXPORTED bool prerunTypeIsATsPartialShape(MlirType type);

/// Build a constant at the builder's insertion point. A partial shape's rank and extents may be
/// PRERUN_TS_UNKNOWN. Null after an error at `location`.
PRERUN_CAPI_EXPORTED MlirValue prerunTsBuildShape(MlirRewriterBase builder, MlirLocation location,
                                                  intptr_t rank, const int64_t *extents);
PRERUN_CAPI_EXPORTED MlirValue prerunTsBuildPartialShape(MlirRewriterBase builder,
                                                         MlirLocation location, intptr_t rank,
                                                         const int64_t *extents);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_C_TSDIALECT_H
