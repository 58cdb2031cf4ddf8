// An embedder's context may have the dialects without their external bufferization models.
// RUN: test-bare_context

#include "mlir-c/Dialect/Arith.h"
#include "mlir-c/Dialect/Func.h"
#include "mlir-c/Dialect/Linalg.h"
#include "mlir-c/Dialect/SCF.h"
#include "mlir-c/Dialect/Tensor.h"
#include "support/embedding.h"

/// The product must stay in the loop's buffer, and the sum is returned through a select.
static const char model[] =
    "!v = tensor<2xi32>\n"
    "func.func @main(%x: !v, %n: index, %c: i1, %shape: tensor<1xindex>) -> !v {\n"
    "  %w = arith.constant dense<[1, 2]> : !v\n"
    "  %r = scf.for %i = %n to %n step %n iter_args(%state = %x) -> !v {\n"
    "    %d = tensor.reshape %state(%shape) : (!v, tensor<1xindex>) -> !v\n"
    "    %product = linalg.mul ins(%w, %w : !v, !v) outs(%d : !v) -> !v\n"
    "    scf.yield %product : !v\n"
    "  }\n"
    "  %sum = arith.addi %w, %w : !v\n"
    "  %chosen = arith.select %c, %r, %sum : !v\n"
    "  return %chosen : !v\n"
    "}";

int main(void) {
  MlirContext context = mlirContextCreate();
  MlirDialectHandle dialects[] = {mlirGetDialectHandle__arith__(), mlirGetDialectHandle__func__(),
                                  mlirGetDialectHandle__linalg__(), mlirGetDialectHandle__scf__(),
                                  mlirGetDialectHandle__tensor__()};
  for (size_t i = 0; i < sizeof dialects / sizeof *dialects; ++i)
    mlirDialectHandleLoadDialect(dialects[i], context);
  MlirModule module = mlirModuleCreateParse(context, text(model));
  exitUnlessParsed(!mlirModuleIsNull(module), model);
  CHECK_SUCCEEDS(runPass("prerun-fold", NULL, module));
  static CheckText printed;
  mlirOperationPrint(mlirModuleGetOperation(module), appendCheckText, &printed);
  CHECK(strstr(printed.data, "linalg.mul") != NULL);
  CHECK(strstr(printed.data, "dense<[2, 4]>") != NULL);
  CHECK(strstr(printed.data, "bufferization.alloc_tensor() copy(") != NULL);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return finishChecks();
}
