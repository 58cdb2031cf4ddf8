#include "capi/parameters/foreign_formats.h"

#include "capi/parameters/files.h"
#include "capi/parameters/safetensors.h"
#include "capi/parameters/shard_index.h"

#include <fnmatch.h>

#define SUPPORTED "only safetensors files (.safetensors) and their shard indexes (" INDEX_SUFFIX ")"
#define SAVE_ARRAYS ", and save the arrays with safetensors.numpy.save_file"

typedef struct {
  const char *name;
  /// Patterns for fnmatch, over the extension and over the first bytes in hex. Null for none.
  const char *extensions, *magic;
  const char *conversion;
} Format;

/// The first row that matches wins.
static const Format formats[] = {
    {"a GGUF file", "gguf|ggml", "47475546*", "read it with gguf.GGUFReader" SAVE_ARRAYS},
    {"an IREE parameter archive (IRPA)", "irpa", "49525041*",
     "extract its tensors with iree-dump-parameters" SAVE_ARRAYS},
    // Protobuf has no magic. A model starts with its IR version, and then its producer or graph.
    {"an ONNX model", "onnx|onnx_data|onnx.data|ort", "080?@(12|1a|22|28|32|3a|42)*",
     "read its initializers with onnx.numpy_helper.to_array" SAVE_ARRAYS},
    // A zip file whose first name ends in ".npy", or a single array.
    {"a NumPy file", "npz|npy", "@(504b0304*2e6e7079|934e554d5059)*",
     "read it with numpy.load" SAVE_ARRAYS},
    {"a PyTorch checkpoint", "pt|pth|pt2|bin|ckpt|pth.tar", "@(504b0304|80028a0a)*",
     "read it with torch.load, and save the state dict with safetensors.torch.save_file"},
    {"a Python pickle", "pkl|pickle|pdparams", "800[2-5]*",
     "read it with the library that wrote it" SAVE_ARRAYS},
    {"an HDF5 file", "h5|hdf5", "89484446*", "read it with h5py" SAVE_ARRAYS},
    {"a Keras model", "keras", NULL, "read it with keras.saving.load_model" SAVE_ARRAYS},
    {"a TensorFlow Lite model", "tflite", "????????54464c33*",
     "read its tensors with tf.lite.Interpreter" SAVE_ARRAYS},
    {"a TensorFlow model", "pb", NULL, "read its variables with TensorFlow" SAVE_ARRAYS},
    {"a Flax checkpoint", "msgpack", NULL,
     "read it with flax.serialization.msgpack_restore" SAVE_ARRAYS},
};

/// An index has the format of its shards, as in pytorch_model.bin.index.json.
static const Format *formatByExtension(const char *path) {
  const Format *found = NULL;
  for (size_t i = 0; i < COUNT_OF(formats) && !found; ++i) {
    char *pattern = formatText("*.@(%s)?(" INDEX_SUFFIX ")", formats[i].extensions);
    if (fnmatch(pattern, pathFileName(path), FNM_EXTMATCH | FNM_CASEFOLD) == 0)
      found = &formats[i];
    free(pattern);
  }
  return found;
}

static const Format *formatByMagic(MlirStringRef bytes) {
  enum { MOST_BYTES = 128 };
  uint64_t headerLength = 0;
  if (bytes.length >= sizeof headerLength)
    memcpy(&headerLength, bytes.data, sizeof headerLength);
  // A safetensors file starts with a length, whose low bytes may look like any magic.
  if (headerLength <= SAFETENSORS_MAX_HEADER)
    return NULL;
  char hex[2 * MOST_BYTES + 1] = "";
  for (size_t i = 0; i < bytes.length && i < MOST_BYTES; ++i)
    snprintf(hex + 2 * i, 3, "%02x", (unsigned char)bytes.data[i]);
  for (size_t i = 0; i < COUNT_OF(formats); ++i)
    if (formats[i].magic && fnmatch(formats[i].magic, hex, FNM_EXTMATCH) == 0)
      return &formats[i];
  return NULL;
}

static bool checkInput(const Format *format, const char *path, const char *evidence,
                       MlirLocation location) {
  return !format || errorAt(location,
                            "cannot read parameter file '%s': it %s %s, and Prerun reads " SUPPORTED
                            ". To convert it, %s",
                            path, evidence, format->name, format->conversion);
}

bool checkInputExtension(const char *path, MlirLocation location) {
  return checkInput(formatByExtension(path), path, "is named as", location);
}

bool checkInputMagic(const char *path, MlirStringRef bytes, MlirLocation location) {
  return checkInput(formatByMagic(bytes), path, "starts like", location);
}

bool checkOutputExtension(const char *path, MlirLocation location) {
  const Format *format = formatByExtension(path);
  return !format ||
         errorAt(
             location,
             "cannot write parameter file '%s': it is named as %s, and Prerun writes " SUPPORTED,
             path, format->name);
}
