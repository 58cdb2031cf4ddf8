#include "passes/transforms/fold/export_store.h"

#include "capi/core/tensor.h"
#include "capi/parameters/store.h"

static void releaseBuffer(void *buffer) { bufferRelease(buffer); }

/// Sets the tensor's data to that of the parameter that `attribute` was made from. Null if none.
static Buffer *shareParameter(Session *session, MlirAttribute attribute, PrerunTensor *tensor) {
  MlirStringRef name = hmget(session->parameterNames, attribute);
  PrerunTensor parameter;
  Buffer *owner;
  if (!name.data || !storeFetch(session->parameters, name, mlirAttributeGetType(attribute),
                                (MlirLocation){NULL}, &parameter, &owner))
    return NULL;
  tensor->data = parameter.data;
  return bufferRetain(owner);
}

bool exportToStore(Session *session, Engine *engine, ParameterLayout *layouts, MaterialiseJob *jobs,
                   const MlirAttribute *attributes, size_t count) {
  MlirLocation location = mlirOperationGetLocation(session->module);
  Buffer **owners = allocate(count, sizeof(Buffer *));
  size_t numJobs = 0;
  bool succeeded = true;
  for (size_t i = 0; i < count; ++i) {
    owners[i] = shareParameter(session, attributes[i], &layouts[i].tensor);
    if (owners[i])
      continue;
    owners[i] = engineAllocate(engine, tensorByteSize(&layouts[i].tensor));
    if (!owners[i]) {
      succeeded = errorAt(location, "no memory to export '%.*s'", REF_ARGS(layouts[i].name));
      break;
    }
    jobs[i].memory = layouts[i].tensor.data = owners[i]->data;
    jobs[numJobs++] = jobs[i];
  }
  succeeded = succeeded && materialiseResults(engine, jobs, numJobs, (MaterialiseSink){0});

  PrerunParameterStore added = prerunParameterStoreCreate();
  for (size_t i = 0; i < count; ++i) {
    succeeded = succeeded && storeAdd(added, layouts[i].name, &layouts[i].tensor, false,
                                      releaseBuffer, owners[i], location);
    if (!succeeded)
      bufferRelease(owners[i]);
  }
  succeeded = succeeded && storeMerge(session->options.config.exported, added, location);
  prerunParameterStoreDestroy(added);
  free(owners);
  return succeeded;
}
