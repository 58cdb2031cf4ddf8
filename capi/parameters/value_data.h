#include "passes/ops/weights.h"
