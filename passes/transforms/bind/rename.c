#include "passes/transforms/bind/rename.h"

/// Whether `name` matches. If `out` is not null, `stored` is written to it with its stars filled
/// in. Each `*` but the last takes as little as it can.
static bool substitute(const char *pattern, const char *name, const char *stored, FILE *out) {
  size_t length = strcspn(pattern, "*");
  if (strncmp(pattern, name, length) != 0)
    return false;
  for (pattern += length, name += length; *pattern; pattern += length) {
    length = strcspn(++pattern, "*");
    size_t left = strlen(name);
    const char *next = pattern[length]               ? memmem(name, left, pattern, length)
                       : pathEndsWith(name, pattern) ? name + left - length
                                                     : NULL;
    if (!next)
      return false;
    if (out) {
      size_t literal = strcspn(stored, "*");
      fprintf(out, "%.*s%.*s", (int)literal, stored, (int)(next - name), name);
      stored += literal + 1;
    }
    name = next + length;
  }
  if (out)
    fputs(stored, out);
  return !*name;
}

static bool ruleMatches(const RenameRule *rule, const char *name) {
  return substitute(rule->name, name, NULL, NULL);
}

char *renameApply(const RenameRule *rule, const char *name) {
  if (!ruleMatches(rule, name))
    return NULL;
  TextBuilder stored;
  textBegin(&stored);
  substitute(rule->name, name, rule->stored, stored.file);
  return textEnd(&stored);
}

ptrdiff_t renameFindRule(const RenameRules *rules, const char *name) {
  ptrdiff_t found = numberOf(rules->exact, name);
  if (found >= 0)
    return found;
  for (ptrdiff_t i = 0; i < arrlen(rules->patterns); ++i) {
    const RenameRule *rule = &rules->rules[rules->patterns[i]];
    if (ruleMatches(rule, name) && (found < 0 || (ruleMatches(&rules->rules[found], rule->name) &&
                                                  !ruleMatches(rule, rules->rules[found].name))))
      found = rules->patterns[i];
  }
  return found;
}

static size_t countStars(const char *text) {
  size_t count = 0;
  for (; *text; ++text)
    count += *text == '*';
  return count;
}

static void ruleDestroy(RenameRule *rule) {
  free(rule->name);
  free(rule->stored);
}

typedef enum {
  READING_MALFORMED,
  READING_WELL_FORMED,
  READING_IN_MODEL,
  READING_IN_BOTH
} Plausibility;

typedef struct {
  PrerunParameterStore store;
  const WantedTensor *wanted;
  /// The set of the model's names. Null until a rule has several colons.
  json_t *names;
} Vocabulary;

static Plausibility judge(const RenameRule *rule, Vocabulary *known, bool isOnlyReading) {
  if (!*rule->name || !*rule->stored || countStars(rule->name) != countStars(rule->stored))
    return READING_MALFORMED;
  if (isOnlyReading)
    return READING_WELL_FORMED;
  if (!known->names) {
    known->names = json_object();
    for (ptrdiff_t i = 0; i < arrlen(known->wanted); ++i)
      setNumber(known->names, known->wanted[i].name, i);
  }
  if (!rule->isPattern)
    return numberOf(known->names, rule->name) < 0          ? READING_WELL_FORMED
           : findInSources(known->store, rule->stored) < 0 ? READING_IN_MODEL
                                                           : READING_IN_BOTH;
  Plausibility best = READING_WELL_FORMED;
  for (ptrdiff_t i = 0; best != READING_IN_BOTH && i < arrlen(known->wanted); ++i) {
    char *stored = renameApply(rule, known->wanted[i].name);
    if (stored)
      best = findInSources(known->store, stored) < 0 ? READING_IN_MODEL : READING_IN_BOTH;
    free(stored);
  }
  return best;
}

/// Divides `text` at the colon that makes the most sense of it.
static char *parseRule(const char *text, Vocabulary *known, RenameRule *rule) {
  Plausibility best = READING_MALFORMED;
  bool isTied = false;
  for (const char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':')) {
    RenameRule reading = {formatText("%.*s", (int)(colon - text), text), duplicateText(colon + 1),
                          strchr(text, '*') != NULL};
    Plausibility own = judge(&reading, known, strchr(text, ':') == strrchr(text, ':'));
    isTied = own == best || (own < best && isTied);
    ruleDestroy(own > best ? rule : &reading);
    if (own > best) {
      *rule = reading;
      best = own;
    }
  }
  if (!rule->stored)
    return formatText("rename=%s is not NAME:STORED, with as many * in one as in the other", text);
  if (isTied && best >= READING_IN_MODEL)
    return formatText("rename=%s can be divided at more than one of its colons", text);
  return NULL;
}

/// Two rules for one name are fine if they agree.
static char *addRule(RenameRules *rules, RenameRule rule, json_t *seen) {
  ptrdiff_t earlier = numberOf(seen, rule.name), number = arrlen(rules->rules);
  if (earlier >= 0 && earlier < number) {
    const char *stored = rules->rules[earlier].stored;
    char *error = strcmp(stored, rule.stored) == 0
                      ? NULL
                      : formatText("rename= gives '%s' two stored names, '%s' and '%s'", rule.name,
                                   stored, rule.stored);
    ruleDestroy(&rule);
    return error;
  }
  setNumber(seen, rule.name, number);
  if (rule.isPattern)
    arrput(rules->patterns, number);
  else
    setNumber(rules->exact, rule.name, number);
  arrput(rules->rules, rule);
  return NULL;
}

char *renameParse(const char *text, PrerunParameterStore store, const WantedTensor *wanted,
                  RenameRules *rules) {
  *rules = (RenameRules){.exact = json_object()};
  Vocabulary known = {store, wanted, NULL};
  json_t *seen = json_object();
  char *copy = duplicateText(text), *error = NULL;
  for (char *rest = *copy ? copy : NULL; rest && !error;) {
    const char *item = strsep(&rest, ",");
    RenameRule rule = {0};
    error =
        *item ? parseRule(item, &known, &rule) : formatText("rename=%s has an empty rule", text);
    if (error || !rule.stored)
      ruleDestroy(&rule);
    else
      error = addRule(rules, rule, seen);
  }
  free(copy);
  json_decref(seen);
  json_decref(known.names);
  return error;
}

void renameDestroy(RenameRules *rules) {
  for (ptrdiff_t i = 0; i < arrlen(rules->rules); ++i)
    ruleDestroy(&rules->rules[i]);
  arrfree(rules->rules);
  arrfree(rules->patterns);
  json_decref(rules->exact);
}
