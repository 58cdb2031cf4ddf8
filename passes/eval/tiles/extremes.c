#include "passes/eval/tiles/extremes.h"

#include "passes/eval/tiles/fold.h"
#include "passes/eval/tiles/sweep.h"

typedef struct {
  const ExtremeSearch *search;
  const Kernels *kernels;
  FoldKernel *extreme;
  FloatOrder order;
  int size;
  uint64_t sign, identity;
  /// One run of rows per segment.
  RowExtremes *rows;
  atomic_uint landmarks;
} Searching;

static bool isFloat(const Searching *searching) {
  return searching->search->comparison == OP_COMPARE_FLOAT;
}

static bool isNan(const Searching *searching, uint64_t bits) {
  return isFloat(searching) && (bits & ~searching->sign) > searching->search->infinity;
}

static int64_t scoreOf(const Searching *searching, uint64_t bits) {
  uint64_t sign = searching->sign, score = bits ^ (uint64_t)1 << 63;
  if (isFloat(searching))
    score = bits & sign ? -(bits ^ sign) : bits;
  else if (searching->search->comparison == OP_COMPARE_SIGNED)
    score = (bits ^ sign) - sign;
  return (int64_t)(searching->search->seeksGreatest ? score : ~score);
}

enum { ROWS_AT_ONCE = 64 };

/// Finds the extreme of each of at most ROWS_AT_ONCE dense rows.
static void findExtremeKeys(const Searching *searching, const char *keys, int64_t numRows,
                            int64_t length, uint64_t *extremes) {
  int size = searching->size;
  uint64_t lanes[ROWS_AT_ONCE];
  searching->kernels->copy[sizeClass(size)](
      (Plane){(char *)lanes, 0, size}, (Plane){(char *)&searching->identity, 0, 0}, 1, numRows);
  searching->extreme(lanes, &(FoldInput){keys, numRows, length, length * size, searching->order});
  searching->kernels->lanes[OP_ZERO_EXTEND][sizeClass(size)][sizeClass(sizeof *extremes)](
      extremes, lanes, NULL, NULL, numRows, 0);
}

/// Takes in `later`, which is of the steps that follow.
static void merge(const ExtremeSearch *search, RowExtremes *row, const RowExtremes *later) {
  int64_t *positions = row->positions;
  bool hasEnded = row->hasNan && search->nanPolicy == NAN_ENDS_ROW;
  if (later->hasNumber && !hasEnded && (!row->hasNumber || later->score >= row->score)) {
    bool isBetter = !row->hasNumber || later->score > row->score;
    for (int i = isBetter ? FIRST_EXTREME : WINNING_ZERO; i <= LAST_EXTREME; ++i)
      positions[i] = maxInt(positions[i], later->positions[i]);
    row->score = later->score;
    row->hasNumber = true;
  }
  if (!later->hasNan)
    return;
  if (!row->hasNan)
    positions[FIRST_NAN] = later->positions[FIRST_NAN];
  positions[LAST_NAN] = later->positions[LAST_NAN];
  row->hasNan = true;
}

/// The position of the first or last NaN among keys that have one.
static int64_t findNan(const Searching *searching, const char *keys, int64_t count, bool isLast) {
  int64_t at = isLast ? count - 1 : 0;
  for (;; at += isLast ? -1 : 1) {
    uint64_t bits = 0;
    memcpy(&bits, keys + at * searching->size, (size_t)searching->size);
    if (isNan(searching, bits))
      return at;
  }
}

/// Adds `count` keys, from step `first` on, to `row`. Returns the landmarks that they have.
static unsigned searchRun(const Searching *searching, RowExtremes *row, const char *keys,
                          int64_t first, int64_t count, uint64_t extreme) {
  const ExtremeSearch *search = searching->search;
  RowExtremes run = {0};
  if (isNan(searching, extreme) && search->nanPolicy != NAN_SKIPPED) {
    run.hasNan = true;
    run.positions[LAST_NAN] = first + findNan(searching, keys, count, true);
    count = findNan(searching, keys, count, false);
    run.positions[FIRST_NAN] = first + count;
    if (count)
      findExtremeKeys(searching, keys, 1, count, &extreme);
  }
  run.score = scoreOf(searching, extreme);
  run.hasNumber = !isNan(searching, extreme) && (!row->hasNumber || run.score >= row->score);
  unsigned landmarks = run.hasNan ? 1U << FIRST_NAN | 1U << LAST_NAN : 0;
  if (run.hasNumber) {
    FindKernel *find = searching->kernels->reduction.find[sizeClass(searching->size)];
    bool isZero = isFloat(searching) && !(extreme & ~searching->sign);
    uint64_t mask = isZero ? ~searching->sign : UINT64_MAX;
    if (!row->hasNumber || run.score > row->score)
      run.positions[FIRST_EXTREME] = first + find(keys, count, extreme & mask, mask, false);
    if (search->seeksLast)
      run.positions[LAST_EXTREME] = first + find(keys, count, extreme & mask, mask, true);
    if (search->seeksWinningZero && isZero && !extreme == search->seeksGreatest) {
      run.positions[WINNING_ZERO] = first + find(keys, count, extreme, UINT64_MAX, false);
      landmarks |= 1U << WINNING_ZERO;
    }
  }
  merge(search, row, &run);
  return landmarks;
}

