// Folding trades work for storage, and this decides how far to go. The plan starts by storing every
// constant value that the per-call path uses. Steps that read the same data form a group, whose
// growth is the bytes that it stores less the bytes of the weights that are no longer needed. While
// a group grows by more than max-growth, the plan retreats from the value that is largest for what
// it frees: it leaves that value's op in the IR, and stores the op's inputs instead.
//
// For example, with a weight %w of 1 MB and a limit of 0:
//
//   %t = transpose %w      1 MB
//   %p = pad %t            3 MB, used on every call
//
// Storing %p and freeing %w grows the model by 2 MB, so the pad stays. Storing %t grows it by
// nothing, so the transpose is folded.
//
// Of steps that compute the same, only the first is planned. The others follow it at the end.

#include "passes/plan/plan.h"

#include "passes/analysis/groups.h"
#include "passes/ops/roles.h"
#include "passes/plan/worth.h"

/// Sums of sizes can pass 64 bits, when many values are of an absurd size.
__extension__ typedef __int128 Bytes;

typedef struct {
  /// Whether the per-call path reads it.
  bool isNeeded;
  int readers;
  /// For a root: the bytes that folding frees, if the per-call path does not need it.
  int64_t freeable;
  /// For a root: the bytes that folded steps read, and those that slices which stay read.
  Bytes readOnce, readPerCall;
  /// The value's share of the bytes that its sources free.
  double credit;
} ValuePlan;

/// Steps that share sources form a group, and are judged together.
typedef struct {
  Bytes growth, leastRefused;
  bool isOverLimit;
} Group;

typedef struct {
  double excess;
  int value;
} Candidate;

typedef struct {
  WorkGraph *graph;
  int64_t maxGrowth;
  Reason *wasteful;
  ValuePlan *values;
  /// The steps' groups, and per step a Group, which counts only if the step is a leader.
  int *grouping;
  Group *groups;
  int *pending;
  /// A heap of the stored values of groups that are over the limit, largest excess first.
  Candidate *candidates;
} Planner;

static const Step *stepAt(const Planner *planner, int s) {
  return &planner->graph->constants.steps[s];
}

static int stepOf(const Planner *planner, int value) {
  return planner->graph->constants.values[value].step;
}

static int originalOf(const Planner *planner, const StepInput *input) {
  return planner->graph->values[input->value].original;
}

static bool isFolded(const Planner *planner, int s) {
  const StepFacts *facts = &planner->graph->steps[s];
  return stepAt(planner, s)->kind == STEP_WORK && facts->original == s && !facts->stays;
}

static Group *groupOf(Planner *planner, int s) {
  return &planner->groups[groupLeader(&planner->grouping, s)];
}

static void pushCandidate(Planner *planner, int value) {
  Candidate candidate = {
      (double)costOf(&planner->graph->values[value]) - planner->values[value].credit, value};
  ptrdiff_t at = arrlen(planner->candidates);
  arrput(planner->candidates, candidate);
  for (; at && planner->candidates[(at - 1) / 2].excess < candidate.excess; at = (at - 1) / 2)
    planner->candidates[at] = planner->candidates[(at - 1) / 2];
  planner->candidates[at] = candidate;
}

static int popCandidate(Planner *planner) {
  Candidate *heap = planner->candidates, top = heap[0], last = arrpop(planner->candidates);
  ptrdiff_t at = 0, count = arrlen(heap);
  for (ptrdiff_t child; (child = 2 * at + 1) < count; at = child) {
    child += child + 1 < count && heap[child + 1].excess > heap[child].excess;
    if (heap[child].excess <= last.excess)
      break;
    heap[at] = heap[child];
  }
  heap[at] = last;
  return top.value;
}

static bool isSource(const Planner *planner, int v) {
  StepKind kind = stepAt(planner, stepOf(planner, v))->kind;
  return kind == STEP_ROOT || kind == STEP_ARGUMENT;
}

/// A slice reads only its own range.
static int64_t bytesRead(const Planner *planner, const Step *step, int v) {
  const ValueFacts *part = &planner->graph->values[step->firstValue];
  return copyKindOf(step->op) == COPY_SLICE ? part->elements * part->size
                                            : bytesOf(&planner->graph->values[v]);
}

