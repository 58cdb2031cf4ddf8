// A program computes one element at each point of a box, from strided memory. A tensor that has
// not been written out is such a program, so views copy nothing and elementwise ops fuse.

#ifndef PRERUN_EVAL_TILES_PROGRAM_H
#define PRERUN_EVAL_TILES_PROGRAM_H

#include "passes/eval/engine.h"

enum { MAX_AXES = PRERUN_MAX_RANK };

/// The position of the instruction that computes a value.
typedef int32_t Register;
enum { NO_REGISTER = -1 };

/// Bit i stands for axis i.
typedef uint32_t AxisSet;

typedef struct {
  unsigned char bytes[MAX_LANE_SIZE];
} Lane;

static inline Lane laneOfBytes(const void *bytes, int size) {
  Lane lane = {{0}};
  memcpy(lane.bytes, bytes, (size_t)size);
  return lane;
}

/// A byte position that is linear in the point. OP_INDEX has one without a buffer.
typedef struct {
  Buffer *buffer;
  int64_t offset;
  int64_t strides[MAX_AXES];
  /// For OP_DOT: the count of terms in a sum, and a buffer that holds a Factor.
  int64_t depth;
  Buffer *factor;
} Access;

void accessRelease(const Access *access);

typedef struct {
  uint8_t opcode;
  /// Of the result.
  uint8_t size;
  uint8_t parameter;
  bool dependsOnCarry;
  Register operands[3];
  /// The axes along which the result varies.
  AxisSet axes;
  /// The first of its accessesOf(opcode) accesses.
  int32_t access;
  Lane constant;
} Instruction;

static inline int accessesOf(Opcode opcode) {
  return opcode == OP_DOT ? 2 : opcode == OP_LOAD || opcode == OP_INDEX || opcode == OP_GATHER;
}

/// Unused operands are NO_REGISTER.
static inline Instruction instructionOf(Opcode opcode, int size, int parameter, Register a,
                                        Register b, Register c) {
  return (Instruction){.opcode = (uint8_t)opcode,
                       .size = (uint8_t)size,
                       .parameter = (uint8_t)parameter,
                       .operands = {a, b, c}};
}

/// Immutable once built, and reference-counted from one thread. It retains its buffers.
typedef struct {
  int references;
  int rank;
  int64_t extents[MAX_AXES];
  /// stb_ds arrays. The last instruction gives the element, unless it is an OP_REQUIRE.
  Instruction *code;
  Access *accesses;
} Program;

/// It has no instructions yet.
Program *programCreate(int rank, const int64_t *extents);

Program *programRetain(Program *program);
void programRelease(Program *program);

/// Frees what `program` holds, for one that lives inside something else.
void programClear(Program *program);

/// Appends `instruction` with its `accesses`, and works out what it depends on.
Register programAppend(Program *program, Instruction instruction, const Access *accesses);

Program *programOfView(int rank, const int64_t *extents, int size, const Access *access);

/// The instructions that `roots` need, and with `keepRequirements` every OP_REQUIRE, on the axes
/// that `order` lists. They must not vary along any other. `roots` is updated.
Program *programExtract(const Program *program, Register *roots, int numRoots,
                        bool keepRequirements, const int *order, int rank);

/// Merges each axis into the one before it where every access allows, but never axis `boundary`.
/// Returns the new position of that axis. `program` must not be shared yet.
int programMergeAxes(Program *program, int boundary);

static inline const Instruction *programResult(const Program *program) {
  return &arrlast(program->code);
}

/// Whether it is a single load, which costs nothing to repeat.
static inline bool programIsView(const Program *program) {
  return arrlen(program->code) == 1 && program->code->opcode == OP_LOAD;
}

/// Null unless it is a view of dense row-major memory.
char *programDenseData(const Program *program);

bool programHas(const Program *program, Opcode opcode);

/// Appends the axes in `axes` to the `count` that `order` has, and returns its new length.
int programListAxes(const Program *program, AxisSet axes, int *order, int count);

/// Saturating.
int64_t programPointsOn(const Program *program, AxisSet axes);

bool programReads(const Program *program, const Buffer *buffer);

/// The Weight of one lane of an instruction.
int64_t instructionWeight(const Program *program, const Instruction *instruction);

/// The Weight of one lane of all its instructions.
int64_t programWeight(const Program *program);

/// What it takes to compute that many of its points apart from the rest, in points of the whole.
int64_t programCostOfPart(const Program *program, int64_t points);

/// Saturating.
int64_t productOf(const int64_t *extents, int rank);

/// Fills `strides` for dense row-major elements of `size`.
void denseStrides(int64_t *strides, const int64_t *extents, int rank, int64_t size);

/// An OP_INDEX wraps as the integer ops that it stands for do.
static inline int64_t wrappingMultiplyAdd(int64_t sum, int64_t a, int64_t b) {
  return (int64_t)((uint64_t)sum + (uint64_t)a * (uint64_t)b);
}

#endif // PRERUN_EVAL_TILES_PROGRAM_H
