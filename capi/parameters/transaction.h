// Publishes outputs together or not at all. Outside a transaction, each is published at once.

#ifndef PRERUN_PARAMETERS_TRANSACTION_H
#define PRERUN_PARAMETERS_TRANSACTION_H

#include "capi/parameters/output.h"

/// From now on, all of the process's outputs wait for transactionCommit.
void transactionBegin(void);

/// Takes a complete output. False after an error at `location`. Thread-safe.
bool transactionAdd(Output *output, MlirLocation location);

/// The export that waits to be published at `path`, or null. It lives as long as the transaction.
const Output *transactionFindExport(const char *path);

/// Drops the outputs that wait.
void transactionDiscard(void);

/// Returns null, or a message that the caller frees, and then no file has changed. It leaves the
/// thread's signals blocked, so that a process that has changed files goes on to report success.
char *transactionCommit(void);

#endif // PRERUN_PARAMETERS_TRANSACTION_H
