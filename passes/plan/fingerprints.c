#include "passes/plan/fingerprints.h"

#include "capi/core/functions.h"
#include "capi/parameters/store_fingerprints.h"
#include "passes/ops/roles.h"
#include "passes/ops/weights.h"

static MlirStringRef ownFingerprint(MlirOperation op) {
  MlirAttribute text = opIsModule(op) ? opAttribute(op, FINGERPRINT_ATTRIBUTE) : (MlirAttribute){0};
  return text.ptr && mlirAttributeIsAString(text) && mlirStringAttrGetValue(text).length
             ? mlirStringAttrGetValue(text)
             : ref("");
}

MlirStringRef fingerprintAround(MlirOperation op) {
  for (; !mlirOperationIsNull(op); op = mlirOperationGetParentOperation(op))
    if (ownFingerprint(op).length)
      return ownFingerprint(op);
  return ref("");
}

/// An entry of an stb_ds string map from a fingerprint to the weights that it covers.
typedef struct {
  const char *key;
  MlirOperation first;
  /// An stb_ds array. MLIR ends each of its strings with a NUL.
  const char **names;
} CoveredWeights;

static void addWeight(CoveredWeights **covered, MlirOperation op, MlirStringRef name) {
  const char *fingerprint = fingerprintAround(op).data;
  if (!*fingerprint || !name.length)
    return;
  if (shgeti(*covered, fingerprint) < 0)
    shputs(*covered, ((CoveredWeights){fingerprint, op, NULL}));
  CoveredWeights *weights = shgetp(*covered, fingerprint);
  arrput(weights->names, name.data);
}

static CoveredWeights *findCoveredWeights(MlirOperation module) {
  CoveredWeights *covered = NULL;
  FOR_EACH_NESTED_OP_SKIPPING (op, module, !bridgeOpIsSymbolTable(op)) {
    if (opIsExternGlobal(op))
      addWeight(&covered, op, globalKey(op));
    bool hasArguments = opIsFunctionLike(op) && functionHasBody(op);
    for (intptr_t i = 0, count = hasArguments ? functionNumArguments(op) : 0; i < count; ++i) {
      MlirAttribute name = argumentParameterName(mlirBlockGetArgument(opBlock(op, 0), i));
      if (!mlirAttributeIsNull(name))
        addWeight(&covered, op, mlirStringAttrGetValue(name));
    }
  }
  return covered;
}

Status checkFingerprints(Session *session, FingerprintNeed need) {
  const char *list = session->options.parameters;
  PrerunParameterStore store = session->options.config.parameters;
  CoveredWeights *covered = *list || store.ptr ? findCoveredWeights(session->module) : NULL;
  ParameterListing *listings = NULL;
  Status status =
      *list ? readSourceListings(list, mlirOperationGetLocation(session->module), &listings)
            : STATUS_OK;
  for (ptrdiff_t i = 0; i < shlen(covered); ++i) {
    if (isOk(status))
      status = emitIfError(
          mlirOperationGetLocation(covered[i].first),
          *list ? checkFingerprintOfListings(listings, list, covered[i].key, covered[i].names, need)
                : storeCheckFingerprint(store, covered[i].key, covered[i].names));
    arrfree(covered[i].names);
  }
  if (*list)
    session->parameters = storeViewOfListings(listings);
  shfree(covered);
  return status;
}

void setFingerprint(MlirOperation module, const char *fingerprint) {
  FOR_EACH_NESTED_OP_SKIPPING (op, module, !opIsModule(op))
    if (opIsModule(op))
      mlirOperationRemoveDiscardableAttributeByName(op, ref(FINGERPRINT_ATTRIBUTE));
  if (*fingerprint)
    mlirOperationSetDiscardableAttributeByName(
        module, ref(FINGERPRINT_ATTRIBUTE),
        mlirStringAttrGet(mlirOperationGetContext(module), ref(fingerprint)));
}
