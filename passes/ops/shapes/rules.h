// How each op's results follow from its operands, and which types it then needs those to have.

#ifndef PRERUN_OPS_SHAPES_RULES_H
#define PRERUN_OPS_SHAPES_RULES_H

#include "passes/ops/shapes/facts.h"

/// What the rewrite does with an op, once its operands have the types that it wants.
typedef enum {
  ACTION_KEEP,
  /// Its results take the types of their facts.
  ACTION_RETYPE,
  /// A tensor.cast, which stays for the users that need its type.
  ACTION_CAST,
  /// With this one and those below, the op goes. Its results are its operands from `choice` on.
  ACTION_FORWARD,
  /// It reads no element, so a tensor.empty takes its place, or for a pad a fill.
  ACTION_REPLACE,
  /// Region `choice` takes its place.
  ACTION_INLINE,
  /// It is sure to succeed, and its results are known.
  ACTION_ERASE
} Action;

typedef enum {
  PROBLEM_NONE,
  /// The op's verifier refuses the exact types, which may still have run.
  PROBLEM_REFUSED,
  /// The op cannot run on these shapes.
  PROBLEM_CONTRADICTION,
  /// As above, and there is no valid IR to leave.
  PROBLEM_FATAL
} Problem;

typedef struct {
  Action action;
  int choice;
  Problem problem;
  /// What the problem is. Owned.
  char *message;
  /// Set along with a problem.
  bool hasEmptyOperand;
} Decision;

typedef struct ShapeRule ShapeRule;

/// One op, as a rule sees it. A rule starts from declared types and ACTION_KEEP.
typedef struct {
  MlirOperation op;
  const ShapeRule *rule;
  int numOperands, numResults;
  const Fact *operands;
  MlirType *wanted;
  Fact *results;
  Decision *decision;
  /// The bits of `index` under the module's data layout.
  int64_t indexWidth;
  /// Set by a rule that has checked all that the op's verifier would, which saves asking it.
  bool isSureToVerify;
} Site;

/// Where an op has operands for the dynamic extents of a tensor, which go when those turn static.
typedef struct {
  /// The operand segment that holds them, or -1 if they are all the operands from `first` on.
  int segment, first;
  /// The attribute that lists static and dynamic sizes together, or null.
  const char *attribute;
  /// Whether that list is of the tensor's last dimensions alone, as one of tile sizes is.
  bool listsLastDimensions;
  /// Whether the tensor is operand 0 and not the result.
  bool describesOperand;
} SizeOperands;

typedef enum { ROUNDS_NONE, ROUNDS_UNKNOWN, ROUNDS_SOME } Rounds;

/// How values pass between an op and its regions. Each mask has bit i for region i, and applies to
/// the last of its arguments, or of its terminator's operands.
typedef struct {
  /// The op's last operands, and what the regions in `loopFrom` yield, go to those in `enterTo`.
  unsigned enterTo, loopFrom;
  /// What the regions in `exitFrom` yield goes to the results, and to those in `exitTo`. With no
  /// such region the results are what entered.
  unsigned exitFrom, exitTo;
  /// The first region runs whenever the op does, a loop's bounds allowing.
  bool runsFirstRegion;
  /// The regions update tensors that they do not yield.
  bool updatesInPlace;
  /// The canonicaliser folds a cast of an initial value into the loop, as if no round changed its
  /// shape.
  bool absorbsCasts;
  /// The region that operand 0 selects. May be null.
  int (*choose)(MlirOperation op, int64_t selector);
  /// Whether a loop runs, given its first two operands. May be null.
  Rounds (*rounds)(MlirOperation op, int64_t from, int64_t to);
} Flow;

struct ShapeRule {
  const char *name;
  /// Asked only where an operand or a result is declared dynamic.
  void (*inferShapes)(Site *site);
  void (*inferValues)(Site *site);
  const SizeOperands *sizes;
  const Flow *flow;
  /// Computes a dynamic extent of the result without the op. May be null.
  MlirValue (*emitResultExtent)(MlirOperation op, const MlirValue *operands, int dimension);
  /// Whether it joins its operands, and so does without the empty ones.
  bool isConcat;
  /// Whether it stays where its result is empty.
  bool allowsEmpty;
  /// Whether a refusal of the exact types is worth reporting.
  bool isStrict;
  bool isConstant;
};

/// The same for every op of one name.
ShapeRule findShapeRule(MlirOperation op);

/// Fills in the site's wanted types, results and decision.
void applyShapeRule(Site *site);

static inline PartialShape operandShape(const Site *site, int operand) {
  return tensorShape(site->operands[operand].type);
}

/// For rules. Each of those that returns a bool returns false after a contradiction.
PRINTF_LIKE(2) bool contradict(Site *site, const char *format, ...);
void acceptOperands(Site *site);
void forwardOperands(Site *site, int first);
bool refineResult(Site *site, int result, const PartialShape *shape);
void wantShape(Site *site, int operand, const PartialShape *shape);

/// `size` may be NO_INTEGER.
bool mergeSize(Site *site, PartialShape *shape, int dimension, int64_t size);

/// Merges what is known of the site's size operands into the shape of the tensor that they
/// describe.
bool mergeSizeOperands(Site *site, PartialShape *shape);

/// The rows of the table, in tensor_rules.c, value_rules.c and control_flow.c. Each list ends with
/// a null name.
extern const ShapeRule tensorShapeRules[], shapeArithmeticRules[], shapeFlowRules[];

/// For tensor.concat and tosa.concat.
int concatAxis(MlirOperation op);

/// For linalg.pack and linalg.unpack.
void inferPacking(Site *site);

/// The rules for ops that no row names.
void inferStructured(Site *site);
void inferSameShape(Site *site);
void inferFromDestination(Site *site);
void inferByInterface(Site *site);
void inferTypesByDescriptor(Site *site);
void inferValuesByDescriptor(Site *site);
void inferConstant(Site *site);
void inferByFolder(Site *site);

/// The present type of the tensor that the sizes describe.
MlirType sizedType(MlirOperation op, const SizeOperands *sizes);

/// The size operands of `op`: the first one's position, and the dimension of `declared` that each
/// gives. Returns how many there are.
int findSizeOperands(MlirOperation op, const SizeOperands *sizes, MlirType declared, int *first,
                     int *dimensions);

/// Drops the size operands that the tensor, once `declared`, has no more need for.
void dropStaticSizes(MlirOperation op, const SizeOperands *sizes, MlirType declared);

#endif // PRERUN_OPS_SHAPES_RULES_H
