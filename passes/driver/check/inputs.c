#include "passes/driver/check/inputs.h"

#include "capi/core/functions.h"
#include "capi/parameters/fingerprint.h"
#include "capi/parameters/store.h"
#include "passes/analysis/entry.h"
#include "passes/driver/check/execution.h"
#include "passes/driver/check/random.h"
#include "passes/ops/interpreter/rule.h"
#include "passes/ops/interpreter/stored_floats.h"
#include "passes/ops/lookups.h"
#include "passes/plan/names.h"
#include "passes/transforms/refine/input_shapes.h"

#include <math.h>

static MlirOperation functionOf(MlirValue argument) {
  return mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(argument));
}

/// FUNCTION.argN, which the caller frees. The file may leave out the function.
static char *fullNameOf(MlirValue argument) {
  return formatText("%.*s.arg%td", REF_ARGS(symbolName(functionOf(argument))),
                    mlirBlockArgumentGetArgNumber(argument));
}

/// Empty if the file has no tensor for the argument. The file lends the text.
static MlirStringRef nameInFile(const Inputs *inputs, MlirValue argument) {
  char *full = fullNameOf(argument);
  const char *names[] = {full, strrchr(full, '.') + 1};
  MlirStringRef found = ref("");
  for (size_t i = 0; inputs->file.ptr && !found.length && i < COUNT_OF(names); ++i)
    if (storeLayout(inputs->file, ref(names[i]), (MlirLocation){NULL}))
      found = storeStoredName(inputs->file, ref(names[i]));
  free(full);
  return found;
}

bool inputIsGiven(const Inputs *inputs, MlirValue argument) {
  return nameInFile(inputs, argument).length > 0;
}

/// A tensor under a wrong name would leave its argument to be seeded, and nobody would notice. Only
/// a checkpoint may have tensors to spare.
static Status checkFileIsUsed(const Inputs *inputs, const char *path, MlirOperation module) {
  Names used = {.context = mlirOperationGetContext(module)};
  bool isCheckpoint = false;
  FOR_EACH_NESTED_OP (op, module) {
    MlirStringRef weight = nameOfAbsentData(op);
    isCheckpoint |= weight.length && storeLayout(inputs->file, weight, (MlirLocation){NULL});
    bool hasArguments = opIsFunctionLike(op) && functionHasBody(op);
    for (intptr_t i = 0, count = hasArguments ? functionNumArguments(op) : 0; i < count; ++i) {
      MlirValue argument = mlirBlockGetArgument(opBlock(op, 0), i);
      MlirAttribute name = argumentParameterName(argument);
      isCheckpoint |=
          name.ptr && storeLayout(inputs->file, mlirStringAttrGetValue(name), (MlirLocation){NULL});
      if (!name.ptr)
        namesTake(&used, nameInFile(inputs, argument));
    }
  }
  Status status = STATUS_OK;
  intptr_t count = isCheckpoint ? 0 : prerunParameterStoreGetNumParameters(inputs->file);
  for (intptr_t i = 0; isOk(status) && i < count; ++i) {
    MlirStringRef name = prerunParameterStoreGetName(inputs->file, i);
    if (namesTake(&used, name))
      status = errorAt(mlirOperationGetLocation(module),
                       "check-inputs=%s has '%.*s', which is no input; name each by its position "
                       "among the arguments, as arg0 or FUNCTION.arg0",
                       path, REF_ARGS(name));
  }
  namesDestroy(&used);
  return status;
}

static Status readInputShapes(Inputs *inputs, const Options *options, MlirOperation module) {
  MlirOperation function = findEntryFunction(module, options->entry);
  MlirType *types = function.ptr ? parseInputShapes(function, options->inputShapes) : NULL;
  if (!types)
    return STATUS_ERROR;
  for (intptr_t i = 0; i < functionNumArguments(function); ++i) {
    MlirValue argument = mlirBlockGetArgument(opBlock(function, 0), i);
    hmput(inputs->types, argument, types[i]);
  }
  free(types);
  return STATUS_OK;
}

Status inputsOpen(Inputs *inputs, const Options *options, MlirOperation original) {
  if (*options->inputShapes)
    TRY(readInputShapes(inputs, options, original));
  if (!*options->checkInputs)
    return STATUS_OK;
  TRY(storeOpenView(options->checkInputs, mlirOperationGetLocation(original), &inputs->file));
  return checkFileIsUsed(inputs, options->checkInputs, original);
}

