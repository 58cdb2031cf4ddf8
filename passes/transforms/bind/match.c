#include "passes/transforms/bind/match.h"

#include "capi/parameters/paths.h"
#include "passes/transforms/bind/rename.h"
#include "passes/transforms/bind/resource_keys.h"

/// A prefix that finds this many tensors of the right shape is no coincidence.
enum { CONVINCING_HITS = 8 };

/// The state of the search for one wanted tensor.
typedef struct {
  /// The name to look for: the model's, after any rule or respelling.
  const char *key;
  /// Null if no rule applies.
  const RenameRule *rule;
  /// The last source that has `key`, and the one that the match is from; or -1.
  ptrdiff_t lastHolder, source;
  /// In the current source: whether it has `key`, and whether a prefix is sought for it.
  bool isDirect, isPending;
} Search;

/// A prefix that the stored names have and the model's lack, or the other way round.
typedef struct {
  char *text;
  bool isAdded;
  /// The pending names that it finds, and those of them that have the right type and shape.
  ptrdiff_t numHits, numFits;
  /// Whether the source has names of the model both with it and without it.
  bool isInconsistent;
} Prefix;

/// A pending name that some prefix finds.
typedef struct {
  ptrdiff_t wanted, position;
} Hit;

typedef struct {
  PrerunParameterStore store;
  const WantedTensor *wanted;
  const StoreSource *sources;
  ptrdiff_t count;
  Search *searches;
  Matching result;
  /// Made on first use: the number of a search for each key, one without a rule if there is one.
  json_t *keys;
  /// For the current source. The arrays are stb_ds arrays. The maps lead from the text of a prefix
  /// to its number: first of the dropped ones, then of the added ones.
  Prefix *prefixes;
  json_t *prefixNumbers[2];
  Hit *hits;
} Matcher;

const char *matchKindName(MatchKind kind) {
  static const char *const names[] = {"missing", "name", "prefix",
                                      "rename",  "tied", "resource-key"};
  return names[kind];
}

ptrdiff_t findInSources(PrerunParameterStore store, const char *name) {
  const StoreSource *sources = storeSources(store);
  ptrdiff_t position = -1;
  for (ptrdiff_t s = arrlen(sources) - 1; position < 0 && s >= 0; --s)
    position = numberOf(sources[s].names, name);
  return position;
}

static char *describeSource(const StoreSource *source) {
  return source->path ? formatText("'%s'", source->path) : duplicateText("the store");
}

/// Keeps the first message.
static void note(char **slot, char *message) {
  free(*slot ? message : NULL);
  *slot = *slot ? *slot : message;
}

static bool hasExactRule(const Search *search) { return search->rule && !search->rule->isPattern; }

/// The number of a search for `key`, or -1.
static ptrdiff_t findSearch(Matcher *matcher, const char *key) {
  if (!matcher->keys) {
    matcher->keys = json_object();
    for (ptrdiff_t i = 0; i < matcher->count; ++i)
      if (!matcher->searches[i].rule || numberOf(matcher->keys, matcher->searches[i].key) < 0)
        setNumber(matcher->keys, matcher->searches[i].key, i);
  }
  return numberOf(matcher->keys, key);
}

/// Whether the model itself has the name, and the current source has it too.
static bool isTakenAsItIs(Matcher *matcher, const char *name) {
  ptrdiff_t found = findSearch(matcher, name);
  return found >= 0 && !matcher->searches[found].rule && matcher->searches[found].isDirect;
}

/// The prefix that `name` has before `tail`. Null if it has found no name, unless `creates`.
static Prefix *findPrefix(Matcher *matcher, bool isAdded, const char *name, const char *tail,
                          bool creates) {
  size_t length = (size_t)(tail - name);
  const json_t *number = json_object_getn(matcher->prefixNumbers[isAdded], name, length);
  if (number || !creates)
    return number ? &matcher->prefixes[json_integer_value(number)] : NULL;
  Prefix prefix = {.text = formatText("%.*s", (int)length, name), .isAdded = isAdded};
  setNumber(matcher->prefixNumbers[isAdded], prefix.text, arrlen(matcher->prefixes));
  arrput(matcher->prefixes, prefix);
  return &arrlast(matcher->prefixes);
}

