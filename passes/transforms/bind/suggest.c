#include "passes/transforms/bind/suggest.h"

#define WORD_SEPARATORS NAME_SEPARATORS "_"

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
      best->rename = rename;
      best->numFound += gain;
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

/// Leaves out of the name what lies from `first` to `rest`, which are whole components.
static bool tryWithout(Suggester *suggester, ptrdiff_t i, const char *first, const char *rest) {
  const char *name = suggester->wanted[i].name;
  char *shorter = formatText("%.*s%s", (int)(first - name), name, rest);
  bool isStored = isStoredWithSomePrefix(suggester, shorter, i);
  free(shorter);
  return isStored &&
         tryRule(suggester,
                 formatText("*%.*s*:*%c*", (int)(rest - first + 1), first - 1, first[-1]), false);
}

/// A wrapper puts one or two components into names, as PEFT does with `base_layer` and
/// `modules_to_save.default`.
static bool tryWithoutComponents(Suggester *suggester, ptrdiff_t i) {
  const char *name = suggester->wanted[i].name;
  for (int count = 1; count <= 2; ++count)
    FOR_EACH_NAME_TAIL (first, name) {
      const char *rest = nameTail(name, first);
      rest = rest && count == 2 ? nameTail(name, rest) : rest;
      if (rest && tryWithout(suggester, i, first, rest))
        return true;
    }
  return false;
}

static bool isSeparator(char c) { return c && strchr(NAME_SEPARATORS, c); }

static bool startsComponent(MlirStringRef name, size_t at) {
  return at == 0 || isSeparator(name.data[at - 1]);
}

/// Whether no other free tensor starts with the same `start` bytes and would fit, as `beta` does
/// beside `gamma`.
static bool isOnlyEnding(Suggester *suggester, ptrdiff_t i, size_t start,
                         const IndexedName *found) {
  const IndexedName *names = suggester->index->byStart;
  suggester->workLeft -= arrlen(names);
  for (ptrdiff_t n = 0; n < arrlen(names); ++n)
    if (names[n].position != found->position && strncmp(names[n].name, found->name, start) == 0 &&
        isFreeFor(suggester, names[n].position, i))
      return false;
  return true;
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
    return isOnlyEnding(suggester, i, start, nearest) &&
           tryRule(suggester, formatText("*%s:*%s", own.data + start - 1, stored.data + start - 1),
                   false);
  // A last component alone, such as `weight`, says too little, unless it is all of a name.
  bool isTelling = end == own.length || end == stored.length ||
                   strpbrk(own.data + own.length - end, NAME_SEPARATORS);
  return isTelling && tryRule(suggester,
                              formatText("%.*s*:%.*s*", (int)(own.length - end), own.data,
                                         (int)(stored.length - end), stored.data),
                              false);
}

/// A name cut around its first number, as `encoder.` `3` `.attention.query.` `weight`.
typedef struct {
  const char *name, *number, *role, *last;
} LayerName;

static bool cutLayerName(const char *name, LayerName *cut) {
  *cut = (LayerName){.name = name};
  FOR_EACH_NAME_TAIL (tail, name) {
    size_t digits = strspn(tail, "0123456789");
    if (!cut->number && digits && isSeparator(tail[digits]))
      *cut = (LayerName){name, tail, tail + digits, NULL};
    cut->last = tail;
  }
  return cut->number && cut->last > cut->role + 1;
}

static bool isInSameLayer(const LayerName *a, const LayerName *b) {
  return a->role - a->number == b->role - b->number &&
         strncmp(a->number, b->number, (size_t)(a->role - a->number)) == 0 &&
         strcmp(a->last, b->last) == 0;
}

