#include "passes/transforms/bind/resource_keys.h"

#include "capi/bridge/resource.h"
#include "capi/core/ir.h"

#include <ctype.h>

enum { SEVERAL = -2 };

static MlirNamedAttribute *findResources(MlirOperation op, bool onlyStripped) {
  if (mlirOperationGetNumOperands(op) || bridgeOpIsSymbolTable(op))
    return NULL;
  MlirNamedAttribute *found = NULL;
  const MlirAttribute parts[] = {bridgeOpGetProperties(op), bridgeOpGetDiscardableAttributes(op)};
  for (size_t p = 0; p < COUNT_OF(parts); ++p)
    for (intptr_t i = 0;
         mlirAttributeIsADictionary(parts[p]) && i < mlirDictionaryAttrGetNumElements(parts[p]);
         ++i) {
      MlirNamedAttribute named = mlirDictionaryAttrGetElement(parts[p], i);
      MlirStringRef blob;
      if (mlirAttributeIsADenseResourceElements(named.attribute) &&
          !(onlyStripped && bridgeResourceGetBytes(named.attribute, &blob)))
        arrput(found, named);
    }
  return found;
}

MlirNamedAttribute *findStrippedResources(MlirOperation op) { return findResources(op, true); }

/// Exporters make an identifier of a name: torch-mlir's ONNX importer turns `onnx::MatMul_7` into
/// `_onnx__MatMul_7`. Both give the same here. The caller frees it.
static char *asIdentifier(const char *name) {
  char *identifier = duplicateText(name);
  for (char *at = identifier; *at; ++at)
    if (isascii(*at) && !isalnum((unsigned char)*at))
      *at = '_';
  size_t leading = strspn(identifier, "_");
  return memmove(identifier, identifier + leading, strlen(identifier) - leading + 1);
}

/// From the identifier of each stored name to that name, or to null if two names share it.
static json_t *listIdentifiers(PrerunParameterStore store) {
  json_t *identifiers = json_object(), *position;
  const StoreSource *sources = storeSources(store);
  for (ptrdiff_t s = 0; s < arrlen(sources); ++s) {
    const char *name;
    json_object_foreach (sources[s].names, name, position) {
      char *identifier = asIdentifier(name);
      const json_t *other = json_object_get(identifiers, identifier);
      bool isAlone = !other || (json_is_string(other) && !strcmp(json_string_value(other), name));
      json_object_set_new_nocheck(identifiers, identifier,
                                  isAlone ? json_string_nocheck(name) : json_null());
      free(identifier);
    }
  }
  return identifiers;
}

/// MLIR adds `_1`, `_2` and so on to a key that its context has already. Null without such an end.
static char *withoutCounter(const char *key) {
  const char *last = strrchr(key, '_');
  bool hasCounter =
      last && last > key && last[1] > '0' && !last[1 + strspn(last + 1, "0123456789")];
  return hasCounter ? formatText("%.*s", (int)(last - key), key) : NULL;
}

/// The keys of all the ops' resources, as a JSON set.
static json_t *listKeys(const MlirOperation *ops) {
  json_t *keys = json_object();
  for (ptrdiff_t i = 0; i < arrlen(ops); ++i) {
    MlirNamedAttribute *resources = findResources(ops[i], false);
    for (ptrdiff_t r = 0; r < arrlen(resources); ++r) {
      MlirStringRef key = bridgeResourceGetName(resources[r].attribute);
      json_object_setn_new_nocheck(keys, key.data, key.length, json_true());
    }
    arrfree(resources);
  }
  return keys;
}

void findRenumberedKeys(const MlirOperation *ops, WantedTensor *wanted) {
  json_t *keys = NULL;
  for (ptrdiff_t i = 0; i < arrlen(wanted); ++i) {
    char *stem = wanted[i].isResourceKey ? withoutCounter(wanted[i].name) : NULL;
    if (stem && bridgeResourceKeyExists(mlirTypeGetContext(wanted[i].type), ref(stem))) {
      keys = keys ? keys : listKeys(ops);
      // If this module has the key without the number, that key was free when it was parsed.
      wanted[i].mayBeRenumbered = !json_object_get(keys, stem);
    }
    free(stem);
  }
  json_decref(keys);
}

