// Finds the stored tensor for each name of a model: through `rename=`, a prefix that is added or
// dropped, and tied weights, in each source in turn. docs/checkpoints.md gives the rules.

#ifndef PRERUN_BIND_MATCH_H
#define PRERUN_BIND_MATCH_H

#include "capi/parameters/paths.h"
#include "capi/parameters/store.h"

#include <jansson.h>

/// A tensor that the model names. Lists of them are stb_ds arrays.
typedef struct {
  char *name;
  MlirType type;
  MlirLocation location;
  /// Whether the model can do without it.
  bool isOptional;
  /// Whether `name` is a resource's key, which may be mangled. `symbol` is then the name of the
  /// global that holds the resource, or null.
  bool isResourceKey;
  char *symbol;
  /// Whether the model picks rows from it, as from an embedding. Only set for IREE's globals.
  bool isLookedUp;
  /// Whether the key ends in a number that MLIR may have added, as another module had the key.
  bool mayBeRenumbered;
} WantedTensor;

typedef enum {
  MATCH_NONE,
  MATCH_NAME,
  MATCH_PREFIX,
  MATCH_RENAME,
  MATCH_TIED,
  MATCH_RESOURCE_KEY
} MatchKind;

typedef struct {
  MatchKind kind;
  /// In the store, or -1. The tensor there may have the wrong type or shape.
  ptrdiff_t position;
} Match;

typedef struct {
  /// One for each wanted tensor.
  Match *matches;
  /// A flag for each position in the store: whether some name stands for it, or did until a later
  /// source overrode it.
  bool *isUsed;
  /// Null, or why the matches cannot be trusted: a bad rule, or a doubt.
  char *error;
  /// Each is null or a message: for a rule that leads to no tensor, one that applies to no name,
  /// and a later source of which nothing is used.
  char *brokenRule, *unusedRule, *unusedSource;
} Matching;

/// `rename` is the text of the option.
Matching matchNames(PrerunParameterStore store, const WantedTensor *wanted, const char *rename);
void matchingDestroy(Matching *matching);

/// Whether a stored tensor is named as a table of tokens, or a head that is tied to one, usually
/// is.
bool namesTokenTable(const char *name);

/// The position of the only stored tensor that fits `type`, if no name has taken it. Otherwise -1.
ptrdiff_t findOnlyUnusedFit(PrerunParameterStore store, const Matching *matching, MlirType type);

/// The word in the report.
const char *matchKindName(MatchKind kind);

/// A name is a path of components, such as `layers.0.weight` or `dense/kernel`.
#define NAME_SEPARATORS "./"

/// The most bytes that a prefix has. It keeps the search linear in a name's length.
enum { LONGEST_PREFIX = 256 };

/// What follows the next separator in `name` from `from` on. Null at the end, or past
/// LONGEST_PREFIX.
static inline const char *nameTail(const char *name, const char *from) {
  const char *separator = strpbrk(from, NAME_SEPARATORS);
  return separator && separator - name < LONGEST_PREFIX ? separator + 1 : NULL;
}

/// Visits what is left of `name` without each of its prefixes.
#define FOR_EACH_NAME_TAIL(tail, name)                                                             \
  for (const char *tail = nameTail(name, name); tail; tail = nameTail(name, tail))

/// The number that the JSON object `map` has for `name`, or -1.
static inline ptrdiff_t numberOf(const json_t *map, const char *name) {
  const json_t *number = json_object_get(map, name);
  return number ? (ptrdiff_t)json_integer_value(number) : -1;
}

static inline void setNumber(json_t *map, const char *name, ptrdiff_t number) {
  json_object_set_new_nocheck(map, name, json_integer(number));
}

/// The position of `name` in the last source that has it, or -1.
ptrdiff_t findInSources(PrerunParameterStore store, const char *name);

#endif // PRERUN_BIND_MATCH_H
