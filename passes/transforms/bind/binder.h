// What the steps of binding share: the model's parameters, and the tensors that were found for
// them.

#ifndef PRERUN_BIND_BINDER_H
#define PRERUN_BIND_BINDER_H

#include "passes/analysis/symbol_uses.h"
#include "passes/transforms/bind/bind.h"
#include "passes/transforms/bind/match.h"
#include "passes/transforms/bind/signatures.h"

/// A weight that needs a value: an extern global or constant, an argument or a stripped resource.
typedef struct {
  /// The global, the function, or the op that has the resource.
  MlirOperation owner;
  /// Null for the others.
  MlirValue argument;
  /// The name of the attribute, if `owner` is an op whose value is to be replaced in place.
  MlirIdentifier attributeName;
  /// Its number among the binder's `wanted`.
  ptrdiff_t wanted;
  MlirStringRef name;
  MlirType type;
  MlirLocation location;
  MlirAttribute value;
  /// Whether the export will write it out and make it an extern global again.
  bool awaitsExport;
} ModelParameter;

typedef struct {
  ptrdiff_t position;
  MlirType type;
  /// Whether the data may be misaligned. It is as wide as the others, so that there is no padding.
  intptr_t isMisaligned;
} ValueKey;

typedef struct {
  Session *session;
  BridgeSymbolCache *symbols;
  /// Counted on first use, since only models with extern globals need it.
  SymbolUses *symbolUses;
  bool hasCountedUses;
  MlirOperation *ops;
  ModelParameter *parameters;
  Signatures signatures;
  /// One for each name and type among the parameters, and an stb_ds map from that pair, as a typed
  /// string, to its number.
  WantedTensor *wanted;
  struct {
    MlirAttribute key;
    ptrdiff_t value;
  } *numbers;
  Matching matching;
  /// The resources made so far, so that all names and uses of a stored tensor share one.
  struct {
    ValueKey key;
    MlirAttribute value;
  } *values;
} Binder;

static inline bool isGlobalParameter(const ModelParameter *parameter) {
  return mlirValueIsNull(parameter->argument) && !parameter->attributeName.ptr;
}

// In binder.c.
Binder binderCreate(Session *session);
void binderDestroy(Binder *binder);
bool isReferenced(Binder *binder, MlirOperation symbol);

/// Fills in `parameters` and `wanted`.
void findParameters(Binder *binder);

// In checks.c.
/// Fills in `matching`. Fails if a tensor is missing or does not fit, or if a rule or a source was
/// given in vain.
MUST_USE Status matchParameters(Binder *binder);

/// For a run that has nothing to bind. That is a mistake, unless the store or the module is empty,
/// or these parameters have been bound before.
MUST_USE Status checkUnused(const Binder *binder);

/// The value of BOUND_ATTRIBUTE for this run's parameters. It has no folder, so that any spelling
/// of a path gives the same.
MlirAttribute boundMark(const Session *session);

// In values.c.
MUST_USE Status checkHasConstant(const ModelParameter *parameter);

/// Makes the attribute of a parameter that was found, and gives the store the model's name for it.
MUST_USE Status fetchValue(Binder *binder, ModelParameter *parameter);

#endif // PRERUN_BIND_BINDER_H