static void updateFreeable(Planner *planner, int v) {
  ValuePlan *plan = &planner->values[v];
  Bytes rest = bytesOf(&planner->graph->values[v]) - plan->readPerCall;
  int64_t freeable = rest < 0 ? 0 : (int64_t)(plan->readOnce < rest ? plan->readOnce : rest);
  groupOf(planner, stepOf(planner, v))->growth -= freeable - plan->freeable;
  plan->freeable = freeable;
}

/// Keeps on the per-call path the range of `v` that the step reads. False if that is all of it.
static bool needRange(Planner *planner, const Step *step, int v) {
  ValuePlan *plan = &planner->values[v];
  if (!planner->graph->slicesNeedOnlyTheirRange || !isSource(planner, v) || plan->isNeeded ||
      copyKindOf(step->op) != COPY_SLICE || !typeHasStaticShape(resultType(step->op, 0)))
    return false;
  int64_t read = bytesRead(planner, step, v);
  plan->readPerCall += read;
  // Once the groups are formed, the slice has been counted as folded.
  if (plan->readers)
    plan->readOnce -= read;
  updateFreeable(planner, v);
  return true;
}

static void leaveOp(Planner *planner, int s, Reason reason) {
  WorkGraph *graph = planner->graph;
  graph->steps[s].stays = true;
  graph->steps[s].reason = reason;
  FOR_EACH_RESULT (v, stepAt(planner, s)) {
    if (graph->values[v].isStored)
      groupOf(planner, s)->growth -= costOf(&graph->values[v]);
    graph->values[v].isStored = false;
  }
  FOR_EACH_INPUT (input, &graph->constants, stepAt(planner, s)) {
    if (!needRange(planner, stepAt(planner, s), originalOf(planner, input)))
      arrput(planner->pending, originalOf(planner, input));
  }
}

static void need(Planner *planner, int v) {
  ValueFacts *value = &planner->graph->values[v];
  int s = stepOf(planner, v);
  const Step *step = stepAt(planner, s);
  if (planner->values[v].isNeeded || planner->graph->steps[s].stays)
    return;
  planner->values[v].isNeeded = true;
  Group *group = groupOf(planner, s);
  bool isUnlimited = planner->maxGrowth == UNLIMITED_GROWTH;
  Reason reason = value->reason || isUnlimited ? value->reason : planner->wasteful[v];
  if (isSource(planner, v)) {
    group->growth += planner->values[v].freeable;
  } else if (step->kind == STEP_EMPTY || opHidesConstant(step->op)) {
    leaveOp(planner, s, REASON_NONE);
  } else if (reason || value->staysInPlace) {
    leaveOp(planner, s, reason ? reason : REASON_IN_PLACE);
  } else {
    value->isStored = true;
    group->growth += costOf(value);
    if (group->isOverLimit && bytesOf(value))
      pushCandidate(planner, v);
  }
}

static void needPending(Planner *planner) {
  while (arrlen(planner->pending))
    need(planner, arrpop(planner->pending));
}

/// Joins each folded step with those whose data it reads, and finds what each root would free.
static void formGroups(Planner *planner) {
  WorkGraph *graph = planner->graph;
  for (int s = 0; s < graph->numSteps; ++s) {
    const Step *step = stepAt(planner, s);
    if (!isFolded(planner, s))
      continue;
    FOR_EACH_INPUT (input, &graph->constants, step) {
      int v = originalOf(planner, input), source = stepOf(planner, v);
      if (!bytesOf(&graph->values[v]))
        continue;
      ValuePlan *plan = &planner->values[v];
      ++plan->readers;
      Group *own = groupOf(planner, s), *other = groupOf(planner, source);
      if (own != other)
        other->growth += own->growth;
      groupJoin(&planner->grouping, s, source);
      if (stepAt(planner, source)->kind == STEP_WORK || plan->isNeeded)
        continue;
      plan->readOnce += bytesRead(planner, step, v);
      updateFreeable(planner, v);
    }
  }
}

static void shareCredit(Planner *planner) {
  WorkGraph *graph = planner->graph;
  for (int s = 0; s < graph->numSteps; ++s) {
    const Step *step = stepAt(planner, s);
    double credit = 0;
    FOR_EACH_INPUT (input, &graph->constants, step) {
      const ValuePlan *source = &planner->values[originalOf(planner, input)];
      if (source->readers && !source->isNeeded)
        credit += source->credit / source->readers;
    }
    FOR_EACH_RESULT (v, step) {
      planner->values[v].credit = credit / step->numValues + (double)planner->values[v].freeable;
    }
  }
}

