#include "passes/transforms/sink/blocks.h"

#include "capi/bridge/control_flow.h"
#include "passes/transforms/sink/cloning.h"

/// An entry of an stb_ds set.
typedef struct {
  MlirValue key;
} Incoming;

static bool isPassedByBranches(MlirValue value) {
  if (mlirValueIsNull(value) || !mlirValueIsABlockArgument(value))
    return false;
  MlirBlock block = blockOfValue(value);
  return !mlirBlockEqual(block, mlirRegionGetFirstBlock(mlirBlockGetParentRegion(block)));
}

static void addIncoming(MlirValue value, void *userData) {
  Incoming **found = userData;
  hmputs(*found, (Incoming){value});
}

MlirValue soleIncoming(MlirValue argument, MlirValue **path) {
  enum { MOST_ARGUMENTS = 64 };
  MlirValue source = {NULL};
  if (!isPassedByBranches(argument))
    return source;
  Incoming *found = NULL;
  addIncoming(argument, &found);
  int numSources = 0;
  for (ptrdiff_t i = 0; numSources < 2 && i < hmlen(found); ++i) {
    MlirValue value = found[i].key;
    if (isPassedByBranches(value) && i < MOST_ARGUMENTS) {
      bridgeArgumentVisitIncoming(value, addIncoming, &found);
      if (path)
        arrput(*path, value);
    } else {
      source = value;
      ++numSources;
    }
  }
  hmfree(found);
  bool isSole = numSources == 1 && source.ptr && !isPassedByBranches(source) &&
                mlirTypeEqual(mlirValueGetType(source), mlirValueGetType(argument));
  return isSole ? source : (MlirValue){NULL};
}

void forwardBlockArguments(SinkRound *round, HiddenWork *work) {
  ValueCopy *weights = NULL;
  for (const HiddenValue *own = work->values; own < work->values + hmlen(work->values); ++own) {
    if (!own->isWanted || !isPassedByBranches(own->key) || stepOfValue(round, own->source) < 0)
      continue;
    MlirValue *path = NULL;
    soleIncoming(own->key, &path);
    for (ptrdiff_t i = 0; i < arrlen(path); ++i)
      hmput(weights, path[i], own->source);
    arrfree(path);
  }
  for (ptrdiff_t i = 0; i < hmlen(weights); ++i) {
    markAsReadOnly(round, weights[i].value);
    mlirValueReplaceAllUsesOfWith(weights[i].key, weights[i].value);
    bridgeArgumentErase(weights[i].key);
    round->rewriter.hasChanged = true;
  }
  hmfree(weights);
}