/// Counts the words that end the role of `own` and are, or are the initial of, a word in the role
/// of `stored`. So `q_proj` is more like `query` than like `key`.
static int countSharedWords(const LayerName *own, const LayerName *stored) {
  const char *word = own->last - 1;
  while (!isSeparator(word[-1]))
    --word;
  int count = 0;
  for (size_t length; word < own->last; word += length + 1) {
    length = strcspn(word, WORD_SEPARATORS);
    bool isShared = false;
    for (const char *other = stored->role + 1; other < stored->last;) {
      size_t otherLength = strcspn(other, WORD_SEPARATORS);
      isShared |= (length == otherLength || minInt((int64_t)length, (int64_t)otherLength) == 1) &&
                  strncmp(word, other, length == otherLength ? length : 1) == 0;
      other += otherLength + 1;
    }
    count += isShared;
  }
  return count;
}

/// A library may have renamed the parts of each layer since the checkpoint was saved. The tensor is
/// the free one of its layer and shape that is most like it in name, if there is just one.
static bool tryLayerPart(Suggester *suggester, ptrdiff_t i) {
  LayerName own, stored, best = {0};
  if (!cutLayerName(suggester->wanted[i].name, &own))
    return false;
  const IndexedName *names = suggester->index->byStart;
  suggester->workLeft -= arrlen(names);
  int most = -1;
  for (ptrdiff_t n = 0; n < arrlen(names); ++n) {
    if (!cutLayerName(names[n].name, &stored) || !isInSameLayer(&own, &stored) ||
        !isFreeFor(suggester, names[n].position, i))
      continue;
    int count = countSharedWords(&own, &stored);
    if (count >= most)
      best = count > most ? stored : (LayerName){0};
    most = (int)maxInt(most, count);
  }
  bool isKept =
      best.name &&
      tryRule(suggester,
              formatText("%.*s*%.*s*:%.*s*%.*s*", (int)(own.number - own.name), own.name,
                         (int)(own.last - own.role), own.role, (int)(best.number - best.name),
                         best.name, (int)(best.last - best.role), best.role),
              false);
  suggester->best.isByLikeness |= isKept;
  return isKept;
}

/// save_pretrained leaves a tied weight out without a note. Such a weight is outside the numbered
/// layers, and its twin is the one tensor of its shape there, or the one token embedding.
static bool tryTie(Suggester *suggester, ptrdiff_t i) {
  const char *name = suggester->wanted[i].name, *twin = NULL;
  LayerName unused;
  if (cutLayerName(name, &unused) ||
      !nameIsLike("*@(head|emb|wte|shared|decoder|out|logit)*", name))
    return false;
  suggester->workLeft -= arrlen(suggester->wanted);
  ptrdiff_t twinPosition = -1;
  int bestScore = -1;
  for (ptrdiff_t other = 0; other < arrlen(suggester->wanted); ++other) {
    ptrdiff_t position = suggester->matching.matches[other].position;
    if (position == twinPosition || !fits(suggester, position, i))
      continue;
    const char *stored = storeEntryAt(suggester->index->store, position).name;
    if (cutLayerName(stored, &unused) || nameIsLike("*@(pos|wpe|norm|ln_)*", stored))
      continue;
    int score = namesTokenTable(stored);
    if (score >= bestScore) {
      twin = score > bestScore ? stored : NULL;
      twinPosition = position;
      bestScore = score;
    }
  }
  // A table that has the head's name alone has no twin in the model.
  if (bestScore < 0 && suggester->wanted[i].isLookedUp) {
    PrerunParameterStore store = suggester->index->store;
    suggester->workLeft -= prerunParameterStoreGetNumParameters(store);
    twinPosition = findOnlyUnusedFit(store, &suggester->matching, suggester->wanted[i].type);
    twin = twinPosition < 0 ? NULL : storeEntryAt(store, twinPosition).name;
  }
  bool isKept = twin && tryRule(suggester, formatText("%s:%s", name, twin), true);
  suggester->best.assumesTie |= isKept;
  return isKept;
}

Suggestion suggestRename(const NameIndex *index, const WantedTensor *wanted, const char *rename) {
  static bool (*const tactics[])(Suggester *, ptrdiff_t) = {tryWithoutComponents, tryNearest,
                                                            tryLayerPart, tryTie};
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
