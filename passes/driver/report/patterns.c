#include "passes/driver/report/patterns.h"

#include "capi/core/ir.h"

/// What is drawn of one pattern: the ops in a row, the inputs of one op, and the ops in all.
enum { LONGEST_CHAIN = 4, MOST_INPUTS = 4, MOST_ENTRIES = 7 };

typedef struct {
  /// The ops of the longest chain that ends with it, and a weight that it depends on, or -1.
  int length, weight;
  bool isUsed;
} EntryFacts;

typedef struct {
  const Report *report;
  EntryFacts *facts;
  Pattern *patterns;
  /// From a hash of a pattern's shape to its position.
  struct {
    size_t key;
    int value;
  } *known;
  /// The occurrence that is being traced.
  Pattern pattern;
  int numEntries;
} PatternSearch;

/// A weight that several ops read is one part.
static int addPart(Pattern *pattern, PartKind kind, int position, int count) {
  for (int p = 0; kind == PART_WEIGHT && p < pattern->numParts; ++p)
    if (pattern->parts[p].kind == kind && pattern->parts[p].position == position)
      return p;
  if (pattern->numParts == MOST_PATTERN_PARTS)
    return -1;
  pattern->parts[pattern->numParts] = (PatternPart){kind, position, count};
  return pattern->numParts++;
}

static void addEdge(Pattern *pattern, int from, int to) {
  if (from >= 0 && to >= 0 && pattern->numEdges < (int)COUNT_OF(pattern->edges))
    pattern->edges[pattern->numEdges++] = (PatternEdge){from, to};
}

static void traceInputs(PatternSearch *search, const ReportNode *node, int part, int depth);

/// Returns the part that stands for the entry. `depth` counts the entries after it.
static int traceEntry(PatternSearch *search, int entry, int depth) {
  Pattern *pattern = &search->pattern;
  for (int p = 0; p < pattern->numParts; ++p)
    if (pattern->parts[p].position == entry &&
        (pattern->parts[p].kind == PART_ENTRY || pattern->parts[p].kind == PART_CHAIN))
      return p;
  const EntryFacts *facts = &search->facts[entry];
  const ReportEntry *own = &search->report->entries[entry];
  pattern->bytes = saturatingAdd(pattern->bytes, own->bytes);
  if (search->numEntries == MOST_ENTRIES || (depth == LONGEST_CHAIN - 1 && facts->length > 1)) {
    int chain = addPart(pattern, PART_CHAIN, entry, facts->length);
    if (facts->weight >= 0)
      addEdge(pattern, addPart(pattern, PART_WEIGHT, facts->weight, 0), chain);
    return chain;
  }
  ++search->numEntries;
  int part = addPart(pattern, PART_ENTRY, entry, 0);
  traceInputs(search, &own->node, part, depth + 1);
  return part;
}

static void traceInputs(PatternSearch *search, const ReportNode *node, int part, int depth) {
  Pattern *pattern = &search->pattern;
  int numInputs = (int)arrlen(node->inputs), total = numInputs + (int)arrlen(node->sources);
  int shown = total > MOST_INPUTS ? MOST_INPUTS - 1 : total;
  for (int i = 0; i < shown; ++i)
    addEdge(pattern,
            i < numInputs ? traceEntry(search, node->inputs[i], depth)
                          : addPart(pattern, PART_WEIGHT, node->sources[i - numInputs], 0),
            part);
  if (shown < total)
    addEdge(pattern, addPart(pattern, PART_INPUTS, 0, total - shown), part);
}

static size_t hashWords(size_t hash, uintptr_t a, uintptr_t b) {
  return stbds_hash_bytes((uintptr_t[]){hash, a, b}, 3 * sizeof(uintptr_t), 0);
}

static size_t hashNode(size_t hash, const ReportNode *node) {
  return hashWords(hash, (uintptr_t)node->op.ptr, (uintptr_t)node->summary.ptr);
}

static size_t hashPart(const Report *report, size_t hash, PatternPart part) {
  hash = hashWords(hash, part.kind, (uintptr_t)part.count);
  if (part.kind == PART_USER)
    return hashNode(hash, &report->users[part.position].node);
  if (part.kind == PART_WEIGHT)
    return hashWords(hash, (uintptr_t)elementTypeOf(report->weights[part.position].key.type).ptr,
                     0);
  if (part.kind == PART_ENTRY || part.kind == PART_CHAIN) {
    const ReportEntry *entry = &report->entries[part.position];
    return hashWords(hashNode(hash, &entry->node), entry->outcome, entry->reason);
  }
  for (int i = 0; part.kind == PART_ABSORBED && i < part.count; ++i)
    hash = hashNode(hash, &report->entries[report->users[part.position].absorbed[i]].node);
  return hash;
}

