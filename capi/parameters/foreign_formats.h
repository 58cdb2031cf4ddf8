// checkOutputExtension is in files.h.

#include "capi/parameters/files.h"
