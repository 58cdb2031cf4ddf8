// Unrolls the loops inside a body. A lane whose loop has ended keeps its values while the others go
// on. Every so many trips, a checkpoint computes the values and drops the instructions, which
// bounds the program's length and tells whether any lane is left.

#include "passes/ops/interpreter/body.h"

/// Between two checkpoints. Where lanes may end at any trip, the first comes soon and later ones
/// less often, so that the trips after the last lane's end are a fraction of all.
enum { MOST_INSTRUCTIONS = 1024, FEWEST_OPEN_INSTRUCTIONS = 64, MOST_OPEN_INSTRUCTIONS = 256 };

typedef struct {
  BodyOp *op;
  /// The first of the loop's instructions.
  Register first;
  /// What passes from trip to trip. The first is 1 in the lanes that go on.
  Scalar *state;
  int count;
  int64_t openInstructions;
} Unrolling;

static Unrolling startUnrolling(BodyOp *op, int count) {
  Builder *builder = op->builder;
  Unrolling loop = {op, (Register)arrlen(builder->program.code),
                    allocate((size_t)count, sizeof(Scalar)), count, FEWEST_OPEN_INSTRUCTIONS};
  for (int i = 0; i < count; ++i)
    loop.state[i] = definedScalar(NO_REGISTER);
  loop.state->value = emitConstant(builder, 1, 1);
  return loop;
}

static bool isAlways(const Builder *builder, Register condition, bool value) {
  return isConstant(builder, condition) && constantBits(builder, condition) == value;
}

/// Ends the loop in the lanes where `condition` is 0.
static void goOnIf(Unrolling *loop, Register condition) {
  Builder *builder = loop->op->builder;
  Register going = loop->state->value;
  loop->state->value = isAlways(builder, condition, false) || isAlways(builder, going, true)
                           ? condition
                       : isAlways(builder, condition, true) ? going
                                                            : emitBoth(builder, going, condition);
}

/// Sets `count` values of the state, in the lanes that go on.
static void advance(Unrolling *loop, Scalar *values, const Scalar *next, int count) {
  for (int i = 0; i < count; ++i)
    values[i] = values[i].value == NO_REGISTER
                    ? next[i]
                    : selectScalar(loop->op->builder, *loop->state, next[i], values[i]);
}

/// Makes the mask a constant if no lane that counts is left.
static bool settleMask(Unrolling *loop) {
  Builder *builder = loop->op->builder;
  Register going = loop->state->value;
  if (builder->waiver)
    going = emitBoth(builder, going, emitNot(builder, *builder->waiver));
  bool holds = false;
  if (!nestHoldsAnywhere(loop->op->nest, going, &holds))
    return false;
  if (!holds)
    loop->state->value = emitConstant(builder, 1, 0);
  return true;
}

/// Called before each trip, which is to be taken if `*goesOn`.
static Status prepareTrip(Unrolling *loop, bool *goesOn) {
  Builder *builder = loop->op->builder;
  Engine *engine = builder->engine;
  *goesOn = false;
  if (builder->reason)
    return staysFor(builder->reason);
  if (isAlways(builder, loop->state->value, false) ||
      (builder->waiver && isAlways(builder, *builder->waiver, true)))
    return STATUS_OK;
  // Emitting a trip takes about as long as interpreting it once.
  int64_t length = arrlen(builder->program.code) - loop->first;
  if (!engineCharge(engine, 4, WEIGHT_INTERPRETED))
    return engine->status;
  bool isOpen = !isConstant(builder, loop->state->value);
  if (length >= (isOpen ? loop->openInstructions : MOST_INSTRUCTIONS)) {
    Register *live = allocate(2 * (size_t)loop->count, sizeof(Register));
    for (int i = 0; i < loop->count; ++i) {
      live[i] = loop->state[i].value;
      live[loop->count + i] = loop->state[i].poison;
    }
    Status status = nestCheckpoint(loop->op->nest, loop->first, live, 2 * loop->count);
    for (int i = 0; i < loop->count; ++i)
      loop->state[i] = (Scalar){live[i], live[loop->count + i]};
    free(live);
    TRY(status);
    if (!engineCharge(engine, length, WEIGHT_INTERPRETED) || !settleMask(loop))
      return engine->status;
    loop->openInstructions = minInt(2 * loop->openInstructions, MOST_OPEN_INSTRUCTIONS);
  }
  *goesOn = !isAlways(builder, loop->state->value, false);
  return STATUS_OK;
}

static Status finishUnrolling(Unrolling *loop, const Scalar *results, Status status) {
  if (isOk(status))
    memcpy(loop->op->results, results, (size_t)loop->op->numResults * sizeof(Scalar));
  free(loop->state);
  return status;
}

