// Where a value may come from an export, and so where a constant may give way to a load or to an
// argument.

#ifndef PRERUN_FOLD_EXPORT_PLACES_H
#define PRERUN_FOLD_EXPORT_PLACES_H

#include "passes/analysis/call_graph.h"
#include "passes/plan/session.h"

typedef struct {
  /// Whether the model's compiler takes no globals, so that what cannot be passed must stay.
  bool needsArguments;
  CallGraph calls;
  /// Per function: whether it, or one that calls it, cannot gain arguments. Made on first use.
  bool *isFixed;
} ExportPlaces;

ExportPlaces exportPlacesCreate(const Session *session, BridgeSymbolCache *symbols);
void exportPlacesDestroy(ExportPlaces *places);

/// The module whose symbols `op` sees, or null if that is another kind of symbol table.
MlirOperation moduleAround(MlirOperation op);

/// Whether data of this static type, which `op` holds or gives, can come from a parameter file.
bool canExport(ExportPlaces *places, MlirOperation op, MlirType type);

#endif // PRERUN_FOLD_EXPORT_PLACES_H
