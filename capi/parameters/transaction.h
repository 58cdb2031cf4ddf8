// Publishes outputs together or not at all. Outside a transaction, each is published at once.

#ifndef PRERUN_PARAMETERS_TRANSACTION_H
#define PRERUN_PARAMETERS_TRANSACTION_H

#include "capi/parameters/output.h"

/// From now on, all of the process's outputs wait for transactionCommit.
void transactionBegin(void);

/// The same for the outputs of this thread alone, until transactionEndOnThread drops those that
/// wait. The commit fails, with no file changed, if `*isCancelled` is set before the first rename.
void transactionBeginOnThread(const atomic_bool *isCancelled);
void transactionEndOnThread(void);

/// Takes a complete output. Thread-safe.
MUST_USE Status transactionAdd(Output *output, MlirLocation location);

/// Keeps this thread's next outputs back, inside a transaction or not, so that they can be read
/// before it is decided whether they appear. transactionRelease adds them if `status` is a success,
/// and otherwise drops them and returns `status`.
void transactionHold(void);
MUST_USE Status transactionRelease(Status status, MlirLocation location);

/// As readParameterFile. If an earlier pass's export is still waiting to be published at `path`, it
/// reads that export instead of the file on disk.
char *transactionReadParameterFile(ParameterListing *listing, const char *path);

/// Drops the outputs that wait.
void transactionDiscard(void);

/// Publishes the outputs. On failure, restores the earlier files and returns a message that the
/// caller frees. The thread's signals stay blocked afterwards, so that a process that has changed
/// files lives to report success.
char *transactionCommit(void);

#endif // PRERUN_PARAMETERS_TRANSACTION_H