static void addHit(Matcher *matcher, Prefix *prefix, Hit hit) {
  ++prefix->numHits;
  prefix->numFits +=
      storeFit(matcher->store, hit.position, matcher->wanted[hit.wanted].type) != FIT_NONE;
  arrput(matcher->hits, hit);
}

static void findDroppedPrefixes(Matcher *matcher, const StoreSource *source) {
  for (ptrdiff_t i = 0; i < matcher->count; ++i) {
    const char *key = matcher->searches[i].key;
    if (!matcher->searches[i].isPending)
      continue;
    FOR_EACH_NAME_TAIL (tail, key) {
      ptrdiff_t position = numberOf(source->names, tail);
      if (position < 0)
        continue;
      Prefix *prefix = findPrefix(matcher, false, key, tail, true);
      addHit(matcher, prefix, (Hit){i, position});
      prefix->isInconsistent |= isTakenAsItIs(matcher, tail);
    }
  }
}

static void findAddedPrefixes(Matcher *matcher, const StoreSource *source) {
  const char *name;
  json_t *position;
  json_object_foreach (source->names, name, position) {
    FOR_EACH_NAME_TAIL (tail, name) {
      ptrdiff_t found = findSearch(matcher, tail);
      if (found >= 0 && matcher->searches[found].isPending)
        addHit(matcher, findPrefix(matcher, true, name, tail, true),
               (Hit){found, (ptrdiff_t)json_integer_value(position)});
      else if (isTakenAsItIs(matcher, tail))
        findPrefix(matcher, true, name, tail, true)->isInconsistent = true;
    }
  }
}

/// A name that is the same on both sides shows that neither side lacks its prefixes.
static void ruleOutSharedPrefixes(Matcher *matcher) {
  for (ptrdiff_t i = 0; matcher->prefixes && i < matcher->count; ++i) {
    const Search *search = &matcher->searches[i];
    if (search->rule || !search->isDirect)
      continue;
    FOR_EACH_NAME_TAIL (tail, search->key) {
      for (int isAdded = 0; isAdded < 2; ++isAdded) {
        Prefix *prefix = findPrefix(matcher, isAdded, search->key, tail, false);
        if (prefix)
          prefix->isInconsistent = true;
      }
    }
  }
}

static int comparePrefixes(const Prefix *a, const Prefix *b) {
  if (a->numFits != b->numFits)
    return a->numFits < b->numFits ? -1 : 1;
  return (a->numHits > b->numHits) - (a->numHits < b->numHits);
}

static char *ruleForPrefix(const Prefix *prefix) {
  return formatText("rename=%s*:%s*", prefix->isAdded ? "" : prefix->text,
                    prefix->isAdded ? prefix->text : "");
}

static char *describeRivals(const StoreSource *source, const Prefix *first, const Prefix *second) {
  char *where = describeSource(source), *a = ruleForPrefix(first), *b = ruleForPrefix(second);
  char *message = formatText("the model's names fit %s with the prefix '%s' %s, and as well with "
                             "'%s' %s; choose with %s or %s",
                             where, first->text, first->isAdded ? "added" : "dropped", second->text,
                             second->isAdded ? "added" : "dropped", a, b);
  free(b);
  free(a);
  free(where);
  return message;
}

/// The prefix that explains the source best, or null. A few names that happen to end alike, among
/// many that do not, are no evidence for one.
static const Prefix *choosePrefix(Matcher *matcher, const StoreSource *source) {
  ptrdiff_t numDirect = 0, numPending = 0;
  for (ptrdiff_t i = 0; i < matcher->count; ++i) {
    numDirect += matcher->searches[i].isDirect && !hasExactRule(&matcher->searches[i]);
    numPending += matcher->searches[i].isPending;
  }
  if (!numPending)
    return NULL;
  findDroppedPrefixes(matcher, source);
  findAddedPrefixes(matcher, source);
  ruleOutSharedPrefixes(matcher);
  ptrdiff_t most = minInt(numDirect + numPending, (int64_t)json_object_size(source->names));
  const Prefix *best = NULL, *rival = NULL;
  for (ptrdiff_t p = 0; p < arrlen(matcher->prefixes); ++p) {
    const Prefix *prefix = &matcher->prefixes[p];
    if (prefix->isInconsistent || prefix->numHits < numDirect ||
        (2 * (prefix->numHits + numDirect) < most && prefix->numFits < CONVINCING_HITS))
      continue;
    int order = best ? comparePrefixes(prefix, best) : 1;
    rival = order > 0 ? NULL : order == 0 && !rival ? prefix : rival;
    best = order > 0 ? prefix : best;
  }
  if (rival && best->numFits)
    note(&matcher->result.error, describeRivals(source, best, rival));
  return rival ? NULL : best;
}

