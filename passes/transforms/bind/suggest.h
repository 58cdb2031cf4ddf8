// Works out the `rename=` that would find missing parameters.

#ifndef PRERUN_BIND_SUGGEST_H
#define PRERUN_BIND_SUGGEST_H

#include "passes/transforms/bind/nearest.h"

typedef struct {
  /// The whole value of the option, with the rules that were given. Null if no rule helps. The
  /// caller frees it.
  char *rename;
  /// Whether some rule gives a parameter the tensor of another, as if they were tied.
  bool assumesTie;
  /// Whether some rule pairs names that are only alike.
  bool isByLikeness;
  /// How many parameters it finds.
  ptrdiff_t numFound;
} Suggestion;

/// Each rule is tried, and kept only if it finds more parameters and changes none that was found.
Suggestion suggestRename(const NameIndex *index, const WantedTensor *wanted, const char *rename);

#endif // PRERUN_BIND_SUGGEST_H
