// A selection compares each step's key with the best so far, and then keeps or replaces each of its
// values. If a worse key changes nothing and a better one replaces everything, only a few steps of
// a row matter: its first and last best keys, and its first and last NaNs. Vectors find those, and
// the body then runs on them alone, so ties and NaNs come out as in the full order.
//
// What a body does is learnt by folding it under each outcome of its comparisons.

#include "passes/eval/lazy/recurrence.h"
#include "passes/eval/tiles/extremes.h"
#include "passes/eval/tiles/sweep.h"

/// How a step's value stands to the carried one.
typedef enum {
  STEP_LESS,
  STEP_EQUAL,
  STEP_GREATER,
  STEP_IS_NAN,
  CARRY_IS_NAN,
  BOTH_ARE_NAN
} Standing;

/// A function of the carries, and the value of the step that it is compared with.
typedef struct {
  Register carried, step;
  /// NUM_OPCODES while only equality has been asked.
  Opcode comparison;
} Pair;

/// Bit i stands for variable i.
typedef uint32_t VariableSet;
enum { MOST_VARIABLES = 16, NO_SELECTION = 1 << MOST_VARIABLES };

typedef struct {
  const Recurrence *recurrence;
  Builder *builder;
  Register end;
  /// The key, and the index that breaks ties if there is one.
  Pair key, index;
  /// The outcomes that a float minimum or maximum favours. Those tell the two zeros apart.
  int zeroOutcomes;
  /// Per variable: the step's value that it takes.
  Register taken[MOST_VARIABLES];
} SelectingBody;

/// An opcode that orders its operands. `favours` is 0 for a comparison.
typedef struct {
  Opcode comparison;
  int favours;
  bool skipsNan;
} Ordering;

static const Ordering orderings[NUM_OPCODES] = {
    [OP_COMPARE_UNSIGNED] = {OP_COMPARE_UNSIGNED, 0, false},
    [OP_COMPARE_SIGNED] = {OP_COMPARE_SIGNED, 0, false},
    [OP_COMPARE_FLOAT] = {OP_COMPARE_FLOAT, 0, false},
    [OP_MIN_UNSIGNED] = {OP_COMPARE_UNSIGNED, LESS, false},
    [OP_MAX_UNSIGNED] = {OP_COMPARE_UNSIGNED, GREATER, false},
    [OP_MIN_SIGNED] = {OP_COMPARE_SIGNED, LESS, false},
    [OP_MAX_SIGNED] = {OP_COMPARE_SIGNED, GREATER, false},
    [OP_FLOAT_MINIMUM] = {OP_COMPARE_FLOAT, LESS, false},
    [OP_FLOAT_MAXIMUM] = {OP_COMPARE_FLOAT, GREATER, false},
    [OP_FLOAT_MIN_NUMBER] = {OP_COMPARE_FLOAT, LESS, true},
    [OP_FLOAT_MAX_NUMBER] = {OP_COMPARE_FLOAT, GREATER, true},
};

static bool notePair(SelectingBody *selection, const Instruction *instruction) {
  const Register *operands = instruction->operands;
  Ordering ordering = orderings[instruction->opcode];
  bool isSwapped = instructionAt(selection->builder, operands[1])->dependsOnCarry;
  Register carried = operands[isSwapped], step = operands[!isSwapped];
  if (instructionAt(selection->builder, step)->dependsOnCarry)
    return true;
  Pair *pair = selection->key.carried == NO_REGISTER || selection->key.carried == carried
                   ? &selection->key
                   : &selection->index;
  if (pair->carried == NO_REGISTER)
    *pair = (Pair){carried, step, NUM_OPCODES};
  // Integers are equal or not whatever their signedness.
  bool orders = ordering.favours || ordering.comparison == OP_COMPARE_FLOAT ||
                !(instruction->parameter & LESS) != !(instruction->parameter & GREATER);
  if (orders && pair->comparison == NUM_OPCODES)
    pair->comparison = ordering.comparison;
  if (ordering.comparison == OP_COMPARE_FLOAT)
    selection->zeroOutcomes |= ordering.favours;
  return pair->carried == carried && pair->step == step &&
         (!orders || pair->comparison == ordering.comparison);
}

