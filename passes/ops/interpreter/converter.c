#include "passes/ops/interpreter/converter.h"

#include "capi/bridge/lowering.h"
#include "capi/core/data_type.h"
#include "capi/core/functions.h"
#include "mlir-c/Pass.h"
#include "passes/ops/interpreter/conversion.h"
#include "passes/ops/interpreter/scratch.h"
#include "passes/ops/model_dialect.h"

#include <ctype.h>

typedef struct {
  MlirOperation op;
  MlirAttribute key;
} Request;

struct Converter {
  /// Each name with its dot, as an stb_ds array.
  char **dialects;
  MlirModule (*lower)(MlirModule scratch, void *userData);
  void *userData;
  /// Null for a callback.
  char *pipeline;
  MlirPassManager manager;
  /// An stb_ds map, by the key of the op's ScratchForm.
  struct {
    MlirAttribute key;
    LoweredOp value;
  } *lowered;
  /// stb_ds arrays: the next batch, and the modules that hold the functions.
  Request *requests;
  MlirModule *modules;
};

/// One DIALECT:PIPELINE of the option.
typedef struct {
  MlirStringRef dialect, pipeline;
} NamedPipeline;

/// The length of the DIALECT in a text that starts with `DIALECT:`, or 0.
static size_t dialectLength(const char *text) {
  size_t length = 0;
  while (isalnum((unsigned char)text[length]) || text[length] == '_')
    ++length;
  return text[length] == ':' ? length : 0;
}

/// Reads one entry and moves past it. A pipeline has commas too, so an entry ends only at one that
/// is outside all brackets and comes before a `DIALECT:`.
static bool readEntry(const char **text, NamedPipeline *entry) {
  size_t length = dialectLength(*text);
  if (!length)
    return false;
  const char *start = *text + length + 1, *end = start;
  for (int depth = 0; *end && (depth || *end != ',' || !dialectLength(end + 1)); ++end)
    depth += (*end == '(' || *end == '{') - (*end == ')' || *end == '}');
  *entry = (NamedPipeline){mlirStringRefCreate(*text, length),
                           mlirStringRefCreate(start, (size_t)(end - start))};
  *text = end + (*end == ',');
  // The pipeline may be written as for --pass-pipeline, inside builtin.module(...).
  size_t anchor = strlen("builtin.module(");
  if (refStartsWith(entry->pipeline, "builtin.module(") && end[-1] == ')')
    entry->pipeline = mlirStringRefCreate(start + anchor, entry->pipeline.length - anchor - 1);
  return entry->pipeline.length > 0;
}

void convertersAddDependentDialects(const char *option, MlirDialectRegistry registry) {
  for (NamedPipeline entry; readEntry(&option, &entry);) {
    char *pipeline = refToText(entry.pipeline);
    bridgePipelineAddDependentDialects(pipeline, registry);
    free(pipeline);
  }
}

Converter *findConverter(Converter **converters, MlirStringRef opName) {
  for (ptrdiff_t c = 0; c < arrlen(converters); ++c)
    for (ptrdiff_t d = 0; d < arrlen(converters[c]->dialects); ++d)
      if (refStartsWith(opName, converters[c]->dialects[d]))
        return converters[c];
  return NULL;
}

static MlirModule runPasses(MlirModule scratch, void *converter) {
  MlirLogicalResult result =
      mlirPassManagerRunOnOp(((Converter *)converter)->manager, mlirModuleGetOperation(scratch));
  return mlirLogicalResultIsSuccess(result) ? scratch : (MlirModule){NULL};
}

static Status parsePipeline(Converter *converter, MlirLocation location) {
  converter->lower = runPasses;
  converter->userData = converter;
  converter->manager = bridgePassManagerCreateNesting(mlirLocationGetContext(location));
  TextBuilder errors;
  textBegin(&errors);
  MlirLogicalResult parsed =
      mlirOpPassManagerAddPipeline(mlirPassManagerGetAsOpPassManager(converter->manager),
                                   ref(converter->pipeline), writeToStream, errors.file);
  char *text = textEnd(&errors);
  const char *label = strstr(text, "error: "), *message = label ? label + strlen("error: ") : text;
  if (mlirLogicalResultIsFailure(parsed))
    errorAt(location, "lower-with: '%s' is not a pipeline of this compiler: %.*s",
            converter->pipeline, (int)strcspn(message, "\n"), message);
  free(text);
  return statusOf(parsed);
}

