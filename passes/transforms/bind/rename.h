// The rules of `rename=`. A rule is NAME:STORED, in which each `*` of NAME matches any text and
// hands it to the corresponding `*` of STORED.

#ifndef PRERUN_BIND_RENAME_H
#define PRERUN_BIND_RENAME_H

#include "passes/transforms/bind/match.h"

typedef struct {
  char *name, *stored;
  bool isPattern;
} RenameRule;

typedef struct {
  /// stb_ds arrays: the rules, and the numbers of those that have a `*`.
  RenameRule *rules;
  ptrdiff_t *patterns;
  /// From a name to the number of its rule, for the others.
  json_t *exact;
} RenameRules;

/// Returns null, or a message that the caller frees. Names may hold colons, so the model's and the
/// store's tell where a rule divides. The caller destroys `rules` even after an error.
char *renameParse(const char *text, PrerunParameterStore store, const WantedTensor *wanted,
                  RenameRules *rules);
void renameDestroy(RenameRules *rules);

/// The number of the first rule that matches, unless a later one is narrower. -1 if none matches.
ptrdiff_t renameFindRule(const RenameRules *rules, const char *name);

/// The stored name for `name`, which the caller frees. Null if the rule does not match.
char *renameApply(const RenameRule *rule, const char *name);

#endif // PRERUN_BIND_RENAME_H