/// Finds the one or two pairs that the updates compare. False if there are more or none.
static bool findPairs(SelectingBody *selection) {
  const Recurrence *recurrence = selection->recurrence;
  const Instruction *code = selection->builder->program.code;
  bool *isNeeded = allocate((size_t)selection->end, sizeof(bool)), isFound = true;
  for (int i = 0; i < recurrence->count; ++i)
    isNeeded[recurrence->variables[i].update] = true;
  for (Register r = selection->end - 1; r >= 0; --r)
    for (int i = 0; isNeeded[r] && i < 3 && code[r].operands[i] != NO_REGISTER; ++i)
      isNeeded[code[r].operands[i]] = true;
  for (Register r = 0; isFound && r < selection->end; ++r)
    if (isNeeded[r] && code[r].dependsOnCarry && orderings[code[r].opcode].comparison)
      isFound = notePair(selection, &code[r]);
  free(isNeeded);
  return isFound && selection->key.carried != NO_REGISTER;
}

/// What `instruction` gives if `pair` stands so, or NO_REGISTER if that does not decide it.
static Register decide(Builder *builder, const Instruction *instruction, const Pair *pair,
                       Standing standing) {
  Ordering ordering = orderings[instruction->opcode];
  Register a = instruction->operands[0], b = instruction->operands[1];
  if (!ordering.comparison || (a != pair->step && a != pair->carried) ||
      (b != pair->step && b != pair->carried) || (a == b && ordering.favours))
    return NO_REGISTER;
  int outcome = standing < STEP_IS_NAN ? 1 << standing : UNORDERED;
  if (ordering.favours) {
    bool isStep =
        outcome == ordering.favours || standing == (ordering.skipsNan ? CARRY_IS_NAN : STEP_IS_NAN);
    return isStep ? pair->step : pair->carried;
  }
  if (a == b) {
    bool isNan =
        standing == BOTH_ARE_NAN || standing == (a == pair->step ? STEP_IS_NAN : CARRY_IS_NAN);
    outcome = isNan ? UNORDERED : EQUAL;
  } else if (a == pair->carried && outcome & (LESS | GREATER)) {
    outcome ^= LESS | GREATER;
  }
  return emitConstant(builder, 1, (instruction->parameter & outcome) != 0);
}

/// A narrow float that is decoded and encoded again is the same number.
static Register withoutRoundTrip(const Builder *builder, Register r) {
  const Instruction *encoding = instructionAt(builder, r);
  if (encoding->opcode != OP_ENCODE)
    return r;
  const Instruction *decoding = instructionAt(builder, encoding->operands[0]);
  return decoding->opcode == OP_DECODE && decoding->parameter == encoding->parameter
             ? decoding->operands[0]
             : r;
}

/// The variables that take the step's value, while the others keep theirs. Otherwise NO_SELECTION.
static VariableSet takersAt(SelectingBody *selection, Standing key, Standing index) {
  Builder *builder = selection->builder;
  Register *replacements = noReplacements(selection->end);
  for (Register r = 0; r < selection->end; ++r) {
    Instruction instruction = *instructionAt(builder, r);
    replacements[r] = decide(builder, &instruction, &selection->key, key);
    if (replacements[r] == NO_REGISTER && selection->index.carried != NO_REGISTER)
      replacements[r] = decide(builder, &instruction, &selection->index, index);
  }
  emitCopies(selection->recurrence, replacements, selection->end, NULL);
  VariableSet takers = 0;
  for (int i = 0; i < selection->recurrence->count; ++i) {
    const Variable *variable = &selection->recurrence->variables[i];
    Register next = withoutRoundTrip(builder, replacements[variable->update]);
    if (next == variable->carry)
      continue;
    if (selection->taken[i] == NO_REGISTER && !instructionAt(builder, next)->dependsOnCarry)
      selection->taken[i] = next;
    takers |= next == selection->taken[i] ? 1U << i : NO_SELECTION;
  }
  free(replacements);
  return takers & NO_SELECTION ? NO_SELECTION : takers;
}

/// As takersAt, where the index must not matter.
static VariableSet takersWhen(SelectingBody *selection, Standing key) {
  VariableSet takers = takersAt(selection, key, STEP_EQUAL);
  return selection->index.carried == NO_REGISTER ||
                 (takersAt(selection, key, STEP_LESS) == takers &&
                  takersAt(selection, key, STEP_GREATER) == takers)
             ? takers
             : NO_SELECTION;
}