/// Dialects with the same pipeline, or the same callback and data, share a converter.
static Status addDialect(Converter ***converters, MlirStringRef dialect, MlirStringRef pipeline,
                         const PrerunLowering *callback, MlirLocation location) {
  char *prefix = formatText("%.*s.", REF_ARGS(dialect));
  if (findConverter(*converters, ref(prefix))) {
    free(prefix);
    return errorAt(location, "dialect '%.*s' is given two lowerings", REF_ARGS(dialect));
  }
  for (ptrdiff_t c = 0; c < arrlen(*converters); ++c) {
    Converter *other = (*converters)[c];
    if (callback ? other->lower == callback->lower && other->userData == callback->userData
                 : other->pipeline && refEquals(pipeline, other->pipeline)) {
      arrput(other->dialects, prefix);
      return STATUS_OK;
    }
  }
  Converter *converter = allocate(1, sizeof(Converter));
  arrput(*converters, converter);
  arrput(converter->dialects, prefix);
  if (callback) {
    converter->lower = callback->lower;
    converter->userData = callback->userData;
    return STATUS_OK;
  }
  converter->pipeline = refToText(pipeline);
  return parsePipeline(converter, location);
}

Status convertersCreate(const char *option, const PrerunLowering *lowerings, intptr_t numLowerings,
                        MlirLocation location, Converter ***converters) {
  for (const char *rest = option; *rest;) {
    NamedPipeline entry;
    if (!readEntry(&rest, &entry))
      return errorAt(location, "lower-with=%s is not a list of DIALECT:PIPELINE", option);
    TRY(addDialect(converters, entry.dialect, entry.pipeline, NULL, location));
  }
  for (intptr_t i = 0; i < numLowerings; ++i) {
    if (!lowerings || !lowerings[i].dialect || !lowerings[i].lower)
      return errorAt(location, "a lowering lacks its dialect or its callback");
    TRY(addDialect(converters, ref(lowerings[i].dialect), ref(""), &lowerings[i], location));
  }
  return STATUS_OK;
}

void convertersDestroy(Converter **converters) {
  for (ptrdiff_t c = 0; c < arrlen(converters); ++c) {
    Converter *converter = converters[c];
    for (ptrdiff_t m = 0; m < arrlen(converter->modules); ++m)
      mlirModuleDestroy(converter->modules[m]);
    if (converter->pipeline)
      mlirPassManagerDestroy(converter->manager);
    arrfree(converter->modules);
    arrfree(converter->requests);
    hmfree(converter->lowered);
    freeTextArray(converter->dialects);
    free(converter->pipeline);
    free(converter);
  }
  arrfree(converters);
}

/// What the rows say against lowering the op, with all that is inside it.
static Reason checkForm(MlirOperation root, LoweringUse use) {
  FOR_EACH_NESTED_OP (op, root) {
    const Lowering *lowering = opRowOf(op)->lowering;
    Reason reason = reasonNeverToFold(op);
    const ModelDialect *model = opRowOf(op)->model;
    if (!reason && use == LOWER_TO_RUN && model && model->reasonNotToRun)
      reason = model->reasonNotToRun(op);
    else if (!reason && lowering && lowering->checkForm)
      reason = lowering->checkForm(op, !mlirOperationEqual(op, root));
    if (reason)
      return reason;
  }
  return REASON_NONE;
}

void converterRequest(MlirOperation op, LoweringUse use) {
  Converter *converter = opRowOf(op)->converter;
  ScratchForm form = scratchFormOf(op);
  arrfree(form.inputs);
  ptrdiff_t known = form.reason ? -1 : hmgeti(converter->lowered, form.key);
  bool getsSecondTry =
      known >= 0 && use == LOWER_TO_RUN && converter->lowered[known].value.isBarred;
  if (form.reason || (known >= 0 && !getsSecondTry))
    return;
  Reason reason = checkForm(op, use);
  hmput(converter->lowered, form.key,
        ((LoweredOp){.reason = reason ? reason : REASON_NO_CONVERSION, .isBarred = reason}));
  if (!reason)
    arrput(converter->requests, ((Request){op, form.key}));
}

LoweredOp converterLookup(MlirOperation op, MlirValue **inputs) {
  Converter *converter = opRowOf(op)->converter;
  ScratchForm form = scratchFormOf(op);
  if (inputs)
    *inputs = form.inputs;
  else
    arrfree(form.inputs);
  return form.reason ? (LoweredOp){.reason = form.reason} : hmget(converter->lowered, form.key);
}

/// A lowering may drop an integer's sign and make extents dynamic, but must keep the data's layout.
static bool standsFor(MlirType lowered, MlirValue value) {
  MlirType own = builtinTypeOf(mlirValueGetType(value));
  Element a = elementOf(lowered), b = elementOf(own);
  const int64_t *extents, *ownExtents;
  intptr_t rank = bridgeTypeGetShape(lowered, &extents);
  bool fits =
      a.kind == b.kind && a.bits == b.bits &&
      (a.kind == ELEMENT_INTEGER || mlirTypeEqual(elementTypeOf(lowered), elementTypeOf(own))) &&
      mlirTypeIsAShaped(lowered) == mlirTypeIsAShaped(own) &&
      rank == bridgeTypeGetShape(own, &ownExtents);
  for (intptr_t d = 0; fits && d < rank; ++d)
    fits = extents[d] < 0 || ownExtents[d] < 0 || extents[d] == ownExtents[d];
  return fits;
}

