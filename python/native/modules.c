// Modules on their way in and out of a job.

#include "capi/bridge/op_names.h"
#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "capi/core/tensor.h"
#include "capi/parameters/files.h"
#include "python/native/job.h"
#include "python/native/objects.h"
#include "python/native/recovery.h"
#include "python/native/text.h"

#define BLOB_PREFIX "prerun_blob_"

/// MLIR prints more than MOST_PLAIN_ELEMENTS in hex, in which its versions lay out i1 differently.
enum { SMALLEST_BLOB = 1 << 10, MOST_PLAIN_ELEMENTS = 100, MAX_NESTING = 1000 };

static bool isBytecode(MlirStringRef source) { return refStartsWith(source, "ML\xefR"); }

/// The closing quote of the string that opens at `quote`, or the last character.
static const char *skipString(const char *quote, const char *end) {
  while ((quote = memchr(quote + 1, '"', (size_t)(end - quote - 1)))) {
    const char *escapes = quote;
    while (escapes[-1] == '\\')
      --escapes;
    if ((quote - escapes) % 2 == 0)
      return quote;
  }
  return end - 1;
}

/// MLIR's parser recurses, and a stack overflow would end the interpreter.
static Status checkNesting(MlirStringRef text, MlirLocation location) {
  int depth = 0;
  for (const char *at = text.data, *end = at + text.length; at < end; ++at) {
    if (*at == '"') {
      at = skipString(at, end);
    } else if (*at == '/' && at + 1 < end && at[1] == '/') {
      const char *lineEnd = memchr(at, '\n', (size_t)(end - at));
      at = lineEnd ? lineEnd : end - 1;
    } else if (*at == '(' || *at == '[' || *at == '{' || *at == '<') {
      if (++depth > MAX_NESTING)
        return errorAt(location, "the model's brackets are nested more than %d deep", MAX_NESTING);
    } else if (depth && (*at == ')' || *at == ']' || *at == '}' || (*at == '>' && at[-1] != '-'))) {
      --depth;
    }
  }
  return STATUS_OK;
}

/// Returns the attribute to put in the place of `attribute`, or null to keep it.
typedef MlirAttribute (*Replacer)(MlirAttribute attribute, void *userData);

static void replaceAttributes(MlirModule module, Replacer replace, void *userData) {
  FOR_EACH_NESTED_OP (op, mlirModuleGetOperation(module)) {
    const MlirAttribute parts[] = {bridgeOpGetProperties(op), bridgeOpGetDiscardableAttributes(op)};
    for (size_t p = 0; p < COUNT_OF(parts); ++p) {
      intptr_t count =
          mlirAttributeIsADictionary(parts[p]) ? mlirDictionaryAttrGetNumElements(parts[p]) : 0;
      for (intptr_t i = 0; i < count; ++i) {
        MlirNamedAttribute named = mlirDictionaryAttrGetElement(parts[p], i);
        MlirAttribute other = replace(named.attribute, userData);
        if (!mlirAttributeIsNull(other))
          mlirOperationSetAttributeByName(op, mlirIdentifierStr(named.name), other);
      }
    }
  }
}

typedef struct {
  MlirAttribute key, value;
} Replacement;

typedef struct {
  const JobBlob *blobs;
  intptr_t numBlobs;
  /// An stb_ds map, so that ops that share a constant go on sharing it.
  Replacement *made;
  Status status;
} IncomingBlobs;

/// Null if the blob does not fit the type, or if there is no memory to align it.
static MlirAttribute attributeOfBlob(MlirType type, const JobBlob *blob) {
  PrerunTensor tensor;
  if (!tensorOfType(type, &tensor) || (size_t)tensorByteSize(&tensor) != blob->size)
    return mlirAttributeGetNull();
  if (!blob->name.length && blob->size < SMALLEST_BLOB)
    return attributeFromData(type, blob->data, false);
  Buffer *owner = bufferOfObject(blob->data, blob->size, blob->owner);
  MlirAttribute resource = attributeFromBuffer(
      type, blob->name.length ? blob->name : ref("constant"), blob->data, owner);
  bufferRelease(owner);
  return resource;
}

