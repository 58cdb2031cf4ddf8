// Folding trades work for storage, and this decides how far to go. The plan starts by storing every
// constant value that the per-call path uses. Its growth is the bytes that it stores less the bytes
// of the weights that are no longer needed. If that is within the budget, the plan is done.
//
// Otherwise it retreats. To retreat from a value is to leave its op in the IR, and store the op's
// inputs instead. For example, with a weight %w of 1 MB and a budget of 0:
//
//   %t = transpose %w      1 MB
//   %p = pad %t            3 MB, used on every call
//
// Storing %p and freeing %w grows the model by 2 MB, so the pad stays. Storing %t grows it by
// nothing, so the transpose is folded.
//
// Steps that read the same data form a group. Each group that grows retreats, from its worst value
// first, until it does not. Every stop on the way is a cut, and cuts.c chooses one for each group.
// The steps that stay are then planned again, as a second run would see them, so that such a run
// finds nothing more that fits.
//
// Of steps that compute the same, only the first is planned. The others follow it at the end.

#include "passes/plan/plan.h"

#include "passes/analysis/groups.h"
#include "passes/ops/roles.h"
#include "passes/plan/cuts.h"
#include "passes/plan/work_estimate.h"
#include "passes/plan/worth.h"

#include <float.h>

typedef struct {
  /// Whether the per-call path reads it.
  bool isNeeded;
  int readers;
  /// For a root: the bytes that folding frees, if the per-call path does not need it.
  int64_t freeable;
  /// For a root: the bytes that folded steps read, and those that slices which stay read.
  Bytes readOnce, readPerCall;
  /// The value's share of the bytes that its sources free, and of the work that leads to it.
  double credit, work;
} ValuePlan;

/// Steps that share sources form a group, and are judged together.
typedef struct {
  Bytes growth;
  double workLeft;
  /// Its first `numLateCuts` cuts get only the budget that the other groups leave.
  int numCuts, numLateCuts;
  bool isRetreating, comesLast;
} Group;

typedef struct {
  double waste;
  int value;
} Candidate;

typedef struct {
  WorkGraph *graph;
  Allowance allowance;
  Reason *wasteful;
  ValuePlan *values;
  /// The steps' groups, and per step a Group, which counts only if the step is a leader.
  int *grouping;
  Group *groups;
  int *pending;
  /// A heap of the stored values of groups that are retreating, most wasteful first.
  Candidate *candidates;
  /// Per step: whether an earlier round has folded it for good.
  bool *isSettled;
  /// Set once the plan is over budget. `work` has each step's cost to a call, and `workLeft` sums
  /// that for the steps that the last retreat left in the IR.
  double *work, workLeft;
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

static bool canRetreatFrom(const Planner *planner, int v) {
  const ValueFacts *value = &planner->graph->values[v];
  return value->isStored && bytesOf(value) && !planner->isSettled[stepOf(planner, v)];
}

/// The bytes that a value adds for each operation that it saves. One that could never fit goes
/// before all others, whatever it saves, or the rest of its group would be given up for nothing.
static double wasteOf(const Planner *planner, int v) {
  if (planner->graph->values[v].wasStored)
    return -DBL_MAX;
  const ValuePlan *plan = &planner->values[v];
  double excess = (double)costOf(&planner->graph->values[v]) - plan->credit;
  bool canFit = excess <= (double)maxInt(planner->allowance.limit, planner->allowance.left);
  return canFit ? excess / (plan->work + 1) : excess;
}

/// A tie goes to the later value, so that a group retreats in one order whatever else is planned.
static bool goesBefore(Candidate a, Candidate b) {
  return a.waste != b.waste ? a.waste > b.waste : a.value > b.value;
}

static void pushCandidate(Planner *planner, int value) {
  Candidate candidate = {wasteOf(planner, value), value};
  ptrdiff_t at = arrlen(planner->candidates);
  arrput(planner->candidates, candidate);
  for (; at && goesBefore(candidate, planner->candidates[(at - 1) / 2]); at = (at - 1) / 2)
    planner->candidates[at] = planner->candidates[(at - 1) / 2];
  planner->candidates[at] = candidate;
}

static int popCandidate(Planner *planner) {
  Candidate *heap = planner->candidates, top = heap[0], last = arrpop(planner->candidates);
  ptrdiff_t at = 0, count = arrlen(heap);
  for (ptrdiff_t child; (child = 2 * at + 1) < count; at = child) {
    child += child + 1 < count && goesBefore(heap[child + 1], heap[child]);
    if (!goesBefore(heap[child], last))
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
  planner->workLeft += planner->work ? planner->work[s] : 0;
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
  bool isUnlimited = planner->allowance.limit == UNLIMITED_GROWTH;
  Reason reason = value->reason || isUnlimited ? value->reason : planner->wasteful[v];
  if (isSource(planner, v)) {
    group->growth += planner->values[v].freeable;
  } else if (step->kind == STEP_EMPTY || opHidesConstant(step->op)) {
    leaveOp(planner, s, REASON_NONE);
  } else if (reason || value->userReason) {
    leaveOp(planner, s, reason ? reason : value->userReason);
  } else {
    value->isStored = true;
    group->growth += costOf(value);
    if (group->isRetreating && canRetreatFrom(planner, v))
      pushCandidate(planner, v);
  }
}

static void needPending(Planner *planner) {
  while (arrlen(planner->pending))
    need(planner, arrpop(planner->pending));
}

static void joinGroups(Planner *planner, int s, int source) {
  Group *own = groupOf(planner, s), *other = groupOf(planner, source);
  if (own != other)
    other->growth += own->growth;
  groupJoin(&planner->grouping, s, source);
}

/// Joins each folded step with those whose data it reads, unless it is settled, and finds what each
/// root would free.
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
      if (!planner->isSettled[s]) {
        ++plan->readers;
        joinGroups(planner, s, source);
      }
      if (stepAt(planner, source)->kind == STEP_WORK || plan->isNeeded)
        continue;
      plan->readOnce += bytesRead(planner, step, v);
      updateFreeable(planner, v);
    }
  }
}

