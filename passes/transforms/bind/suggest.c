#include "passes/transforms/bind/suggest.h"

#include <fnmatch.h>

/// Bounds on the search. The work is counted in names that are looked at.
enum { MOST_WORK = 1500000, FEWEST_TRIALS = 4, NEAREST_REACH = 64 };

typedef struct {
  const NameIndex *index;
  const WantedTensor *wanted;
  /// The best rules so far, and what they give.
  Suggestion best;
  Matching matching;
  /// The set of the rules that have been tried.
  json_t *tried;
  int64_t workLeft;
} Suggester;

static int64_t workOfTrial(const Suggester *suggester) {
  return arrlen(suggester->wanted) + arrlen(suggester->index->byStart);
}

static bool fits(const Suggester *suggester, ptrdiff_t position, ptrdiff_t i) {
  return position >= 0 && storeFit(suggester->index->store, position, suggester->wanted[i].type);
}

static bool isFreeFor(const Suggester *suggester, ptrdiff_t position, ptrdiff_t i) {
  return fits(suggester, position, i) && !suggester->matching.isUsed[position];
}

/// How many more parameters the trial finds. 0 if it changes one, or shares one without `isTie`.
static ptrdiff_t countGain(const Suggester *suggester, const Matching *trial, bool isTie) {
  ptrdiff_t gain = 0;
  for (ptrdiff_t i = 0; !trial->error && i < arrlen(suggester->wanted); ++i) {
    ptrdiff_t before = suggester->matching.matches[i].position, after = trial->matches[i].position;
    if (before >= 0 && before != after)
      return 0;
    if (before < 0 && after >= 0 && !isTie && trial->matches[i].kind != MATCH_TIED &&
        suggester->matching.isUsed[after])
      return 0;
    gain += before < 0 && fits(suggester, after, i);
  }
  return gain;
}

/// Takes `rule`, and says whether it is kept.
static bool tryRule(Suggester *suggester, char *rule, bool isTie) {
  Suggestion *best = &suggester->best;
  ptrdiff_t gain = 0;
  if (suggester->workLeft > 0 && numberOf(suggester->tried, rule) < 0) {
    setNumber(suggester->tried, rule, 0);
    suggester->workLeft -= workOfTrial(suggester);
    char *rename = formatText("%s%s%s", best->rename, *best->rename ? "," : "", rule);
    Matching trial = matchNames(suggester->index->store, suggester->wanted, rename);
    gain = trial.unusedRule && !suggester->matching.unusedRule
               ? 0
               : countGain(suggester, &trial, isTie);
    matchingDestroy(gain ? &suggester->matching : &trial);
    free(gain ? best->rename : rename);
    if (gain) {
      suggester->matching = trial;
      *best = (Suggestion){rename, best->assumesTie || isTie, best->numFound + gain};
    }
  }
  free(rule);
  return gain > 0;
}

/// Whether a free tensor has the name, give or take a prefix.
static bool isStoredWithSomePrefix(Suggester *suggester, const char *name, ptrdiff_t i) {
  PrerunParameterStore store = suggester->index->store;
  FOR_EACH_NAME_TAIL (tail, name) {
    if (strpbrk(tail, NAME_SEPARATORS) && isFreeFor(suggester, findInSources(store, tail), i))
      return true;
  }
  WantedTensor shorter = {.name = (char *)name, .type = suggester->wanted[i].type};
  const IndexedName *nearest =
      nameIndexFindNearest(suggester->index, &shorter, suggester->matching.isUsed, 2);
  return nearest && pathEndsWith(nearest->name, name) && isFreeFor(suggester, nearest->position, i);
}

/// A wrapper puts a component into names, as PEFT does with `base_layer` and `default`.
static bool tryWithoutComponent(Suggester *suggester, ptrdiff_t i) {
  const char *name = suggester->wanted[i].name;
  FOR_EACH_NAME_TAIL (component, name) {
    const char *rest = nameTail(name, component);
    if (!rest)
      break;
    char *shorter = formatText("%.*s%s", (int)(component - name), name, rest);
    bool isStored = isStoredWithSomePrefix(suggester, shorter, i);
    free(shorter);
    if (isStored && tryRule(suggester,
                            formatText("*%.*s*:*%c*", (int)(rest - component + 1), component - 1,
                                       component[-1]),
                            false))
      return true;
  }
  return false;
}

