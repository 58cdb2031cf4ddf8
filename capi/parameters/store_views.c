// Views: a store as one run sees it, with the model's names and the inputs of an overlay.

#include "capi/parameters/store_state.h"
#include "capi/parameters/transaction.h"

static PrerunParameterStore createView(Store *base, bool ownsBase) {
  Store *view = prerunParameterStoreCreate().ptr;
  view->base = base;
  view->ownsBase = ownsBase;
  return (PrerunParameterStore){view};
}

PrerunParameterStore storeCreateView(PrerunParameterStore base) {
  return createView(base.ptr, false);
}

Status readSourceListings(const char *list, MlirLocation location, ParameterListing **listings) {
  char **paths = splitPathList(list);
  Status status = paths ? STATUS_OK : errorAt(location, "parameters=%s names no file", list);
  for (ptrdiff_t i = 0; isOk(status) && i < arrlen(paths); ++i) {
    arrput(*listings, (ParameterListing){0});
    status = emitIfError(location, transactionReadParameterFile(&arrlast(*listings), paths[i]));
  }
  if (failed(status) && *listings) {
    listingFree(&arrlast(*listings));
    (void)arrpop(*listings);
  }
  freeTextArray(paths);
  return status;
}

PrerunParameterStore storeViewOfListings(ParameterListing *listings) {
  Store *base = prerunParameterStoreCreate().ptr;
  for (ptrdiff_t i = 0; i < arrlen(listings); ++i) {
    storeAddListing(base, &listings[i], true);
    listingFree(&listings[i]);
  }
  arrfree(listings);
  return createView(base, true);
}

Status storeOpenView(const char *list, MlirLocation location, PrerunParameterStore *view) {
  ParameterListing *listings = NULL;
  Status status = readSourceListings(list, location, &listings);
  *view = storeViewOfListings(listings);
  return status;
}

void storeGiveName(PrerunParameterStore view, MlirStringRef name, ptrdiff_t position) {
  Store *store = view.ptr;
  assert(store->base && 0 <= position && position < arrlen(store->base->parameters));
  json_object_setn_new_nocheck(store->positions, name.length ? name.data : "", name.length,
                               json_integer(position));
}

void storeMarkInput(PrerunParameterStore view, MlirStringRef name) {
  Store *store = view.ptr;
  const StoredTensor *parameter = storeFind(store, name);
  if (!parameter)
    return;
  if (!store->isInput)
    store->isInput = allocate(arrlenu(store->base->parameters), sizeof(bool));
  store->isInput[parameter - store->base->parameters] = true;
}

void storeMarkAllInputs(PrerunParameterStore view) {
  Store *store = view.ptr;
  size_t count = arrlenu(store->base->parameters);
  free(store->isInput);
  store->isInput = memset(allocate(count, sizeof(bool)), true, count);
}

bool storeIsInput(PrerunParameterStore view, ptrdiff_t position) {
  const Store *store = view.ptr;
  return store->isInput && store->isInput[position];
}