/// Whether the retreat may stop here. Being within the limit is not enough, since a second run must
/// not be able to reach a growth that this one refused. With a limit of 4 MB and 6 MB refused, 3 MB
/// is refused too: a second run would see only 3 MB more, and take it.
static bool isAcceptable(const Planner *planner, Group *group) {
  if (group->growth <= planner->maxGrowth)
    return group->leastRefused - group->growth > planner->maxGrowth;
  if (group->growth < group->leastRefused)
    group->leastRefused = group->growth;
  return false;
}

static void limitGrowth(Planner *planner) {
  WorkGraph *graph = planner->graph;
  for (int s = 0; s < graph->numSteps; ++s) {
    Group *group = groupOf(planner, s);
    group->isOverLimit = group->growth > planner->maxGrowth;
    group->leastRefused = group->growth;
    FOR_EACH_RESULT (v, stepAt(planner, s)) {
      if (group->isOverLimit && graph->values[v].isStored && bytesOf(&graph->values[v]))
        pushCandidate(planner, v);
    }
  }
  while (arrlen(planner->candidates)) {
    int v = popCandidate(planner), s = stepOf(planner, v);
    Group *group = groupOf(planner, s);
    if (!group->isOverLimit || !graph->values[v].isStored)
      continue;
    leaveOp(planner, s, REASON_GROWTH);
    needPending(planner);
    group->isOverLimit = !isAcceptable(planner, group);
  }
}

/// An op that repeats one that stays is left only if something that is left uses it.
static void extendToRepeats(Planner *planner) {
  WorkGraph *graph = planner->graph;
  bool *isUsed = allocate((size_t)graph->numValues, sizeof(bool));
  for (int s = graph->numSteps - 1; s >= 0; --s) {
    StepFacts *facts = &graph->steps[s];
    bool anyUsed = false;
    FOR_EACH_RESULT (v, stepAt(planner, s)) {
      ValueFacts *value = &graph->values[v];
      anyUsed |= isUsed[v] |= value->runTimeUses > 0;
      value->isStored =
          isUsed[v] && stepIsAvailable(graph, s) && graph->values[value->original].isStored;
    }
    if (stepIsAvailable(graph, s)) {
      facts->stays = anyUsed && graph->steps[facts->original].stays;
      facts->reason = graph->steps[facts->original].reason;
    }
    FOR_EACH_INPUT (input, &graph->constants, stepAt(planner, s)) {
      isUsed[input->value] |= facts->stays;
    }
  }
  free(isUsed);
}

static void addUpBytes(Planner *planner) {
  WorkGraph *graph = planner->graph;
  graph->storedBytes = graph->freedBytes = 0;
  for (int v = 0; v < graph->numValues; ++v) {
    if (graph->values[v].isStored)
      graph->storedBytes = saturatingAdd(graph->storedBytes, bytesOf(&graph->values[v]));
    const ValuePlan *plan = &planner->values[v];
    if (plan->freeable && !plan->isNeeded)
      graph->freedBytes = saturatingAdd(
          graph->freedBytes, plan->readPerCall ? plan->freeable : bytesOf(&graph->values[v]));
  }
}

void planStorage(WorkGraph *graph, int64_t maxGrowth) {
  Planner planner = {.graph = graph,
                     .maxGrowth = maxGrowth,
                     .wasteful = findWastefulValues(graph),
                     .values = allocate((size_t)graph->numValues, sizeof(ValuePlan)),
                     .groups = allocate((size_t)graph->numSteps, sizeof(Group))};
  for (int s = 0; s < graph->numSteps; ++s) {
    graph->steps[s].stays = false;
    graph->steps[s].reason = REASON_NONE;
    FOR_EACH_RESULT (v, stepAt(&planner, s)) {
      graph->values[v].isStored = false;
      if (graph->values[v].runTimeUses)
        arrput(planner.pending, graph->values[v].original);
    }
    if (!stepIsAvailable(graph, s))
      leaveOp(&planner, s, graph->steps[s].forcedReason);
  }
  needPending(&planner);
  formGroups(&planner);
  if (maxGrowth != UNLIMITED_GROWTH) {
    shareCredit(&planner);
    limitGrowth(&planner);
  }
  addUpBytes(&planner);
  extendToRepeats(&planner);
  free(planner.wasteful);
  free(planner.values);
  free(planner.groups);
  arrfree(planner.grouping);
  arrfree(planner.pending);
  arrfree(planner.candidates);
}
