// Loads, queries and builds `ts` through the public API alone.
// RUN: test-ts_api

#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/BuiltinTypes.h"
#include "prerun-c/TsDialect.h"
#include "support/check.h"

static void checkHandleAndTypes(void) {
  MlirContext context = createTestContext();
  MlirDialectHandle handle = mlirGetDialectHandle__ts__();
  CHECK_TEXT(mlirDialectHandleGetNamespace(handle), "ts");
  intptr_t loaded = mlirContextGetNumLoadedDialects(context);
  CHECK(!prerunTypeIsATsShape(mlirIndexTypeGet(context)));
  CHECK_EQUAL(mlirContextGetNumLoadedDialects(context), loaded);

  mlirDialectHandleRegisterDialect(handle, context);
  MlirType shape = parseType(context, "!ts.shape");
  CHECK_TEXT(mlirDialectGetNamespace(mlirDialectHandleLoadDialect(handle, context)), "ts");
  CHECK(mlirTypeEqual(shape, prerunTsShapeTypeGet(context)));
  CHECK(prerunTypeIsATsShape(shape) && !prerunTypeIsATsPartialShape(shape));
  CHECK(prerunTypeIsATsPartialShape(prerunTsPartialShapeTypeGet(context)));
  mlirContextDestroy(context);
}

static void checkLookup(void) {
  const PrerunOpDescriptor *op = prerunOpDescriptorLookup(text("ts.get_dimension"));
  if (!CHECK(op != NULL))
    return;
  CHECK_EQUAL(prerunOpDescriptorFindInput(op, text("index")), 1);
  CHECK_EQUAL(prerunOpDescriptorFindOutput(op, text("result")), 0);
  CHECK_EQUAL(prerunOpDescriptorFindAttribute(op, text("index")), -1);
  CHECK(op->inputs[1].isMutableAttribute);
  CHECK(prerunOpDescriptorLookup(text("ts.get")) == NULL);
}

static void checkBuilders(void) {
  MlirContext context = createTestContext();
  MlirLocation location = mlirLocationUnknownGet(context);
  MlirModule module = parseModule(context, "%0 = \"tosa.custom\"() {operator_name = \"\", "
                                           "domain_name = \"\", implementation_attrs = \"\"} "
                                           ": () -> tensor<?x?xf32>");
  MlirBlock body = mlirModuleGetBody(module);
  MlirValue tensor = mlirOperationGetResult(mlirBlockGetFirstOperation(body), 0), result;
  MlirRewriterBase builder = mlirIRRewriterCreate(context);
  const int64_t extents[] = {2, PRERUN_TS_UNKNOWN};
  CHECK(mlirValueIsNull(prerunTsBuildShape(builder, location, 1, extents)));
  CHECK_ERROR("no insertion point");
  mlirRewriterBaseSetInsertionPointToEnd(builder, body);

  CHECK(mlirValueIsNull(prerunTsBuildShape(builder, location, 2, extents)));
  CHECK_ERROR("negative extent -1");
  CHECK(mlirValueIsNull(prerunTsBuildShape(builder, location, PRERUN_TS_UNKNOWN, NULL)));
  CHECK_ERROR("rank is from 0 to 64");

  const PrerunDialectDescriptor *ts = prerunTsGetDialect();
  PrerunOpInput inputs[] = {{.value = prerunTsBuildShape(builder, location, 1, extents)},
                            {.attribute = parseAttribute(context, "0 : i32")}};
  CHECK_EQUAL(prerunDialectBuildOp(ts, builder, location, text("ts.get_dimension"), inputs, NULL,
                                   NULL, &result),
              1);
  prerunTsBuildPartialShape(builder, location, PRERUN_TS_UNKNOWN, NULL);
  inputs[0].value = tensor;
  inputs[1].value = prerunTsBuildPartialShape(builder, location, 2, extents);
  prerunDialectBuildOp(ts, builder, location, text("ts.ensure_shape"), inputs, NULL, NULL, &result);

  static CheckText printed;
  mlirOperationPrint(mlirModuleGetOperation(module), appendCheckText, &printed);
  const char *built = strstr(printed.data, "  %1 =");
  CHECK_TEXT(text(built ? built : ""),
             "  %1 = ts.build_shape [2]\n"
             "  %2 = ts.get_dimension %1, 0\n"
             "  %3 = ts.build_unranked_partial_shape\n"
             "  %4 = ts.build_partial_shape [2, -1]\n"
             "  %5 = ts.ensure_shape %0, %4 : tensor<?x?xf32>, !ts.partial_shape"
             " -> tensor<2x?xf32>\n"
             "}\n");
  mlirIRRewriterDestroy(builder);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
}

int main(void) {
  checkHandleAndTypes();
  checkLookup();
  checkBuilders();
  return finishChecks();
}
