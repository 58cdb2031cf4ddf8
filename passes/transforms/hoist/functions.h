#include "passes/analysis/entry.h"
