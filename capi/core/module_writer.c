#include "capi/core/module_writer.h"

#include "capi/core/hex_literals.h"
#include "capi/core/input_pages.h"
#include "capi/core/placeholders.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/// A write of this many bytes stays in the cache, and fills whole large pages of a file.
enum { BLOCK_BYTES = 256 << 10 };

/// Bytes whose hex goes into the text at `position`, in the place of `length` characters.
typedef struct {
  size_t position, length;
  MlirStringRef bytes;
} Insertion;

/// The text of a module without the digits of its weights. The arrays are stb_ds arrays.
typedef struct {
  char *prefix;
  /// The attributes that have given way to placeholders, by their numbers.
  MlirAttribute *dense;
  TextBuilder text;
  /// By position.
  Insertion *inDense, *inBlobs;
  MlirContext context;
} Outline;

static MlirAttribute makePlaceholder(MlirAttribute attribute, void *userData) {
  Outline *outline = userData;
  if (!mlirTypeIDEqual(mlirAttributeGetTypeID(attribute),
                       mlirDenseIntOrFPElementsAttrGetTypeID()) ||
      bridgeDenseGetBytes(attribute).length < SMALLEST_HEX_LITERAL ||
      mlirDenseElementsAttrIsSplat(attribute) ||
      mlirElementsAttrGetNumElements(attribute) <= MOST_PLAIN_ELEMENTS)
    return mlirAttributeGetNull();
  arrput(outline->dense, attribute);
  return placeholderCreate(mlirAttributeGetType(attribute), outline->prefix,
                           arrlen(outline->dense) - 1);
}

static MlirAttribute restoreDense(MlirAttribute attribute, void *userData) {
  const Outline *outline = userData;
  ptrdiff_t number = placeholderNumber(attribute, outline->prefix);
  return number < 0 ? mlirAttributeGetNull() : outline->dense[number];
}

static void replaceWeights(MlirModule module, AttributeReplacer replace, Outline *outline) {
  FOR_EACH_NESTED_OP (op, mlirModuleGetOperation(module))
    if (!mlirOperationGetNumOperands(op))
      opReplaceAttributes(op, replace, outline);
}

static void addText(MlirStringRef text, void *outline) {
  fwrite(text.data, 1, text.length, ((Outline *)outline)->text.file);
}

/// MLIR may have printed the brackets of a section whose blobs it left out.
static void beginSection(TextBuilder *text) {
  MlirStringRef empty = ref("\n{-#\n\n#-}\n");
  fflush(text->file);
  if (text->length >= empty.length &&
      memcmp(text->text + text->length - empty.length, empty.data, empty.length) == 0)
    fseeko(text->file, (off_t)(text->length - empty.length), SEEK_SET);
  fputs("\n{-#\n  dialect_resources: {\n    builtin: {\n      ", text->file);
}

static void addBlob(MlirStringRef key, MlirStringRef bytes, size_t alignment, void *userData) {
  Outline *outline = userData;
  FILE *out = outline->text.file;
  if (outline->inBlobs)
    fputs(",\n      ", out);
  else
    beginSection(&outline->text);
  if (isBareIdentifier(key))
    addText(key, outline);
  else
    mlirAttributePrint(mlirStringAttrGet(outline->context, key), addText, outline);
  fprintf(out, ": \"0x%08X", __builtin_bswap32((uint32_t)alignment));
  arrput(outline->inBlobs, ((Insertion){(size_t)ftello(out), 0, bytes}));
  fputc('"', out);
}

static void findPlaceholders(Outline *outline, const char *text, size_t length) {
  char *wanted = formatText("dense_resource<%s", outline->prefix), *end;
  for (const char *at = text;
       (at = memmem(at, (size_t)(text + length - at), wanted, strlen(wanted))); at = end) {
    MlirAttribute dense = outline->dense[strtol(at + strlen(wanted), &end, 10)];
    arrput(outline->inDense,
           ((Insertion){(size_t)(at - text), (size_t)(end - at), bridgeDenseGetBytes(dense)}));
  }
  free(wanted);
}

