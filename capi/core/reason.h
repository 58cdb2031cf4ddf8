// Why an op that depends only on constants is left in the IR.

#ifndef PRERUN_CORE_REASON_H
#define PRERUN_CORE_REASON_H

/// Each row is a name, the key in the JSON report, and the words in the table.
#define FOR_EACH_REASON(ROW)                                                                       \
  ROW(NONE, "none", "")                                                                            \
  ROW(UNSUPPORTED_OP, "unsupported-op", "the evaluator does not know the op")                      \
  ROW(UNKNOWN_OP, "unknown-op", "its inputs are constant, but Prerun does not know what it does")  \
  ROW(UNSUPPORTED_TYPE, "unsupported-type", "the evaluator does not know the type")                \
  ROW(NO_CONVERSION, "no-conversion", "the op has no lowering, or its lowering fails")             \
  ROW(FAULTY_CONVERSION, "faulty-conversion", "upstream lowers this form of the op wrongly")       \
  ROW(UNSPECIFIED, "unspecified", "the op's definition leaves this result to the back end")        \
  ROW(EFFECT, "effect", "it has an effect, or need not give the same each time")                   \
  ROW(BARRIER, "barrier", "it is there to keep a compiler from folding")                           \
  ROW(SHARDED, "sharded", "its result depends on the device, or is spread over devices")           \
  ROW(KERNEL_FAILED, "kernel-failed", "the op's kernel failed")                                    \
  ROW(ELIDED, "elided", "a weight is elided")                                                      \
  ROW(NO_VALUE, "no-value", "a weight has no value until run time")                                \
  ROW(FOREIGN_PARAMETER, "foreign-parameter", "a weight is another tool's parameter")              \
  ROW(DIVISION, "division", "division by zero, or one that overflows")                             \
  ROW(POISON, "poison", "the result is undefined")                                                 \
  ROW(OUT_OF_RANGE, "out-of-range", "an index or size is out of range")                            \
  ROW(UNINITIALISED, "uninitialised", "an element is uninitialised")                               \
  ROW(ASSERTION, "assertion", "an assertion fails")                                                \
  ROW(WORK, "max-work", "it takes more than max-work")                                             \
  ROW(MEMORY, "memory", "there is not enough memory")                                              \
  ROW(LIMIT, "limit", "the rank or the nesting is past the limit")                                 \
  ROW(INPUT_STAYED, "input-stayed", "an input could not be evaluated")                             \
  ROW(IN_PLACE, "in-place", "bufferization needs the result in its destination")                   \
  ROW(BACK_END, "back-end", "the back end fuses it into its user, which is slower without it")     \
  ROW(FOLDABLE, "foldable", "it can be evaluated now, so it is not hoisted")                       \
  ROW(GUARDED, "guarded", "it might trap, and is guarded")                                         \
  ROW(PLACE, "place", "nothing is hoisted from where it is")                                       \
  ROW(CALLERS, "callers", "the function's callers may pass different weights")                     \
  ROW(CALLEE, "callee", "its weight is passed to or from a function that cannot be specialised")   \
  ROW(CODE_SIZE, "code-size", "it would add more code than the limit allows")                      \
  ROW(LAYER, "layer", "it works on a run-time slice of a weight, and cannot move ahead of it")     \
  ROW(LITERAL, "literal", "it gives an operand that must be a compile-time constant")              \
  ROW(NO_GLOBAL, "no-global", "no global can have its type")                                       \
  ROW(VIEW, "view", "a view is not worth storing")                                                 \
  ROW(FILL, "fill", "a fill is not worth storing")                                                 \
  ROW(BROADCAST, "broadcast", "a broadcast is not worth storing")                                  \
  ROW(WIDENING, "widening", "it would store a narrow weight in wider elements")                    \
  ROW(GROWTH, "max-growth", "it would grow the model past max-growth")                             \
  ROW(OTHER_USER, "other-user", "the convolution or matmul has another user")                      \
  ROW(NO_FILTER, "no-filter", "no constant filter and bias of this type have the channel")         \
  ROW(PRECISION, "precision", "absorbing it would lose digits that it keeps")                      \
  ROW(SENSITIVE, "sensitive", "it feeds an op that a last bit can change, such as a floor")        \
  ROW(RANGE, "range", "a number is not finite, or would overflow or underflow")

typedef enum {
#define ROW(name, key, words) REASON_##name,
  FOR_EACH_REASON(ROW)
#undef ROW
      NUM_REASONS
} Reason;

#endif // PRERUN_CORE_REASON_H
