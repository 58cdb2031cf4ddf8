// Elements that do not fill their bytes. In host memory each has whole bytes of its own and is
// zero-extended; attributes and files may pack them, or leave anything in the spare bits.

#ifndef PRERUN_CORE_NARROW_H
#define PRERUN_CORE_NARROW_H

#include "capi/core/data_type.h"

/// Between one byte per element and a stream of `bits`-wide elements that starts at the lowest bit
/// of the first byte. Packing zeroes the rest of the last byte.
void packBits(void *packed, const void *bytes, size_t count, unsigned bits);
void unpackBits(void *bytes, const void *packed, size_t count, unsigned bits);

/// Takes constant time if the element has no spare bits.
bool hasStrayBits(const void *data, size_t count, Element element);

/// Drops the spare bits, except that any bool other than 0 is true, as in NumPy and PyTorch.
void clearStrayBits(void *data, size_t count, Element element);

#endif // PRERUN_CORE_NARROW_H
