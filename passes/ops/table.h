// The one home for what an op means. Each op has a row, in the folder of its dialect. What a row
// leaves out comes from its dialect's row, from MLIR's traits and interfaces, and from the op's
// public descriptor, so an op that nobody has named still has a row.
//
// A new op needs only its row. A new dialect is also listed in table.c, and a new lowering pass is
// registered in capi/bridge/lowering.cpp.

#ifndef PRERUN_OPS_TABLE_H
#define PRERUN_OPS_TABLE_H

#include "capi/core/ir.h"
#include "passes/ops/shapes/shape_rule.h"
#include "prerun-c/OpDescriptor.h"
#include "prerun-c/Passes.h"

typedef enum {
  /// Of a front end's dialect, such as TOSA. Its tensors are values, it is lowered before
  /// bufferization, and a model stays in that dialect.
  TRAIT_FRONT_END = 1 << 0,
  /// Its result is the same wherever it runs, even if it has no operands.
  TRAIT_SELF_CONTAINED = 1 << 1,
  /// Its regions are plain branches, loops or bodies, which run where the op does.
  TRAIT_PLAIN_REGIONS = 1 << 2,
  /// A structured op whose body and inputs may be changed.
  TRAIT_GENERIC = 1 << 3,
  /// It gives a loop counter of the structured op around it.
  TRAIT_LOOP_INDEX = 1 << 4,
  /// It has no result and no effect, but updates a tensor of the loop around it.
  TRAIT_UPDATES_LOOP = 1 << 5,
  /// The canonicaliser folds a cast of an initial value into this loop.
  TRAIT_ABSORBS_CASTS = 1 << 6,
  /// Its result is uninitialised.
  TRAIT_EMPTY = 1 << 7,
  /// It allocates a tensor. It declares no effects, so that two of them are never merged.
  TRAIT_ALLOCATES = 1 << 8,
  /// It stops the program unless its operand is true.
  TRAIT_ASSERTS = 1 << 9,
  /// It gives the bits of its operands another type.
  TRAIT_REINTERPRETS = 1 << 10,
  /// Once it is lowered, it writes into its first operand.
  TRAIT_WRITES_OPERAND = 1 << 11,
  /// It gives an extent of its first operand.
  TRAIT_GIVES_EXTENT = 1 << 12,
  /// It gives one element of its first operand.
  TRAIT_GIVES_ELEMENT = 1 << 13,
  /// Each element of its result comes from those at the same place, after broadcasting.
  TRAIT_ELEMENTWISE = 1 << 14,
  /// It costs more than a load.
  TRAIT_COSTLY = 1 << 15,
  /// No program can rely on the last bit of its result, as with a sum or exp.
  TRAIT_INEXACT = 1 << 16,
  /// It gives a buffer that no argument of its function can alias.
  TRAIT_NEW_BUFFER = 1 << 17,
  /// With `bufferShift`: each result is a view of the operand at its position, not only the first.
  TRAIT_VIEWS_EACH_OPERAND = 1 << 18,
  /// If it reads or writes an operand, it does so for one thread, and orders nothing else.
  TRAIT_PLAIN_ACCESS = 1 << 19,
  /// It may order memory between threads, whatever effects it declares.
  TRAIT_SYNCHRONISES = 1 << 20,
  /// These three say of an op that may be unregistered what MLIR's traits say of a registered one.
  /// A constant holds its value where its WeightForm says.
  TRAIT_CONSTANT = 1 << 21,
  TRAIT_TERMINATOR = 1 << 22,
  TRAIT_NO_EFFECT = 1 << 23,
  /// It has no effect, and gives something that is no tensor or number, such as a list of sizes.
  /// That is never stored. The op is copied into the scratch function of each op that uses it.
  TRAIT_INLINED = 1 << 24,
  /// It only repeats its first operand, which is known before it is lowered.
  TRAIT_BROADCASTS = 1 << 25,
  /// A linalg.contract with the same maps and `cast` computes the same.
  TRAIT_CONTRACTS = 1 << 26,
  /// It passes a value between a builtin type and a dialect's own. A fold ends before it.
  TRAIT_BRIDGES = 1 << 27,
  /// It is a function, though it may be unregistered.
  TRAIT_FUNCTION = 1 << 28,
  /// Its region runs once, when the module is loaded.
  TRAIT_INITIALIZER = 1 << 29,
  /// It cuts its first operand into tiles, and has the operands and attributes of linalg.pack.
  TRAIT_PACKS = 1 << 30,
} OpTrait;

