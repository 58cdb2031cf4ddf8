// What refinement knows of one value: its type, and the numbers that it holds if it may serve as a
// size or a shape. MLIR's uniquing makes facts small, and equal ones identical.

#ifndef PRERUN_OPS_SHAPES_FACTS_H
#define PRERUN_OPS_SHAPES_FACTS_H

#include "dialect/ts/ts.h"

typedef struct {
  /// The declared type, or a more exact one.
  MlirType type;
  /// The constant, if all of it is known.
  MlirAttribute value;
  /// Otherwise, the known part of a `ts` shape or of a list of integers. May be null.
  MlirAttribute part;
  /// Whether a shape went into the value. Only such values are ours to fold.
  bool isFromShape;
} Fact;

/// The elements of an integer scalar, a short 0-D or 1-D integer tensor, or a !tosa.shape.
typedef struct {
  int count;
  int64_t items[MAX_SHAPE_RANK];
} Integers;

/// An item that is not known. Unlike an extent, an integer may be -1.
#define NO_INTEGER INT64_MIN

/// A tensor type whose rank is within the limit.
bool typeIsRefinable(MlirType type);

static inline bool typeIsDynamic(MlirType type) {
  return !typeHasStaticShape(type) && mlirTypeIsATensor(type);
}

/// Whether the type is a tensor with a static extent of zero.
bool typeIsEmpty(MlirType type);

/// An empty tensor's type, with `?` for each zero.
MlirType typeWithDynamicZeros(MlirType type);

/// Whether the type is one that `Integers` stands for.
bool typeHoldsIntegers(MlirType type);

static inline Fact factOfType(MlirType type) { return (Fact){.type = type}; }

/// Keeps `value` only if it is of a kind that refinement follows.
Fact factOfConstant(MlirType type, MlirAttribute value);

bool factsEqual(const Fact *a, const Fact *b);

/// What holds of a value of which either holds.
void factJoin(Fact *fact, const Fact *other);

/// Makes `fact` one of a value of type `declared`. False if the two conflict.
bool factConform(Fact *fact, MlirType declared);

/// NO_INTEGER unless the value is a known integer scalar.
int64_t factInteger(const Fact *fact);

/// False if not even the count is known.
bool factIntegers(const Fact *fact, Integers *integers);

/// Does nothing unless the fact's type holds that many integers.
void factSetIntegers(Fact *fact, const Integers *integers);
void factSetInteger(Fact *fact, int64_t value);

/// The shape that a `ts` value holds, or that a tensor has, as far as it is known.
PartialShape factShape(const Fact *fact);

/// For a `ts` value, of which nothing is said where `known` is unknown.
void factSetShapeValue(Fact *fact, const PartialShape *known);

/// A detached op that is the fact's constant.
MlirOperation factMaterialize(const Fact *fact, MlirLocation location);

#endif // PRERUN_OPS_SHAPES_FACTS_H
