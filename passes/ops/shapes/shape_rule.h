// The part of an op's row that shape refinement reads.

#ifndef PRERUN_OPS_SHAPES_SHAPE_RULE_H
#define PRERUN_OPS_SHAPES_SHAPE_RULE_H

#include "capi/core/ir.h"

typedef struct Site Site;
typedef void Inference(Site *site);
typedef MlirValue ExtentEmitter(MlirOperation op, const MlirValue *operands, int dimension);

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

enum { FIRST_REGION = 1, SECOND_REGION = 2 };
#define EVERY_REGION (~0U)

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
  /// The region that operand 0 selects. May be null.
  int (*choose)(MlirOperation op, int64_t selector);
  /// Whether a loop runs, given its first two operands. May be null.
  Rounds (*rounds)(MlirOperation op, int64_t from, int64_t to);
} Flow;

typedef struct {
  /// Asked only where an operand or a result is declared dynamic.
  Inference *inferShapes;
  Inference *inferValues;
  const SizeOperands *sizes;
  const Flow *flow;
  /// Computes a dynamic extent of the result without the op. May be null.
  ExtentEmitter *emitResultExtent;
  /// Whether it joins its operands, and so does without the empty ones.
  bool isConcat;
  /// Whether it stays where its result is empty.
  bool allowsEmpty;
  /// Whether to report it when the op does not accept the exact types.
  bool isStrict;
  bool isConstant;
} ShapeRule;

/// Fills the gaps of a written rule from the op's traits and interfaces.
void completeShapeRule(MlirOperation op, bool isFrontEnd, bool hasDescriptor, ShapeRule *rule);

#endif // PRERUN_OPS_SHAPES_SHAPE_RULE_H