/// `r`, a function of the carries, at the first values or at the taken ones of `variables`.
static Register valueWith(const SelectingBody *selection, Register r, VariableSet variables,
                          bool isInitial) {
  Register *replacements = noReplacements(selection->end);
  for (int i = 0; i < selection->recurrence->count; ++i) {
    const Variable *variable = &selection->recurrence->variables[i];
    if (variables >> i & 1)
      replacements[variable->carry] = isInitial ? variable->initial : selection->taken[i];
  }
  emitCopies(selection->recurrence, replacements, r + 1, NULL);
  r = replacements[r];
  free(replacements);
  return r;
}

/// The variable that holds the pair's carried side, as a set. It is empty if there is none.
static VariableSet holderOf(const SelectingBody *selection, const Pair *pair) {
  for (int i = 0; i < selection->recurrence->count; ++i)
    if (valueWith(selection, pair->carried, 1U << i, false) == pair->step)
      return 1U << i;
  return 0;
}

/// Whether a table that varies along `axis` alone holds rising integers, none of them negative.
static bool tableRises(const Program *program, const Instruction *load, int axis) {
  const Access *access = &program->accesses[load->access];
  uint64_t last = 0;
  for (int64_t i = 0; i < program->extents[axis]; ++i) {
    uint64_t entry = 0;
    memcpy(&entry, access->buffer->data + access->offset + i * access->strides[axis], load->size);
    if ((i && entry <= last) || entry >> (8 * load->size - 1))
      return false;
    last = entry;
  }
  return true;
}

/// Whether the integer `r` rises with every step, signed or unsigned.
static bool risesWithSteps(const Recurrence *recurrence, Register r) {
  const Program *program = &recurrence->builder->program;
  const Instruction *instruction = &program->code[r];
  int axis = __builtin_ctz(recurrence->sequential), size = instruction->size;
  if (instruction->opcode == OP_LOAD)
    return instruction->axes == recurrence->sequential && instruction->axes == 1U << axis &&
           tableRises(program, instruction, axis);
  while (instruction->opcode == OP_ZERO_EXTEND || instruction->opcode == OP_SIGN_EXTEND) {
    instruction = &program->code[instruction->operands[0]];
    size = (int)minInt(size, instruction->size);
  }
  if (instruction->opcode != OP_INDEX)
    return false;
  const Access *form = &program->accesses[instruction->access];
  int64_t reach = 0, highest = form->offset;
  for (axis = program->rank - 1; axis >= 0; --axis) {
    bool isStep = recurrence->sequential >> axis & 1;
    if (form->offset < 0 || form->strides[axis] < (isStep ? reach + 1 : 0))
      return false;
    int64_t along = saturatingMultiply(form->strides[axis], program->extents[axis] - 1);
    highest = saturatingAdd(highest, along);
    if (highest >= INT64_MAX >> (64 - 8 * size))
      return false;
    reach += isStep ? along : 0;
  }
  return true;
}

/// Among equal keys, each variable must always keep its value, always take the step's, or follow
/// the least or greatest of an index that rises.
static bool planTies(SelectingBody *selection, ExtremeSearch *search) {
  VariableSet below = takersAt(selection, STEP_EQUAL, STEP_LESS);
  VariableSet level = takersAt(selection, STEP_EQUAL, STEP_EQUAL);
  VariableSet above = takersAt(selection, STEP_EQUAL, STEP_GREATER), followers = below ^ above;
  search->seeksLast = above != 0;
  if ((below | level | above) & NO_SELECTION || (level ^ below) & ~followers)
    return false;
  return !followers || (!(followers & below && followers & above) &&
                        holderOf(selection, &selection->index) & followers &&
                        risesWithSteps(selection->recurrence, selection->index.step));
}

static bool planNans(SelectingBody *selection, VariableSet all, VariableSet key,
                     NanPolicy *policy) {
  Builder *builder = selection->builder;
  VariableSet atNan = takersWhen(selection, STEP_IS_NAN);
  VariableSet afterNan = takersWhen(selection, CARRY_IS_NAN);
  VariableSet atLaterNan = takersWhen(selection, BOTH_ARE_NAN);
  Register first = valueWith(selection, selection->key.carried, all, true);
  Register isNan = emitCompare(builder, OP_COMPARE_FLOAT, UNORDERED, first, first);
  bool startsAsNumber = isConstant(builder, isNan) && !constantBits(builder, isNan);
  if (!atNan && (startsAsNumber || !atLaterNan))
    *policy = NAN_SKIPPED;
  else if (atNan & key && !afterNan && !(atLaterNan & ~atNan))
    *policy = NAN_ENDS_ROW;
  return startsAsNumber || !afterNan || afterNan == all;
}

