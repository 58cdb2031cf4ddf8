// The one way to say that something failed.
//
// A function that can fail after a diagnostic, or in more than one way, returns a Status. It
// becomes an MlirLogicalResult only where it goes to MLIR or to an embedder. A bool is the answer
// to a question. There are these exceptions:
//
// - A function that returns a pointer or a handle may return null after an error, as in MLIR's
//   C API.
// - The reader, which does without MLIR, returns its message. System-call wrappers return errno.
// - Inside the evaluator, a rule or a builder returns false or null with one meaning: it failed,
//   and `engine->status` says why. The evaluator's entry points return that status. Likewise, a
//   shape rule returns false once `contradict` has recorded the problem in its site.

#ifndef PRERUN_CORE_STATUS_H
#define PRERUN_CORE_STATUS_H

#include "capi/core/reason.h"
#include "mlir-c/Support.h"

#include <assert.h>

typedef enum {
  CODE_OK,
  /// The run fails. The error has been diagnosed, so callers only pass it on.
  CODE_ERROR,
  /// The op or value stays as it is, for the status's reason. Nothing has been diagnosed.
  CODE_STAYS,
  /// Nothing is wrong with the input, but the caller must start over in another way.
  CODE_RETRY
} StatusCode;

/// A struct, so that it cannot be taken for a truth value.
typedef struct {
  StatusCode code;
  /// REASON_NONE unless the code is CODE_STAYS.
  Reason reason;
} Status;

#define STATUS_OK ((Status){CODE_OK, REASON_NONE})
#define STATUS_ERROR ((Status){CODE_ERROR, REASON_NONE})
#define STATUS_RETRY ((Status){CODE_RETRY, REASON_NONE})

static inline Status staysFor(Reason reason) {
  assert(reason != REASON_NONE);
  return (Status){CODE_STAYS, reason};
}

static inline bool isOk(Status status) { return status.code == CODE_OK; }
static inline bool failed(Status status) { return status.code != CODE_OK; }

/// For work that goes on after a failure, so that all errors are diagnosed.
static inline Status firstFailure(Status first, Status second) {
  return failed(first) ? first : second;
}

/// Returns from the function if the expression fails. It frees nothing.
#define TRY(...)                                                                                   \
  do {                                                                                             \
    Status tried = (__VA_ARGS__);                                                                  \
    if (failed(tried))                                                                             \
      return tried;                                                                                \
  } while (0)

#define MUST_USE __attribute__((warn_unused_result))

/// To MLIR, a failure has been diagnosed. So the other kinds must have been dealt with by now.
static inline MlirLogicalResult logicalResult(Status status) {
  assert(status.code == CODE_OK || status.code == CODE_ERROR);
  return isOk(status) ? mlirLogicalResultSuccess() : mlirLogicalResultFailure();
}

/// For a callback or a public function whose result is an answer, with no diagnostic.
static inline MlirLogicalResult succeedsIf(bool holds) {
  return holds ? mlirLogicalResultSuccess() : mlirLogicalResultFailure();
}

static inline Status statusOf(MlirLogicalResult result) {
  return mlirLogicalResultIsSuccess(result) ? STATUS_OK : STATUS_ERROR;
}

#endif // PRERUN_CORE_STATUS_H
