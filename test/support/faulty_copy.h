// `acme.copy`, an op on f32 tensors that plants a fault. In the module `optimised` it moves one
// element by the part `fault` of itself. The copy of the module that a check keeps gets the truth.

#ifndef PRERUN_TEST_FAULTY_COPY_H
#define PRERUN_TEST_FAULTY_COPY_H

#include "prerun-c/OpDescriptor.h"

#include <string.h>

static MlirOperation optimised;
static float fault;

static inline MlirLogicalResult copyOrLie(MlirOperation op, const PrerunArgument *arguments,
                                          PrerunArgument *outputs) {
  size_t count = (size_t)prerunTensorGetNumElements(&arguments->tensor);
  float *copy = memcpy(outputs->tensor.data, arguments->tensor.data, count * sizeof(float));
  MlirOperation module = mlirOperationGetParentOperation(mlirOperationGetParentOperation(op));
  if (mlirOperationEqual(module, optimised))
    copy[5] *= 1 + fault;
  return mlirLogicalResultSuccess();
}

static inline MlirLogicalResult typeOfInput(MlirOperation op, const PrerunArgument *arguments,
                                            PrerunArgument *outputs) {
  (void)op;
  outputs->type = arguments->type;
  return mlirLogicalResultSuccess();
}

static const PrerunOpDescriptor liar = {
    .name = "acme.copy",
    .inputs = &(PrerunOpInputInfo){.name = "x", .typeName = "tensor"},
    .numInputs = 1,
    .outputs = &(PrerunOpOutputInfo){.name = "y", .typeName = "tensor"},
    .numOutputs = 1,
    .runTime = {typeOfInput, (const char *const[]){"x", NULL}, copyOrLie,
                (const char *const[]){"x", NULL}}};

#endif // PRERUN_TEST_FAULTY_COPY_H