char *checkKeyIsCertain(PrerunParameterStore store, const WantedTensor *tensor, const char *key,
                        ptrdiff_t position) {
  if (!tensor->mayBeRenumbered || position < 0 || (tensor->symbol && !strcmp(key, tensor->symbol)))
    return NULL;
  const char *stored = storeEntryAt(store, position).name, *counter = strrchr(tensor->name, '_');
  char *keyStem = withoutCounter(tensor->name), *stem = withoutCounter(stored), *error = NULL;
  bool keepsCounter = strcmp(key, keyStem) != 0 && stem && !strcmp(stored + strlen(stem), counter);
  ptrdiff_t rival = keepsCounter ? findInSources(store, stem) : -1;
  if (rival >= 0 && storeFit(store, rival, tensor->type))
    error =
        formatText("resource '%s' may be '%s' or '%s': its context had the key '%s' already, and "
                   "MLIR numbers a key that is repeated. Parse the module in a context of its "
                   "own, or choose with rename=%s:%s or rename=%s:%s",
                   tensor->name, stem, stored, keyStem, tensor->name, stem, tensor->name, stored);
  free(stem);
  free(keyStem);
  return error;
}

static char *findSpelling(PrerunParameterStore store, const json_t *identifiers, const char *key) {
  char *identifier = asIdentifier(key);
  const json_t *stored = json_object_get(identifiers, identifier);
  free(identifier);
  if (stored)
    return json_is_string(stored) ? duplicateText(json_string_value(stored)) : NULL;
  char *stem = withoutCounter(key);
  if (stem && findInSources(store, stem) >= 0)
    return stem;
  free(stem);
  return NULL;
}

/// The best name for a search with a prefix, or null if that is the key.
static char *likeliestName(const WantedTensor *tensor) {
  // torch-mlir makes these keys of the shape and the type alone.
  if (tensor->symbol && refStartsWith(ref(tensor->name), "torch_tensor_"))
    return duplicateText(tensor->symbol);
  bool hasAddedUnderscore =
      tensor->name[0] == '_' && tensor->name[1] != '_' && strchr(tensor->name, '.');
  return hasAddedUnderscore ? duplicateText(tensor->name + 1) : NULL;
}

void respellResourceKeys(PrerunParameterStore store, const WantedTensor *wanted, char **names) {
  ptrdiff_t *respelled = NULL;
  json_t *identifiers = NULL, *claims = json_object();
  for (ptrdiff_t i = 0; i < arrlen(wanted); ++i) {
    const WantedTensor *tensor = &wanted[i];
    bool isStored = tensor->isResourceKey && findInSources(store, tensor->name) >= 0;
    if (names[i] || !tensor->isResourceKey || (isStored && !tensor->mayBeRenumbered))
      continue;
    if (tensor->symbol && findInSources(store, tensor->symbol) >= 0) {
      names[i] = duplicateText(tensor->symbol);
      continue;
    }
    if (isStored)
      continue;
    identifiers = identifiers ? identifiers : listIdentifiers(store);
    names[i] = findSpelling(store, identifiers, tensor->name);
    if (!names[i]) {
      names[i] = likeliestName(tensor);
      continue;
    }
    arrput(respelled, i);
    setNumber(claims, names[i], json_object_get(claims, names[i]) ? SEVERAL : i);
  }
  // If the module has both `w` and `w_1`, they are two tensors, and the second is missing.
  for (ptrdiff_t i = 0; respelled && i < arrlen(wanted); ++i)
    setNumber(claims, wanted[i].name, SEVERAL);
  for (ptrdiff_t r = 0; r < arrlen(respelled); ++r)
    if (numberOf(claims, names[respelled[r]]) == SEVERAL) {
      free(names[respelled[r]]);
      names[respelled[r]] = NULL;
    }
  arrfree(respelled);
  json_decref(identifiers);
  json_decref(claims);
}
