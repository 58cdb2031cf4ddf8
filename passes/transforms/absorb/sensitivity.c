// The search goes backwards from each sensitive op, through arithmetic, copies, memory and calls.
// It stops at a sum and at a function such as exp, since no program can rely on their last bit. So
// in floor(max(y, 0) * 255) it finds y, and in 1 / (1 + exp(-y)) it does not.

#include "passes/transforms/absorb/sensitivity.h"

#include "capi/core/functions.h"
#include "passes/analysis/call_graph.h"
#include "passes/ops/roles.h"
#include "passes/transforms/absorb/chain.h"
#include "passes/transforms/absorb/numbers.h"

#include <math.h>

typedef struct {
  Rewriter *rewriter;
  ValueSet *found;
  MlirValue *pending;
  /// The ops that control flow has been followed into.
  struct {
    MlirOperation key;
  } *entered;
  CallGraph calls;
} SensitivitySearch;

static bool isFloat(MlirType type) { return mlirTypeIsAFloat(elementTypeOf(type)); }

/// The operand for an argument of a linalg body, and any other value itself.
static MlirValue outsideBody(MlirValue value) {
  MlirOperation parent = mlirBlockGetParentOperation(blockOfValue(value));
  return mlirValueIsABlockArgument(value) && bridgeOpIsStructured(parent)
             ? mlirOperationGetOperand(parent, mlirBlockArgumentGetArgNumber(value))
             : value;
}

/// The earliest value that gives the same numbers, in or out of linalg bodies and before casts.
static MlirValue sourceOf(MlirValue value) {
  enum { MOST_STEPS = 8 };
  for (int step = 0; step < MOST_STEPS; ++step) {
    value = outsideBody(value);
    MlirOperation op = definingOp(value);
    Structure structure;
    if (opRowOf(op)->arithmetic == ARITHMETIC_CONVERT)
      value = mlirOperationGetOperand(op, 0);
    else if (!mlirOperationIsNull(op) && mlirOperationGetNumResults(op) == 1 &&
             readStructure(op, &structure) && isElementwise(&structure))
      value = yieldedValue(&structure);
    else
      break;
  }
  return value;
}

/// What `value` is when `x`, which may be null, is `number`. NaN if that is not known.
static double valueAt(Rewriter *rewriter, MlirValue value, MlirValue x, double number, int depth) {
  enum { DEEPEST = 6 };
  BroadcastSource broadcast;
  value = sourceOf(value);
  MlirOperation op = definingOp(value);
  if (mlirValueEqual(value, x))
    return number;
  double uniform = findNarrowestBroadcastSource(rewriter, value, &broadcast)
                       ? uniformFloat(rewriter, broadcast.source)
                       : (double)NAN;
  if (!isnan(uniform))
    return uniform;
  const OpRow *row = opRowOf(op);
  Arithmetic kind = row->arithmetic;
  if (depth == DEEPEST || (!row->function && (!kind || kind > ARITHMETIC_NEGATE)))
    return NAN;
  double a = valueAt(rewriter, mlirOperationGetOperand(op, 0), x, number, depth + 1);
  if (row->function || kind == ARITHMETIC_NEGATE)
    return row->function ? row->function(a) : -a;
  double b = valueAt(rewriter, mlirOperationGetOperand(op, 1), x, number, depth + 1);
  // A slope need not be known at zero.
  if (kind == ARITHMETIC_MULTIPLY)
    return a == 0 || b == 0 ? 0 : a * b;
  return kind == ARITHMETIC_ADD ? a + b : kind == ARITHMETIC_SUBTRACT ? a - b : a / b;
}

static double uniformNumber(Rewriter *rewriter, MlirValue value) {
  return valueAt(rewriter, value, (MlirValue){NULL}, 0, 0);
}

/// Whether both arms of the select are the same where `x` meets the threshold.
static bool isContinuous(Rewriter *rewriter, MlirOperation select, MlirValue x,
                         MlirValue threshold) {
  MlirValue first = mlirOperationGetOperand(select, 1), second = mlirOperationGetOperand(select, 2);
  x = sourceOf(x);
  if (mlirValueEqual(sourceOf(first), x) && mlirValueEqual(sourceOf(second), sourceOf(threshold)))
    return true;
  double number = uniformNumber(rewriter, threshold);
  double a = valueAt(rewriter, first, x, number, 0), b = valueAt(rewriter, second, x, number, 0);
  // The arms of a softplus differ by less than f32 can tell.
  return fabs(a - b) <= fabs(a) * 0x1p-24;
}

