// Assertions and fixtures for the C test programs. A failed check is printed and the program goes
// on; main ends with `return finishChecks();`.

#ifndef PRERUN_TEST_CHECK_H
#define PRERUN_TEST_CHECK_H

#include "mlir-c/Diagnostics.h"
#include "mlir-c/IR.h"
#include "mlir-c/RegisterEverything.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// Each is an expression, which is true if the check held.
#define CHECK(condition) checkThat((condition), #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(actual, expected)                                                              \
  checkEqual((long long)(actual), (long long)(expected), #actual, __FILE__, __LINE__)
#define CHECK_TEXT(stringRef, expected) checkText((stringRef), (expected), __FILE__, __LINE__)

/// A diagnostic emitted since the last such check contains `part`. One that is never checked for
/// fails the program.
#define CHECK_ERROR(part) checkError((part), __FILE__, __LINE__)

/// For a call that returns an MlirLogicalResult.
#define CHECK_SUCCEEDS(call) CHECK(mlirLogicalResultIsSuccess(call))
#define CHECK_FAILS(call, error) (CHECK(mlirLogicalResultIsFailure(call)), CHECK_ERROR(error))

enum { CHECK_TEXT_SIZE = 1 << 16 };
typedef struct {
  char data[CHECK_TEXT_SIZE];
  size_t length;
} CheckText;

static atomic_int checkCount, checkFailures;
static CheckText checkDiagnostics;

static inline MlirStringRef text(const char *string) {
  return mlirStringRefCreate(string, strlen(string));
}

static inline bool checkThat(bool held, const char *what, const char *file, int line) {
  ++checkCount;
  if (!held) {
    ++checkFailures;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
  }
  return held;
}

static inline bool checkEqual(long long actual, long long expected, const char *what,
                              const char *file, int line) {
  if (checkThat(actual == expected, what, file, line))
    return true;
  fprintf(stderr, "  is %lld, expected %lld\n", actual, expected);
  return false;
}

static inline bool checkText(MlirStringRef actual, const char *expected, const char *file,
                             int line) {
  if (checkThat(mlirStringRefEqual(actual, text(expected)), expected, file, line))
    return true;
  fprintf(stderr, "  got: %.*s\n", (int)actual.length, actual.data);
  return false;
}

static inline bool checkError(const char *part, const char *file, int line) {
  bool held = checkThat(strstr(checkDiagnostics.data, part) != NULL, part, file, line);
  if (!held)
    fprintf(stderr, "  diagnostics: %s\n", checkDiagnostics.data);
  checkDiagnostics.data[checkDiagnostics.length = 0] = '\0';
  return held;
}

/// An MlirStringCallback for a CheckText, which drops what does not fit.
static inline void appendCheckText(MlirStringRef piece, void *userData) {
  CheckText *all = userData;
  for (size_t i = 0; i < piece.length && all->length + 1 < CHECK_TEXT_SIZE; ++i)
    all->data[all->length++] = piece.data[i];
  all->data[all->length] = '\0';
}

static inline MlirLogicalResult recordDiagnostic(MlirDiagnostic diagnostic, void *userData) {
  mlirDiagnosticPrint(diagnostic, appendCheckText, userData);
  appendCheckText(text("\n"), userData);
  return mlirLogicalResultSuccess();
}

/// A context with every upstream dialect registered, whose diagnostics go to CHECK_ERROR.
static inline MlirContext createTestContext(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);
  mlirContextAttachDiagnosticHandler(context, recordDiagnostic, &checkDiagnostics, NULL);
  return context;
}

static inline void exitUnlessParsed(bool parsed, const char *source) {
  if (parsed)
    return;
  fprintf(stderr, "cannot parse %s\n%s", source, checkDiagnostics.data);
  exit(EXIT_FAILURE);
}

static inline MlirModule parseModule(MlirContext context, const char *source) {
  MlirModule module = mlirModuleCreateParse(context, text(source));
  exitUnlessParsed(!mlirModuleIsNull(module), source);
  return module;
}

static inline MlirType parseType(MlirContext context, const char *source) {
  MlirType type = mlirTypeParseGet(context, text(source));
  exitUnlessParsed(!mlirTypeIsNull(type), source);
  return type;
}

static inline MlirAttribute parseAttribute(MlirContext context, const char *source) {
  MlirAttribute attribute = mlirAttributeParseGet(context, text(source));
  exitUnlessParsed(attribute.ptr != NULL, source);
  return attribute;
}

/// The exit status.
static inline int finishChecks(void) {
  if (!CHECK(checkDiagnostics.length == 0))
    fprintf(stderr, "  unexpected diagnostics: %s\n", checkDiagnostics.data);
  printf("%d checks, %d failed\n", checkCount, checkFailures);
  return checkFailures ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif // PRERUN_TEST_CHECK_H