/// How an op that computes nothing arranges the elements of its first operand.
typedef enum {
  COPY_NONE,
  /// The elements keep their row-major order.
  COPY_RESHAPE,
  /// The same, and dimensions are only cut or joined, even dynamic ones.
  COPY_REGROUP,
  /// Only the shape's type changes, or the element type to one with the same bits.
  COPY_RETYPE,
  COPY_SLICE,
  /// The kinds above are views. Those below give a new tensor.
  COPY_PERMUTE,
  /// Dimensions are repeated. Those whose extent is unchanged are untouched.
  COPY_TILE,
  /// Every element is one scalar.
  COPY_FILL,
  /// A conversion, which is a copy only if it is to the same type.
  COPY_CONVERT,
  /// A structured op that yields its first input. Its maps tell where the elements go.
  COPY_BY_MAPS,
  COPY_OTHER
} CopyKind;

/// What an op does to floats, for the rewrites that look into arithmetic.
typedef enum {
  ARITHMETIC_OTHER,
  ARITHMETIC_ADD,
  ARITHMETIC_SUBTRACT,
  ARITHMETIC_MULTIPLY,
  ARITHMETIC_DIVIDE,
  ARITHMETIC_NEGATE,
  ARITHMETIC_POWER,
  /// The same number in another type.
  ARITHMETIC_CONVERT,
  /// Greater or less.
  ARITHMETIC_COMPARE,
  ARITHMETIC_SELECT
} Arithmetic;

/// Where a convolution or matmul without indexing maps keeps its operands.
typedef struct {
  /// Operand positions, or -1: the factors that may be a filter, and what the sums start from.
  int factors[2], bias;
  /// The filter's dimensions that together are the result's last one. With none, each factor has
  /// the result's dimensions, apart from the one that it lacks.
  int firstChannel, numChannels, lacks[2];
  /// The attribute with the type of the sums, or null if that is the result's.
  const char *accumulator;
} Contraction;

/// These are defined by the interpreter, which the users of a row need not see.
struct BodyOp;
struct Call;
struct ScalarOp;

/// What a rule needs of the op's operands.
typedef enum {
  /// Every operand has a value, all of it initialised.
  READS_ELEMENTS,
  /// An operand may have uninitialised elements.
  MOVES_ELEMENTS,
  /// An operand may even be null, if its shape is not static either.
  READS_SHAPES
} OperandUse;

/// Evaluates an op on whole values.
typedef struct {
  bool (*run)(struct Call *call);
  OperandUse operandUse;
} Rule;

/// Evaluates an op on one element: an emitter from passes/eval/scalar, and what to give it.
typedef struct {
  int32_t (*emit)(struct ScalarOp *op);
  int opcode, parameter;
} ScalarRule;

