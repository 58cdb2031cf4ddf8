#include "passes/transforms/bind/problems.h"

#include "capi/core/tensor.h"
#include "passes/transforms/bind/suggest.h"

/// The names that are compared with the missing ones, in all.
enum { MOST_COMPARISONS = 400000 };

static void printMismatch(FILE *out, PrerunParameterStore store, const WantedTensor *tensor,
                          ptrdiff_t position) {
  char *mismatch = storeDescribeMismatch(store, position, tensor->type);
  if (strcmp(tensor->name, storeEntryAt(store, position).name) != 0)
    fprintf(out, "'%s': ", tensor->name);
  fputs(mismatch, out);
  free(mismatch);
}

static void printNearest(FILE *out, const NameIndex *index, const WantedTensor *tensor,
                         const Matching *matching, ptrdiff_t numMissing) {
  ptrdiff_t reach = maxInt(MOST_COMPARISONS / 4 / maxInt(numMissing, 1), 2);
  const IndexedName *nearest = nameIndexFindNearest(index, tensor, matching->isUsed, reach);
  if (!nearest)
    return;
  fprintf(out, "; nearest is '%s'", nearest->name);
  if (storeFit(index->store, nearest->position, tensor->type))
    return;
  char *type = tensorToText(storeEntryAt(index->store, nearest->position).tensor);
  fprintf(out, " (%s)", type);
  free(type);
}

static void printSuggestion(FILE *out, Suggestion suggestion, ptrdiff_t numMissing) {
  if (!suggestion.rename)
    return;
  const char *quote = strpbrk(suggestion.rename, " {}") ? "\"" : "";
  if (suggestion.isByLikeness)
    fputs("\n  Some of these rules pair tensors by their shapes and initials, so check them.", out);
  if (suggestion.assumesTie)
    fputs("\n  A tied weight is often left out of a checkpoint; this assumes that one was.", out);
  fputs("\n  To find", out);
  if (suggestion.numFound < numMissing)
    fprintf(out, " %td of them", suggestion.numFound);
  else
    fputs(numMissing > 1 ? " them" : " it", out);
  fprintf(out, ", give rename=%s%s%s", quote, suggestion.rename, quote);
  free(suggestion.rename);
}

static void printHeading(FILE *out, const char *sources, ptrdiff_t numMissing,
                         ptrdiff_t numMismatched) {
  if (numMissing)
    fprintf(out, "%td parameter%s not in %s", numMissing, numMissing > 1 ? "s are" : " is",
            sources);
  if (numMismatched)
    fprintf(out, "%s%td parameter%s another type or shape than the model expects",
            numMissing ? ", and " : "", numMismatched, numMismatched > 1 ? "s have" : " has");
  fputc(':', out);
}

Status checkMatches(PrerunParameterStore store, const WantedTensor *wanted,
                    const Matching *matching, const char *rename, bool mayBeMissing) {
  ptrdiff_t *problems = NULL, numMissing = 0;
  for (ptrdiff_t i = 0; i < arrlen(wanted); ++i) {
    Match match = matching->matches[i];
    if (match.kind ? !storeFit(store, match.position, wanted[i].type)
                   : !wanted[i].isOptional && !mayBeMissing) {
      arrput(problems, i);
      numMissing += !match.kind;
    }
  }
  if (!problems)
    return STATUS_OK;

  NameIndex index = numMissing ? nameIndexCreate(store) : (NameIndex){0};
  bool isList = arrlen(problems) > 1;
  TextBuilder message;
  textBegin(&message);
  if (isList)
    printHeading(message.file, storeDescribeSources(store), numMissing,
                 arrlen(problems) - numMissing);
  for (ptrdiff_t p = 0; p < arrlen(problems); ++p) {
    const WantedTensor *tensor = &wanted[problems[p]];
    Match match = matching->matches[problems[p]];
    fputs(isList ? "\n  " : "parameter ", message.file);
    if (match.kind) {
      printMismatch(message.file, store, tensor, match.position);
      continue;
    }
    fprintf(message.file, "'%s' is %s%s", tensor->name, isList ? "missing" : "not in ",
            isList ? "" : storeDescribeSources(store));
    printNearest(message.file, &index, tensor, matching, numMissing);
  }
  if (matching->brokenRule)
    fprintf(message.file, "\n  %s", matching->brokenRule);
  else if (numMissing)
    printSuggestion(message.file, suggestRename(&index, wanted, rename), numMissing);
  MlirLocation location = wanted[*problems].location;
  nameIndexDestroy(&index);
  arrfree(problems);
  return emitIfError(location, textEnd(&message));
}
