// Reads a safetensors header as writers spell it: names without escapes, and each tensor's three
// fields in the usual order. A JSON parser, which builds a tree, takes ten times as long.

#ifndef PRERUN_PARAMETERS_PLAIN_HEADER_H
#define PRERUN_PARAMETERS_PLAIN_HEADER_H

#include "capi/parameters/safetensors.h"

#include <jansson.h>

/// Adds the tensors to the stb_ds array, unchecked and with the header's own offsets. `*metadata`
/// starts null. False if the text is spelled in any other way. The caller frees both in any case.
bool readPlainHeader(const char *text, size_t length, TensorEntry **tensors, json_t **metadata);

/// Whether JSON needs no escape for it, and it is ASCII.
static inline bool isPlainCharacter(char c) {
  return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

#endif // PRERUN_PARAMETERS_PLAIN_HEADER_H