static MlirAttribute fillPlaceholder(MlirAttribute attribute, void *userData) {
  IncomingBlobs *incoming = userData;
  if (!mlirAttributeIsADenseResourceElements(attribute) ||
      !refStartsWith(bridgeResourceGetName(attribute), BLOB_PREFIX))
    return mlirAttributeGetNull();
  MlirAttribute filled = hmget(incoming->made, attribute);
  if (!mlirAttributeIsNull(filled))
    return filled;
  // MLIR adds a suffix to a key that the context has seen.
  char *key = refToText(bridgeResourceGetName(attribute));
  intptr_t index = strtol(key + strlen(BLOB_PREFIX), NULL, 10);
  free(key);
  if (index >= 0 && index < incoming->numBlobs)
    filled = attributeOfBlob(mlirAttributeGetType(attribute), &incoming->blobs[index]);
  if (mlirAttributeIsNull(filled))
    incoming->status = errorAt(mlirLocationUnknownGet(mlirAttributeGetContext(attribute)),
                               "the data of a constant could not be taken from the front end");
  hmput(incoming->made, attribute, filled);
  return filled;
}

typedef struct {
  MlirModule (*parse)(MlirContext context, MlirStringRef source);
  MlirContext context;
  MlirStringRef source;
  MlirModule module;
} Parsing;

static void runParser(void *userData) {
  Parsing *parsing = userData;
  parsing->module = parsing->parse(parsing->context, parsing->source);
}

static MlirModule parseSafely(Job *job, MlirModule (*parse)(MlirContext, MlirStringRef),
                              MlirStringRef source) {
  Parsing parsing = {.parse = parse, .context = job->context, .source = source};
  if (job->hasRun) {
    // A lowering's result is a front end's own print, and the pass is using the threads.
    runParser(&parsing);
    return parsing.module;
  }
  mlirContextEnableMultithreading(job->context, false);
  if (runsWithoutCrash(runParser, &parsing)) {
    mlirContextEnableMultithreading(job->context, true);
    return parsing.module;
  }
  job->context.ptr = NULL;
  job->onDiagnostic(MlirDiagnosticError,
                    "error: the model is damaged, or nested too deep: MLIR's reader crashed on it");
  return (MlirModule){NULL};
}

/// The blobs in bytecode must lie at their own alignment.
static MlirModule parseBytecode(Job *job, MlirStringRef source) {
  enum { PAGE = 4096 };
  char *aligned = aligned_alloc(PAGE, (source.length / PAGE + 1) * PAGE);
  if (!aligned) {
    errorAt(prerunJobGetLocation(job), "there is no memory to read the model");
    return (MlirModule){NULL};
  }
  memcpy(aligned, source.data, source.length);
  aligned[source.length] = '\0';
  MlirModule module =
      parseSafely(job, mlirModuleCreateParse, mlirStringRefCreate(aligned, source.length));
  free(aligned);
  return module;
}

MlirModule prerunJobParse(Job *job, MlirStringRef source, const JobBlob *blobs, intptr_t numBlobs) {
  if (isBytecode(source))
    return parseBytecode(job, source);
  if (failed(checkNesting(source, prerunJobGetLocation(job))))
    return (MlirModule){NULL};
  MlirModule module = parseSafely(job, mlirModuleCreateParse, source);
  if (mlirModuleIsNull(module) || !numBlobs)
    return module;
  IncomingBlobs incoming = {.blobs = blobs, .numBlobs = numBlobs};
  replaceAttributes(module, fillPlaceholder, &incoming);
  hmfree(incoming.made);
  if (isOk(incoming.status))
    return module;
  mlirModuleDestroy(module);
  return (MlirModule){NULL};
}

MlirModule prerunJobParseFile(Job *job, const char *path) {
  MlirLocation location = prerunJobGetLocation(job);
  struct stat status;
  Buffer *file = fileMap(path, &status, location);
  bool mayParse =
      file && (isBytecode(bufferBytes(file)) || isOk(checkNesting(bufferBytes(file), location)));
  bufferRelease(file);
  return mayParse ? parseSafely(job, mlirModuleCreateParseFromFile, ref(path)) : (MlirModule){NULL};
}

void prerunJobDestroyModule(MlirModule module) { mlirModuleDestroy(module); }

void prerunJobListUnknownOps(MlirModule module, void (*callback)(MlirStringRef name)) {
  struct {
    MlirIdentifier key;
  } *seen = NULL;
  FOR_EACH_NESTED_OP (op, mlirModuleGetOperation(module)) {
    MlirIdentifier name = mlirOperationGetName(op);
    if (!mlirTypeIDIsNull(mlirOperationGetTypeID(op)) || hmgeti(seen, name) >= 0)
      continue;
    hmputs(seen, (typeof(*seen)){name});
    callback(mlirIdentifierStr(name));
  }
  hmfree(seen);
}