static bool isSeparator(char c) { return c && strchr(NAME_SEPARATORS, c); }

static bool startsComponent(MlirStringRef name, size_t at) {
  return at == 0 || isSeparator(name.data[at - 1]);
}

/// Exchanges the components in which the name differs from the nearest free one.
static bool tryNearest(Suggester *suggester, ptrdiff_t i) {
  const IndexedName *nearest = nameIndexFindNearest(suggester->index, &suggester->wanted[i],
                                                    suggester->matching.isUsed, NEAREST_REACH);
  if (!nearest || !isFreeFor(suggester, nearest->position, i))
    return false;
  MlirStringRef own = ref(suggester->wanted[i].name), stored = ref(nearest->name);
  size_t start = sharedStart(own, stored), end = sharedEnd(own, stored);
  while (!startsComponent(own, start))
    --start;
  while (end &&
         !(startsComponent(own, own.length - end) && startsComponent(stored, stored.length - end)))
    --end;
  if (start && !end)
    return tryRule(suggester, formatText("*%s:*%s", own.data + start - 1, stored.data + start - 1),
                   false);
  // A last component alone, such as `weight`, says too little, unless it is all of a name.
  bool isTelling = end == own.length || end == stored.length ||
                   strpbrk(own.data + own.length - end, NAME_SEPARATORS);
  return isTelling && tryRule(suggester,
                              formatText("%.*s*:%.*s*", (int)(own.length - end), own.data,
                                         (int)(stored.length - end), stored.data),
                              false);
}

/// How much the name looks like that of a token embedding.
static int embeddingScore(const char *name) {
  if (fnmatch("*@(pos|wpe)*", name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
    return 0;
  return fnmatch("*@(emb|wte|shared|head)*", name, FNM_EXTMATCH | FNM_CASEFOLD) == 0 ? 2 : 1;
}

/// save_pretrained leaves a tied weight out without a note. Its twin is the one tensor of its
/// shape, or the one embedding of its shape.
static bool tryTie(Suggester *suggester, ptrdiff_t i) {
  const char *name = suggester->wanted[i].name, *twin = NULL;
  int bestScore = -1;
  suggester->workLeft -= arrlen(suggester->wanted);
  ptrdiff_t twinPosition = -1;
  for (ptrdiff_t other = 0; other < arrlen(suggester->wanted); ++other) {
    ptrdiff_t position = suggester->matching.matches[other].position;
    if (position == twinPosition || !fits(suggester, position, i))
      continue;
    const char *stored = storeEntryAt(suggester->index->store, position).name;
    int score = embeddingScore(stored);
    if (score >= bestScore) {
      twin = score > bestScore ? stored : NULL;
      twinPosition = position;
      bestScore = score;
    }
  }
  bool isOfTiedKind =
      fnmatch("*@(head|emb|wte|shared|decoder|out|proj)*", name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
  return twin && (isOfTiedKind || bestScore == 2) &&
         tryRule(suggester, formatText("%s:%s", name, twin), true);
}

Suggestion suggestRename(const NameIndex *index, const WantedTensor *wanted, const char *rename) {
  static bool (*const tactics[])(Suggester *, ptrdiff_t) = {tryWithoutComponent, tryNearest,
                                                            tryTie};
  enum { WORK_OF_GUESS = 1000 };
  Suggester suggester = {index, wanted, .best.rename = duplicateText(rename),
                         .matching = matchNames(index->store, wanted, rename),
                         .tried = json_object()};
  for (size_t t = 0; t < COUNT_OF(tactics); ++t) {
    suggester.workLeft =
        maxInt(MOST_WORK / COUNT_OF(tactics), FEWEST_TRIALS * workOfTrial(&suggester));
    for (ptrdiff_t i = 0; suggester.workLeft > 0 && i < arrlen(wanted); ++i)
      if (!suggester.matching.matches[i].kind && !wanted[i].isOptional) {
        suggester.workLeft -= WORK_OF_GUESS;
        tactics[t](&suggester, i);
      }
  }
  matchingDestroy(&suggester.matching);
  json_decref(suggester.tried);
  if (suggester.best.numFound)
    return suggester.best;
  free(suggester.best.rename);
  return (Suggestion){0};
}