static void writeHex(MlirStringRef bytes, char *block, BridgeSink sink) {
  for (size_t done = 0, size; done < bytes.length; done += size) {
    size = (size_t)minInt(BLOCK_BYTES / 2, (int64_t)(bytes.length - done));
    encodeHex(block, bytes.data + done, size);
    sink.write(mlirStringRefCreate(block, 2 * size), sink.userData);
  }
  releaseInputPages(bytes.data, bytes.length);
}

static void writeOutline(const Insertion *insertions, MlirStringRef text, BridgeSink sink) {
  // What a dense literal has around its digits. A blob's is in the text.
  MlirStringRef open = ref("dense<\"0x"), close = ref("\"");
  size_t size = text.length, done = 0;
  for (ptrdiff_t i = 0; i < arrlen(insertions); ++i)
    size += 2 * insertions[i].bytes.length - insertions[i].length +
            (insertions[i].length ? open.length + close.length : 0);
  sink.reserve(size, sink.userData);
  char *block = allocateUninitialised(BLOCK_BYTES);
  for (ptrdiff_t i = 0; i < arrlen(insertions); ++i) {
    const Insertion *insertion = &insertions[i];
    sink.write(mlirStringRefCreate(text.data + done, insertion->position - done), sink.userData);
    if (insertion->length)
      sink.write(open, sink.userData);
    writeHex(insertion->bytes, block, sink);
    if (insertion->length)
      sink.write(close, sink.userData);
    done = insertion->position + insertion->length;
  }
  sink.write(mlirStringRefCreate(text.data + done, text.length - done), sink.userData);
  free(block);
}

/// MLIR would make each weight's digits one at a time, in a string of their own.
static void writeText(MlirModule module, MlirOpPrintingFlags flags,
                      BridgeExternalResources *external, BridgeSink sink) {
  Outline outline = {.prefix = randomPlaceholderPrefix(), .context = mlirModuleGetContext(module)};
  textBegin(&outline.text);
  replaceWeights(module, makePlaceholder, &outline);
  bridgeModulePrintWithoutBlobs(module, flags, external, addText, addBlob, &outline);
  if (outline.inBlobs)
    fputs("\n    }\n  }\n#-}\n", outline.text.file);
  char *text = textEnd(&outline.text);
  if (outline.dense) {
    replaceWeights(module, restoreDense, &outline);
    findPlaceholders(&outline, text, outline.text.length);
  }
  for (ptrdiff_t i = 0; i < arrlen(outline.inBlobs); ++i)
    arrput(outline.inDense, outline.inBlobs[i]);
  writeOutline(outline.inDense, mlirStringRefCreate(text, outline.text.length), sink);
  free(text);
  arrfree(outline.inBlobs);
  arrfree(outline.inDense);
  arrfree(outline.dense);
  free(outline.prefix);
}

Status moduleWrite(MlirModule module, MlirOpPrintingFlags flags, BridgeExternalResources *external,
                   BridgeSink sink) {
  if (!flags.ptr)
    return statusOf(bridgeModuleWriteBytecode(module, external, sink));
  writeText(module, flags, external, sink);
  return STATUS_OK;
}

typedef struct {
  FILE *file;
  int error;
} FileSink;

/// A file whose blocks are reserved is written sooner. Anything else refuses, which does no harm.
static void reserveInFile(size_t size, void *userData) {
  FILE *file = ((FileSink *)userData)->file;
  if (size > BLOCK_BYTES)
    fallocate(fileno(file), FALLOC_FL_KEEP_SIZE, ftello(file), (off_t)size);
}

static void writeToFile(MlirStringRef piece, void *userData) {
  FileSink *sink = userData;
  if (!sink->error && fwrite(piece.data, 1, piece.length, sink->file) != piece.length)
    sink->error = errno;
  releaseInputPages(piece.data, piece.length);
}

int moduleWriteToFile(MlirModule module, MlirOpPrintingFlags flags,
                      BridgeExternalResources *external, int descriptor) {
  FileSink sink = {fdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "w"), 0};
  if (!sink.file)
    return errno;
  char *block = allocateUninitialised(BLOCK_BYTES);
  setvbuf(sink.file, block, _IOFBF, BLOCK_BYTES);
  if (failed(moduleWrite(module, flags, external, (BridgeSink){reserveInFile, writeToFile, &sink})))
    sink.error = EINVAL;
  if (fclose(sink.file) != 0 && !sink.error)
    sink.error = errno;
  free(block);
  return sink.error;
}