/// Such as the index that a softmax finds along with its maximum.
static bool isYieldedInVain(MlirValue value) {
  FOR_EACH_USE (use, value) {
    MlirOperation user = mlirOpOperandGetOwner(use), parent = mlirOperationGetParentOperation(user);
    intptr_t n = mlirOpOperandGetOperandNumber(use);
    if (!opIsBodyYield(user) || n >= mlirOperationGetNumResults(parent) ||
        valueIsUsed(mlirOperationGetResult(parent, n)))
      return false;
  }
  return true;
}

/// Exporters spell a ReLU, a maximum or a clamp as a comparison and a select that has no jump.
static bool onlyClamps(Rewriter *rewriter, MlirOperation comparison, MlirValue condition,
                       int depth) {
  enum { MOST_STEPS = 4 };
  MlirValue a = mlirOperationGetOperand(comparison, 0), b = mlirOperationGetOperand(comparison, 1);
  FOR_EACH_USE (use, condition) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    intptr_t n = mlirOpOperandGetOperandNumber(use);
    if (opRowOf(user)->arithmetic == ARITHMETIC_SELECT && n == 0 &&
        (isContinuous(rewriter, user, a, b) || isContinuous(rewriter, user, b, a) ||
         (!mlirTypeIsAFloat(resultType(user, 0)) &&
          isYieldedInVain(mlirOperationGetResult(user, 0)))))
      continue;
    MlirOperation parent = mlirOperationGetParentOperation(user);
    MlirValue next = {NULL};
    if (opIsBodyYield(user) && n < mlirOperationGetNumResults(parent))
      next = mlirOperationGetResult(parent, n);
    else if (bridgeOpIsStructured(user) && n < mlirBlockGetNumArguments(opBlock(user, 0)))
      next = mlirBlockGetArgument(opBlock(user, 0), n);
    if (mlirValueIsNull(next) || depth == MOST_STEPS ||
        !onlyClamps(rewriter, comparison, next, depth + 1))
      return false;
  }
  return true;
}

/// Whether the op makes integers or quantised numbers, or floats so narrow that they are the same.
static bool hasDiscreteResult(MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i) {
    Element element = elementOf(resultType(op, i));
    if (element.kind == ELEMENT_INTEGER ? !mlirTypeIsAIndex(elementTypeOf(resultType(op, i)))
                                        : element.kind == ELEMENT_FLOAT && element.bits < 16)
      return true;
  }
  return false;
}

static bool isSensitiveTo(Rewriter *rewriter, MlirOperation op, intptr_t operand) {
  Arithmetic kind = opRowOf(op)->arithmetic;
  if (kind == ARITHMETIC_COMPARE)
    return !onlyClamps(rewriter, op, mlirOperationGetResult(op, 0), 0);
  if (operand == 0 && kind == ARITHMETIC_POWER) {
    double exponent = uniformNumber(rewriter, mlirOperationGetOperand(op, 1));
    return exponent != fabs(trunc(exponent));
  }
  // Adding a number this large rounds away the fraction, which some programs rely on.
  if (kind == ARITHMETIC_ADD || kind == ARITHMETIC_SUBTRACT) {
    MlirValue other = outsideBody(mlirOperationGetOperand(op, 1 - operand));
    const FloatFormat *format = floatFormatOf(operandType(op, operand));
    return format && isKnownConstant(rewriter, other) &&
           fabs(uniformNumber(rewriter, other)) >= ldexp(1, format->mantissaBits - 2);
  }
  return (operand < 2 && opRowOf(op)->sensitiveOperands >> operand & 1) || hasDiscreteResult(op);
}

static bool isRunningSum(MlirValue value) {
  MlirOperation parent = mlirBlockGetParentOperation(blockOfValue(value));
  Structure structure;
  if (!mlirValueIsABlockArgument(value) || inputBehind(value).ptr ||
      !readStructure(parent, &structure))
    return false;
  int operand = (int)mlirBlockArgumentGetArgNumber(value);
  return !visitsEachOnce(&structure, operand);
}

