// What can be said of a reason.

#ifndef PRERUN_PLAN_REASONS_H
#define PRERUN_PLAN_REASONS_H

#include "capi/core/status.h"

/// As the table prints it.
static inline const char *reasonInWords(Reason reason) {
#define WORDS_OF_ROW(name, key, words) words,
  static const char *const all[] = {FOR_EACH_REASON(WORDS_OF_ROW)};
#undef WORDS_OF_ROW
  return all[reason];
}

/// Whether an op that fails for this reason might succeed on other elements.
static inline bool reasonIsAboutElements(Reason reason) {
  return reason == REASON_DIVISION || reason == REASON_POISON || reason == REASON_OUT_OF_RANGE ||
         reason == REASON_ASSERTION || reason == REASON_UNSPECIFIED ||
         reason == REASON_FAULTY_CONVERSION || reason == REASON_KERNEL_FAILED;
}

#endif // PRERUN_PLAN_REASONS_H