void inputsDestroy(Inputs *inputs) {
  prerunParameterStoreDestroy(inputs->file);
  hmfree(inputs->types);
}

/// Vectors are positive, since some are variances. Matrices and filters are large enough for the
/// signal to last through many layers.
static Distribution floatsOfWeight(const Shape *shape) {
  int64_t longest = 1, elements = shapeElements(shape);
  for (int d = 0; d < shape->rank; ++d)
    longest = maxInt(longest, shape->extents[d]);
  if (elements <= longest)
    return (Distribution){.low = 0.5, .high = 1.5};
  double bound = 2.2 / sqrt((double)elements / (double)longest);
  return (Distribution){.low = -bound, .high = bound};
}

static uint32_t seedOf(MlirValue argument, int call) {
  MlirAttribute parameter = argumentParameterName(argument);
  char *name = parameter.ptr ? refToText(mlirStringAttrGetValue(parameter)) : fullNameOf(argument);
  uint64_t seed = hashBytes(name, strlen(name), (uint64_t)call);
  free(name);
  return (uint32_t)seed;
}

static Value *seededValue(const Inputs *inputs, MlirValue argument, MlirType type,
                          const Shape *shape, bool isWeight, int call) {
  Element element = elementOf(type);
  bool isWide = inputs->seeding == SEEDING_WIDE;
  uint32_t seed = seedOf(argument, call);
  if (element.kind != ELEMENT_INTEGER)
    return randomValue(inputs->engine, shape, type,
                       isWeight ? floatsOfWeight(shape)
                                : (Distribution){.low = isWide ? -1 : 0.25, .high = 1},
                       seed);
  int64_t tableLength = shortestTableIndexedBy(argument, inputs->symbols);
  Distribution distribution = {0};
  int64_t same = -1;
  if (inputs->seeding == SEEDING_ZERO)
    same = 0;
  else if (tableLength)
    distribution.count = minInt(tableLength, isWide ? INT64_MAX >> (64 - element.bits) : 2);
  else if (!isWide)
    same = 1;
  else if (element.bits > 1 && element.bits <= 16)
    distribution.count = 0;
  // A lone integer may be a condition, a trip count or a position in a cache.
  else if (shapeElements(shape) == 1)
    same = element.bits == 1 ? !(call % 2) : call + 2;
  else
    distribution.isMask = true;
  return same < 0 ? randomValue(inputs->engine, shape, type, distribution, seed)
                  : valueOfSplat(shape, element.size, laneOfBytes(&same, element.size));
}

static Status failForType(MlirValue argument, MlirType type, const char *advice) {
  char *text = typeToText(type);
  errorAt(mlirValueGetLocation(argument),
          "check cannot seed argument %td of @%.*s, which is %s: %s",
          mlirBlockArgumentGetArgNumber(argument), REF_ARGS(symbolName(functionOf(argument))), text,
          advice);
  free(text);
  return STATUS_ERROR;
}

Status inputValue(Inputs *inputs, MlirValue argument, bool isWeight, int call, Value **value) {
  Engine *engine = inputs->engine;
  MlirType given = hmget(inputs->types, argument);
  MlirType type = builtinTypeOf(given.ptr ? given : mlirValueGetType(argument));
  if (elementOf(type).kind == ELEMENT_NONE || (mlirTypeIsAShaped(type) && !mlirTypeIsATensor(type)))
    return failForType(argument, type, "the evaluator takes only tensors and numbers");
  Shape shape;
  if (inputIsGiven(inputs, argument)) {
    PrerunTensor tensor;
    Buffer *owner;
    TRY(storeFetch(inputs->file, nameInFile(inputs, argument), type, mlirValueGetLocation(argument),
                   &tensor, &owner));
    *value = valueOfStoredTensor(engine, &tensor, owner, type);
  } else if (!typeHasStaticShape(type)) {
    return failForType(
        argument, type,
        mlirTypeIsATensor(mlirValueGetType(argument))
            ? "give its sizes with input-shapes=, or its value with check-inputs=FILE"
            : "give its value with check-inputs=FILE");
  } else if (shapeOfType(engine, type, &shape) && shapeIsValid(engine, &shape)) {
    *value = seededValue(inputs, argument, type, &shape, isWeight, isWeight ? 0 : call);
  }
  return engineStatus(engine, *value && (isWeight || valueCompute(engine, *value)));
}
