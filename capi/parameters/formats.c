// The table of parameter file formats. To support another, write its FormatReader and add a row.

#include "capi/parameters/safetensors.h"
#include "capi/parameters/shard_index.h"

#include <fnmatch.h>

#define SAVE_ARRAYS ", and save the arrays with safetensors.numpy.save_file"

/// Adds the tensors and metadata of `file`, which is the last of the listing's files.
typedef char *FormatReader(ParameterListing *listing, const MappedFile *file);

typedef struct {
  /// Null for a format that is only recognised, so that an error can name it.
  FormatReader *read;
  const char *name;
  /// With a reader, the exact suffix of the path. Without one, an fnmatch pattern for the
  /// extension.
  const char *extensions;
  /// For a format without a reader: an fnmatch pattern for the first bytes in hex, or null if it
  /// has no signature; and how to convert the file.
  const char *magic, *conversion;
} ParameterFormat;

/// The first row that matches wins. The last row matches every path.
static const ParameterFormat formats[] = {
    {NULL, "a GGUF file", "gguf|ggml", "47475546*", "read it with gguf.GGUFReader" SAVE_ARRAYS},
    {NULL, "an IREE parameter archive (IRPA)", "irpa", "49525041*",
     "extract its tensors with iree-dump-parameters" SAVE_ARRAYS},
    // Protobuf has no magic. A model starts with its IR version, and then its producer or graph.
    {NULL, "an ONNX model", "onnx|onnx_data|onnx.data|ort", "080?@(12|1a|22|28|32|3a|42)*",
     "read its initializers with onnx.numpy_helper.to_array" SAVE_ARRAYS},
    // A zip file whose first name ends in ".npy", or a single array.
    {NULL, "a NumPy file", "npz|npy", "@(504b0304*2e6e7079|934e554d5059)*",
     "read it with numpy.load" SAVE_ARRAYS},
    {NULL, "a PyTorch checkpoint", "pt|pth|pt2|bin|ckpt|pth.tar", "@(504b0304|80028a0a)*",
     "read it with torch.load, and save the state dict with safetensors.torch.save_file"},
    {NULL, "a Python pickle", "pkl|pickle|pdparams", "800[2-5]*",
     "read it with the library that wrote it" SAVE_ARRAYS},
    {NULL, "an HDF5 file", "h5|hdf5", "89484446*", "read it with h5py" SAVE_ARRAYS},
    {NULL, "a Keras model", "keras", NULL, "read it with keras.saving.load_model" SAVE_ARRAYS},
    {NULL, "a TensorFlow Lite model", "tflite", "????????54464c33*",
     "read its tensors with tf.lite.Interpreter" SAVE_ARRAYS},
    {NULL, "a TensorFlow model", "pb", NULL, "read its variables with TensorFlow" SAVE_ARRAYS},
    {NULL, "a Flax checkpoint", "msgpack", NULL,
     "read it with flax.serialization.msgpack_restore" SAVE_ARRAYS},
    {shardIndexRead, "their shard indexes (" INDEX_SUFFIX ")", ".json", NULL, NULL},
    {safetensorsRead, "safetensors files (.safetensors)", "", NULL, NULL},
};

static const ParameterFormat *formatByExtension(const char *path) {
  for (const ParameterFormat *format = formats;; ++format) {
    // The index of an unsupported format, such as pytorch_model.bin.index.json, is refused too.
    char *pattern = formatText("*.@(%s)?(" INDEX_SUFFIX ")", format->extensions);
    bool matches = format->read ? pathEndsWith(path, format->extensions)
                                : nameIsLike(pattern, pathFileName(path));
    free(pattern);
    if (matches)
      return format;
  }
}

/// The unsupported format that the file starts like, or null.
static const ParameterFormat *formatByMagic(const MappedFile *file) {
  enum { MOST_BYTES = 128 };
  uint64_t headerLength = 0;
  if (file->size >= sizeof headerLength)
    memcpy(&headerLength, file->data, sizeof headerLength);
  // A safetensors file starts with a length, whose low bytes may look like any magic.
  if (headerLength <= SAFETENSORS_MAX_HEADER)
    return NULL;
  char hex[2 * MOST_BYTES + 1] = "";
  for (size_t i = 0; i < file->size && i < MOST_BYTES; ++i)
    snprintf(hex + 2 * i, 3, "%02x", (unsigned char)file->data[i]);
  for (size_t i = 0; i < COUNT_OF(formats); ++i)
    if (formats[i].magic && fnmatch(formats[i].magic, hex, FNM_EXTMATCH) == 0)
      return &formats[i];
  return NULL;
}

/// The error for an unsupported format, which lists the supported ones. `verb` is "read" or
/// "write", and `evidence` says how the format was recognised.
static char *refuse(const ParameterFormat *format, const char *path, const char *verb,
                    const char *evidence) {
  TextBuilder message;
  textBegin(&message);
  fprintf(message.file, "cannot %s parameter file '%s': it %s %s, and Prerun %ss", verb, path,
          evidence, format->name, verb);
  for (size_t i = COUNT_OF(formats), listed = 0; i-- > 0;)
    if (formats[i].read)
      fprintf(message.file, " %s %s", listed++ ? "and" : "only", formats[i].name);
  if (strcmp(verb, "read") == 0)
    fprintf(message.file, ". To convert it, %s", format->conversion);
  return textEnd(&message);
}

/// Maps the file at `actualPath`, and gives it to `read` under the name `path`.
static char *readWith(FormatReader *read, ParameterListing *listing, const char *path,
                      const char *actualPath) {
  MappedFile file = {0};
  char *error = mapFile(actualPath, &file);
  if (error)
    return error;
  file.path = duplicateText(path);
  arrput(listing->files, file);
  const ParameterFormat *unsupported = formatByMagic(&file);
  return unsupported ? refuse(unsupported, path, "read", "starts like") : read(listing, &file);
}

char *readParameterFile(ParameterListing *listing, const char *path, const char *stagedPath) {
  if (!stagedPath && pathIsFolder(path)) {
    char **found = NULL, *error = findCheckpoint(path, &found);
    error = error ? error : readParameterFile(listing, *found, NULL);
    freeTextArray(found);
    return error;
  }
  const ParameterFormat *format = formatByExtension(path);
  if (!format->read)
    return refuse(format, path, "read", "is named as");
  return stagedPath ? readWith(safetensorsRead, listing, path, stagedPath)
                    : readWith(format->read, listing, path, path);
}

char *readShardFile(ParameterListing *listing, const char *path) {
  return readWith(safetensorsRead, listing, path, path);
}

bool isNamedAsOtherFormat(const char *path) { return !formatByExtension(path)->read; }

char *checkFormatIsWritable(const char *path) {
  const ParameterFormat *format = formatByExtension(path);
  return format->read ? NULL : refuse(format, path, "write", "is named as");
}
