#include "passes/eval/tiles/reduce.h"

#include "passes/eval/tiles/scalar_loop.h"

typedef struct {
  const Reduction *reduction;
  /// stb_ds arrays of the OP_CARRYs, and of the other instructions that run at every step.
  Register *carries, *body;
} Stepping;

/// Runs the body on `count` lanes of the tile from `firstLane` on. The carries are in place.
static Reason runBody(const Stepping *stepping, TileRunner *runner, int64_t firstLane,
                      int64_t count) {
  const Instruction *code = runner->program->code;
  Reason reason = REASON_NONE;
  for (ptrdiff_t at = 0; !reason && at < arrlen(stepping->body); ++at) {
    const Instruction *instruction = &code[stepping->body[at]];
    const char *operands[3] = {NULL, NULL, NULL};
    for (int i = 0; i < 3 && instruction->operands[i] != NO_REGISTER; ++i) {
      const Instruction *operand = &code[instruction->operands[i]];
      operands[i] = runner->lanes[instruction->operands[i]].data +
                    (operand->dependsOnCarry ? 0 : firstLane * operand->size);
    }
    reason =
        runCarried(runner, instruction, runner->lanes[stepping->body[at]].slot, operands, count);
  }
  return reason;
}

/// Where a carried value has the span's first result, in the given row.
static char *placeOf(const Sweep *sweep, const Carried *carried, const Span *span, int64_t row) {
  return carried->memory +
         (row * sweep->numResults + span->firstResult) * sweep->program->code[carried->update].size;
}

static Reason stepTogether(const Sweep *sweep, TileRunner *runner, const Span *span,
                           __attribute__((unused)) void **scratch) {
  const Stepping *stepping = sweep->userData;
  const Reduction *reduction = stepping->reduction;
  const Instruction *code = sweep->program->code;
  for (const Register *r = stepping->carries; r < stepping->carries + arrlen(stepping->carries);
       ++r)
    runner->lanes[*r].data = placeOf(sweep, &reduction->carried[code[*r].parameter], span, 0);
  for (int64_t step = 0; step < span->numSteps; ++step) {
    Reason reason = runBody(stepping, runner, step * span->numResults, span->numResults);
    if (reason)
      return reason;
    for (int i = 0; i < reduction->numCarried; ++i) {
      const Carried *carried = &reduction->carried[i];
      memcpy(placeOf(sweep, carried, span, carried->isTrace ? span->firstStep + step : 0),
             runner->lanes[carried->update].data,
             (size_t)(span->numResults * code[carried->update].size));
    }
  }
  return REASON_NONE;
}

/// Whether each step of one result, taken from its present values, gives those values again. The
/// steps are then independent, so this runs them as the lanes of vectors.
static bool changesNothing(const Sweep *sweep, TileRunner *runner, const Span *span) {
  const Stepping *stepping = sweep->userData;
  const Reduction *reduction = stepping->reduction;
  const Instruction *code = sweep->program->code;
  for (const Register *r = stepping->carries; r < stepping->carries + arrlen(stepping->carries);
       ++r)
    runner->kernels->copy[sizeClass(code[*r].size)](
        (Plane){runner->lanes[*r].slot, 0, code[*r].size},
        (Plane){placeOf(sweep, &reduction->carried[code[*r].parameter], span, 0), 0, 0}, 1,
        span->numSteps);
  bool isSame = !runBody(stepping, runner, 0, span->numSteps);
  for (int i = 0; isSame && i < reduction->numCarried; ++i) {
    const char *next = runner->lanes[reduction->carried[i].update].data;
    size_t size = code[reduction->carried[i].update].size;
    isSame = memcmp(next, placeOf(sweep, &reduction->carried[i], span, 0), size) == 0 &&
             memcmp(next, next + size, (size_t)(span->numSteps - 1) * size) == 0;
  }
  return isSame;
}

/// Values that came through one tile unchanged, as a running record soon does, are likely to come
/// through the next.
static Reason stepAlone(const Sweep *sweep, TileRunner *runner, const Span *span, void **scratch) {
  if (!*scratch)
    *scratch = scalarLoopCreate(((const Stepping *)sweep->userData)->reduction,
                                productOf(sweep->tile, sweep->program->rank));
  if (scalarLoopIsSettled(*scratch) && changesNothing(sweep, runner, span))
    return REASON_NONE;
  return scalarLoopRun(*scratch, runner, span, sweep->numResults);
}

bool reduce(Engine *engine, const Reduction *reduction) {
  enum { FEWEST_TOGETHER = 8, FEWEST_STEPS = 32 };
  const Program *program = reduction->program;
  int split = reduction->numSequential;
  bool isScalar = productOf(program->extents + split, program->rank - split) < FEWEST_TOGETHER &&
                  productOf(program->extents, split) >= FEWEST_STEPS;
  Stepping stepping = {reduction, NULL, NULL};
  for (Register r = 0; r < arrlen(program->code); ++r) {
    if (program->code[r].opcode == OP_CARRY)
      arrput(stepping.carries, r);
    else if (program->code[r].dependsOnCarry)
      arrput(stepping.body, r);
    isScalar &= program->code[r].size <= sizeof(uint64_t);
  }
  Sweep sweep = {.engine = engine,
                 .program = program,
                 .split = split,
                 .visit = isScalar ? stepAlone : stepTogether,
                 .userData = &stepping};
  sweepPlan(&sweep, isScalar ? 1 : INT64_MAX);
  // A step on few lanes takes as long as a scalar one.
  bool isReduced =
      sweepRun(&sweep, arrlen(stepping.body) * WEIGHT_SCALAR / sweepResultsPerTile(&sweep));
  arrfree(stepping.carries);
  arrfree(stepping.body);
  return isReduced;
}
