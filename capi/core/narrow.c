#include "capi/core/narrow.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensor data is read as little-endian");

// Eight elements fill a whole number of bytes, whatever their width.
enum { GROUP = 8 };

static uint64_t lowBits(unsigned bits) { return (UINT64_C(1) << bits) - 1; }

static inline void packGroup(uint8_t *packed, const uint8_t *bytes, size_t count, unsigned bits) {
  uint64_t word = 0;
  for (size_t i = 0; i < count; ++i)
    word |= (bytes[i] & lowBits(bits)) << (i * bits);
  memcpy(packed, &word, (count * bits + 7) / 8);
}

static inline void unpackGroup(uint8_t *bytes, const uint8_t *packed, size_t count, unsigned bits) {
  uint64_t word = 0;
  memcpy(&word, packed, (count * bits + 7) / 8);
  for (size_t i = 0; i < count; ++i)
    bytes[i] = (uint8_t)(word >> (i * bits) & lowBits(bits));
}

void packBits(void *packed, const void *bytes, size_t count, unsigned bits) {
  uint8_t *to = packed;
  const uint8_t *from = bytes;
  for (; count >= GROUP; count -= GROUP, from += GROUP, to += bits)
    packGroup(to, from, GROUP, bits);
  if (count)
    packGroup(to, from, count, bits);
}

static inline void unpackGroups(uint8_t *to, const uint8_t *from, size_t count, unsigned bits) {
  for (; count >= GROUP; count -= GROUP, from += bits, to += GROUP)
    unpackGroup(to, from, GROUP, bits);
  if (count)
    unpackGroup(to, from, count, bits);
}

void unpackBits(void *bytes, const void *packed, size_t count, unsigned bits) {
  // A constant width makes this several times faster.
  if (bits == 4)
    unpackGroups(bytes, packed, count, 4);
  else if (bits == 6)
    unpackGroups(bytes, packed, count, 6);
  else
    unpackGroups(bytes, packed, count, bits);
}

/// The bits that carry values, among eight bytes of elements.
static uint64_t valueBitsOfWord(Element element) {
  uint64_t mask = 0;
  for (unsigned shift = 0; shift < 64; shift += 8U * element.size)
    mask |= lowBits(element.bits) << shift;
  return mask;
}

bool hasStrayBits(const void *data, size_t count, Element element) {
  if (element.bits == 8 * element.size || count == 0)
    return false;
  const char *bytes = data;
  size_t size = count * element.size;
  uint64_t seen = 0;
  memcpy(&seen, bytes + size - size % 8, size % 8);
  for (size_t i = 0; i < size / 8; ++i) {
    uint64_t word;
    memcpy(&word, bytes + 8 * i, 8);
    seen |= word;
  }
  return seen & ~valueBitsOfWord(element);
}

void clearStrayBits(void *data, size_t count, Element element) {
  if (element.bits == 8 * element.size)
    return;
  uint8_t *bytes = data;
  uint64_t mask = valueBitsOfWord(element);
  for (size_t i = 0; i < count * element.size; ++i)
    bytes[i] = element.bits == 1 ? bytes[i] != 0 : bytes[i] & (uint8_t)(mask >> i % 8 * 8);
}
