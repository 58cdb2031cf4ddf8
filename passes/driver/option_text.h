#include "passes/driver/options.h"
