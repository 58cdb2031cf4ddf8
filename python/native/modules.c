// Modules on their way in and out of a job.

#include "capi/bridge/op_names.h"
#include "capi/core/attribute_data.h"
#include "capi/core/data_type.h"
#include "capi/core/hex_literals.h"
#include "capi/core/module_reader.h"
#include "capi/core/module_writer.h"
#include "capi/core/placeholders.h"
#include "capi/core/tensor.h"
#include "capi/parameters/files.h"
#include "python/native/job.h"
#include "python/native/objects.h"
#include "python/native/recovery.h"

#include <sys/mman.h>

enum { SMALLEST_BLOB = 1 << 10, MAX_NESTING = 1000, PAGE = 4096 };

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

static void replaceAttributes(MlirModule module, AttributeReplacer replace, void *userData) {
  FOR_EACH_NESTED_OP (op, mlirModuleGetOperation(module))
    opReplaceAttributes(op, replace, userData);
}

typedef struct {
  MlirAttribute key, value;
} Replacement;

typedef struct {
  const char *prefix;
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
  ptrdiff_t index = placeholderNumber(attribute, incoming->prefix);
  if (index < 0)
    return mlirAttributeGetNull();
  MlirAttribute filled = hmget(incoming->made, attribute);
  if (!mlirAttributeIsNull(filled))
    return filled;
  if (index < incoming->numBlobs)
    filled = attributeOfBlob(mlirAttributeGetType(attribute), &incoming->blobs[index]);
  if (mlirAttributeIsNull(filled))
    incoming->status = errorAt(mlirLocationUnknownGet(mlirAttributeGetContext(attribute)),
                               "the data of a constant could not be taken from the front end");
  hmput(incoming->made, attribute, filled);
  return filled;
}

typedef struct {
  MlirContext context;
  Buffer *source;
  const char *name;
  MlirModule module;
} Parsing;

static void runParser(void *userData) {
  Parsing *parsing = userData;
  parsing->module = moduleRead(parsing->context, parsing->source, parsing->name, NULL);
}

/// Takes over `source`, which is null if there was no memory for it.
static MlirModule parseSafely(Job *job, Buffer *source, const char *name) {
  if (!source) {
    errorAt(prerunJobGetLocation(job), "there is no memory to read the model");
    return (MlirModule){NULL};
  }
  Parsing parsing = {job->context, source, name, {NULL}};
  mlirContextEnableMultithreading(job->context, false);
  bool hasReturned = runsWithoutCrash(runParser, &parsing);
  bufferRelease(source);
  if (hasReturned) {
    mlirContextEnableMultithreading(job->context, true);
    return parsing.module;
  }
  job->context.ptr = NULL;
  job->onDiagnostic(MlirDiagnosticError,
                    "error: the model is damaged, or nested too deep: MLIR's reader crashed on it");
  return (MlirModule){NULL};
}

static void releaseWhole(Buffer *part) { bufferRelease(part->userData); }

/// A copy that starts a page, for the blobs of bytecode, and that a NUL follows, for text.
static Buffer *copySource(MlirStringRef source) {
  Buffer *whole = bufferAllocate(source.length + PAGE + 1);
  if (!whole)
    return NULL;
  char *data = whole->data + -(uintptr_t)whole->data % PAGE;
  memcpy(data, source.data, source.length);
  data[source.length] = '\0';
  return bufferBorrow(data, source.length, releaseWhole, whole);
}

