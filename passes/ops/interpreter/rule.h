// What the rules that evaluate each op share.

#ifndef PRERUN_OPS_INTERPRETER_RULE_H
#define PRERUN_OPS_INTERPRETER_RULE_H

#include "passes/eval/lazy/views.h"
#include "passes/eval/scalar/emitters.h"
#include "passes/ops/interpreter/evaluator.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/roles.h"

/// One op, while its rule runs. The rule gives each result a reference.
typedef struct Call {
  Evaluator *evaluator;
  Engine *engine;
  MlirOperation op;
  const OpRow *row;
  int numOperands, numResults;
  Value **operands, **results;
  /// As in Nest.
  bool mayDeferChecks;
  /// The function that the op was lowered to, once runConverted has it.
  MlirOperation lowered;
} Call;

typedef bool Runner(Call *call);

/// The rules that an op gets from its traits, its interfaces or the rest of its row.
Runner runConstant, runGlobalLoad, runDescribed, runCallee, runStructured, runElementwise,
    runConverted, runInlined;

typedef struct {
  MlirValue key;
  Value *value;
} Binding;

struct Evaluator {
  Engine engine;
  BridgeSymbolCache *symbols;
  /// The stb_ds map of the function that is running.
  Binding *bindings;

  ConversionCache *conversions;
  /// Regions that are running, and how many of them are loops or calls.
  int depth, repeats;
  /// The width of `index` in the data layout of the function that is running.
  int indexBits;
  /// The loop counters of the structured op that is running one point at a time.
  const int64_t *point;
  /// The value that will only be stored, or null.
  MlirValue onlyStored;
  /// The function that the last op given to evaluatorRun was lowered to, or null.
  MlirOperation lowered;
  /// Zero outside evaluatorCall.
  EvaluatorHost host;
};

enum { MAX_DEPTH = 256 };

/// The width of `index` where `op` is. One that the evaluator cannot hold is past HELD_INDEX_BITS.
int indexBitsAt(MlirOperation op);

/// Releases each, and frees the array.
void freeValues(Value **values, intptr_t count);

/// A call whose operands and results are all null. They are one array, which endCall frees.
Call beginCall(Evaluator *evaluator, MlirOperation op);
static inline void endCall(Call *call) {
  freeValues(call->operands, call->numOperands + call->numResults);
}

/// Evaluates one op on the current budget, and binds its results.
bool runOp(Evaluator *evaluator, MlirOperation op);

/// Runs a region on `arguments` up to the op that leaves it, and returns that op, or null on
/// failure. Its values stay bound until leaveRegion, which is called in either case.
MlirOperation enterRegion(Evaluator *evaluator, MlirRegion region, Value *const *arguments);
void leaveRegion(Evaluator *evaluator, MlirRegion region);

/// Runs a region, and gives `results` a reference to each operand of the op that leaves it.
bool runRegion(Evaluator *evaluator, MlirRegion region, Value *const *arguments, Value **results);

/// runRegion on the body of a function, which sees none of the caller's values.
bool runFunction(Evaluator *evaluator, MlirOperation function, Value *const *arguments,
                 Value **results);

/// A reference to what is bound to `key`, or else to an uninitialised value of its static shape.
/// Null if it has neither.
Value *takeValue(Evaluator *evaluator, MlirValue key);

/// References to the operands of `op`. On failure the caller releases those that were taken.
bool takeOperands(Evaluator *evaluator, MlirOperation op, OperandUse use, Value **operands);

/// Releases each, and sets it to null.
void releaseValues(Value **values, intptr_t count);

/// The shape of a ranked tensor or scalar type, whose dynamic extents stay negative.
bool shapeOfType(Engine *engine, MlirType type, Shape *shape);

/// The static shape of result 0, with the operands from `firstSize` on as its dynamic extents.
bool resultShape(Call *call, int firstSize, Shape *shape);

/// Gives operand 0 as the result, in a shape that must have as many elements.
bool reshapeTo(Call *call, const Shape *shape);

/// Operand `i`, a scalar integer, sign-extended.
int64_t operandInteger(const Call *call, int i);

/// Reads a dense i64 array whose dynamic entries come from the operands at `*next`, which it
/// advances. Returns its length, or -1 past PRERUN_MAX_RANK.
int readMixedList(const Call *call, const char *attribute, int *next, int64_t *list);

/// Reads the offsets, sizes and strides of a slice op, whose dynamic ones start at `first`.
bool readSlice(Call *call, int first, Slice *slice);

/// The value of an affine expression, whose symbols follow its `numDimensions` in `inputs`.
bool evaluateAffine(Evaluator *evaluator, MlirAffineExpr expression, const int64_t *inputs,
                    intptr_t numInputs, intptr_t numDimensions, int64_t *result);

static inline Element operandElement(const Call *call, int i) {
  return elementOf(operandType(call->op, i));
}

static inline Element resultElement(const Call *call) { return elementOf(resultType(call->op, 0)); }

static inline bool setResult(Call *call, Value *value) {
  return (call->results[0] = value) != NULL;
}

#endif // PRERUN_OPS_INTERPRETER_RULE_H
