#include "capi/core/deferred_resource.h"

#include "capi/bridge/resource.h"
#include "capi/core/data_type.h"
#include "capi/core/placeholders.h"

#include <pthread.h>

typedef struct {
  MlirAttribute key;
  PrerunTensor source;
  Buffer *owner;
  Converter *convert;
} Deferred;

/// An attribute has no room for this. Each entry is used by one run, but runs share the stb_ds map.
static Deferred *deferred;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

MlirAttribute resourceDefer(MlirType type, MlirStringRef name, const PrerunTensor *source,
                            Buffer *owner, Converter *convert) {
  MlirAttribute resource = resourceWithoutBlob(type, name);
  if (mlirAttributeIsNull(resource))
    return resource;
  Deferred entry = {resource, *source, bufferRetain(owner), convert};
  pthread_mutex_lock(&lock);
  hmputs(deferred, entry);
  pthread_mutex_unlock(&lock);
  return resource;
}

static bool find(MlirAttribute attribute, Deferred *entry) {
  MlirStringRef blob;
  if (mlirAttributeIsNull(attribute) || !mlirAttributeIsADenseResourceElements(attribute) ||
      bridgeResourceGetBytes(attribute, &blob))
    return false;
  pthread_mutex_lock(&lock);
  ptrdiff_t found = deferred ? hmgeti(deferred, attribute) : -1;
  if (found >= 0)
    *entry = deferred[found];
  pthread_mutex_unlock(&lock);
  return found >= 0;
}

bool resourceIsDeferred(MlirAttribute attribute) {
  Deferred entry;
  return find(attribute, &entry);
}

Buffer *resourceGetSource(MlirAttribute attribute, PrerunTensor *source) {
  Deferred entry;
  if (!find(attribute, &entry))
    return NULL;
  *source = entry.source;
  return entry.owner;
}

void resourceAbandon(MlirAttribute attribute) {
  Deferred entry;
  if (!find(attribute, &entry))
    return;
  pthread_mutex_lock(&lock);
  (void)hmdel(deferred, attribute);
  if (!hmlen(deferred))
    hmfree(deferred);
  pthread_mutex_unlock(&lock);
  bufferRelease(entry.owner);
}

Status resourceFill(MlirAttribute attribute) {
  Deferred entry;
  if (!find(attribute, &entry))
    return STATUS_OK;
  MlirType type = mlirAttributeGetType(attribute);
  Buffer *blob = entry.convert(&entry.source, entry.owner, type);
  if (!blob)
    return staysFor(REASON_MEMORY);
  blob->isWritable = false;
  resourceAbandon(attribute);
  bridgeResourceSetBytes(mlirTypeGetContext(type), bridgeResourceGetName(attribute),
                         mlirStringRefCreate(blob->data, (size_t)bytesOfType(type)),
                         elementOf(type).size, bufferReleaseOwner, blob);
  return STATUS_OK;
}
