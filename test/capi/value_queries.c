// RUN: test-value_queries
// Shapes, data types, definitions, users and the parameters behind values.

#include "prerun-c/DLPack.h"
#include "prerun-c/Value.h"
#include "support/check.h"

#include "mlir-c/BuiltinAttributes.h"

static MlirContext context;
static MlirModule module;
static const PrerunParameterStore noStore = {NULL};

typedef struct {
  const char *id;
  MlirOperation found;
} Search;

static MlirWalkResult matchId(MlirOperation op, void *userData) {
  Search *search = userData;
  if (!mlirAttributeIsNull(mlirOperationGetAttributeByName(op, text(search->id))))
    search->found = op;
  return MlirWalkResultAdvance;
}

/// The op that has an attribute of this name.
static MlirOperation op(const char *id) {
  Search search = {id, {NULL}};
  mlirOperationWalk(mlirModuleGetOperation(module), matchId, &search, MlirWalkPreOrder);
  exitUnlessParsed(!mlirOperationIsNull(search.found), id);
  return search.found;
}

static MlirValue result(const char *id) { return mlirOperationGetResult(op(id), 0); }

static MlirValue argument(intptr_t index) {
  return mlirBlockGetArgument(mlirRegionGetFirstBlock(mlirOperationGetRegion(op("main"), 0)),
                              index);
}

static void checkShapesAndTypes(void) {
  module = parseModule(context, "func.func @f(%0: tensor<2x?x0xbf16>, %1: index, %2: memref<5xui8>,"
                                "  %3: tensor<*xf32>, %4: !async.token, %5: vector<2x[4]xi24>,"
                                "  %6: tensor<3x!quant.uniform<i8:f32, 0.5>>) attributes {main} {"
                                "  return }");
  int64_t shape[4] = {7, 7, 7, 7};
  CHECK_EQUAL(prerunValueGetShape(argument(0), 0, NULL), 3);
  CHECK_EQUAL(prerunValueGetShape(argument(0), 2, shape), 3);
  CHECK(shape[0] == 2 && shape[1] == PRERUN_DYNAMIC_EXTENT && shape[2] == 7);
  CHECK_EQUAL(prerunValueGetShape(argument(1), 4, shape), 0);
  CHECK(prerunValueGetShape(argument(2), 4, shape) == 1 && shape[0] == 5);
  CHECK_EQUAL(prerunValueGetShape(argument(3), 4, shape), -1);
  CHECK_ERROR("'tensor<*xf32>' has no known shape");
  CHECK_EQUAL(prerunValueGetShape(argument(4), 4, shape), -1);
  CHECK_ERROR("'!async.token' has no known shape");
  CHECK(prerunValueGetShape(argument(5), 4, shape) == 2 && shape[1] == PRERUN_DYNAMIC_EXTENT);
  CHECK_EQUAL(prerunValueGetShape((MlirValue){NULL}, 4, shape), -1);

  CHECK_EQUAL(prerunValueGetDataType(argument(0)), PRERUN_BFLOAT16);
  CHECK_EQUAL(prerunValueGetDataType(argument(1)), PRERUN_INDEX);
  CHECK_EQUAL(prerunValueGetDataType(argument(2)), PRERUN_UINT8);
  CHECK_EQUAL(prerunValueGetDataType(argument(3)), PRERUN_FLOAT32);
  CHECK_EQUAL(prerunValueGetDataType(argument(4)), PRERUN_UNDEFINED);
  CHECK_ERROR("'!async.token'");
  CHECK_EQUAL(prerunValueGetDataType(argument(5)), PRERUN_UNDEFINED);
  CHECK_ERROR("'i24'");
  CHECK_EQUAL(prerunValueGetDataType(argument(6)), PRERUN_INT8);
  CHECK_EQUAL(prerunValueGetDataType((MlirValue){NULL}), PRERUN_UNDEFINED);
  mlirModuleDestroy(module);
}

