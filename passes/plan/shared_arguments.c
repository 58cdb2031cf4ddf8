#include "passes/plan/shared_arguments.h"

/// Arguments with equal keys are alike. A key has either a name or a position, and no padding.
typedef struct {
  MlirOperation module;
  MlirType type;
  MlirAttribute name;
  intptr_t position;
} ArgumentKey;

/// An entry of an stb_ds map to the values of the arguments, as an stb_ds array.
typedef struct {
  ArgumentKey key;
  int *values;
} LikeArguments;

static LikeArguments *findLikeArguments(WorkGraph *graph, const HoistFunction *functions,
                                        bool areNamed) {
  LikeArguments *all = NULL;
  for (const HoistFunction *f = functions; f < functions + arrlen(functions); ++f) {
    // Any other function gets what its callers pass, whatever its arguments are called.
    if (!f->isOnlyForHost || !f->allowsHoisting)
      continue;
    for (ptrdiff_t i = 0, position = 0; i < arrlen(f->arguments); ++i) {
      MlirAttribute name = argumentParameterName(f->arguments[i]);
      // Hoisting could not compare what is made from complex numbers.
      if (mlirAttributeIsNull(name) == areNamed ||
          mlirTypeIsAComplex(elementTypeOf(mlirValueGetType(f->arguments[i]))))
        continue;
      ArgumentKey key = {mlirOperationGetParentOperation(f->op), mlirValueGetType(f->arguments[i]),
                         name, areNamed ? 0 : position++};
      if (hmgeti(all, key) < 0)
        hmputs(all, ((LikeArguments){key, NULL}));
      LikeArguments *like = hmgetp(all, key);
      arrput(like->values, constantsFind(&graph->constants, f->arguments[i]));
    }
  }
  return all;
}

/// Pairs the arguments of each kind that has one in `isWanted`, a flag per step, or else of all.
/// False if there were none to pair.
static bool shareArguments(WorkGraph *graph, const HoistFunction *functions,
                           BridgeSymbolCache *symbols, const bool *isWanted) {
  const ConstantValue *values = graph->constants.values;
  LikeArguments *all = findLikeArguments(graph, functions, !isWanted);
  bool pairedAny = false;
  for (ptrdiff_t k = 0; k < hmlen(all); ++k) {
    const int *like = all[k].values;
    int first = like[0];
    bool pairs = !isWanted;
    for (ptrdiff_t i = 0; i < arrlen(like); ++i) {
      first = (int)minInt(first, like[i]);
      pairs = pairs || isWanted[values[like[i]].step];
    }
    for (ptrdiff_t i = 0; pairs && arrlen(like) > 1 && i < arrlen(like); ++i) {
      graph->steps[values[like[i]].step].original = values[first].step;
      pairedAny = true;
    }
    arrfree(all[k].values);
  }
  hmfree(all);
  if (pairedAny)
    workGraphRenumber(graph, symbols);
  return pairedAny;
}

void shareNamedArguments(WorkGraph *graph, const HoistFunction *functions,
                         BridgeSymbolCache *symbols) {
  shareArguments(graph, functions, symbols, NULL);
}

bool shareLikeArguments(WorkGraph *graph, const HoistFunction *functions,
                        BridgeSymbolCache *symbols) {
  const Constants *constants = &graph->constants;
  bool *leadsToRefusal = allocate((size_t)graph->numSteps, sizeof(bool));
  for (int s = graph->numSteps - 1; s >= 0; --s) {
    leadsToRefusal[s] |= stepStaysForGrowth(graph, s);
    FOR_EACH_INPUT (input, constants, &constants->steps[s]) {
      leadsToRefusal[input->step] |= leadsToRefusal[s] && input->isRead;
    }
  }
  bool pairedAny = shareArguments(graph, functions, symbols, leadsToRefusal);
  free(leadsToRefusal);
  return pairedAny;
}

bool *findStepsFromArguments(const WorkGraph *graph) {
  const Constants *constants = &graph->constants;
  bool *isFromArguments = allocate((size_t)graph->numSteps, sizeof(bool));
  for (int s = 0; s < graph->numSteps; ++s) {
    isFromArguments[s] = constants->steps[s].kind == STEP_ARGUMENT;
    FOR_EACH_INPUT (input, constants, &constants->steps[s]) {
      isFromArguments[s] |= isFromArguments[input->step];
    }
  }
  return isFromArguments;
}
