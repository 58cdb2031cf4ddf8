// Defines a real MLIR dialect from a table of op descriptors, and builds its ops. The table gives
// each op its syntax, verifier, folder and reference page; docs/c-api.md shows how.

#ifndef PRERUN_C_DIALECT_H
#define PRERUN_C_DIALECT_H

#include "prerun-c/OpDescriptor.h"

#include "mlir-c/Rewrite.h"

#ifdef __cplusplus
extern "C" {
#endif

/// A type without parameters, written `!dialect.name`.
typedef struct PrerunTypeDescriptor {
  const char *name;
  /// For the reference page. May be null.
  const char *summary;
} PrerunTypeDescriptor;

/// It and all that it points to must live as long as the process.
typedef struct PrerunDialectDescriptor {
  const char *name;
  /// For the reference page. May be null.
  const char *summary;
  /// As in the error "unknown shape type". Null means the dialect's name.
  const char *typeNoun;
  const PrerunTypeDescriptor *types;
  intptr_t numTypes;
  const PrerunOpDescriptor *ops;
  intptr_t numOps;
} PrerunDialectDescriptor;

/// Registers the descriptors of the dialect's ops, and adds the dialect to `registry`, unless that
/// has one of its name. Fails if the table is malformed or an op cannot be registered.
PRERUN_CAPI_EXPORTED MlirLogicalResult prerunDialectInsert(const PrerunDialectDescriptor *dialect,
                                                           MlirDialectRegistry registry);

/// As above, but loads the dialect into `context`. Null on failure, and if the context has loaded
/// another dialect of that name.
PRERUN_CAPI_EXPORTED MlirDialect prerunDialectLoad(const PrerunDialectDescriptor *dialect,
                                                   MlirContext context);

/// Loads the dialect, and returns its type of that name. Null if there is none.
PRERUN_CAPI_EXPORTED MlirType prerunDialectGetType(const PrerunDialectDescriptor *dialect,
                                                   MlirContext context, MlirStringRef name);

/// Writes the dialect's reference page, as Markdown, in pieces.
PRERUN_CAPI_EXPORTED void prerunDialectPrintReference(const PrerunDialectDescriptor *dialect,
                                                      MlirStringCallback callback, void *userData);

/// Set `value`, or for a mutable attribute `attribute`, or for an absent input neither.
typedef struct PrerunOpInput {
  MlirValue value;
  MlirAttribute attribute;
} PrerunOpInput;

/// Builds and verifies the op `opName` at the builder's insertion point, and its block owns it.
/// `inputs`, `attributes` and `resultTypes` have one entry for each that the descriptor lists.
///
/// A null result type leaves out an optional output. Any other output then has the type of the
/// input that it views, or the first that its descriptor allows. Null for `resultTypes` gives every
/// output such a type. The shape function then makes the types more exact.
///
/// Writes the results that are not intermediate to `results`, and returns how many there are.
/// Returns -1 after an error at `location`, and then builds nothing.
PRERUN_CAPI_EXPORTED intptr_t prerunDialectBuildOp(const PrerunDialectDescriptor *dialect,
                                                   MlirRewriterBase builder, MlirLocation location,
                                                   MlirStringRef opName,
                                                   const PrerunOpInput *inputs,
                                                   const MlirAttribute *attributes,
                                                   const MlirType *resultTypes, MlirValue *results);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_C_DIALECT_H
