#include "capi/core/support.h"

#include "mlir-c/Diagnostics.h"

char *refToText(MlirStringRef text) {
  char *copy = allocate(text.length + 1, 1);
  return text.length ? memcpy(copy, text.data, text.length) : copy;
}

static void appendPiece(MlirStringRef piece, void *userData) {
  char **pieces = userData;
  if (piece.length)
    memcpy(arraddnptr(*pieces, piece.length), piece.data, piece.length);
}

static char *joinPieces(char *pieces) {
  char *text = refToText(mlirStringRefCreate(pieces, arrlenu(pieces)));
  arrfree(pieces);
  return text;
}

char *typeToText(MlirType type) {
  char *pieces = NULL;
  mlirTypePrint(type, appendPiece, &pieces);
  return joinPieces(pieces);
}

char *attributeToText(MlirAttribute attribute) {
  char *pieces = NULL;
  mlirAttributePrint(attribute, appendPiece, &pieces);
  return joinPieces(pieces);
}

Status emitIfError(MlirLocation location, char *message) {
  if (!message)
    return STATUS_OK;
  if (!mlirLocationIsNull(location))
    mlirEmitError(location, message);
  free(message);
  return STATUS_ERROR;
}

Status errorAt(MlirLocation location, const char *format, ...) {
  va_list list;
  va_start(list, format);
  if (!mlirLocationIsNull(location))
    emitIfError(location, formatTextList(format, list));
  va_end(list);
  return STATUS_ERROR;
}

Status errorAtOp(MlirOperation op, const char *format, ...) {
  va_list list;
  va_start(list, format);
  char *message = formatTextList(format, list);
  va_end(list);
  errorAt(mlirOperationGetLocation(op), "'%.*s' op %s",
          REF_ARGS(mlirIdentifierStr(mlirOperationGetName(op))), message);
  free(message);
  return STATUS_ERROR;
}