static bool endsSearch(MlirOperation op) {
  return opRowOf(op)->arithmetic == ARITHMETIC_ADD
             ? isRunningSum(mlirOperationGetOperand(op, 0)) ||
                   isRunningSum(mlirOperationGetOperand(op, 1))
             : opHas(op, TRAIT_INEXACT);
}

static void mark(SensitivitySearch *search, MlirValue value) {
  if (!isFloat(mlirValueGetType(value)) || setContains(&search->found, value))
    return;
  hmputs(search->found, (ValueSet){value});
  arrput(search->pending, value);
}

static void markOperands(SensitivitySearch *search, MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
    mark(search, mlirOperationGetOperand(op, i));
}

/// Any value that enters or leaves a block of the op may be the one that was found.
static void markControlFlow(SensitivitySearch *search, MlirOperation op) {
  if (hmgeti(search->entered, op) >= 0)
    return;
  hmputs(search->entered, (__typeof__(*search->entered)){op});
  markOperands(search, op);
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(op); ++r)
    FOR_EACH_BLOCK (block, mlirOperationGetRegion(op, r)) {
      MlirOperation last = mlirBlockGetTerminator(block);
      if (mlirOperationIsNull(last))
        continue;
      FOR_EACH_NESTED_OP (inner, last)
        markOperands(search, inner);
    }
}

static void markSourcesOfArgument(SensitivitySearch *search, MlirValue argument) {
  MlirBlock block = mlirBlockArgumentGetOwner(argument);
  MlirOperation parent = mlirBlockGetParentOperation(block);
  if (bridgeOpIsStructured(parent)) {
    mark(search, outsideBody(argument));
  } else if (opIsFunctionLike(parent) && mlirBlockEqual(block, opBlock(parent, 0))) {
    MlirOperation *calls = callGraphCallsOf(&search->calls, parent);
    for (ptrdiff_t i = 0; i < arrlen(calls); ++i)
      mark(search, mlirOperationGetOperand(calls[i], mlirBlockArgumentGetArgNumber(argument)));
  } else {
    markControlFlow(search, parent);
  }
}

/// Null unless the op calls a function with a body.
static MlirOperation calleeWithBody(SensitivitySearch *search, MlirOperation op) {
  MlirOperation callee = calleeOf(op, search->rewriter->analyses.symbols);
  return mlirOperationIsNull(callee) || functionHasBody(callee) ? callee : (MlirOperation){NULL};
}

static void markSourcesOfResult(SensitivitySearch *search, MlirValue result) {
  MlirOperation op = definingOp(result), callee = calleeWithBody(search, op);
  if (bridgeOpIsStructured(op))
    mark(search, mlirOperationGetOperand(mlirBlockGetTerminator(opBlock(op, 0)),
                                         mlirOpResultGetResultNumber(result)));
  else if (!endsSearch(op))
    markControlFlow(search, mlirOperationIsNull(callee) ? op : callee);
}

ValueSet *findSensitiveValues(Rewriter *rewriter) {
  SensitivitySearch search = {
      .rewriter = rewriter,
      .calls = {.module = rewriter->session->module, .symbols = rewriter->analyses.symbols}};
  for (ptrdiff_t i = 0; i < arrlen(rewriter->analyses.runTimeOps); ++i) {
    MlirOperation op = rewriter->analyses.runTimeOps[i];
    if (!mlirOperationIsNull(calleeWithBody(&search, op)))
      continue;
    for (intptr_t n = 0; !mlirOperationGetNumRegions(op) && n < mlirOperationGetNumOperands(op);
         ++n)
      if (isFloat(operandType(op, n)) && isSensitiveTo(rewriter, op, n))
        mark(&search, mlirOperationGetOperand(op, n));
  }
  while (arrlen(search.pending)) {
    MlirValue value = arrpop(search.pending);
    // Whatever uses a buffer may have stored to it.
    if (mlirTypeIsAMemRef(mlirValueGetType(value)))
      FOR_EACH_USE (use, value)
        markOperands(&search, mlirOpOperandGetOwner(use));
    (mlirValueIsAOpResult(value) ? markSourcesOfResult : markSourcesOfArgument)(&search, value);
  }
  callGraphDestroy(&search.calls);
  hmfree(search.entered);
  arrfree(search.pending);
  return search.found;
}
