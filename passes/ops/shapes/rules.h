// How each op's results follow from its operands, and which types it then needs those to have.

#ifndef PRERUN_OPS_SHAPES_RULES_H
#define PRERUN_OPS_SHAPES_RULES_H

#include "passes/ops/shapes/facts.h"
#include "passes/ops/table.h"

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

/// One op, as a rule sees it. A rule starts from declared types and ACTION_KEEP.
struct Site {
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
};

/// Fills in the site's wanted types, results and decision.
void applyShapeRule(Site *site);

static inline PartialShape operandShape(const Site *site, int operand) {
  return tensorShape(site->operands[operand].type);
}

static inline MlirValue emitSum(MlirOperation anchor, MlirValue a, MlirValue b) {
  return emitBefore(anchor, "arith.addi", 2, (MlirValue[]){a, b}, mlirValueGetType(a), NULL);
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

/// The present type of the tensor that the sizes describe.
MlirType sizedType(MlirOperation op, const SizeOperands *sizes);

/// The size operands of `op`: the first one's position, and the dimension of `declared` that each
/// gives. Returns how many there are.
int findSizeOperands(MlirOperation op, const SizeOperands *sizes, MlirType declared, int *first,
                     int *dimensions);

/// Drops the size operands that the tensor, once `declared`, has no more need for.
void dropStaticSizes(MlirOperation op, const SizeOperands *sizes, MlirType declared);

#endif // PRERUN_OPS_SHAPES_RULES_H