/// Hands the bytes that sources free, and the work of each step, on to the values made from them.
static void shareCreditAndWork(Planner *planner) {
  WorkGraph *graph = planner->graph;
  for (int s = 0; s < graph->numSteps; ++s) {
    const Step *step = stepAt(planner, s);
    double credit = 0, work = planner->work[s];
    FOR_EACH_INPUT (input, &graph->constants, step) {
      const ValuePlan *source = &planner->values[originalOf(planner, input)];
      if (source->readers && !source->isNeeded) {
        credit += source->credit / source->readers;
        work += source->work / source->readers;
      }
    }
    FOR_EACH_RESULT (v, step) {
      ValuePlan *plan = &planner->values[v];
      plan->credit = planner->isSettled[s] || graph->values[v].wasStored
                         ? (double)costOf(&graph->values[v])
                         : credit / step->numValues + (double)plan->freeable;
      plan->work = planner->isSettled[s] ? 0 : work / step->numValues;
    }
  }
}

/// Makes the plan that refuses nothing for growth.
static void storeAll(Planner *planner) {
  WorkGraph *graph = planner->graph;
  memset(planner->values, 0, (size_t)graph->numValues * sizeof(ValuePlan));
  memset(planner->groups, 0, (size_t)graph->numSteps * sizeof(Group));
  arrfree(planner->grouping);
  for (int s = 0; s < graph->numSteps; ++s) {
    graph->steps[s].stays = false;
    graph->steps[s].reason = REASON_NONE;
    FOR_EACH_RESULT (v, stepAt(planner, s)) {
      graph->values[v].isStored = false;
      if (graph->values[v].runTimeUses)
        arrput(planner->pending, graph->values[v].original);
    }
    if (!stepIsAvailable(graph, s))
      leaveOp(planner, s, graph->steps[s].forcedReason);
  }
  needPending(planner);
  formGroups(planner);
}

static void addUpGrowth(Planner *planner) {
  WorkGraph *graph = planner->graph;
  graph->growth = 0;
  graph->growsSomeGroup = false;
  for (int s = 0; s < graph->numSteps; ++s)
    if (groupLeader(&planner->grouping, s) == s) {
      graph->growth += planner->groups[s].growth;
      graph->growsSomeGroup |= planner->groups[s].growth > 0;
    }
}

static void retreatFrom(Planner *planner, int s) {
  leaveOp(planner, s, REASON_GROWTH);
  needPending(planner);
}

