#include "passes/transforms/bind/locate.h"

#include "passes/transforms/bind/binder.h"

/// Arguments and stripped resources need no tensor. Returns whether any global does.
static bool requireOnlyGlobals(Binder *binder) {
  bool *isGlobal = allocate(arrlenu(binder->wanted), sizeof(bool)), needsAny = false;
  for (ptrdiff_t i = 0; i < arrlen(binder->parameters); ++i)
    isGlobal[binder->parameters[i].wanted] |= isGlobalParameter(&binder->parameters[i]);
  for (ptrdiff_t i = 0; i < arrlen(binder->wanted); ++i) {
    binder->wanted[i].isOptional |= !isGlobal[i];
    needsAny |= !binder->wanted[i].isOptional;
  }
  free(isGlobal);
  return needsAny;
}

/// The runtime knows only the stored name, and takes the last tensor that has it.
static Status giveName(PrerunParameterStore store, const ModelParameter *parameter,
                       ptrdiff_t position) {
  StoreEntry entry = storeEntryAt(store, position);
  if (findInSources(store, entry.name) != position)
    return errorAt(parameter->location,
                   "parameter '%.*s' is '%s' in '%s', but a later file has that name too",
                   REF_ARGS(parameter->name), entry.name, entry.file);
  storeGiveName(store, parameter->name, position);
  return STATUS_OK;
}

Status locateGlobals(Session *session) {
  if (!*session->options.parameters)
    return STATUS_OK;
  Binder binder = binderCreate(session);
  findParameters(&binder);
  bool needsAny = requireOnlyGlobals(&binder);
  Status status = needsAny ? matchParameters(&binder) : STATUS_OK;
  for (ptrdiff_t i = 0; needsAny && isOk(status) && i < arrlen(binder.parameters); ++i) {
    Match match = binder.matching.matches[binder.parameters[i].wanted];
    if (match.kind && isGlobalParameter(&binder.parameters[i]))
      status = giveName(session->parameters, &binder.parameters[i], match.position);
  }
  binderDestroy(&binder);
  return status;
}
