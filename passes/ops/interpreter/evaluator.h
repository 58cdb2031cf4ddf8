// Evaluates ops whose inputs are known, without changing the IR.

#ifndef PRERUN_OPS_INTERPRETER_EVALUATOR_H
#define PRERUN_OPS_INTERPRETER_EVALUATOR_H

#include "capi/bridge/queries.h"
#include "passes/eval/lazy/value.h"
#include "passes/ops/table.h"

typedef struct Evaluator Evaluator;

/// The ops that upstream has lowered, which is slow. Evaluators may share one, in turn.
typedef struct ConversionCache ConversionCache;
ConversionCache *conversionCacheCreate(void);
void conversionCacheDestroy(ConversionCache *cache);

/// Used from one thread. `symbols` and `conversions` are borrowed.
Evaluator *evaluatorCreate(MlirContext context, BridgeSymbolCache *symbols,
                           ConversionCache *conversions, EngineLimits limits);
void evaluatorDestroy(Evaluator *evaluator);

Engine *evaluatorEngine(Evaluator *evaluator);

/// Adds the dialects that evaluation loads.
void evaluatorAddDependentDialects(MlirDialectRegistry registry);

/// Lent until `key` is bound again or forgotten. Null if it is not bound.
Value *evaluatorLookup(Evaluator *evaluator, MlirValue key);

/// Takes over the caller's reference.
void evaluatorBind(Evaluator *evaluator, MlirValue key, Value *value);
void evaluatorForget(Evaluator *evaluator, MlirValue key);

/// Evaluates `op`, which has no effects, on a fresh budget, and binds its results. An input that is
/// not bound counts as uninitialised. Only malformed input is an error.
MUST_USE Status evaluatorRun(Evaluator *evaluator, MlirOperation op);

/// The same for an op whose one result no other op will read. It may succeed before its
/// requirements are checked; materialiseResults then checks them.
MUST_USE Status evaluatorRunToStore(Evaluator *evaluator, MlirOperation op);

/// Sees each op whose operands have been taken, and runs it, by its rule or in a way of its own.
typedef struct {
  bool (*run)(struct Call *call, void *userData);
  void *userData;
} EvaluatorHost;

/// An op that leaves the function or initializer, with its results as operands. Null if there is
/// none, or if several disagree on the count.
MlirOperation findExit(MlirOperation function);

/// Runs a function that has an exit. The host supplies what the ops' rules lack, such as effects.
/// On failure the caller releases the results.
MUST_USE Status evaluatorCall(Evaluator *evaluator, MlirOperation function, Value *const *arguments,
                              Value **results, EvaluatorHost host);

/// How `op`, which was the last to be evaluated, arranges its first operand. If its row does not
/// say, this is read from the function that it was lowered to. Nothing more is lowered.
CopyKind evaluatorCopyKind(const Evaluator *evaluator, MlirOperation op);

#endif // PRERUN_OPS_INTERPRETER_EVALUATOR_H