MlirModule prerunJobParse(Job *job, MlirStringRef source, const JobBlob *blobs, intptr_t numBlobs) {
  if (!isBytecode(source) && failed(checkNesting(source, prerunJobGetLocation(job))))
    return (MlirModule){NULL};
  // A lowering's result is a front end's own print, and the pass is using the threads.
  MlirModule module =
      job->hasRun
          ? mlirModuleCreateParse(job->context, source)
          : parseSafely(job,
                        isBytecode(source) ? copySource(source)
                                           : bufferBorrow(source.data, source.length, NULL, NULL),
                        "");
  if (mlirModuleIsNull(module) || !numBlobs)
    return module;
  IncomingBlobs incoming = {.prefix = job->blobPrefix, .blobs = blobs, .numBlobs = numBlobs};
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
  if (!file ||
      (!isBytecode(bufferBytes(file)) && failed(checkNesting(bufferBytes(file), location)))) {
    bufferRelease(file);
    return (MlirModule){NULL};
  }
  // The rest of a mapping's last page is zeros.
  bool needsNul = !isBytecode(bufferBytes(file)) && file->size % PAGE == 0;
  Buffer *source = needsNul ? copySource(bufferBytes(file)) : bufferRetain(file);
  bufferRelease(file);
  return parseSafely(job, source, path);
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

/// Null for bytecode.
static MlirOpPrintingFlags createFlags(JobFormat format) {
  if (format == JOB_BYTECODE)
    return (MlirOpPrintingFlags){NULL};
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsEnableDebugInfo(flags, format != JOB_TEXT, false);
  mlirOpPrintingFlagsAssumeVerified(flags);
  if (format == JOB_GENERIC_TEXT)
    mlirOpPrintingFlagsPrintGenericOpForm(flags);
  return flags;
}

/// The part of Python's memory that is yet to be filled.
typedef struct {
  JobAllocator allocate;
  char *at, *end;
} Printed;

static void reservePrinted(size_t size, void *userData) {
  Printed *printed = userData;
  printed->at = printed->allocate(size);
  printed->end = printed->at ? printed->at + size : NULL;
  // Faulting in small pages would take most of the time.
  size_t head = -(uintptr_t)printed->at % HUGE_PAGE;
  if (printed->at && size > head + HUGE_PAGE)
    madvise(printed->at + head, (size - head) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

static void addPrinted(MlirStringRef piece, void *userData) {
  Printed *printed = userData;
  if (!printed->at || piece.length > (size_t)(printed->end - printed->at)) {
    printed->at = NULL;
    return;
  }
  printed->at = mempcpy(printed->at, piece.data, piece.length);
  releaseInputPages(piece.data, piece.length);
}

bool prerunJobPrint(MlirModule module, JobFormat format, JobAllocator allocate) {
  MlirOpPrintingFlags flags = createFlags(format);
  Printed printed = {.allocate = allocate};
  Status status =
      moduleWrite(module, flags, NULL, (BridgeSink){reservePrinted, addPrinted, &printed});
  mlirOpPrintingFlagsDestroy(flags);
  return isOk(status) && printed.at && printed.at == printed.end;
}

static bool isPackedBooleans(MlirAttribute attribute) {
  return mlirAttributeIsADenseElements(attribute) && !mlirDenseElementsAttrIsSplat(attribute) &&
         elementOf(mlirAttributeGetType(attribute)).bits == 1 &&
         typeElementCount(mlirAttributeGetType(attribute)) > MOST_PLAIN_ELEMENTS;
}

bool prerunJobHasPackedBooleans(MlirModule module) {
  FOR_EACH_NESTED_OP (op, mlirModuleGetOperation(module))
    if (opFindAttribute(op, isPackedBooleans).ptr)
      return true;
  return false;
}

bool prerunJobWriteOutput(Job *job, MlirModule module, JobFormat format) {
  MlirOpPrintingFlags flags = createFlags(format);
  int error = moduleWriteToFile(module, flags, NULL, job->output->file.descriptor);
  mlirOpPrintingFlagsDestroy(flags);
  return isOk(emitIfError(prerunJobGetLocation(job),
                          error ? outputDescribeError(job->output, error) : NULL));
}

typedef struct {
  Job *job;
  bool withStripped;
  void (*onBlob)(const JobBlob *blob);
  Replacement *made;
} OutgoingBlobs;

/// Of other widths, such as i24, the host's layout is not MLIR's. Its versions lay out i1 in hex
/// differently.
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

/// False for an attribute that stays in the text.
static bool readBlob(OutgoingBlobs *outgoing, MlirAttribute attribute, JobBlob *blob) {
  bool isResource = mlirAttributeIsADenseResourceElements(attribute);
  *blob = (JobBlob){.name = isResource ? bridgeResourceGetName(attribute) : ref("")};
  PrerunTensor tensor;
  Buffer *owner;
  MlirStringRef bytes;
  if (!travelsAsBlob(attribute) ||
      failed(attributeReadData(attribute, (MlirLocation){NULL}, &tensor, &owner)))
    return outgoing->withStripped && isResource && !bridgeResourceGetBytes(attribute, &bytes);
  arrput(outgoing->job->lent, owner);
  blob->data = tensor.data;
  blob->size = (size_t)tensorByteSize(&tensor);
  return true;
}

static MlirAttribute makePlaceholder(MlirAttribute attribute, void *userData) {
  OutgoingBlobs *outgoing = userData;
  MlirAttribute placeholder = hmget(outgoing->made, attribute);
  JobBlob blob;
  if (!mlirAttributeIsNull(placeholder) || !readBlob(outgoing, attribute, &blob))
    return placeholder;
  outgoing->onBlob(&blob);
  placeholder = placeholderCreate(mlirAttributeGetType(attribute), outgoing->job->blobPrefix,
                                  hmlen(outgoing->made));
  hmput(outgoing->made, attribute, placeholder);
  return placeholder;
}

bool prerunJobPrintWithBlobs(Job *job, MlirModule module, bool withStripped,
                             void (*onBlob)(const JobBlob *blob), JobAllocator allocate) {
  MlirModule copy = mlirModuleFromOperation(mlirOperationClone(mlirModuleGetOperation(module)));
  OutgoingBlobs outgoing = {.job = job, .withStripped = withStripped, .onBlob = onBlob};
  replaceAttributes(copy, makePlaceholder, &outgoing);
  hmfree(outgoing.made);
  bool isPrinted = prerunJobPrint(copy, JOB_GENERIC_TEXT, allocate);
  mlirModuleDestroy(copy);
  return isPrinted;
}