/// Looks for `name` as it is, and then with the prefix, which may be null.
static Match lookUp(const Matcher *matcher, const StoreSource *source, const Prefix *prefix,
                    const char *name) {
  Match match = {MATCH_NAME, numberOf(source->names, name)};
  char *changed = NULL;
  if (match.position < 0 && prefix && (prefix->isAdded || refStartsWith(ref(name), prefix->text))) {
    name = changed = prefix->isAdded ? formatText("%s%s", prefix->text, name)
                                     : duplicateText(name + strlen(prefix->text));
    match = (Match){MATCH_PREFIX, numberOf(source->names, name)};
  }
  if (match.position < 0)
    match.kind = MATCH_NONE;
  else if (strcmp(storeEntryAt(matcher->store, match.position).name, name) != 0)
    match.kind = MATCH_TIED;
  free(changed);
  return match;
}

/// What the source has for wanted tensor `i`.
static Match matchInSource(Matcher *matcher, const StoreSource *source, const Prefix *prefix,
                           ptrdiff_t i) {
  const Search *search = &matcher->searches[i];
  const char *name = matcher->wanted[i].name;
  Match earlier = matcher->result.matches[i];
  Match match =
      lookUp(matcher, source, source->overrides || search->isPending ? prefix : NULL, search->key);
  if (match.kind && match.kind != MATCH_TIED && search->key != name)
    match.kind = search->rule ? MATCH_RENAME : MATCH_RESOURCE_KEY;
  if (match.kind || !earlier.kind || !source->overrides)
    return match;
  // A rule for an earlier source does not hide the model's own name in this one.
  if (search->rule && findSearch(matcher, name) < 0)
    match = lookUp(matcher, source, prefix, name);
  if (match.kind || earlier.kind != MATCH_TIED)
    return match;
  match = lookUp(matcher, source, NULL, storeEntryAt(matcher->store, earlier.position).name);
  return (Match){match.kind ? MATCH_TIED : MATCH_NONE, match.position};
}

/// Whether the name only borrows its tensor from another, which it then follows to later sources.
static bool isBorrowed(const Matcher *matcher, ptrdiff_t i) {
  return matcher->result.matches[i].kind == MATCH_TIED || hasExactRule(&matcher->searches[i]);
}

static char *describeTwoPlaces(const Matcher *matcher, const char *doubt, Hit hit) {
  const char *name = matcher->wanted[hit.wanted].name;
  const Search *search = &matcher->searches[hit.wanted];
  const char *earlier =
      storeEntryAt(matcher->store, matcher->result.matches[hit.wanted].position).name;
  StoreEntry later = storeEntryAt(matcher->store, hit.position);
  char *first = describeSource(&matcher->sources[search->source]);
  char *second = describeSource(&(StoreSource){.path = later.file});
  char *message =
      formatText("parameter '%s' is '%s' in %s, but '%s' in %s %s; choose with "
                 "rename=%s:%s or rename=%s:%s",
                 name, earlier, first, later.name, second, doubt, name, earlier, name, later.name);
  free(second);
  free(first);
  return message;
}

/// Returns whether any of the source's tensors is used.
static bool takeMatches(Matcher *matcher, ptrdiff_t s, const Prefix *prefix) {
  const StoreSource *source = &matcher->sources[s];
  Match *matches = matcher->result.matches;
  struct {
    ptrdiff_t key, value;
  } *overridden = NULL;
  bool isUsed = false;
  for (ptrdiff_t i = 0; i < matcher->count; ++i) {
    Search *search = &matcher->searches[i];
    Match match = matchInSource(matcher, source, prefix, i);
    if (!match.kind)
      continue;
    if (matches[i].kind && !source->overrides && match.kind == MATCH_TIED)
      continue;
    if (matches[i].kind && !source->overrides && search->isPending)
      note(&matcher->result.error,
           describeTwoPlaces(matcher, "fits as well", (Hit){i, match.position}));
    if (matches[i].kind && !isBorrowed(matcher, i))
      hmput(overridden, matches[i].position, match.position);
    matches[i] = match;
    search->source = s;
    isUsed = matcher->result.isUsed[match.position] = true;
  }
  for (ptrdiff_t i = 0; overridden && i < matcher->count; ++i)
    if (isBorrowed(matcher, i) && hmgeti(overridden, matches[i].position) >= 0) {
      matches[i].position = hmget(overridden, matches[i].position);
      matcher->searches[i].source = s;
    }
  hmfree(overridden);
  return isUsed;
}

