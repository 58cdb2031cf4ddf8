#include "passes/transforms/fold/export_store.h"

#include "capi/core/tensor.h"
#include "capi/parameters/store.h"
#include "mlir-c/BuiltinAttributes.h"

static void releaseBuffer(void *buffer) { bufferRelease(buffer); }

/// Sets the tensor's data to that of the parameter that `attribute` was made from. Null if none.
static Buffer *shareParameter(Session *session, MlirAttribute attribute, PrerunTensor *tensor) {
  ptrdiff_t found = hmgeti(session->parameterNames, attribute);
  PrerunTensor parameter;
  Buffer *owner;
  if (found < 0 ||
      !storeFetch(session->parameters, session->parameterNames[found].value,
                  mlirAttributeGetType(attribute), (MlirLocation){NULL}, &parameter, &owner))
    return NULL;
  tensor->data = parameter.data;
  return bufferRetain(owner);
}

bool exportToStore(Session *session, Engine *engine, const ParameterLayout *layouts,
                   Value *const *values, const MlirAttribute *attributes, size_t count) {
  MlirLocation location = mlirOperationGetLocation(session->module);
  PrerunTensor *tensors = allocate(count, sizeof(PrerunTensor));
  Buffer **owners = allocate(count, sizeof(Buffer *));
  Piece *pieces = allocate(count, sizeof(Piece));
  MaterialiseJob *jobs = NULL;
  bool succeeded = true;
  for (size_t i = 0; i < count; ++i) {
    tensors[i] = layouts[i].tensor;
    owners[i] = shareParameter(session, attributes[i], &tensors[i]);
    if (owners[i])
      continue;
    owners[i] = engineAllocate(engine, tensorByteSize(&tensors[i]));
    if (!owners[i]) {
      succeeded = errorAt(location, "no memory to export '%.*s'", REF_ARGS(layouts[i].name));
      break;
    }
    arrput(jobs, valueMaterialiseJob(values[i], &pieces[i]));
    tensors[i].data = arrlast(jobs).memory = owners[i]->data;
  }
  succeeded = succeeded && materialiseResults(engine, jobs, arrlenu(jobs), (MaterialiseSink){0});

  PrerunParameterStore added = prerunParameterStoreCreate();
  for (size_t i = 0; i < count; ++i) {
    succeeded = succeeded && storeAdd(added, layouts[i].name, &tensors[i], false, releaseBuffer,
                                      owners[i], location);
    if (!succeeded)
      bufferRelease(owners[i]);
  }
  succeeded = succeeded && storeMerge(session->options.config.exported, added, location);
  prerunParameterStoreDestroy(added);
  arrfree(jobs);
  free(pieces);
  free(owners);
  free(tensors);
  return succeeded;
}
