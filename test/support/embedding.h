// A small model, its weights as DLPack tensors, and a way to run a pass on it from C.

#ifndef PRERUN_TEST_EMBEDDING_H
#define PRERUN_TEST_EMBEDDING_H

#include "prerun-c/DLPack.h"
#include "prerun-c/Passes.h"
#include "support/check.h"

/// Large enough for the evaluator to spread over threads.
enum { ROWS = 512, COLUMNS = 768 };

/// Returns twice the transpose of `w`, `b` as it is, and a quotient that is undefined.
static const char embeddedModel[] =
    "ml_program.global private @w(#ml_program.extern<tensor<512x768xf32>>) : tensor<512x768xf32>\n"
    "func.func @main(%b: tensor<512x768xf32> {prerun.param = \"b\"})\n"
    "    -> (tensor<768x512xf32>, tensor<512x768xf32>, i32) {\n"
    "  %w = ml_program.global_load_const @w : tensor<512x768xf32>\n"
    "  %t = tosa.transpose %w {perms = array<i32: 1, 0>}\n"
    "    : (tensor<512x768xf32>) -> tensor<768x512xf32>\n"
    "  %twice = arith.addf %t, %t : tensor<768x512xf32>\n"
    "  %zero = arith.constant 0 : i32\n"
    "  %quotient = arith.divsi %zero, %zero : i32\n"
    "  return %twice, %b, %quotient : tensor<768x512xf32>, tensor<512x768xf32>, i32\n"
    "}";

typedef struct {
  float data[ROWS * COLUMNS];
  int64_t shape[2];
  DLManagedTensor dlpack;
  atomic_int numLoans;
} Weights;

static inline void endLoan(DLManagedTensor *dlpack) {
  --((Weights *)dlpack->manager_ctx)->numLoans;
}

/// A store in which both "w" and "b" are `weights`, whose element i is i.
static inline PrerunParameterStore lendWeights(Weights *weights, MlirLocation location) {
  for (int i = 0; i < ROWS * COLUMNS; ++i)
    weights->data[i] = (float)i;
  weights->shape[0] = ROWS, weights->shape[1] = COLUMNS;
  weights->dlpack = (DLManagedTensor){.dl_tensor = {.data = weights->data,
                                                    .device = {kDLCPU, 0},
                                                    .ndim = 2,
                                                    .dtype = {kDLFloat, 32, 1},
                                                    .shape = weights->shape},
                                      .manager_ctx = weights,
                                      .deleter = endLoan};
  weights->numLoans = 2;
  PrerunParameterStore store = prerunParameterStoreCreate();
  CHECK_SUCCEEDS(prerunParameterStoreAddDLPack(store, text("w"), &weights->dlpack, location));
  CHECK_SUCCEEDS(prerunParameterStoreAddDLPack(store, text("b"), &weights->dlpack, location));
  return store;
}

static inline MlirLogicalResult runPass(const char *name, const PrerunPassConfig *config,
                                        MlirModule module) {
  MlirOperation op = mlirModuleGetOperation(module);
  MlirPass pass = prerunPassCreate(text(name), config, mlirOperationGetLocation(op));
  if (!pass.ptr)
    return mlirLogicalResultFailure();
  MlirPassManager manager = mlirPassManagerCreate(mlirModuleGetContext(module));
  mlirPassManagerAddOwnedPass(manager, pass);
  MlirLogicalResult result = mlirPassManagerRunOnOp(manager, op);
  mlirPassManagerDestroy(manager);
  return result;
}

/// Takes the tensor, which must be the model's first result.
static inline void checkTwiceTransposed(DLManagedTensor *result) {
  if (!CHECK(result != NULL))
    return;
  const float *data = result->dl_tensor.data;
  int numWrong = 0;
  for (int i = 0; i < ROWS * COLUMNS; ++i) {
    int source = i % ROWS * COLUMNS + i / ROWS;
    numWrong += data[i] != 2 * (float)source;
  }
  CHECK_EQUAL(numWrong, 0);
  CHECK(result->dl_tensor.shape[0] == COLUMNS && result->dl_tensor.shape[1] == ROWS);
  result->deleter(result);
}

/// The store must hold what the model exports: "b", and then the first result.
static inline void checkExported(PrerunParameterStore exported) {
  CHECK_EQUAL(prerunParameterStoreGetNumParameters(exported), 2);
  CHECK_TEXT(prerunParameterStoreGetName(exported, 0), "b");
  checkTwiceTransposed(prerunParameterStoreGetDLPack(
      exported, prerunParameterStoreGetName(exported, 1), (MlirLocation){NULL}));
}

#endif // PRERUN_TEST_EMBEDDING_H