/// Fails where a tensor of this source goes unused, although some prefix would make it override.
static void checkNothingIsPassedOver(Matcher *matcher, ptrdiff_t s) {
  for (ptrdiff_t h = 0; !matcher->result.error && h < arrlen(matcher->hits); ++h) {
    Hit hit = matcher->hits[h];
    const Search *search = &matcher->searches[hit.wanted];
    if (search->source >= 0 && search->source < s && !hasExactRule(search) &&
        !matcher->result.isUsed[hit.position] &&
        storeFit(matcher->store, hit.position, matcher->wanted[hit.wanted].type))
      matcher->result.error = describeTwoPlaces(matcher, "may be meant to override it", hit);
  }
}

static void matchSource(Matcher *matcher, ptrdiff_t s) {
  const StoreSource *source = &matcher->sources[s];
  for (ptrdiff_t i = 0; i < matcher->count; ++i) {
    Search *search = &matcher->searches[i];
    search->isDirect = search->lastHolder == s ||
                       (search->lastHolder > s && numberOf(source->names, search->key) >= 0);
    search->isPending = search->lastHolder < (source->overrides ? s : 0);
  }
  matcher->prefixNumbers[0] = json_object();
  matcher->prefixNumbers[1] = json_object();
  bool isUsed = takeMatches(matcher, s, choosePrefix(matcher, source));
  if (source->overrides)
    checkNothingIsPassedOver(matcher, s);
  if (!isUsed && s > 0 && source->overrides && json_object_size(source->names)) {
    char *where = source->path ? describeSource(source) : formatText("source %td", s + 1);
    note(&matcher->result.unusedSource,
         formatText("none of the tensors of %s is used: the model has no name such as '%s'; "
                    "give rename=, or leave the %s out",
                    where, json_object_iter_key(json_object_iter(source->names)),
                    source->path ? "file" : "source"));
    free(where);
  }
  for (ptrdiff_t p = 0; p < arrlen(matcher->prefixes); ++p)
    free(matcher->prefixes[p].text);
  arrfree(matcher->prefixes);
  arrfree(matcher->hits);
  json_decref(matcher->prefixNumbers[0]);
  json_decref(matcher->prefixNumbers[1]);
}

/// A rule must apply to some name, and lead to some tensor.
static void checkRules(Matcher *matcher, const RenameRules *rules) {
  ptrdiff_t count = arrlen(rules->rules);
  const Search **examples = allocate((size_t)count, sizeof(Search *));
  for (ptrdiff_t i = 0; i < matcher->count; ++i) {
    const Search *search = &matcher->searches[i];
    if (search->rule && (search->source >= 0 || !examples[search->rule - rules->rules]))
      examples[search->rule - rules->rules] = search;
  }
  for (ptrdiff_t r = 0; r < count; ++r) {
    const RenameRule *rule = &rules->rules[r];
    if (!examples[r])
      note(&matcher->result.unusedRule,
           formatText("rename=%s:%s applies to no parameter of the model, whose name comes first, "
                      "as in '%s'",
                      rule->name, rule->stored, matcher->wanted->name));
    else if (examples[r]->source < 0)
      note(&matcher->result.brokenRule,
           formatText("rename=%s:%s leads to no tensor: '%s' is not in %s", rule->name,
                      rule->stored, examples[r]->key, storeDescribeSources(matcher->store)));
  }
  free(examples);
}

