// Which functions of a module the options that speak of "the entry function" mean.

#ifndef PRERUN_ANALYSIS_ENTRY_H
#define PRERUN_ANALYSIS_ENTRY_H

#include "capi/core/marks.h"

/// The functions of any dialect that `list` names, with commas between, or if that is empty the
/// only public one with a body. An stb_ds array, or null after an error, which speaks of `option`.
/// So ask only when an entry function is needed.
MlirOperation *findEntries(MlirOperation module, const char *option, const char *list);

/// The one function of `input-shapes=`, which can change only a func.func directly in the module.
MlirOperation findEntryFunction(MlirOperation module, const char *entry);

/// For a run that needs no entry function. Fails if `entry` is given and wrong.
MUST_USE Status checkEntryOption(MlirOperation module, const char *entry);

/// An item of `const-args=` or `param-names=`, as in decode:0-3. `function` is null if it names
/// none.
typedef struct {
  char *function, *text;
} EntryItem;

/// An stb_ds array of at least one item. A path that exists is never cut up.
EntryItem *splitEntryItems(const char *text, bool arePaths);
void entryItemsDestroy(EntryItem *items);

#endif // PRERUN_ANALYSIS_ENTRY_H