bool prerunJobKnows(Job *job, MlirStringRef op, MlirStringRef attribute) {
  const char *dot = memchr(op.data, '.', op.length);
  MlirStringRef dialect = mlirStringRefCreate(op.data, dot ? (size_t)(dot - op.data) : 0);
  if (mlirDialectIsNull(mlirContextGetOrLoadDialect(job->context, dialect)))
    return true;
  return attribute.length ? bridgeOpNameHasInherentAttribute(job->context, op, attribute)
                          : mlirContextIsRegisteredOperation(job->context, op);
}

typedef struct {
  void (*callback)(MlirStringRef text);
} TextSink;

static ssize_t passOnText(void *sink, const char *data, size_t size) {
  ((TextSink *)sink)->callback(mlirStringRefCreate(data, size));
  return (ssize_t)size;
}

static void printModule(MlirModule module, JobFormat format, bool isGeneric,
                        void (*callback)(MlirStringRef text)) {
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsEnableDebugInfo(flags, format == JOB_TEXT_WITH_LOCATIONS, false);
  mlirOpPrintingFlagsAssumeVerified(flags);
  if (isGeneric)
    mlirOpPrintingFlagsPrintGenericOpForm(flags);
  // The stream joins MLIR's many small pieces, and lets a large one through without a copy.
  char joined[1 << 16];
  TextSink sink = {callback};
  FILE *out = fopencookie(&sink, "w", (cookie_io_functions_t){.write = passOnText});
  if (!out)
    abort();
  setvbuf(out, joined, _IOFBF, sizeof joined);
  if (format == JOB_BYTECODE)
    mlirOperationWriteBytecode(mlirModuleGetOperation(module), writeToFile, out);
  else
    mlirOperationPrintWithFlags(mlirModuleGetOperation(module), flags, writeToFile, out);
  fclose(out);
  mlirOpPrintingFlagsDestroy(flags);
}

void prerunJobPrint(MlirModule module, JobFormat format, void (*callback)(MlirStringRef text)) {
  printModule(module, format, false, callback);
}

typedef struct {
  Job *job;
  void (*onBlob)(const JobBlob *blob);
  Replacement *made;
} OutgoingBlobs;

/// Of other widths, such as i24, the host's layout is not MLIR's.
static bool travelsAsBlob(MlirAttribute attribute) {
  bool isDense =
      mlirAttributeIsADenseElements(attribute) && !mlirDenseElementsAttrIsSplat(attribute);
  if (!isDense && !mlirAttributeIsADenseResourceElements(attribute))
    return false;
  MlirType type = mlirAttributeGetType(attribute);
  Element element = elementOf(type);
  int64_t count = typeElementCount(type);
  return (element.bits + 7) / 8 == element.size && count > 0 &&
         (!isDense || count * element.size >= SMALLEST_BLOB ||
          (element.bits == 1 && count > MOST_PLAIN_ELEMENTS));
}

static MlirAttribute makePlaceholder(MlirAttribute attribute, void *userData) {
  OutgoingBlobs *outgoing = userData;
  if (!travelsAsBlob(attribute))
    return mlirAttributeGetNull();
  MlirAttribute placeholder = hmget(outgoing->made, attribute);
  PrerunTensor tensor;
  Buffer *owner;
  if (!mlirAttributeIsNull(placeholder) ||
      failed(attributeReadData(attribute, (MlirLocation){NULL}, &tensor, &owner)))
    return placeholder;
  arrput(outgoing->job->lent, owner);
  bool isResource = mlirAttributeIsADenseResourceElements(attribute);
  outgoing->onBlob(&(JobBlob){.name = isResource ? bridgeResourceGetName(attribute) : ref(""),
                              .data = tensor.data,
                              .size = (size_t)tensorByteSize(&tensor)});
  char *type = typeToText(mlirAttributeGetType(attribute));
  char *text = formatText("dense_resource<" BLOB_PREFIX "%td> : %s", hmlen(outgoing->made), type);
  placeholder = mlirAttributeParseGet(outgoing->job->context, ref(text));
  free(text);
  free(type);
  hmput(outgoing->made, attribute, placeholder);
  return placeholder;
}

void prerunJobPrintWithBlobs(Job *job, MlirModule module, void (*onBlob)(const JobBlob *blob),
                             void (*callback)(MlirStringRef text)) {
  MlirModule copy = mlirModuleFromOperation(mlirOperationClone(mlirModuleGetOperation(module)));
  OutgoingBlobs outgoing = {.job = job, .onBlob = onBlob};
  replaceAttributes(copy, makePlaceholder, &outgoing);
  hmfree(outgoing.made);
  printModule(copy, JOB_TEXT_WITH_LOCATIONS, true, callback);
  mlirModuleDestroy(copy);
}
