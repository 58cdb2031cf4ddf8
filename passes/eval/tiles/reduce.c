#include "passes/eval/tiles/reduce.h"

#include "passes/eval/tiles/chain.h"

typedef struct {
  const Reduction *reduction;
  /// An stb_ds array of the instructions that run at every step.
  Register *body;
} Stepping;

/// The lanes of `r` in one step of the tile.
static const char *lanesInStep(const TileRunner *runner, Register r, int64_t firstLane) {
  const Instruction *instruction = &runner->program->code[r];
  return runner->lanes[r].data + (instruction->dependsOnCarry ? 0 : firstLane * instruction->size);
}

static Reason runStep(const Sweep *sweep, TileRunner *runner, const Span *span, int64_t step) {
  const Stepping *stepping = sweep->userData;
  const Reduction *reduction = stepping->reduction;
  const Instruction *code = sweep->program->code;
  int64_t count = span->numResults;
  for (const Register *r = stepping->body; r < stepping->body + arrlen(stepping->body); ++r) {
    const Instruction *instruction = &code[*r];
    if (instruction->opcode == OP_CARRY) {
      runner->lanes[*r].data =
          reduction->carried[instruction->parameter].memory + span->firstResult * instruction->size;
      continue;
    }
    const char *operands[3] = {NULL, NULL, NULL};
    for (int i = 0; i < 3 && instruction->operands[i] != NO_REGISTER; ++i)
      operands[i] = lanesInStep(runner, instruction->operands[i], step * count);
    Reason reason = runLanes(runner, instruction, runner->lanes[*r].slot, operands, count);
    if (reason)
      return reason;
  }
  for (int i = 0; i < reduction->numCarried; ++i) {
    const Carried *carried = &reduction->carried[i];
    int size = code[carried->update].size;
    int64_t row = carried->isTrace ? span->firstStep + step : 0;
    memcpy(carried->memory + (row * sweep->numResults + span->firstResult) * size,
           runner->lanes[carried->update].data, (size_t)(count * size));
  }
  return REASON_NONE;
}

static Reason stepTogether(const Sweep *sweep, TileRunner *runner, const Span *span,
                           __attribute__((unused)) void **scratch) {
  Reason reason = REASON_NONE;
  for (int64_t step = 0; !reason && step < span->numSteps; ++step)
    reason = runStep(sweep, runner, span, step);
  return reason;
}

static Reason stepAlone(const Sweep *sweep, TileRunner *runner, const Span *span, void **scratch) {
  if (!*scratch)
    *scratch = chainCreate(((const Stepping *)sweep->userData)->reduction,
                           productOf(sweep->tile, sweep->program->rank));
  return chainRun(*scratch, runner, span, sweep->numResults);
}

bool reduce(Engine *engine, const Reduction *reduction) {
  enum { FEWEST_TOGETHER = 8, SHORTEST_CHAIN = 32 };
  const Program *program = reduction->program;
  int split = reduction->numSequential;
  bool isChain = productOf(program->extents + split, program->rank - split) < FEWEST_TOGETHER &&
                 productOf(program->extents, split) >= SHORTEST_CHAIN;
  Stepping stepping = {reduction, NULL};
  for (Register r = 0; r < arrlen(program->code); ++r) {
    if (program->code[r].dependsOnCarry)
      arrput(stepping.body, r);
    isChain &= program->code[r].size <= sizeof(uint64_t);
  }
  Sweep sweep = {.engine = engine,
                 .program = program,
                 .split = split,
                 .visit = isChain ? stepAlone : stepTogether,
                 .userData = &stepping};
  sweepPlan(&sweep, isChain ? 1 : INT64_MAX);
  // A step on few lanes takes as long as a scalar one.
  bool isReduced =
      sweepRun(&sweep, arrlen(stepping.body) * WEIGHT_SCALAR / sweepResultsPerTile(&sweep));
  arrfree(stepping.body);
  return isReduced;
}
