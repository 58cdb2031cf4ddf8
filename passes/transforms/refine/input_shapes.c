#include "passes/transforms/refine/input_shapes.h"

#include "capi/core/marks.h"
#include "passes/ops/shapes/facts.h"

#include <ctype.h>
#include <errno.h>

static bool parseShape(MlirStringRef text, PartialShape *shape) {
  *shape = shapeOfRank(refEquals(text, "*") ? UNKNOWN : 0);
  if (shape->rank == UNKNOWN || refEquals(text, "scalar"))
    return true;
  for (const char *at = text.data; shape->rank < MAX_SHAPE_RANK; ++at) {
    if (*at == '?') {
      shape->extents[shape->rank++] = UNKNOWN;
      ++at;
    } else if (isdigit((unsigned char)*at)) {
      char *end;
      errno = 0;
      shape->extents[shape->rank++] = strtoll(at, &end, 10);
      at = errno ? at : end;
    } else {
      return false;
    }
    if (*at != 'x')
      return at == text.data + text.length;
  }
  return false;
}

static bool isAnyArgument(MlirValue argument) { return !mlirValueIsNull(argument); }
static bool isInput(MlirValue argument) {
  return valueIsTensor(argument) && !isConstantArgument(argument);
}
static bool isDynamic(MlirValue argument) { return typeIsDynamic(mlirValueGetType(argument)); }

typedef bool (*ArgumentTest)(MlirValue);

static size_t countArguments(MlirBlock block, ArgumentTest test) {
  size_t count = 0;
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i)
    count += test(mlirBlockGetArgument(block, i));
  return count;
}

/// The number of shapes tells which arguments they are for.
static ArgumentTest chooseArguments(MlirOperation function, const char *option) {
  size_t count = 1;
  for (const char *at = option; *at; ++at)
    count += *at == ',';
  const ArgumentTest tests[] = {isAnyArgument, valueIsTensor, isInput, isDynamic};
  for (size_t i = 0; i < COUNT_OF(tests); ++i)
    if (countArguments(opBlock(function, 0), tests[i]) == count)
      return tests[i];
  errorAt(mlirOperationGetLocation(function),
          "input-shapes lists %zu shapes, but @%.*s takes %zu tensors, %zu of them dynamic", count,
          REF_ARGS(symbolName(function)), countArguments(opBlock(function, 0), valueIsTensor),
          countArguments(opBlock(function, 0), isDynamic));
  return NULL;
}

static Status refineArgument(MlirValue argument, MlirStringRef text, MlirType *type) {
  PartialShape given, declared = tensorShape(*type);
  if (!parseShape(text, &given))
    return errorAt(mlirValueGetLocation(argument),
                   "input-shapes has '%.*s', which is no shape such as 1x?x224, scalar or *",
                   REF_ARGS(text));
  bool isRefinable = typeIsRefinable(*type);
  if (given.rank == UNKNOWN || (!mlirTypeIsAShaped(*type) && given.rank == 0))
    return STATUS_OK;
  int64_t count;
  if (!multiplyExtents(given.extents, given.rank, &count))
    return errorAt(mlirValueGetLocation(argument),
                   "input-shapes has %.*s, whose element count overflows", REF_ARGS(text));
  if (isRefinable && shapeMerge(&declared, &given)) {
    *type = shapeToType(&declared, *type);
    return STATUS_OK;
  }
  char *name = typeToText(*type);
  errorAt(mlirValueGetLocation(argument), "input-shapes gives %.*s for argument %td, which is %s",
          REF_ARGS(text), mlirBlockArgumentGetArgNumber(argument), name);
  free(name);
  return STATUS_ERROR;
}

MlirType *parseInputShapes(MlirOperation function, const char *option) {
  ArgumentTest isListed = *option ? chooseArguments(function, option) : NULL;
  if (*option && !isListed)
    return NULL;
  MlirBlock block = opBlock(function, 0);
  MlirType *types = allocate((size_t)mlirBlockGetNumArguments(block), sizeof *types);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i) {
    MlirValue argument = mlirBlockGetArgument(block, i);
    types[i] = mlirValueGetType(argument);
    if (!isListed || !isListed(argument))
      continue;
    MlirStringRef text = mlirStringRefCreate(option, strcspn(option, ","));
    option += text.length + 1;
    if (failed(refineArgument(argument, text, &types[i]))) {
      free(types);
      return NULL;
    }
  }
  return types;
}