static Interest interestOf(const Report *report, const Pattern *pattern) {
  bool hasWeights = false, hasWork = false;
  for (const PatternPart *part = pattern->parts; part < pattern->parts + pattern->numParts;
       ++part) {
    hasWeights |= part->kind == PART_WEIGHT;
    hasWork |= part->kind == PART_ABSORBED ||
               (part->kind == PART_ENTRY && report->entries[part->position].reason != REASON_FILL);
  }
  return !hasWork ? HAS_ONLY_FILLS : hasWeights ? HAS_WORK_ON_WEIGHTS : HAS_WORK;
}

/// Counts the occurrence that has been traced, and starts the next.
static void countOccurrence(PatternSearch *search) {
  Pattern *pattern = &search->pattern;
  size_t hash =
      stbds_hash_bytes(pattern->edges, (size_t)pattern->numEdges * sizeof(PatternEdge), 0);
  for (int p = 0; p < pattern->numParts; ++p)
    hash = hashPart(search->report, hash, pattern->parts[p]);
  if (hmgeti(search->known, hash) < 0) {
    pattern->interest = interestOf(search->report, pattern);
    pattern->number = (int)arrlen(search->patterns);
    hmput(search->known, hash, pattern->number);
    arrput(search->patterns, *pattern);
  }
  Pattern *same = &search->patterns[hmget(search->known, hash)];
  if (pattern->bytes > same->bytes) {
    memcpy(same->parts, pattern->parts, sizeof same->parts);
    same->bytes = pattern->bytes;
  }
  ++same->occurrences;
  same->totalBytes = saturatingAdd(same->totalBytes, pattern->bytes);
  *pattern = (Pattern){0};
  search->numEntries = 0;
}

static void markUsed(EntryFacts *facts, const int *entries) {
  for (ptrdiff_t i = 0; i < arrlen(entries); ++i)
    facts[entries[i]].isUsed = true;
}

static EntryFacts *describeEntries(const Report *report) {
  EntryFacts *facts = allocate(arrlenu(report->entries), sizeof(EntryFacts));
  for (int e = 0; e < arrlen(report->entries); ++e) {
    const ReportNode *node = &report->entries[e].node;
    facts[e].length = 1;
    facts[e].weight = arrlen(node->sources) ? node->sources[0] : -1;
    markUsed(facts, node->inputs);
    for (ptrdiff_t i = 0; i < arrlen(node->inputs); ++i) {
      const EntryFacts *input = &facts[node->inputs[i]];
      if (input->length < facts[e].length)
        continue;
      facts[e].length = input->length + 1;
      facts[e].weight = input->weight >= 0 ? input->weight : facts[e].weight;
    }
  }
  for (ptrdiff_t u = 0; u < arrlen(report->users); ++u) {
    markUsed(facts, report->users[u].node.inputs);
    markUsed(facts, report->users[u].absorbed);
  }
  return facts;
}

static int comparePatterns(const void *first, const void *second) {
  const Pattern *a = first, *b = second;
  if (a->interest != b->interest)
    return a->interest > b->interest ? -1 : 1;
  if (a->totalBytes != b->totalBytes)
    return a->totalBytes > b->totalBytes ? -1 : 1;
  return a->number - b->number;
}

/// An op that the last fold did not see has been absorbed or rebuilt, and what was split or folded
/// for it now feeds another.
static bool isWorthDrawing(const Report *report, const ReportUser *user) {
  for (ptrdiff_t i = 0; i < arrlen(user->node.inputs); ++i) {
    OpOutcome outcome = report->entries[user->node.inputs[i]].outcome;
    if (user->fold == report->numFolds || (outcome != OUTCOME_SPLIT && outcome != OUTCOME_FOLDED))
      return true;
  }
  return user->absorbed != NULL;
}

Pattern *findPatterns(const Report *report) {
  PatternSearch search = {.report = report, .facts = describeEntries(report)};
  Pattern *pattern = &search.pattern;
  for (int u = 0; u < arrlen(report->users); ++u) {
    const ReportUser *user = &report->users[u];
    if (!isWorthDrawing(report, user))
      continue;
    int part = addPart(pattern, PART_USER, u, 0);
    if (user->absorbed)
      addEdge(pattern, part, addPart(pattern, PART_ABSORBED, u, (int)arrlen(user->absorbed)));
    traceInputs(&search, &user->node, part, 0);
    countOccurrence(&search);
  }
  // These feed nothing, as an assertion does.
  for (int e = 0; e < arrlen(report->entries); ++e)
    if (!search.facts[e].isUsed) {
      traceEntry(&search, e, 0);
      countOccurrence(&search);
    }
  free(search.facts);
  hmfree(search.known);
  if (search.patterns)
    qsort(search.patterns, arrlenu(search.patterns), sizeof(Pattern), comparePatterns);
  return search.patterns;
}
