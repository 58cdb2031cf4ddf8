// Finds runs of float additions, subtractions, multiplications and divisions by constants, whether
// they are ops on tensors or lie in the bodies of linalg.generic ops, with copies between them.

#ifndef PRERUN_ABSORB_CHAIN_H
#define PRERUN_ABSORB_CHAIN_H

#include "passes/ops/roles.h"
#include "passes/plan/rewrite/broadcast_source.h"
#include "passes/plan/rewrite/scalars.h"
#include "passes/transforms/absorb/casts.h"

/// What a link does to x, with its term t.
typedef enum {
  LINK_ADD = ARITHMETIC_ADD,
  LINK_SUBTRACT = ARITHMETIC_SUBTRACT,
  LINK_MULTIPLY = ARITHMETIC_MULTIPLY,
  LINK_DIVIDE = ARITHMETIC_DIVIDE,
  /// It has no term.
  LINK_NEGATE = ARITHMETIC_NEGATE,
  /// t - x
  LINK_SUBTRACT_FROM
} LinkKind;

typedef struct {
  MlirOperation op;
  LinkKind kind;
  /// The position of x among the op's operands.
  int operand;
  /// As the op takes it.
  MlirValue term;
  /// Its source is null if the body around the op computes the term.
  BroadcastSource broadcast;
} Link;

typedef enum {
  /// Through a copy, or a link on tensors.
  HOP_COPY,
  HOP_LINK,
  /// Through a cast on tensors, before the first link.
  HOP_CAST,
  /// From an input of a linalg.generic to its loops, and from these to its result.
  HOP_ENTER,
  HOP_LEAVE
} HopKind;

typedef struct {
  HopKind kind;
  MlirOperation op;
  /// For entering and leaving.
  MlirAffineMap map;
} Hop;

/// Nothing but the chain reads the elements of a value within it. All of it is in one block.
typedef struct {
  /// stb_ds arrays. The hops lead from `start` to the last link.
  Link *links;
  Hop *hops;
  /// The earliest tensor from which only copies and casts lead to the first link. Null if there is
  /// none.
  MlirValue start;
  /// The half-precision type that those casts go to or from, or null.
  MlirType half;
  /// The cast between f32 and half precision that alone reads the last link's result, or null.
  MlirOperation finalCast;
  /// Whether other ops read `start` too.
  bool isStartShared;
  /// The op in the block that is, or holds, the last link.
  MlirOperation end;
  /// Where the terms that are not uniform vary, as the last link sees them.
  Axes channel;
  /// Whether a link on other axes follows, or a cast that another chain may lie behind.
  bool isCutShort;
} Chain;

/// In the order of their first links, as an stb_ds array. No link has its result in `excluded`.
Chain *findChains(Rewriter *rewriter, ValueSet **excluded);
void chainDestroy(Chain *chain);

/// The channel as `start` has it. False if it does not get there.
bool chainChannelAtStart(const Chain *chain, Axes *channel);

/// Whether an op takes a value only for its shape.
bool usesOnlyShape(MlirOpOperand use);

/// The one use that reads the value's elements, or null.
MlirOpOperand soleReader(MlirValue value);

/// The cast between f32 and half precision that alone reads the value, after any copies. Null if
/// there is none.
MlirOperation findNextCast(Rewriter *rewriter, MlirValue value);

/// Whether the value has the half-precision type, or gets it from its next cast, which may be null.
static inline bool isRoundedTo(MlirValue value, MlirOperation nextCast, MlirType half) {
  return mlirTypeEqual(elementTypeOf(mlirValueGetType(value)), half) ||
         (isCastToHalf(nextCast) && mlirTypeEqual(halfTypeOfCast(nextCast), half));
}

static inline MlirType elementOfChain(const Chain *chain) {
  return elementTypeOf(resultType(chain->links->op, 0));
}
static inline bool linkIsScalar(const Link *link) {
  return !mlirTypeIsAShaped(resultType(link->op, 0));
}
static inline bool linkScales(const Link *link) {
  return link->kind != LINK_ADD && link->kind != LINK_SUBTRACT;
}
static inline bool linkShifts(const Link *link) {
  return !linkScales(link) || link->kind == LINK_SUBTRACT_FROM;
}

#endif // PRERUN_ABSORB_CHAIN_H
