// Finds the weights that a module's text spells in hex, so that MLIR's parser need not read them.
// It passes over each digit three times, and takes ten times as long as decoding does.

#ifndef PRERUN_CORE_HEX_LITERALS_H
#define PRERUN_CORE_HEX_LITERALS_H

#include "capi/core/support.h"

/// A `dense<"0x...">` with less data is left to MLIR.
enum { SMALLEST_HEX_LITERAL = 4 << 10 };

typedef struct {
  /// After the "0x". Those of a blob start with its alignment, as four bytes.
  MlirStringRef digits;
  /// Of a blob in the section of resources. Empty for dense elements.
  MlirStringRef key;
} HexLiteral;

/// Returns the text without its section of resources, whose blobs go to the stb_ds array
/// `*literals`. If it has none, its large dense literals go there, and each leaves a placeholder of
/// this prefix. Lines keep their numbers. The caller frees both. Null if nothing can be cut.
char *cutHexLiterals(MlirStringRef text, const char *prefix, HexLiteral **literals);

/// The closing quote of the string that opens at `quote`, or the last character.
const char *skipString(const char *quote, const char *end);

/// Takes 2 * `size` digits. False if any is not one.
bool decodeHex(char *restrict bytes, const char *restrict digits, size_t size);

/// Gives 2 * `size` digits, in upper case.
void encodeHex(char *restrict digits, const char *restrict bytes, size_t size);

/// Whether a key may be written without quotes.
bool isBareIdentifier(MlirStringRef text);

#endif // PRERUN_CORE_HEX_LITERALS_H
