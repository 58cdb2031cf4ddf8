// The values that a fold stores, on their way from recipes to constants.

#ifndef PRERUN_FOLD_RESULTS_H
#define PRERUN_FOLD_RESULTS_H

#include "passes/ops/interpreter/evaluator.h"
#include "passes/plan/session.h"
#include "passes/plan/work_graph.h"
#include "passes/transforms/fold/export_places.h"

typedef enum { FORM_INLINE, FORM_RESOURCE, FORM_EXPORTED } Form;

/// One value, however many ops compute it.
typedef struct {
  Value *value;
  /// The values in the IR that it replaces, as an stb_ds array of positions in the graph.
  int *places;
  /// Of its attribute or global.
  MlirType type;
  Form form;
  /// Its own name, and that of the parameter that gave most of its data, which may be empty.
  MlirStringRef name, source;
  /// For all but exported values and splats: the memory of its elements, which may be a source's.
  Buffer *buffer;
  char *data;
  /// In a dry run, zeros may stand in for the elements.
  bool isComputed, isStandIn;
} Result;

/// Makes a Result, with its memory, of each stored value of the graph, as an stb_ds array. Where it
/// cannot, it sets the value's reason and asks for a retry, with a new plan.
MUST_USE Status reserveResults(Session *session, WorkGraph *graph, Evaluator *evaluator,
                               ExportPlaces *places, Result **results);

/// Sets `source`, and gives a name that tells it. The text lives as long as the context.
MlirStringRef suggestName(Session *session, const WorkGraph *graph, BridgeSymbolCache *symbols,
                          Result *result);

/// Computes the elements of all results that are not exported. It may ask for a retry.
MUST_USE Status computeResults(Engine *engine, Result *results);

/// For a computed result.
MlirAttribute attributeOfResult(Session *session, const Result *result);

void resultDestroy(Result *result);

#endif // PRERUN_FOLD_RESULTS_H