/// Whether what came back, which may be null, is a function from the op's inputs to its results.
static bool keepsSignature(MlirOperation function, MlirOperation op) {
  if (!opIs(function, "func.func") || !functionHasBody(function))
    return false;
  MlirType type = functionSignature(function);
  MlirValue *inputs = scratchFormOf(op).inputs;
  bool fits = mlirFunctionTypeGetNumInputs(type) == arrlen(inputs) &&
              mlirFunctionTypeGetNumResults(type) == mlirOperationGetNumResults(op);
  for (intptr_t i = 0; fits && i < arrlen(inputs); ++i)
    fits = standsFor(mlirFunctionTypeGetInput(type, i), inputs[i]);
  for (intptr_t i = 0; fits && i < mlirOperationGetNumResults(op); ++i)
    fits = standsFor(mlirFunctionTypeGetResult(type, i), mlirOperationGetResult(op, i));
  arrfree(inputs);
  return fits;
}

typedef struct {
  char text[32];
} FunctionName;

static FunctionName functionName(ptrdiff_t position) {
  FunctionName name;
  snprintf(name.text, sizeof name.text, "op%td", position);
  return name;
}

/// Null if the lowering fails, or leaves a module that is not valid.
static MlirModule lowerTogether(Converter *converter, const Request *requests, ptrdiff_t count) {
  MlirContext context = mlirOperationGetContext(requests->op);
  MlirModule scratch = mlirModuleCreateEmpty(mlirLocationUnknownGet(context));
  for (ptrdiff_t i = 0; i < count; ++i)
    mlirBlockAppendOwnedOperation(mlirModuleGetBody(scratch),
                                  buildScratchFunction(functionName(i).text, requests[i].op));
  Silence silence;
  silenceBegin(&silence, context);
  MlirModule lowered = converter->lower(scratch, converter->userData);
  if (lowered.ptr != scratch.ptr)
    mlirModuleDestroy(scratch);
  if (lowered.ptr && !(mlirContextEqual(mlirModuleGetContext(lowered), context) &&
                       mlirOperationVerify(mlirModuleGetOperation(lowered)))) {
    mlirModuleDestroy(lowered);
    lowered.ptr = NULL;
  }
  silenceEnd(&silence);
  return lowered;
}

/// A lowering may wrap each scalar of a loop's body in a tensor, and leave it to the canonicaliser
/// to unwrap them. Such a body would be interpreted a point at a time.
static void unwrapScalars(MlirModule module) {
  MlirOperation *wraps = collectOps(mlirModuleGetOperation(module), "tensor.from_elements");
  MlirOperation *reads = collectOps(mlirModuleGetOperation(module), "tensor.extract");
  for (ptrdiff_t i = 0; i < arrlen(reads); ++i) {
    MlirOperation wrap = definingOp(mlirOperationGetOperand(reads[i], 0));
    if (mlirOperationGetNumOperands(reads[i]) > 1 || !opIs(wrap, "tensor.from_elements"))
      continue;
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(reads[i], 0),
                                  mlirOperationGetOperand(wrap, 0));
    mlirOperationDestroy(reads[i]);
  }
  for (ptrdiff_t i = 0; i < arrlen(wraps); ++i)
    if (!opIsUsed(wraps[i]))
      mlirOperationDestroy(wraps[i]);
  arrfree(reads);
  arrfree(wraps);
}

/// One op that cannot be lowered fails its whole module, so each half then gets its own try.
static void lowerPart(Converter *converter, const Request *requests, ptrdiff_t count,
                      LoweringJudge *judge, void *userData) {
  MlirModule module = lowerTogether(converter, requests, count);
  if (mlirModuleIsNull(module) && count > 1) {
    lowerPart(converter, requests, count / 2, judge, userData);
    lowerPart(converter, requests + count / 2, count - count / 2, judge, userData);
  }
  if (mlirModuleIsNull(module))
    return;
  arrput(converter->modules, module);
  unwrapScalars(module);
  MlirSymbolTable table = mlirSymbolTableCreate(mlirModuleGetOperation(module));
  for (ptrdiff_t i = 0; i < count; ++i) {
    MlirOperation function = mlirSymbolTableLookup(table, ref(functionName(i).text));
    if (!keepsSignature(function, requests[i].op))
      continue;
    Reason reason = judge(function, userData);
    hmput(converter->lowered, requests[i].key,
          ((LoweredOp){reason ? (MlirOperation){NULL} : function, .reason = reason}));
  }
  mlirSymbolTableDestroy(table);
}

void converterRunBatch(Converter *converter, LoweringJudge *judge, void *userData) {
  if (converter->requests)
    lowerPart(converter, converter->requests, arrlen(converter->requests), judge, userData);
  arrfree(converter->requests);
}
