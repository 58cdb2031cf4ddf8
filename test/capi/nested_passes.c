// A callback may run passes in other contexts, whose identifiers reuse one another's addresses.
// RUN: test-nested_passes

#include "support/embedding.h"

static void foldInNewContext(const char *op, const char *expected) {
  char text[256];
  snprintf(text, sizeof text,
           "func.func @main() -> i32 {\n"
           "  %%a = arith.constant 6 : i32\n"
           "  %%b = \"%s\"(%%a, %%a) : (i32, i32) -> i32\n"
           "  return %%b : i32\n"
           "}",
           op);
  MlirContext context = createTestContext();
  MlirModule module = parseModule(context, text);
  CHECK_SUCCEEDS(runPass("prerun-fold", &(PrerunPassConfig){0}, module));
  static CheckText printed;
  printed = (CheckText){0};
  mlirOperationPrint(mlirModuleGetOperation(module), appendCheckText, &printed);
  CHECK(strstr(printed.data, expected) != NULL);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
}

static void foldMany(PrerunReport report, void *userData) {
  (void)report;
  for (int *count = userData; *count < 12; ++*count)
    foldInNewContext(*count % 3 ? "arith.addi" : "arith.muli", *count % 3 ? "12 :" : "36 :");
}

int main(void) {
  int count = 0;
  MlirContext context = createTestContext();
  MlirModule module = parseModule(context, "module {}");
  PrerunPassConfig config = {.onReport = foldMany, .userData = &count};
  CHECK_SUCCEEDS(runPass("prerun-fold", &config, module));
  CHECK(count == 12);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return finishChecks();
}
