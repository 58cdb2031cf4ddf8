#include "passes/ops/table.h"

const OpRow ml_programRows[] = {
    {"ml_program.global_load", .mayTrap = neverTraps},
    {"ml_program.global_load_const", .mayTrap = neverTraps},
    {"ml_program.", .traits = 0},
};
