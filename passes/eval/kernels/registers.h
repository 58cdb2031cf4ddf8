// The widest vector register of this build, and how to move and shuffle its parts. A file may
// define AT_MOST_32_BYTES first.

#ifndef PRERUN_EVAL_KERNELS_REGISTERS_H
#define PRERUN_EVAL_KERNELS_REGISTERS_H

#include "passes/eval/lanes.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

#if defined(__AVX512BW__) && !defined(AT_MOST_32_BYTES)
#define VECTOR_BYTES 64
#define INTRINSIC(name) _mm512_##name
typedef __m512i Packed;
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define INTRINSIC(name) _mm256_##name
typedef __m256i Packed;
#elif defined(__SSE2__)
#define VECTOR_BYTES 16
#define INTRINSIC(name) _mm_##name
typedef __m128i Packed;
#else
#define VECTOR_BYTES 16
#endif

#define VECTOR __attribute__((vector_size(VECTOR_BYTES)))
typedef uint32_t Bits VECTOR;
typedef int32_t Signed VECTOR;
typedef uint64_t Longs VECTOR;
typedef float Floats VECTOR;
typedef double Doubles VECTOR;

#define UNROLLED _Pragma("GCC unroll 16")

/// The locality with which __builtin_prefetch stops at that cache.
enum { SECOND_LEVEL = 2 };

/// For a loop that reads `bytes` of a long run at a time. The hardware does not look so far ahead.
ALWAYS_INLINE void prefetchAhead(const void *from, int64_t bytes) {
  enum { BYTES_AHEAD = 2048 };
  UNROLLED for (int64_t at = 0; at < bytes; at += CACHE_LINE) {
    __builtin_prefetch((const char *)from + BYTES_AHEAD + at);
  }
}

ALWAYS_INLINE Bits loadVector(const char *from) {
  Bits vector;
  memcpy(&vector, from, sizeof vector);
  return vector;
}

ALWAYS_INLINE void storeVector(char *to, Bits vector) { memcpy(to, &vector, sizeof vector); }

// A part has from 0 to VECTOR_BYTES bytes. The rest of its vector is loaded as zeros.
#if VECTOR_BYTES == 64
ALWAYS_INLINE Bits loadPart(const char *from, int64_t bytes) {
  return (Bits)_mm512_maskz_loadu_epi8(_bzhi_u64(~0ULL, (unsigned)bytes), from);
}

ALWAYS_INLINE void storePart(char *to, Bits vector, int64_t bytes) {
  _mm512_mask_storeu_epi8(to, _bzhi_u64(~0ULL, (unsigned)bytes), (Packed)vector);
}

ALWAYS_INLINE void copyPart(char *to, const char *from, int64_t bytes) {
  storePart(to, loadPart(from, bytes), bytes);
}
#else
/// Two moves of a fixed width, which may overlap.
static inline void copyPart(char *to, const char *from, int64_t bytes) {
  UNROLLED for (int64_t width = VECTOR_BYTES / 2; width; width /= 2) {
    if (bytes >= width) {
      memcpy(to, from, (size_t)width);
      memcpy(to + bytes - width, from + bytes - width, (size_t)width);
      return;
    }
  }
}

static __attribute__((noinline, unused)) Bits loadShortPart(const char *from, int64_t bytes) {
#ifdef __AVX2__
  if (bytes % 4 == 0)
    return (Bits)_mm256_maskload_epi32(
        (const void *)from, (Packed)((Signed){0, 4, 8, 12, 16, 20, 24, 28} < (int32_t)bytes));
#endif
  char part[VECTOR_BYTES] = {0};
  copyPart(part, from, bytes);
  return loadVector(part);
}

ALWAYS_INLINE Bits loadPart(const char *from, int64_t bytes) {
  return bytes == VECTOR_BYTES ? loadVector(from) : loadShortPart(from, bytes);
}

ALWAYS_INLINE void storePart(char *to, Bits vector, int64_t bytes) {
  char whole[VECTOR_BYTES];
  storeVector(bytes == VECTOR_BYTES ? to : whole, vector);
  if (bytes < VECTOR_BYTES)
    copyPart(to, whole, bytes);
}
#endif

/// For runs so short that a call of memcpy would take longer.
ALWAYS_INLINE void copyBytes(char *to, const char *from, int64_t bytes) {
  if (bytes < VECTOR_BYTES) {
    copyPart(to, from, bytes);
    return;
  }
  for (int64_t next = 0; next < bytes; next += VECTOR_BYTES) {
    int64_t at = minInt(next, bytes - VECTOR_BYTES);
    storeVector(to + at, loadVector(from + at));
  }
}

/// Shuffles stay inside groups of this many bytes, since those that cross groups are slow.
enum { GROUP = 16 };

/// In each group, alternates the elements of the low or the high halves of `a` and `b`.
ALWAYS_INLINE Bits interleave(int size, bool isHigh, Bits a, Bits b) {
#ifdef __SSE2__
#define UNPACK(type)                                                                               \
  (isHigh ? (Bits)INTRINSIC(unpackhi_##type)((Packed)a, (Packed)b)                                 \
          : (Bits)INTRINSIC(unpacklo_##type)((Packed)a, (Packed)b))
  return size == 1   ? UNPACK(epi8)
         : size == 2 ? UNPACK(epi16)
         : size == 4 ? UNPACK(epi32)
                     : UNPACK(epi64);
#else
  char mixed[GROUP];
  for (int64_t i = 0; i < GROUP / size; ++i)
    memcpy(mixed + i * size, (char *)(i % 2 ? &b : &a) + isHigh * GROUP / 2 + i / 2 * size,
           (size_t)size);
  return loadVector(mixed);
#endif
}

/// Transposes the square that each group has in GROUP / size vectors.
ALWAYS_INLINE void transposeGroups(int size, Bits *vectors) {
  const int side = GROUP / size;
  Bits mixed[GROUP];
  UNROLLED for (int round = 1; round < side; round *= 2) {
    UNROLLED for (int i = 0; i < side; ++i) {
      mixed[i] = interleave(size, i % 2, vectors[i / 2], vectors[(i + side) / 2]);
    }
    UNROLLED for (int i = 0; i < side; ++i) { vectors[i] = mixed[i]; }
  }
}

#endif // PRERUN_EVAL_KERNELS_REGISTERS_H
