// stb_ds, compiled here and not linked, so that its maps can be specialised. Nearly all are keyed
// by one of MLIR's handles, and with that key size known, a lookup takes a third of the time.

#include "capi/core/base.h"

#include <pthread.h>

#define STB_DS_IMPLEMENTATION
#include <stb/stb_ds.h>

#define SPECIALISED __attribute__((flatten))
#define HAS_HANDLE_KEY (keySize == sizeof(void *) && mode == STBDS_HM_BINARY)

SPECIALISED void *mapGetKey(void *map, size_t entrySize, void *key, size_t keySize, int mode) {
  return HAS_HANDLE_KEY ? stbds_hmget_key(map, entrySize, key, sizeof(void *), STBDS_HM_BINARY)
                        : stbds_hmget_key(map, entrySize, key, keySize, mode);
}

SPECIALISED void *mapDeleteKey(void *map, size_t entrySize, void *key, size_t keySize,
                               ptrdiff_t keyOffset, int mode) {
  return HAS_HANDLE_KEY ? stbds_hmdel_key(map, entrySize, key, sizeof(void *), (size_t)keyOffset,
                                          STBDS_HM_BINARY)
                        : stbds_hmdel_key(map, entrySize, key, keySize, (size_t)keyOffset, mode);
}

SPECIALISED void *mapPutKey(void *map, size_t entrySize, void *key, size_t keySize, int mode) {
  // A map's first entry advances a seed that all threads share.
  static pthread_mutex_t seedLock = PTHREAD_MUTEX_INITIALIZER;
  bool isFirst = !map || !stbds_header((char *)map - entrySize)->hash_table;
  if (isFirst)
    pthread_mutex_lock(&seedLock);
  map = HAS_HANDLE_KEY ? stbds_hmput_key(map, entrySize, key, sizeof(void *), STBDS_HM_BINARY)
                       : stbds_hmput_key(map, entrySize, key, keySize, mode);
  if (isFirst)
    pthread_mutex_unlock(&seedLock);
  return map;
}