static Reason searchTile(const Sweep *sweep, TileRunner *runner, const Span *span,
                         __attribute__((unused)) void **scratch) {
  Searching *searching = sweep->userData;
  RowExtremes *rows = searching->rows + span->segment * sweep->numResults + span->firstResult;
  const char *keys = runner->lanes[arrlen(sweep->program->code) - 1].data;
  unsigned landmarks = 0;
  uint64_t extremes[ROWS_AT_ONCE];
  for (int64_t i = 0; i < span->numResults; ++i, keys += span->numSteps * searching->size) {
    if (i % ROWS_AT_ONCE == 0)
      findExtremeKeys(searching, keys, minInt(ROWS_AT_ONCE, span->numResults - i), span->numSteps,
                      extremes);
    if (span->startsSegment)
      rows[i] = (RowExtremes){0};
    landmarks |= searchRun(searching, &rows[i], keys, span->firstStep, span->numSteps,
                           extremes[i % ROWS_AT_ONCE]);
  }
  if (landmarks & ~atomic_load(&searching->landmarks))
    atomic_fetch_or(&searching->landmarks, landmarks);
  return REASON_NONE;
}

static Opcode extremeOpcode(const ExtremeSearch *search) {
  if (search->comparison == OP_COMPARE_UNSIGNED)
    return search->seeksGreatest ? OP_MAX_UNSIGNED : OP_MIN_UNSIGNED;
  if (search->comparison == OP_COMPARE_SIGNED)
    return search->seeksGreatest ? OP_MAX_SIGNED : OP_MIN_SIGNED;
  if (search->nanPolicy == NAN_SKIPPED)
    return search->seeksGreatest ? OP_FLOAT_MAX_NUMBER : OP_FLOAT_MIN_NUMBER;
  return search->seeksGreatest ? OP_FLOAT_MAXIMUM : OP_FLOAT_MINIMUM;
}

Buffer *findExtremes(Engine *engine, const ExtremeSearch *search, unsigned *landmarks) {
  int size = programResult(search->program)->size;
  Opcode opcode = extremeOpcode(search);
  Searching searching = {.search = search,
                         .kernels = engine->kernels,
                         .extreme = engine->kernels->foldEachRow[opcode][sizeClass(size)],
                         .order = floatOrderOf(opcode, size, search->infinity),
                         .size = size,
                         .sign = (uint64_t)1 << (8 * size - 1),
                         .landmarks = 1U << FIRST_EXTREME | (unsigned)search->seeksLast
                                                                << LAST_EXTREME};
  searching.identity = isFloat(&searching) ? lastInOrder(searching.order, size)
                                           : identityOf(opcode, size) & (2 * searching.sign - 1);
  Sweep sweep = {.engine = engine,
                 .split = search->numSequential,
                 .isByRows = true,
                 .visit = searchTile,
                 .userData = &searching};
  Program *byRows = programByRows(search->program, &sweep.split, false);
  sweep.program = byRows;
  sweepPlan(&sweep, INT64_MAX);
  sweepCutSegments(&sweep);
  int64_t count = sweep.numSegments * sweep.numResults;
  Buffer *buffer = engineAllocate(engine, saturatingMultiply(count, sizeof(RowExtremes)));
  searching.rows = buffer ? (RowExtremes *)buffer->data : NULL;
  bool isFound = buffer && sweepRun(&sweep, WEIGHT_LANE);
  programRelease(byRows);
  if (!isFound) {
    bufferRelease(buffer);
    return NULL;
  }
  for (int64_t i = sweep.numResults; i < count; ++i)
    merge(search, &searching.rows[i % sweep.numResults], &searching.rows[i]);
  *landmarks = searching.landmarks;
  return buffer;
}