static bool planSearch(SelectingBody *selection, ExtremeSearch *search) {
  VariableSet all = (1U << selection->recurrence->count) - 1;
  for (int i = 0; i < MOST_VARIABLES; ++i)
    selection->taken[i] = NO_REGISTER;
  if (selection->key.comparison == NUM_OPCODES || selection->index.comparison == OP_COMPARE_FLOAT)
    return false;
  VariableSet greater = takersWhen(selection, STEP_GREATER),
              less = takersWhen(selection, STEP_LESS);
  *search = (ExtremeSearch){.comparison = selection->key.comparison,
                            .seeksGreatest = greater == all,
                            .seeksWinningZero = selection->zeroOutcomes != 0};
  if ((search->seeksGreatest ? less : greater) || (greater | less) != all ||
      selection->zeroOutcomes & (search->seeksGreatest ? LESS : GREATER))
    return false;
  VariableSet key = holderOf(selection, &selection->key);
  return key && planTies(selection, search) &&
         (search->comparison != OP_COMPARE_FLOAT ||
          planNans(selection, all, key, &search->nanPolicy));
}

/// The body may compare its index before its key.
static bool planEitherWay(SelectingBody *selection, ExtremeSearch *search) {
  if (planSearch(selection, search))
    return true;
  Pair key = selection->index;
  selection->index = selection->key;
  selection->key = key;
  return key.carried != NO_REGISTER && planSearch(selection, search);
}

/// Runs the body on the landmarks. One that a row lacks repeats the step before, to no effect.
static void replay(const Recurrence *recurrence, Buffer *rows, unsigned landmarks) {
  Register step = NO_REGISTER;
  for (int i = 0; i < NUM_LANDMARKS; ++i) {
    if (!(landmarks >> i & 1))
      continue;
    Access positions = {.buffer = rows, .offset = i * (int64_t)sizeof(int64_t)};
    Register own =
        recurrenceLoad(recurrence, positions, sizeof(int64_t), sizeof(RowExtremes), false);
    step = i ? emitBinary(recurrence->builder, OP_MAX_SIGNED, step, own) : own;
    emitStep(recurrence, step);
  }
}

/// Stepping makes several calls for each dense run of results, so short runs are worth transposing.
static bool suitsSearch(const Program *keys, int split) {
  enum { FEWEST_STEPS = 64, LONGEST_RUN = 64 };
  return suitsRows(keys, split) || (productOf(keys->extents, split) >= FEWEST_STEPS &&
                                    keys->extents[keys->rank - 1] <= LONGEST_RUN);
}

Status reduceAsSelection(const Recurrence *recurrence) {
  Engine *engine = recurrence->builder->engine;
  const Pair none = {NO_REGISTER, NO_REGISTER, NUM_OPCODES};
  SelectingBody selection = {.recurrence = recurrence,
                             .builder = recurrence->builder,
                             .end = recurrenceEnd(recurrence),
                             .key = none,
                             .index = none};
  ExtremeSearch search;
  if (recurrence->count > MOST_VARIABLES || !findPairs(&selection) ||
      !planEitherWay(&selection, &search))
    return STATUS_RETRY;
  StoredFloat key = {.bits = selection.key.step};
  if (search.comparison == OP_COMPARE_FLOAT)
    key = storedFloatOf(recurrence->builder, key.bits, false);
  search.infinity = key.infinity;
  Program *keys = recurrenceProgram(recurrence, &key.bits, 1, &search.numSequential);
  search.program = keys;
  bool isSuited = suitsSearch(keys, search.numSequential);
  unsigned landmarks = 0;
  Buffer *rows = isSuited ? findExtremes(engine, &search, &landmarks) : NULL;
  programRelease(keys);
  if (!rows)
    return isSuited ? engine->status : STATUS_RETRY;
  bool isDecided = search.nanPolicy != NAN_UNEXPECTED || !(landmarks >> FIRST_NAN & 1);
  if (isDecided)
    replay(recurrence, rows, landmarks);
  bufferRelease(rows);
  return isDecided ? STATUS_OK : STATUS_RETRY;
}
