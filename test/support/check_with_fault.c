// Runs `prerun` with `check=true` on a model that has an acme.copy:
//
//   test-check_with_fault MODEL PARAMETERS EXPORT FAULT

#include "mlir-c/RegisterEverything.h"
#include "support/embedding.h"
#include "support/faulty_copy.h"

int main(int argc, char **argv) {
  enum { MODEL = 1, PARAMETERS, EXPORT, FAULT, NUM_ARGUMENTS };
  if (argc != NUM_ARGUMENTS)
    return EXIT_FAILURE;
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, true);
  mlirDialectRegistryDestroy(registry);
  mlirContextSetAllowUnregisteredDialects(context, true);
  MlirModule module = mlirModuleCreateParseFromFile(context, text(argv[MODEL]));
  if (!module.ptr || mlirLogicalResultIsFailure(prerunOpDescriptorRegister(&liar)))
    return EXIT_FAILURE;
  optimised = mlirModuleGetOperation(module);
  fault = strtof(argv[FAULT], NULL);
  PrerunPassOption options[] = {
      {"check", "true"}, {"parameters", argv[PARAMETERS]}, {"export", argv[EXPORT]}};
  MlirLogicalResult result =
      runPass("prerun", &(PrerunPassConfig){.options = options, .numOptions = 3}, module);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return mlirLogicalResultIsSuccess(result) ? EXIT_SUCCESS : EXIT_FAILURE;
}
