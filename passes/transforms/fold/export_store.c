#include "passes/transforms/fold/export_store.h"

#include "capi/core/data_type.h"
#include "capi/core/tensor.h"
#include "capi/parameters/store.h"

/// Sets the tensor's data to that of the parameter that `attribute` was made from. Null if none.
static Buffer *shareParameter(Session *session, MlirAttribute attribute, PrerunTensor *tensor) {
  MlirStringRef name = hmget(session->parameterNames, attribute);
  PrerunTensor parameter;
  Buffer *owner;
  if (!name.data ||
      failed(storeFetch(session->parameters, name, mlirAttributeGetType(attribute),
                        (MlirLocation){NULL}, &parameter, &owner)) ||
      parameter.dataType != elementOf(mlirAttributeGetType(attribute)).storage)
    return NULL;
  tensor->data = parameter.data;
  return bufferRetain(owner);
}

Status exportToStore(Session *session, Engine *engine, ParameterLayout *layouts,
                     MaterialiseJob *jobs, const MlirAttribute *attributes, size_t count,
                     const char *metadata) {
  MlirLocation location = mlirOperationGetLocation(session->module);
  Buffer **owners = allocate(count, sizeof(Buffer *));
  size_t numJobs = 0;
  Status status = STATUS_OK;
  for (size_t i = 0; i < count; ++i) {
    owners[i] = shareParameter(session, attributes[i], &layouts[i].tensor);
    if (owners[i])
      continue;
    owners[i] = engineAllocate(engine, tensorByteSize(&layouts[i].tensor));
    if (!owners[i]) {
      status = errorAt(location, "no memory to export '%.*s'", REF_ARGS(layouts[i].name));
      break;
    }
    jobs[i].memory = layouts[i].tensor.data = owners[i]->data;
    jobs[numJobs++] = jobs[i];
  }
  if (isOk(status))
    status = materialiseResults(engine, jobs, numJobs, (MaterialiseSink){0});

  PrerunParameterStore added = prerunParameterStoreCreate();
  for (size_t i = 0; i < count; ++i) {
    if (isOk(status))
      status = storeAdd(added, layouts[i].name, &layouts[i].tensor, false, bufferReleaseOwner,
                        owners[i], location);
    if (failed(status))
      bufferRelease(owners[i]);
  }
  if (isOk(status))
    status = storeMerge(session->options.config.exported, added, metadata, location);
  prerunParameterStoreDestroy(added);
  free(owners);
  return status;
}
