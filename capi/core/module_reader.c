#include "capi/core/module_reader.h"

#include "capi/bridge/resource.h"
#include "capi/core/data_type.h"
#include "capi/core/hex_literals.h"
#include "capi/core/input_pages.h"
#include "capi/core/placeholders.h"
#include "capi/core/threads.h"

#include <mlir-c/Diagnostics.h>

/// What is known of a literal. Dense elements have a type, and a blob an alignment.
typedef struct {
  MlirType type;
  MlirAttribute dense;
  Buffer *blob;
  uint32_t alignment;
} Decoded;

typedef struct {
  char *prefix;
  /// An stb_ds array, and one that is parallel to it.
  HexLiteral *literals;
  Decoded *decoded;
  atomic_ptrdiff_t next;
  atomic_bool hasFailed;
} Decoding;

static Buffer *decode(MlirStringRef digits) {
  Buffer *bytes = digits.length % 2 ? NULL : bufferAllocate(digits.length / 2);
  if (bytes && decodeHex(bytes->data, digits.data, bytes->size)) {
    releaseInputPages(digits.data, digits.length);
    return bytes;
  }
  bufferRelease(bytes);
  return NULL;
}

static bool decodeBlob(MlirStringRef digits, Decoded *decoded) {
  size_t head = 2 * sizeof decoded->alignment;
  if (digits.length <= head ||
      !decodeHex((char *)&decoded->alignment, digits.data, sizeof decoded->alignment) ||
      __builtin_popcount(decoded->alignment) != 1)
    return false;
  decoded->blob = decode(mlirStringRefCreate(digits.data + head, digits.length - head));
  return decoded->blob && decoded->alignment <= BUFFER_ALIGNMENT;
}

static bool decodeDense(MlirStringRef digits, Decoded *decoded) {
  bool hasNumbers = !mlirTypeIsNull(decoded->type) && bytesOfType(decoded->type) &&
                    mlirTypeEqual(storedTypeOf(decoded->type), elementTypeOf(decoded->type));
  Buffer *bytes = hasNumbers ? decode(digits) : NULL;
  if (bytes)
    decoded->dense = mlirDenseElementsAttrRawBufferGet(decoded->type, bytes->size, bytes->data);
  bufferRelease(bytes);
  return !mlirAttributeIsNull(decoded->dense);
}

static void decodeLiterals(void *userData) {
  Decoding *decoding = userData;
  for (ptrdiff_t i; !decoding->hasFailed && (i = decoding->next++) < arrlen(decoding->literals);) {
    const HexLiteral *literal = &decoding->literals[i];
    if (!(literal->key.length ? decodeBlob : decodeDense)(literal->digits, &decoding->decoded[i]))
      decoding->hasFailed = true;
  }
}

/// Before decoding it learns a placeholder's type, and afterwards it gives its elements.
static MlirAttribute visitPlaceholder(MlirAttribute attribute, void *userData) {
  Decoding *decoding = userData;
  ptrdiff_t number = placeholderNumber(attribute, decoding->prefix);
  if (number < 0)
    return mlirAttributeGetNull();
  decoding->decoded[number].type = mlirAttributeGetType(attribute);
  return decoding->decoded[number].dense;
}

static ptrdiff_t visitPlaceholders(Decoding *decoding, MlirModule module) {
  ptrdiff_t numReplaced = 0;
  FOR_EACH_NESTED_OP (op, mlirModuleGetOperation(module))
    numReplaced += opReplaceAttributes(op, visitPlaceholder, decoding);
  return numReplaced;
}

static bool decodeAll(Decoding *decoding, MlirContext context) {
  runOnThreads(context, arrlen(decoding->literals), decodeLiterals, decoding);
  return !decoding->hasFailed;
}

/// False if a literal is malformed, or its placeholder is not one of an op's own attributes.
static bool restoreDense(Decoding *decoding, MlirModule module) {
  visitPlaceholders(decoding, module);
  return decodeAll(decoding, mlirModuleGetContext(module)) &&
         visitPlaceholders(decoding, module) == arrlen(decoding->literals);
}

static void attachBlobs(const Decoding *decoding, MlirContext context) {
  for (ptrdiff_t i = 0; i < arrlen(decoding->literals); ++i) {
    const Decoded *decoded = &decoding->decoded[i];
    if (bridgeResourceKeyExists(context, decoding->literals[i].key))
      bridgeResourceSetBytes(context, decoding->literals[i].key, bufferBytes(decoded->blob),
                             decoded->alignment, bufferReleaseOwner, bufferRetain(decoded->blob));
  }
}

static MlirLogicalResult dropDiagnostic(MlirDiagnostic diagnostic, void *userData) {
  (void)diagnostic;
  (void)userData;
  return mlirLogicalResultSuccess();
}

/// Null, with no diagnostic, if the text has no large literals or MLIR is to judge all of it.
static MlirModule parseAroundLiterals(MlirContext context, MlirStringRef text, const char *name) {
  Decoding decoding = {.prefix = randomPlaceholderPrefix()};
  char *rest = cutHexLiterals(text, decoding.prefix, &decoding.literals);
  decoding.decoded = allocate(arrlenu(decoding.literals), sizeof(Decoded));
  MlirModule module = {NULL};
  bool hasBlobs = rest && decoding.literals->key.length;
  if (rest && (!hasBlobs || decodeAll(&decoding, context))) {
    MlirDiagnosticHandlerID handler =
        mlirContextAttachDiagnosticHandler(context, dropDiagnostic, NULL, NULL);
    module = bridgeModuleParse(context, ref(rest), name, free, rest, NULL);
    mlirContextDetachDiagnosticHandler(context, handler);
  } else {
    free(rest);
  }
  if (module.ptr && hasBlobs) {
    attachBlobs(&decoding, context);
  } else if (module.ptr && !restoreDense(&decoding, module)) {
    mlirModuleDestroy(module);
    module.ptr = NULL;
  }
  for (ptrdiff_t i = 0; i < arrlen(decoding.literals); ++i)
    bufferRelease(decoding.decoded[i].blob);
  free(decoding.decoded);
  arrfree(decoding.literals);
  free(decoding.prefix);
  return module;
}

static MlirModule parse(MlirContext context, Buffer *source, const char *name,
                        BridgeExternalResources *external) {
  MlirStringRef bytes = bufferBytes(source);
  MlirModule module = {NULL};
  if (!isBytecode(bytes))
    module = parseAroundLiterals(context, bytes, name);
  return mlirModuleIsNull(module) ? bridgeModuleParse(context, bytes, name, bufferReleaseOwner,
                                                      bufferRetain(source), external)
                                  : module;
}

MlirModule moduleRead(MlirContext context, Buffer *source, const char *name,
                      BridgeExternalResources *external) {
  MlirModule module = parse(context, source, name, external);
  if (mlirModuleIsNull(module) || mlirOperationVerify(mlirModuleGetOperation(module)))
    return module;
  mlirModuleDestroy(module);
  return (MlirModule){NULL};
}
