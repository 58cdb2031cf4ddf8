#include "passes/ops/torch/types.h"

#include "capi/core/data_type.h"
#include "passes/ops/table.h"
#include "prerun-c/Tensor.h"

#include <ctype.h>
#include <inttypes.h>

/// By the numbers of c10::ScalarType. The gaps are quantised types and plain bits.
static const char *const dtypes[] = {"ui8",          "si8",           "si16",         "si32",
                                     "si64",         "f16",           "f32",          "f64",
                                     "complex<f16>", "complex<f32>",  "complex<f64>", "i1",
                                     [15] = "bf16",  [23] = "f8E5M2", "f8E4M3FN",     "f8E5M2FNUZ",
                                     "f8E4M3FNUZ",   "ui16",          "ui32",         "ui64"};

static int findDtype(MlirStringRef name) {
  for (int i = 0; i < (int)COUNT_OF(dtypes); ++i)
    if (dtypes[i] && refEquals(name, dtypes[i]))
      return i;
  return -1;
}

int torchScalarTypeOf(MlirType element) {
  char *text = typeToText(element);
  int number = findDtype(ref(text));
  free(text);
  return number;
}

/// What follows "!torch.", without spaces, which the caller frees. Null for another dialect's type.
static char *textOf(MlirType type) {
  bool isOpaque = mlirTypeIsAOpaque(type);
  if (!refEquals(isOpaque ? mlirOpaqueTypeGetDialectNamespace(type)
                          : mlirDialectGetNamespace(mlirTypeGetDialect(type)),
                 "torch"))
    return NULL;
  char *text = isOpaque ? refToText(mlirOpaqueTypeGetData(type)) : typeToText(type), *end = text;
  for (const char *at = text + (isOpaque ? 0 : strlen("!torch.")); *at; ++at)
    if (!isspace((unsigned char)*at))
      *end++ = *at;
  *end = '\0';
  return text;
}

/// `text` is what follows "vtensor<[", such as "?,3],f32>".
static MlirType parseTensor(MlirContext context, char *text) {
  int64_t shape[PRERUN_MAX_RANK];
  int rank = 0;
  while (*text != ']') {
    text += rank && *text == ',';
    if (rank == PRERUN_MAX_RANK || (*text != '?' && !isdigit((unsigned char)*text)))
      return (MlirType){NULL};
    if (*text == '?') {
      shape[rank++] = mlirShapedTypeGetDynamicSize();
      ++text;
    } else {
      shape[rank++] = strtoll(text, &text, 10);
    }
  }
  size_t length = strlen(text);
  if (length < strlen("],>") || text[1] != ',' || text[length - 1] != '>')
    return (MlirType){NULL};
  // A sparse tensor has its encoding after the dtype, and so is not found.
  int dtype = findDtype(mlirStringRefCreate(text + 2, length - strlen("],>")));
  return dtype < 0
             ? (MlirType){NULL}
             : mlirRankedTensorTypeGet(rank, shape, mlirTypeParseGet(context, ref(dtypes[dtype])),
                                       mlirAttributeGetNull());
}

MlirType torchBuiltinType(MlirType type) {
  static const char tensor[] = "vtensor<[";
  MlirContext context = mlirTypeGetContext(type);
  MlirType builtin = {NULL};
  char *text = textOf(type);
  if (!text)
    return builtin;
  if (refStartsWith(ref(text), tensor))
    builtin = parseTensor(context, text + strlen(tensor));
  else if (strcmp(text, "int") == 0 || strcmp(text, "bool") == 0)
    builtin = mlirIntegerTypeGet(context, *text == 'i' ? 64 : 1);
  else if (strcmp(text, "float") == 0)
    builtin = mlirF64TypeGet(context);
  free(text);
  return builtin;
}

MlirType torchValueTensorOf(MlirType tensor) {
  TextBuilder builder;
  textBegin(&builder);
  fputs("!torch.vtensor<[", builder.file);
  for (intptr_t d = 0; d < mlirShapedTypeGetRank(tensor); ++d)
    fprintf(builder.file, "%s%" PRId64, d ? "," : "", mlirShapedTypeGetDimSize(tensor, d));
  fprintf(builder.file, "],%s>", dtypes[torchScalarTypeOf(elementTypeOf(tensor))]);
  char *text = textEnd(&builder);
  MlirType type = mlirTypeParseGet(mlirTypeGetContext(tensor), ref(text));
  free(text);
  return type;
}

bool torchHoldsMutableTensor(MlirType type) {
  char *text = textOf(type);
  bool holds = false;
  for (const char *at = text; !holds && at && (at = strstr(at, "tensor")); ++at)
    holds = at == text || (at[-1] != 'v' && at[-1] != '_');
  free(text);
  return holds;
}

bool torchIsList(MlirType type) {
  char *text = textOf(type);
  bool isList = text && refStartsWith(ref(text), "list<");
  free(text);
  return isList;
}

bool torchReadNumber(MlirValue value, double *number) {
  MlirOperation op = definingOp(value);
  // PyTorch's decompositions give a fill of booleans its value this way.
  if (opIs(op, "torch.aten.Int.bool") && mlirOperationGetNumOperands(op) == 1)
    op = definingOp(mlirOperationGetOperand(op, 0));
  MlirAttribute held = opIsConstant(op) ? opConstantValue(op) : mlirAttributeGetNull();
  if (mlirAttributeIsNull(held))
    return false;
  if (mlirAttributeIsABool(held))
    *number = mlirBoolAttrGetValue(held);
  else if (mlirAttributeIsAFloat(held))
    *number = mlirFloatAttrGetValueDouble(held);
  else if (mlirAttributeIsAInteger(held) && elementOf(mlirAttributeGetType(held)).bits == 64)
    *number = (double)mlirIntegerAttrGetValueSInt(held);
  else
    return false;
  return true;
}
