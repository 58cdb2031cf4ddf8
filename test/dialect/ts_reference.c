// Prints the reference page of `ts`, which must be the one in docs/.
// RUN: test-ts_reference | diff -u %S/../../docs/ts-dialect.md -

#include "prerun-c/TsDialect.h"

#include <stdio.h>

static void writePiece(MlirStringRef piece, void *file) {
  fwrite(piece.data, 1, piece.length, file);
}

int main(void) {
  prerunDialectPrintReference(prerunTsGetDialect(), writePiece, stdout);
  return 0;
}