static void checkDefinitionsAndUsers(void) {
  module = parseModule(context, "func.func @f(%x: i1) -> i1 {"
                                "  %c = arith.constant {source} true"
                                "  %0 = arith.andi %x, %c {first} : i1"
                                "  scf.if %c {"
                                "    %1 = arith.ori %c, %c {then} : i1"
                                "  } else {"
                                "    %2 = arith.ori %c, %x {else} : i1"
                                "  } {branch}"
                                "  cf.br ^next\n"
                                "^next:"
                                "  return {last} %c : i1 }");
  CHECK(mlirOperationEqual(prerunOperationGetInputDefiningOp(op("first"), 1), op("source")));
  CHECK(mlirOperationIsNull(prerunOperationGetInputDefiningOp(op("first"), 0)));
  CHECK(mlirOperationIsNull(prerunOperationGetInputDefiningOp(op("first"), 2)));
  CHECK_ERROR("'arith.andi' has no input 2: it has 2");
  CHECK(mlirOperationIsNull(prerunOperationGetInputDefiningOp(op("first"), -1)));
  CHECK_ERROR("has no input -1");
  CHECK(mlirOperationIsNull(prerunOperationGetInputDefiningOp((MlirOperation){NULL}, 0)));

  // Setting an operand again moves its use within MLIR's list, but not within the IR.
  mlirOperationSetOperand(op("then"), 0, result("source"));
  mlirOperationSetOperand(op("branch"), 0, result("source"));
  const char *users[] = {"first", "branch", "then", "then", "else", "last"};
  const unsigned operands[] = {1, 0, 0, 1, 0, 0};
  MlirOpOperand uses[7] = {{NULL}};
  CHECK_EQUAL(prerunOperationGetOutputUses(op("source"), 0, 0, NULL), 6);
  CHECK(prerunOperationGetOutputUses(op("source"), 0, 2, uses) == 6 && !uses[2].ptr);
  CHECK(prerunOperationGetOutputUses(op("source"), 0, 7, uses) == 6 && !uses[6].ptr);
  for (int i = 0; i < 6; ++i) {
    CHECK(mlirOperationEqual(mlirOpOperandGetOwner(uses[i]), op(users[i])));
    CHECK_EQUAL(mlirOpOperandGetOperandNumber(uses[i]), operands[i]);
  }
  CHECK(mlirOperationEqual(prerunOperationGetOutputFirstUser(op("source"), 0), op("first")));
  CHECK_EQUAL(prerunOperationGetOutputUses(op("first"), 0, 7, uses), 0);
  CHECK(mlirOperationIsNull(prerunOperationGetOutputFirstUser(op("first"), 0)));
  CHECK_EQUAL(prerunOperationGetOutputUses(op("source"), 1, 7, uses), -1);
  CHECK_ERROR("'arith.constant' has no output 1: it has 1");
  CHECK(mlirOperationIsNull(prerunOperationGetOutputFirstUser(op("last"), 0)));
  CHECK_ERROR("'func.return' has no output 0");

  MlirOperation detached = mlirOperationClone(op("then"));
  CHECK_EQUAL(prerunOperationGetOutputUses(op("source"), 0, 7, uses), 8);
  mlirOperationDestroy(detached);
  mlirModuleDestroy(module);
}

static const char model[] =
    "ml_program.global private @held(dense<[1, 2]> : tensor<2xi8>) : tensor<2xi8>\n"
    "ml_program.global private @\"a.b\"(#ml_program.extern<tensor<2xi8>>) : tensor<2xi8>\n"
    "ml_program.global private @absent(#ml_program.extern<tensor<2xi8>>) : tensor<2xi8>\n"
    "ml_program.global private mutable @state(dense<1> : tensor<2xi8>) : tensor<2xi8>\n"
    "ml_program.global private @longer(dense<[1, 2]> : tensor<2xi8>) : tensor<3xi8>\n"
    "ml_program.global private @float(dense<1> : tensor<2xi32>) : tensor<2xf32>\n"
    "func.func @f(%0: tensor<?xi8> {prerun.param = \"a.b\"}, %1: tensor<2xi8> {prerun.const},"
    "    %2: tensor<2xf32> {prerun.param = \"a.b\"}) attributes {main} {"
    "  %inline = arith.constant {inline} dense<[3, 4]> : tensor<2xi8>"
    "  %scalar = arith.constant {scalar} 5 : i8"
    "  %tosa = \"tosa.const\"() <{values = dense_resource<blob> : tensor<2xi8>}> {resource}"
    "    : () -> tensor<2xi8>"
    "  %short = arith.constant {short} dense_resource<blob> : tensor<200xi8>"
    "  %elided = arith.constant {elided} dense_resource<__elided__> : tensor<2xi8>"
    "  %wide = arith.constant {wide} dense<1> : tensor<2xi128>"
    "  %sum = arith.addi %inline, %inline {sum} : tensor<2xi8>"
    "  %held = ml_program.global_load @held : tensor<2xi8> {held}"
    "  %extern = ml_program.global_load_const @\"a.b\" : tensor<2xi8> {extern}"
    "  %absent = ml_program.global_load_const @absent : tensor<2xi8> {absent}"
    "  %state = ml_program.global_load @state : tensor<2xi8> {state}"
    "  %longer = ml_program.global_load_const @longer : tensor<3xi8> {longer}"
    "  %float = ml_program.global_load_const @float : tensor<2xf32> {float}"
    "  return }\n"
    "{-# dialect_resources: {builtin: {blob: \"0x010000000607\"}} #-}";

