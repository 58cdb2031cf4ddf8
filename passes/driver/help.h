// The text of `prerun-opt --help`.

#ifndef PRERUN_DRIVER_HELP_H
#define PRERUN_DRIVER_HELP_H

#include <stdio.h>

void printHelp(FILE *out);

#endif // PRERUN_DRIVER_HELP_H
