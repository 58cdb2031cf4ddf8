#include "passes/plan/work_graph.h"

#include "capi/bridge/data_layout.h"
#include "passes/analysis/in_place.h"
#include "passes/ops/weights.h"

enum { SHARED = -1 };

typedef struct {
  WorkGraph *graph;
  BridgeSymbolCache *symbols;
  /// Steps by hash. One that collides takes the next hash.
  struct {
    size_t key;
    int value;
  } *seen;
  /// Per original value: 1 more than the first step that has it as its latest input, 0 before that,
  /// and SHARED once another has.
  int *firstReaders;
} Numbering;

/// What a root holds: its attribute, or else the global that it loads.
static const void *contentsOf(const Numbering *numbering, const Step *root) {
  ParameterSource source;
  if (root->numValues != 1 ||
      !valueFindSource(mlirOperationGetResult(root->op, 0), numbering->symbols, &source))
    return root->op.ptr;
  return mlirAttributeIsNull(source.attribute) ? source.global.ptr : source.attribute.ptr;
}

bool haveSameOriginal(WorkGraph *graph, MlirValue a, MlirValue b) {
  int first = constantsFind(&graph->constants, a), second = constantsFind(&graph->constants, b);
  return first >= 0 && second >= 0 &&
         graph->values[first].original == graph->values[second].original;
}

static bool isSameValue(MlirValue a, MlirValue b, void *graph) {
  return mlirValueEqual(a, b) || haveSameOriginal(graph, a, b);
}

static bool computeTheSame(const Numbering *numbering, const Step *a, const Step *b) {
  if (a->kind != b->kind || bridgeOpGetIndexBitwidth(a->op) != bridgeOpGetIndexBitwidth(b->op))
    return false;
  if (a->kind != STEP_ROOT)
    return bridgeOpsAreEquivalent(a->op, b->op, isSameValue, numbering->graph);
  return contentsOf(numbering, a) == contentsOf(numbering, b) &&
         mlirTypeEqual(resultType(a->op, 0), resultType(b->op, 0));
}

/// The earlier step that computes the same, or else this one, which is then added.
static int findByHash(Numbering *numbering, int position) {
  enum { MOST_COLLISIONS = 8 };
  const Constants *constants = &numbering->graph->constants;
  const Step *step = &constants->steps[position];
  size_t hash = step->kind == STEP_ROOT ? (size_t)contentsOf(numbering, step)
                                        : bridgeOpHashSignature(step->op);
  FOR_EACH_INPUT (input, constants, step) {
    hash = (hash + (size_t)numbering->graph->values[input->value].original) * 0x9e3779b97f4a7c15U;
  }
  for (int collisions = 0; collisions < MOST_COLLISIONS; ++collisions, ++hash) {
    ptrdiff_t found = hmgeti(numbering->seen, hash);
    if (found < 0) {
      hmput(numbering->seen, hash, position);
      break;
    }
    if (computeTheSame(numbering, &constants->steps[numbering->seen[found].value], step))
      return numbering->seen[found].value;
  }
  return position;
}

/// Steps that compute the same have the same latest input. So a step is hashed only if another has
/// that input as its latest too, which is rare.
static int findOriginal(Numbering *numbering, int position) {
  const WorkGraph *graph = numbering->graph;
  const Step *step = &graph->constants.steps[position];
  if (step->kind == STEP_ARGUMENT)
    return graph->steps[position].original;
  int latest = -1;
  FOR_EACH_INPUT (input, &graph->constants, step) {
    latest = (int)maxInt(latest, graph->values[input->value].original);
  }
  int reader = latest < 0 ? SHARED : numbering->firstReaders[latest];
  if (latest >= 0)
    numbering->firstReaders[latest] = reader ? SHARED : position + 1;
  if (reader > 0)
    findByHash(numbering, reader - 1);
  return reader ? findByHash(numbering, position) : position;
}

static Numbering numberingCreate(WorkGraph *graph, BridgeSymbolCache *symbols) {
  return (Numbering){graph, symbols, NULL, allocate((size_t)graph->numValues, sizeof(int))};
}

static void numberingDestroy(Numbering *numbering) {
  hmfree(numbering->seen);
  free(numbering->firstReaders);
}

static void numberStep(Numbering *numbering, int s) {
  WorkGraph *graph = numbering->graph;
  const Step *steps = graph->constants.steps;
  int original = graph->steps[s].original = findOriginal(numbering, s);
  assert(original <= s && steps[original].numValues == steps[s].numValues);
  FOR_EACH_RESULT (v, &steps[s]) {
    graph->values[v].original = v - steps[s].firstValue + steps[original].firstValue;
  }
}

void workGraphRenumber(WorkGraph *graph, BridgeSymbolCache *symbols) {
  Numbering numbering = numberingCreate(graph, symbols);
  for (int s = 0; s < graph->numSteps; ++s) {
    bool wasOriginal = graph->steps[s].original == s;
    numberStep(&numbering, s);
    // The plan asks only the original.
    FOR_EACH_RESULT (v, &graph->constants.steps[s]) {
      ValueFacts *value = &graph->values[v], *original = &graph->values[value->original];
      original->userReason = original->userReason ? original->userReason : value->userReason;
      original->reason = original->reason || !wasOriginal ? original->reason : value->reason;
    }
  }
  numberingDestroy(&numbering);
}

WorkGraph workGraphCreate(Constants found, BridgeSymbolCache *symbols) {
  WorkGraph graph = {.constants = found};
  const Constants *constants = &graph.constants;
  graph.numSteps = (int)arrlen(constants->steps);
  graph.numValues = (int)arrlen(constants->values);
  graph.steps = allocate((size_t)graph.numSteps, sizeof(StepFacts));
  graph.values = allocate((size_t)graph.numValues, sizeof(ValueFacts));

  Numbering numbering = numberingCreate(&graph, symbols);
  CarriedTensors *carried = NULL;
  for (int s = 0; s < graph.numSteps; ++s) {
    const Step *step = &constants->steps[s];
    graph.steps[s].original = s;
    numberStep(&numbering, s);
    FOR_EACH_RESULT (v, step) {
      assert(v < graph.numValues && constants->values[v].step == s);
      graph.values[v].runTimeUses = valueCountUses(constants->values[v].value);
      if (step->kind == STEP_WORK && resultMustStayInPlace(&carried, constants->values[v].value))
        graph.values[graph.values[v].original].userReason = REASON_IN_PLACE;
    }
    FOR_EACH_INPUT (input, constants, step) {
      graph.values[input->value].runTimeUses -= !input->isIndirect;
      assert(input->value < step->firstValue && graph.values[input->value].runTimeUses >= 0);
    }
  }
  hmfree(carried);
  numberingDestroy(&numbering);
  return graph;
}

void workGraphKeepFusedTransposes(WorkGraph *graph) {
  for (int v = 0; opTableModelDialect() && v < graph->numValues; ++v) {
    MlirValue value = graph->constants.values[v].value;
    FOR_EACH_USE (use, value) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (!opRowOf(user)->fusedOps)
        continue;
      MlirOperation *ops = opRowOf(user)->fusedOps(user, mlirOpOperandGetOperandNumber(use));
      for (ptrdiff_t i = 0; i < arrlen(ops); ++i) {
        int fused = constantsFind(&graph->constants, mlirOperationGetResult(ops[i], 0));
        if (fused >= 0)
          graph->values[graph->values[fused].original].userReason = REASON_BACK_END;
      }
      arrfree(ops);
    }
  }
}

void workGraphDestroy(WorkGraph *graph) {
  constantsDestroy(&graph->constants);
  free(graph->steps);
  free(graph->values);
}