/// `data` is null if none is expected.
static void expect(MlirValue value, PrerunParameterStore store, PrerunParameterStatus status,
                   const char *name, const char *data) {
  PrerunParameter parameter;
  CHECK_EQUAL(prerunValueGetParameter(value, store, &parameter), status);
  CHECK_TEXT(parameter.name, name);
  size_t size = data ? (size_t)prerunTensorGetNumElements(&parameter.tensor) : 0;
  CHECK_TEXT(mlirStringRefCreate(parameter.tensor.data, size), data ? data : "");
  CHECK(data || !parameter.tensor.data);
  prerunParameterRelease(&parameter);
}

static void checkParameters(void) {
  module = parseModule(context, model);
  PrerunParameterStore store = prerunParameterStoreCreate();
  PrerunTensor stored = prerunTensorGet(PRERUN_UINT8, 1, (int64_t[]){2}, "\10\11");
  prerunParameterStoreAddTensor(store, text("a.b"), &stored, NULL, NULL, (MlirLocation){NULL});

  expect(result("inline"), noStore, PRERUN_PARAMETER_FOUND, "", "\3\4");
  expect(result("scalar"), noStore, PRERUN_PARAMETER_FOUND, "", "\5");
  expect(result("resource"), noStore, PRERUN_PARAMETER_FOUND, "blob", "\6\7");
  expect(result("held"), store, PRERUN_PARAMETER_FOUND, "held", "\1\2");
  expect(result("extern"), store, PRERUN_PARAMETER_FOUND, "a.b", "\10\11");
  expect(argument(0), store, PRERUN_PARAMETER_FOUND, "a.b", "\10\11");
  expect(result("extern"), noStore, PRERUN_PARAMETER_NO_DATA, "a.b", NULL);
  expect(argument(0), noStore, PRERUN_PARAMETER_NO_DATA, "a.b", NULL);
  expect(result("elided"), store, PRERUN_PARAMETER_NO_DATA, "", NULL);
  expect(result("wide"), store, PRERUN_PARAMETER_NO_DATA, "", NULL);
  expect(result("sum"), store, PRERUN_PARAMETER_NONE, "", NULL);
  expect(result("state"), store, PRERUN_PARAMETER_NONE, "", NULL);
  expect(argument(1), store, PRERUN_PARAMETER_NONE, "", NULL);
  expect((MlirValue){NULL}, store, PRERUN_PARAMETER_ERROR, "", NULL);

  expect(result("short"), store, PRERUN_PARAMETER_ERROR, "blob", NULL);
  CHECK_ERROR("resource 'blob' holds 2 bytes, but tensor<200xi8> takes 200");
  expect(result("absent"), store, PRERUN_PARAMETER_ERROR, "absent", NULL);
  CHECK_ERROR("parameter 'absent' is not in the store");
  expect(argument(2), store, PRERUN_PARAMETER_ERROR, "a.b", NULL);
  CHECK_ERROR("parameter 'a.b' is 2xuint8, but the model expects tensor<2xf32>");
  expect(result("longer"), store, PRERUN_PARAMETER_ERROR, "longer", NULL);
  CHECK_ERROR("global 'longer' holds tensor<2xi8>, but is declared as tensor<3xi8>");
  expect(result("float"), store, PRERUN_PARAMETER_ERROR, "float", NULL);
  CHECK_ERROR("global 'float' holds tensor<2xi32>");

  CHECK(prerunValueGetDLPack(result("sum"), store) == NULL);
  CHECK_ERROR("this value has no data");
  DLManagedTensorVersioned *dlpack = prerunValueGetDLPackVersioned(result("extern"), store);
  prerunParameterStoreDestroy(store);
  CHECK(dlpack->dl_tensor.data == stored.data && dlpack->dl_tensor.dtype.code == kDLInt);
  dlpack->deleter(dlpack);
  mlirModuleDestroy(module);
}

int main(void) {
  context = createTestContext();
  checkShapesAndTypes();
  checkDefinitionsAndUsers();
  checkParameters();
  mlirContextDestroy(context);
  return finishChecks();
}
