// The `ts` dialect's handle, types and builders.

#include "dialect/ts/ts.h"

#include "capi/bridge/dialect.h"

const PrerunDialectDescriptor *prerunTsGetDialect(void) { return &tsDialect; }

static void insert(MlirDialectRegistry registry) { prerunDialectInsert(&tsDialect, registry); }
static MlirDialect load(MlirContext context) { return prerunDialectLoad(&tsDialect, context); }
static MlirStringRef getNamespace(void) { return ref(tsDialect.name); }

// NOLINTNEXTLINE(bugprone-reserved-identifier): MLIR's name for a dialect's handle.
MlirDialectHandle mlirGetDialectHandle__ts__(void) {
  static const BridgeDialectHandle handle = {insert, load, getNamespace};
  return (MlirDialectHandle){&handle};
}

MlirType prerunTsShapeTypeGet(MlirContext context) {
  return prerunDialectGetType(&tsDialect, context, ref("shape"));
}

MlirType prerunTsPartialShapeTypeGet(MlirContext context) {
  return prerunDialectGetType(&tsDialect, context, ref("partial_shape"));
}

/// Asked first, so that a question does not load the dialect.
static bool isOfDialect(MlirType type) {
  return refEquals(mlirDialectGetNamespace(mlirTypeGetDialect(type)), "ts");
}

bool prerunTypeIsATsShape(MlirType type) {
  return isOfDialect(type) && mlirTypeEqual(type, prerunTsShapeTypeGet(mlirTypeGetContext(type)));
}

bool prerunTypeIsATsPartialShape(MlirType type) {
  return isOfDialect(type) &&
         mlirTypeEqual(type, prerunTsPartialShapeTypeGet(mlirTypeGetContext(type)));
}

const PrerunOpDescriptor *tsDescriptorOf(MlirOperation op) {
  MlirStringRef name = opName(op);
  return refStartsWith(name, "ts.") ? prerunOpDescriptorLookup(name) : NULL;
}

static MlirValue buildConstant(MlirRewriterBase builder, MlirLocation location, const char *name,
                               intptr_t rank, const int64_t *extents) {
  MlirValue result = {NULL};
  if (rank < 0 || rank > MAX_SHAPE_RANK) {
    errorAt(location, "a shape's rank is from 0 to %d, not %td", MAX_SHAPE_RANK, rank);
    return result;
  }
  PartialShape shape = {.rank = (int)rank};
  for (int d = 0; d < shape.rank; ++d)
    shape.extents[d] = extents[d];
  MlirAttribute value = shapeToAttribute(&shape, mlirLocationGetContext(location));
  prerunDialectBuildOp(&tsDialect, builder, location, ref(name), NULL, &value, NULL, &result);
  return result;
}

MlirValue prerunTsBuildShape(MlirRewriterBase builder, MlirLocation location, intptr_t rank,
                             const int64_t *extents) {
  return buildConstant(builder, location, "ts.build_shape", rank, extents);
}

MlirValue prerunTsBuildPartialShape(MlirRewriterBase builder, MlirLocation location, intptr_t rank,
                                    const int64_t *extents) {
  return rank == UNKNOWN
             ? buildConstant(builder, location, "ts.build_unranked_partial_shape", 0, NULL)
             : buildConstant(builder, location, "ts.build_partial_shape", rank, extents);
}