typedef struct OpRow {
  /// A dialect's own row is named by its prefix, as in "tosa.", and comes last.
  const char *name;
  /// How it is evaluated. A row gives one of `rule`, `scalar` and `lowering`, or none if the op is
  /// a constant, a load of a global, a call or a structured op. The lookup then fills in `rule`,
  /// whose `run` stays null for an op that cannot be evaluated.
  Rule rule;
  ScalarRule scalar;
  const struct Lowering *lowering;
  /// The passes that lower it, or null if it decomposes itself.
  const char *pipeline;
  /// Filled in by the lookup, for an op that has no other rule: the user's lowering of its dialect.
  struct Converter *converter;
  /// For a dialect whose models may hold no op of another. Only the dialect's own row gives it.
  const struct ModelDialect *model;
  /// Unless REASON_NONE, the op is never folded, whatever it declares or is lowered to.
  Reason neverFolds;
  /// For a call that may be unregistered: the attribute that names the function.
  const char *callee;
  /// For a terminator with successors: the position of the one that it takes, given operand 0.
  intptr_t (*chooseSuccessor)(MlirOperation op, int64_t selector);
  /// For an op on scalars that has no `scalar`, such as a loop: emits it inside a body that runs on
  /// all points at once.
  Status (*compile)(struct BodyOp *op);
  /// For a branch or loop of which `shapes.flow` tells less, or nothing. Ask opFlow.
  const Flow *flow;
  /// For a slice at run-time offsets. If `operand` is the offset along a dimension of which it
  /// takes one layer, this gives the number of layers. Otherwise it gives 0.
  int64_t (*countLayers)(MlirOperation op, intptr_t operand);
  /// These tell apart the ops that share a rule or a lowering, which says what they mean.
  int parameter;
  const void *details;
  /// OpTrait bits.
  unsigned traits;
  CopyKind copy;
  /// For COPY_PERMUTE: the attribute that lists each result dimension's source.
  const char *permutation;
  /// Whether the result is the first operand's elements, in any order, and padding.
  bool pads;
  /// Whether the results are the same whatever the operand holds, because the op reads only a part
  /// of its shape that is static. Null if it reads every operand.
  bool (*isUnread)(MlirOperation op, intptr_t operand);
  /// If positive: the operands from here on must be inline constants, as a zero point must.
  int firstLiteral;
  /// Whether it may stop the program, given static shapes. By default, MLIR's word decides.
  bool (*mayTrap)(MlirOperation op);
  Arithmetic arithmetic;
  /// The same function of one number in the C library, or null.
  double (*function)(double);
  /// A bit for each operand in which the result has a jump, or an edge to its domain.
  unsigned sensitiveOperands;
  const Contraction *contraction;
  /// The ops from the operand back to a transpose, if the back end runs the op faster with them
  /// than on an argument that holds their result. The others are elementwise. An stb_ds array, or
  /// null.
  MlirOperation *(*fusedOps)(MlirOperation op, intptr_t operand);
  /// What one run of the op costs, where the fields above do not tell. Only a dialect's own row
  /// gives it. Ask workOf.
  struct Work (*work)(MlirOperation op);
  ShapeRule shapes;
  /// For a view of a buffer: how many bytes past the buffer it starts, or UNKNOWN_SHIFT.
  uint64_t (*bufferShift)(MlirOperation op);
  /// Filled in by the lookup.
  const PrerunOpDescriptor *descriptor;
} OpRow;

/// Rows can be looked up only between these calls, on the same thread and for ops of `context`. A
/// pair may nest in another, as when an embedder's callback runs a pass.
void opTableOpen(MlirContext context);
void opTableClose(void);

/// Comes before the first lookup. `option` is the text of `lower-with=`, which is checked here.
MUST_USE Status opTableBeginRun(MlirOperation module, const char *option,
                                const PrerunLowering *lowerings, intptr_t numLowerings);

/// The user's lowerings, as an stb_ds array.
struct Converter **opTableConverters(void);

/// The dialect that the module of this run must stay in, or null.
const struct ModelDialect *opTableModelDialect(void);

/// Null unless a run has begun.
struct ModelWeights *opTableWeights(void);

/// Never null, even for a null op. It lives until the table is closed.
const OpRow *opRowOf(MlirOperation op);

/// Adds the dialects that the rows' pipelines make ops of.
void opTableAddDependentDialects(MlirDialectRegistry registry);

/// Whether the op has any of these traits.
static inline bool opHas(MlirOperation op, unsigned traits) { return opRowOf(op)->traits & traits; }

/// Null unless the op is a branch or loop with regions.
static inline const Flow *opFlow(MlirOperation op) {
  return opRowOf(op)->flow ? opRowOf(op)->flow : opRowOf(op)->shapes.flow;
}

/// The public queries ask these two outside a run as well, and they then go by MLIR's trait alone.
/// The op may be null for the first. The value is null if the op has none.
bool opIsConstant(MlirOperation op);
MlirAttribute opConstantValue(MlirOperation op);

// For the rows.
enum { UNKNOWN_SHIFT = 1 };
uint64_t unknownShift(MlirOperation op);
bool operandHasStaticShape(MlirOperation op, intptr_t operand);
/// The first region if the condition holds, and otherwise the second.
static inline int chooseBranch(__attribute__((unused)) MlirOperation op, int64_t condition) {
  return condition ? 0 : 1;
}
bool alwaysMayTrap(MlirOperation op);
bool neverTraps(MlirOperation op);
/// Unless operand 1 is a positive literal.
bool mayDivideByZero(MlirOperation op);
/// False unless the value is a constant integer of at most 64 bits, or a splat of one.
bool readLiteralInteger(MlirValue value, int64_t *number);

#endif // PRERUN_OPS_TABLE_H