static void addCut(Planner *planner, Cut **cuts, int s) {
  int leader = groupLeader(&planner->grouping, s);
  Group *group = &planner->groups[leader];
  arrput(*cuts, ((Cut){leader, group->numCuts++, s, false, group->growth, group->workLeft}));
}

/// Retreats until no group grows, and returns the cuts as an stb_ds array. With `hasSettled`, every
/// group retreats as far as it can: its growth then includes that of its settled steps, and does
/// not tell whether the others fit.
static Cut *findCuts(Planner *planner, bool hasSettled) {
  WorkGraph *graph = planner->graph;
  Cut *cuts = NULL;
  shareCreditAndWork(planner);
  for (int s = 0; s < graph->numSteps; ++s)
    groupOf(planner, s)->comesLast |= graph->steps[s].comesLast;
  for (int v = 0; v < graph->numValues; ++v) {
    Group *group = groupOf(planner, stepOf(planner, v));
    if (!canRetreatFrom(planner, v) || (group->growth <= 0 && !hasSettled))
      continue;
    if (!group->isRetreating)
      addCut(planner, &cuts, stepOf(planner, v));
    group->isRetreating = true;
    pushCandidate(planner, v);
  }
  while (arrlen(planner->candidates)) {
    int v = popCandidate(planner), s = stepOf(planner, v);
    Group *group = groupOf(planner, s);
    if (!group->isRetreating || !graph->values[v].isStored)
      continue;
    // A trial's new values get only the budget that is left over. Once the retreat reaches a value
    // that was stored without them, the group competes as usual.
    group->comesLast &= !graph->values[v].wasStored;
    if (group->comesLast)
      group->numLateCuts = group->numCuts;
    planner->workLeft = 0;
    retreatFrom(planner, s);
    group->workLeft += planner->workLeft;
    addCut(planner, &cuts, s);
    group->isRetreating = group->growth > 0 || hasSettled;
  }
  for (Cut *cut = cuts; cut < cuts + arrlen(cuts); ++cut)
    cut->comesLast = cut->position < planner->groups[cut->group].numLateCuts;
  return cuts;
}

/// Settles the steps that the plan folds. False if they all were before.
static bool settleFoldedSteps(Planner *planner) {
  bool foundAny = false;
  for (int s = 0; s < planner->graph->numSteps; ++s)
    if (isFolded(planner, s) && !planner->isSettled[s])
      foundAny = planner->isSettled[s] = true;
  return foundAny;
}

/// Starts from the plan that storeAll makes.
static void limitGrowth(Planner *planner) {
  enum { MOST_ROUNDS = 8 };
  planner->work = estimateWork(planner->graph);
  for (int round = 1;; ++round) {
    Cut *cuts = findCuts(planner, round > 1);
    // The groups without cuts have their growth in any case.
    Bytes room = planner->allowance.left - planner->graph->wantedGrowth;
    for (ptrdiff_t i = 0; i < arrlen(cuts); ++i)
      room += cuts[i].position ? 0 : cuts[i].growth;
    int *steps = chooseCuts(cuts, room);
    storeAll(planner);
    for (ptrdiff_t i = 0; i < arrlen(steps); ++i)
      retreatFrom(planner, steps[i]);
    arrfree(steps);
    arrfree(cuts);
    if (round == MOST_ROUNDS || !settleFoldedSteps(planner))
      return;
    storeAll(planner);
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

void planStorage(WorkGraph *graph, Allowance allowance) {
  Planner planner = {.graph = graph,
                     .allowance = allowance,
                     .wasteful = findWastefulValues(graph),
                     .values = allocate((size_t)graph->numValues, sizeof(ValuePlan)),
                     .groups = allocate((size_t)graph->numSteps, sizeof(Group)),
                     .isSettled = allocate((size_t)graph->numSteps, sizeof(bool))};
  storeAll(&planner);
  addUpGrowth(&planner);
  graph->wantedGrowth = graph->growth;
  graph->isOverBudget = allowance.limit != UNLIMITED_GROWTH && graph->growth > allowance.left;
  if (graph->isOverBudget) {
    limitGrowth(&planner);
    addUpGrowth(&planner);
  }
  addUpBytes(&planner);
  extendToRepeats(&planner);
  free(planner.wasteful);
  free(planner.values);
  free(planner.groups);
  free(planner.isSettled);
  free(planner.work);
  arrfree(planner.grouping);
  arrfree(planner.pending);
  arrfree(planner.candidates);
}