/// The trips that every lane has yet to take, or -1 if they differ.
static int64_t tripsLeft(const Builder *builder, Register counter, Register upper, Register step) {
  if (!isConstant(builder, counter) || !isConstant(builder, upper) || !isConstant(builder, step))
    return -1;
  uint64_t from = constantBits(builder, counter), to = constantBits(builder, upper);
  uint64_t trips = (int64_t)from < (int64_t)to && (int64_t)constantBits(builder, step) > 0
                       ? (to - from - 1) / constantBits(builder, step) + 1
                       : 0;
  return trips > INT64_MAX ? INT64_MAX : (int64_t)trips;
}

Status compileCountedLoop(BodyOp *op, Register lower, Register upper, Register step) {
  Builder *builder = op->builder;
  Engine *engine = builder->engine;
  Element type = elementOf(mlirValueGetType(mlirBlockGetArgument(opBlock(op->op, 0), 0)));
  int bits = type.storage == PRERUN_INDEX ? op->evaluator->indexBits : type.bits;
  if (bits > HELD_INDEX_BITS)
    return STATUS_RETRY;
  emitRequirement(builder, emitCompareWith(builder, OP_COMPARE_SIGNED, GREATER, step, 0),
                  REASON_OUT_OF_RANGE);
  Register highest = emitConstant(builder, sizeof(int64_t), (UINT64_MAX >> (64 - bits)) / 2);
  Register lastSafe = emitBinary(builder, OP_SUBTRACT, highest, step);
  // With a constant end, the counter is nowhere near wrapping, as a rule.
  bool mayWrap = !isAlways(
      builder, emitCompare(builder, OP_COMPARE_SIGNED, LESS | EQUAL, upper, lastSafe), true);

  Unrolling loop = startUnrolling(op, 2 + op->numResults);
  Scalar *counter = loop.state + 1, *carried = counter + 1;
  *counter = definedScalar(lower);
  memcpy(carried, op->operands + op->numOperands - op->numResults,
         (size_t)op->numResults * sizeof(Scalar));
  Scalar *arguments = allocate(2 * (size_t)op->numResults + 1, sizeof(Scalar));
  Scalar *yielded = arguments + 1 + op->numResults;
  int64_t trips = tripsLeft(builder, lower, upper, step), since = engine->workDone;
  engine->openLoops += trips < 0;
  Status status = STATUS_OK;
  for (int64_t trip = 0; isOk(status); ++trip) {
    bool goesOn = false;
    goOnIf(&loop, emitCompare(builder, OP_COMPARE_SIGNED, LESS, counter->value, upper));
    status = prepareTrip(&loop, &goesOn);
    if (failed(status) || !goesOn)
      break;
    // After each doubling, the trips so far stand for those to come.
    if (trip && trip < trips && !(trip & (trip - 1)) &&
        !engineForeseeRepeats(engine, since, (trips - trip) / trip)) {
      status = engine->status;
      break;
    }
    Register going = loop.state->value;
    if (mayWrap)
      emitRequirement(builder,
                      emitBinary(builder, OP_OR, emitNot(builder, going),
                                 emitCompare(builder, OP_COMPARE_SIGNED, LESS | EQUAL,
                                             counter->value, lastSafe)),
                      REASON_FAULTY_CONVERSION);
    arguments[0] = definedScalar(maskInteger(
        builder, emitConversion(builder, OP_ZERO_EXTEND, type.size, counter->value), type));
    memcpy(arguments + 1, carried, (size_t)op->numResults * sizeof(Scalar));
    status = compileRegion(op, 0, going, arguments, yielded);
    if (failed(status))
      break;
    advance(&loop, carried, yielded, op->numResults);
    counter->value = emitBinary(builder, OP_ADD, counter->value, step);
  }
  engine->openLoops -= trips < 0;
  free(arguments);
  return finishUnrolling(&loop, carried, status);
}

Status compileWhile(BodyOp *op) {
  Builder *builder = op->builder;
  Unrolling loop = startUnrolling(op, 1 + op->numResults);
  Scalar *passed = loop.state + 1;
  Scalar *carried = allocate((size_t)op->numOperands + 1 + (size_t)op->numResults, sizeof(Scalar));
  Scalar *tested = carried + op->numOperands;
  memcpy(carried, op->operands, (size_t)op->numOperands * sizeof(Scalar));
  ++builder->engine->openLoops;
  Status status = STATUS_OK;
  for (bool goesOn = true; isOk(status) && goesOn;) {
    status = compileRegion(op, 0, loop.state->value, carried, tested);
    if (failed(status))
      break;
    advance(&loop, passed, tested + 1, op->numResults);
    Scalar condition = *tested;
    if (condition.poison != NO_REGISTER)
      condition.poison = emitBoth(builder, condition.poison, loop.state->value);
    goOnIf(&loop, useScalar(builder, condition));
    status = prepareTrip(&loop, &goesOn);
    if (isOk(status) && goesOn)
      status = compileRegion(op, 1, loop.state->value, passed, carried);
  }
  --builder->engine->openLoops;
  free(carried);
  return finishUnrolling(&loop, passed, status);
}
