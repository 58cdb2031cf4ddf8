// Recognises an op that sums products with a constant filter, and finds where a channel of its
// result lies in that filter and in its bias.

#ifndef PRERUN_ABSORB_PRODUCER_H
#define PRERUN_ABSORB_PRODUCER_H

#include "passes/plan/rewrite/broadcast_source.h"

typedef struct {
  MlirOperation op;
  /// The positions of the two operands that are multiplied.
  int factors[2];
  /// The position of the operand that the sums start from, or -1.
  int bias;
  /// The type in which it adds.
  MlirType sums;
} Producer;

/// Any linalg op whose body adds a product to its destination, and TOSA's convolutions and matmul.
bool readProducer(Rewriter *rewriter, MlirOperation op, Producer *producer);

/// An operand that can take a scale.
typedef struct {
  int operand;
  /// The filter may be a broadcast of the weights.
  BroadcastSource weights;
  /// The channel, among the filter's dimensions. All of them are axes of `weights.inValue`.
  Axes channel;
} Filter;

/// `channel` is among the result's dimensions. False unless a constant factor has that channel, and
/// the result's element type or, for f32, a half-precision one.
bool findFilter(Rewriter *rewriter, const Producer *producer, const Axes *channel, Filter *filter);

/// Whether the filter is in half precision, and the result in f32.
bool filterIsNarrow(const Producer *producer, const Filter *filter);

/// Whether such a filter could be replaced by one in f32. TOSA wants both factors in one type.
bool canWidenFilter(const Producer *producer, const Filter *filter);

/// `value` has the filter's type, or is in f32 where canWidenFilter allows that.
void producerSetFilter(Rewriter *rewriter, const Producer *producer, const Filter *filter,
                       MlirValue value);

/// Moves `channel` from the result's dimensions to those of the bias.
bool axesIntoBias(const Producer *producer, Axes *channel);

#endif // PRERUN_ABSORB_PRODUCER_H