/// `renamed` gets the keys that are not the model's names.
static void startSearches(Matcher *matcher, const RenameRules *rules, char **renamed) {
  for (ptrdiff_t i = 0; i < matcher->count; ++i) {
    ptrdiff_t rule = renameFindRule(rules, matcher->wanted[i].name);
    matcher->searches[i] = (Search){.rule = rule < 0 ? NULL : &rules->rules[rule], .source = -1};
    renamed[i] = rule < 0 ? NULL : renameApply(&rules->rules[rule], matcher->wanted[i].name);
  }
  respellResourceKeys(matcher->store, matcher->wanted, renamed);
  for (ptrdiff_t i = 0; i < matcher->count; ++i) {
    Search *search = &matcher->searches[i];
    search->key = renamed[i] ? renamed[i] : matcher->wanted[i].name;
    search->lastHolder = arrlen(matcher->sources) - 1;
    while (search->lastHolder >= 0 &&
           numberOf(matcher->sources[search->lastHolder].names, search->key) < 0)
      --search->lastHolder;
  }
}

ptrdiff_t findOnlyUnusedFit(PrerunParameterStore store, const Matching *matching, MlirType type) {
  ptrdiff_t found = -1, count = 0;
  for (ptrdiff_t p = 0; p < prerunParameterStoreGetNumParameters(store); ++p)
    if (storeFit(store, p, type)) {
      found = p;
      ++count;
    }
  return count == 1 && !matching->isUsed[found] ? found : -1;
}

bool namesTokenTable(const char *name) {
  return nameIsLike("*@(emb|wte|shared|head)*", name) && !nameIsLike("*@(pos|wpe|norm|ln_)*", name);
}

/// iree-turbine calls a tied table by the head's name alone, which is the name that Transformers
/// leaves out of a checkpoint. A head that the model itself uses as an embedding is tied. If it
/// is all that is missing, it is the one tensor of its shape, if that is an unused token table.
static void matchTiedHead(Matcher *matcher) {
  Matching *result = &matcher->result;
  ptrdiff_t head = -1, numFound = 0;
  for (ptrdiff_t i = 0; i < matcher->count; ++i) {
    bool isMissing = !result->matches[i].kind && !matcher->wanted[i].isOptional;
    if (isMissing && head >= 0)
      return;
    head = isMissing ? i : head;
    numFound += result->matches[i].kind != MATCH_NONE;
  }
  if (head < 0 || !numFound || !matcher->wanted[head].isLookedUp || matcher->searches[head].rule ||
      !pathEndsWith(matcher->wanted[head].name, "lm_head.weight"))
    return;
  ptrdiff_t position = findOnlyUnusedFit(matcher->store, result, matcher->wanted[head].type);
  if (position < 0 || !namesTokenTable(storeEntryAt(matcher->store, position).name))
    return;
  result->matches[head] = (Match){MATCH_TIED, position};
  result->isUsed[position] = true;
}

Matching matchNames(PrerunParameterStore store, const WantedTensor *wanted, const char *rename) {
  size_t count = arrlenu(wanted);
  Matcher matcher = {.store = store,
                     .wanted = wanted,
                     .sources = storeSources(store),
                     .count = arrlen(wanted),
                     .searches = allocate(count, sizeof(Search))};
  Matching *result = &matcher.result;
  result->matches = allocate(count, sizeof(Match));
  result->isUsed = allocate((size_t)prerunParameterStoreGetNumParameters(store), sizeof(bool));
  for (size_t i = 0; i < count; ++i)
    result->matches[i].position = -1;
  RenameRules rules;
  char **renamed = allocate(count, sizeof(char *));
  result->error = renameParse(rename, store, wanted, &rules);
  if (!result->error && count) {
    startSearches(&matcher, &rules, renamed);
    for (ptrdiff_t s = 0; s < arrlen(matcher.sources); ++s)
      matchSource(&matcher, s);
    matchTiedHead(&matcher);
    checkRules(&matcher, &rules);
    for (size_t i = 0; !result->error && i < count; ++i)
      if (!hasExactRule(&matcher.searches[i]))
        result->error = checkKeyIsCertain(store, &wanted[i], matcher.searches[i].key,
                                          result->matches[i].position);
  }
  for (size_t i = 0; i < count; ++i)
    free(renamed[i]);
  free(renamed);
  renameDestroy(&rules);
  json_decref(matcher.keys);
  free(matcher.searches);
  return *result;
}

void matchingDestroy(Matching *matching) {
  free(matching->matches);
  free(matching->isUsed);
  free(matching->error);
  free(matching->brokenRule);
  free(matching->unusedRule);
  free(matching->unusedSource);
}
