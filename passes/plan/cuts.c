// This is a multiple-choice knapsack problem, solved greedily. Each group starts at its cheapest
// cut. A move to a costlier one is an upgrade, and upgrades are taken, best first, where they fit.

#include "passes/plan/cuts.h"

/// A group's cuts, and the one that it has reached.
typedef struct {
  const Cut *first, *chosen;
  /// An stb_ds array of the cuts worth choosing, by falling growth. A cut is left out if another
  /// folds more and grows no more.
  const Cut **worthwhile;
} Choice;

typedef struct {
  Choice *choice;
  const Cut *cut;
  double workPerByte;
} Upgrade;

/// Upgrades in a row that are rated together.
typedef struct {
  ptrdiff_t first;
  double work, bytes;
} UpgradeRun;

static int compareCuts(const void *first, const void *second) {
  const Cut *a = first, *b = second;
  return a->group != b->group ? a->group - b->group : a->position - b->position;
}

static int compareUpgrades(const void *first, const void *second) {
  const Upgrade *a = first, *b = second;
  if (a->cut->comesLast != b->cut->comesLast)
    return a->cut->comesLast - b->cut->comesLast;
  if (a->workPerByte != b->workPerByte)
    return a->workPerByte > b->workPerByte ? -1 : 1;
  return a->choice != b->choice ? a->cut->group - b->cut->group
                                : b->cut->position - a->cut->position;
}

static Choice *listChoices(const Cut *cuts) {
  Choice *choices = NULL;
  for (const Cut *cut = cuts; cut < cuts + arrlen(cuts); ++cut) {
    if (!choices || !cut->position)
      arrput(choices, ((Choice){.first = cut}));
    Choice *choice = &arrlast(choices);
    if (!choice->chosen || cut->growth < choice->chosen->growth) {
      arrput(choice->worthwhile, cut);
      choice->chosen = cut;
    }
  }
  return choices;
}

/// An upgrade's rate is the work that it saves per byte. A group's upgrades must be taken in order,
/// so one that is followed by a better one is rated together with that.
static void addUpgrades(Upgrade **upgrades, Choice *choice, Bytes room) {
  UpgradeRun *runs = NULL;
  for (ptrdiff_t i = arrlen(choice->worthwhile) - 2; i >= 0; --i) {
    const Cut *cut = choice->worthwhile[i], *before = choice->worthwhile[i + 1];
    if (cut->growth - choice->chosen->growth > room)
      break;
    UpgradeRun run = {arrlen(*upgrades), before->workLeft - cut->workLeft,
                      (double)(cut->growth - before->growth)};
    while (arrlen(runs) && arrlast(runs).work / arrlast(runs).bytes < run.work / run.bytes) {
      UpgradeRun last = arrpop(runs);
      run = (UpgradeRun){last.first, last.work + run.work, last.bytes + run.bytes};
    }
    arrput(runs, run);
    arrput(*upgrades, ((Upgrade){choice, cut, 0}));
  }
  for (ptrdiff_t end = arrlen(*upgrades); arrlen(runs);)
    for (UpgradeRun run = arrpop(runs); end > run.first;)
      (*upgrades)[--end].workPerByte = run.work / run.bytes;
  arrfree(runs);
}

int *chooseCuts(Cut *cuts, Bytes room) {
  if (!cuts)
    return NULL;
  qsort(cuts, arrlenu(cuts), sizeof(Cut), compareCuts);
  Choice *choices = listChoices(cuts);
  for (ptrdiff_t i = 0; i < arrlen(choices); ++i)
    room -= choices[i].chosen->growth;
  Upgrade *upgrades = NULL;
  for (ptrdiff_t i = 0; i < arrlen(choices); ++i)
    addUpgrades(&upgrades, &choices[i], room);
  if (upgrades)
    qsort(upgrades, arrlenu(upgrades), sizeof(Upgrade), compareUpgrades);
  for (ptrdiff_t i = 0; i < arrlen(upgrades); ++i) {
    Bytes extra = upgrades[i].cut->growth - upgrades[i].choice->chosen->growth;
    if (extra > 0 && extra <= room) {
      room -= extra;
      upgrades[i].choice->chosen = upgrades[i].cut;
    }
  }
  int *steps = NULL;
  for (ptrdiff_t i = 0; i < arrlen(choices); ++i) {
    for (const Cut *cut = choices[i].first + 1; cut <= choices[i].chosen; ++cut)
      arrput(steps, cut->step);
    arrfree(choices[i].worthwhile);
  }
  arrfree(choices);
  arrfree(upgrades);
  return steps;
}
