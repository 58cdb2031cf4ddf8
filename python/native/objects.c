#include "python/native/objects.h"

static void callWithGil(void (*function)(void *), void *object) {
  if (!Py_IsInitialized())
    return;
  int state = PyGILState_Ensure();
  function(object);
  PyGILState_Release(state);
}

void objectRetain(void *object) { callWithGil(Py_IncRef, object); }
void objectRelease(void *object) { callWithGil(Py_DecRef, object); }

static void releaseOwner(Buffer *buffer) { objectRelease(buffer->userData); }

Buffer *bufferOfObject(const void *data, size_t size, void *owner) {
  objectRetain(owner);
  return bufferBorrow(data, size, releaseOwner, owner);
}
