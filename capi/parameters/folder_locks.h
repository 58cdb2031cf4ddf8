// Lets one run at a time publish into a folder, across threads and processes.

#ifndef PRERUN_PARAMETERS_FOLDER_LOCKS_H
#define PRERUN_PARAMETERS_FOLDER_LOCKS_H

#include <stddef.h>

/// Waits until it holds all of these open folders, of which some may be the same. A folder whose
/// file system has no locks counts as held. It reorders the descriptors.
void lockFolders(int *folders, size_t count);

/// Also closes the descriptors.
void unlockFolders(const int *folders, size_t count);

#endif // PRERUN_PARAMETERS_FOLDER_LOCKS_H
