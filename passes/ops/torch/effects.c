// The ops that are never folded. They are known by their names, which follow PyTorch's conventions,
// so that a torch.operator is judged like the op that it names. A lowering may hide these effects:
// torch-mlir drops a move to a device, and fills an empty tensor with zeros.

#include "passes/ops/torch/torch.h"

#include <fnmatch.h>

enum { ALWAYS = -1 };

typedef struct {
  /// For fnmatch, on the name without "torch.".
  const char *pattern;
  Reason reason;
  /// The operand that turns the effect off if it is zero or false, or ALWAYS.
  int operand;
} Effect;

/// The first that matches counts.
static const Effect effects[] = {
    {"*c10d*", REASON_SHARDED, ALWAYS},
    {"_dtensor.*", REASON_SHARDED, ALWAYS},
    {"aten.cuda", REASON_SHARDED, ALWAYS},
    {"aten.*pin_memory", REASON_SHARDED, ALWAYS},
    {"aten.empty*", REASON_UNINITIALISED, ALWAYS},
    {"aten.new_empty*", REASON_UNINITIALISED, ALWAYS},
    {"prims.empty*", REASON_UNINITIALISED, ALWAYS},
    {"prim.Uninitialized", REASON_UNINITIALISED, ALWAYS},
    // In place, or with an `out` argument.
    {"*[!_]_", REASON_EFFECT, ALWAYS},
    {"*[!_]_.*", REASON_EFFECT, ALWAYS},
    {"aten.__i[aolrx]*", REASON_EFFECT, ALWAYS},
    {"*.*.out", REASON_EFFECT, ALWAYS},
    {"*.*.*_out", REASON_EFFECT, ALWAYS},
    // These change a list or a dictionary.
    {"aten.append.*", REASON_EFFECT, ALWAYS},
    {"aten.clear.*", REASON_EFFECT, ALWAYS},
    {"aten.Delete.*", REASON_EFFECT, ALWAYS},
    {"aten.extend.*", REASON_EFFECT, ALWAYS},
    {"aten.insert.*", REASON_EFFECT, ALWAYS},
    {"aten.pop.*", REASON_EFFECT, ALWAYS},
    {"aten.remove.*", REASON_EFFECT, ALWAYS},
    {"aten.reverse.*", REASON_EFFECT, ALWAYS},
    {"aten._set_item.*", REASON_EFFECT, ALWAYS},
    {"aten.sort.[ifb]*", REASON_EFFECT, ALWAYS},
    // Random.
    {"aten.*dropout", REASON_EFFECT, 2},
    {"aten.rrelu", REASON_EFFECT, 3},
    {"aten.rrelu_with_noise*", REASON_EFFECT, 4},
    {"aten.scaled_dot_product_attention", REASON_EFFECT, 4},
    {"aten._scaled_dot_product_flash_attention*", REASON_EFFECT, 3},
    {"*aten.bernoulli*", REASON_EFFECT, ALWAYS},
    {"aten.binomial*", REASON_EFFECT, ALWAYS},
    {"aten.cauchy*", REASON_EFFECT, ALWAYS},
    {"aten.exponential*", REASON_EFFECT, ALWAYS},
    {"aten.geometric*", REASON_EFFECT, ALWAYS},
    {"aten.log_normal*", REASON_EFFECT, ALWAYS},
    {"aten.multinomial*", REASON_EFFECT, ALWAYS},
    {"aten.poisson", REASON_EFFECT, ALWAYS},
    {"*.normal*", REASON_EFFECT, ALWAYS},
    {"*.[rR]and*", REASON_EFFECT, ALWAYS},
    {"*.uniform*", REASON_EFFECT, ALWAYS},
    // In training, these update the running statistics.
    {"aten.batch_norm", REASON_EFFECT, 5},
    {"aten.native_batch_norm", REASON_EFFECT, 5},
    {"aten._native_batch_norm_legit", REASON_EFFECT, 5},
};

static Reason reasonByName(MlirOperation op) {
  MlirAttribute named = opIs(op, "torch.operator") ? opAttribute(op, "name") : (MlirAttribute){0};
  bool isNamed = !mlirAttributeIsNull(named) && mlirAttributeIsAString(named);
  char *text = refToText(isNamed ? mlirStringAttrGetValue(named) : opName(op));
  const char *name = text + (refStartsWith(ref(text), "torch.") ? strlen("torch.") : 0);
  const Effect *effect = effects;
  while (effect < effects + COUNT_OF(effects) && fnmatch(effect->pattern, name, 0) != 0)
    ++effect;
  free(text);
  if (effect == effects + COUNT_OF(effects))
    return REASON_NONE;
  double setting;
  bool isOff = effect->operand != ALWAYS && effect->operand < mlirOperationGetNumOperands(op) &&
               torchReadNumber(mlirOperationGetOperand(op, effect->operand), &setting) &&
               setting == 0;
  return isOff ? REASON_NONE : effect->reason;
}

/// A literal cannot say which device it is on.
static bool isOtherDevice(MlirValue value) {
  if (!opIs(definingOp(value), "torch.constant.device"))
    return false;
  MlirAttribute name = opConstantValue(definingOp(value));
  return !mlirAttributeIsAString(name) || !refStartsWith(mlirStringAttrGetValue(name), "cpu");
}

/// A list is a reference. It may change if it is written to, or gets another name, as it does in a
/// call, a loop or another list.
static bool mayChange(MlirValue list) {
  FOR_EACH_USE (use, list) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    bool isOperator = refStartsWith(opName(user), "torch.aten.") ||
                      refStartsWith(opName(user), "torch.prims.") || opIs(user, "torch.operator");
    // Random ops read their sizes from a list, and give a tensor.
    bool givesTensor = mlirOperationGetNumResults(user) &&
                       mlirTypeIsATensor(builtinTypeOf(resultType(user, 0))) &&
                       !opIs(user, "torch.aten.pop.t") && !opIs(user, "torch.operator");
    if (isOperator ? !givesTensor && reasonByName(user) == REASON_EFFECT
                   : !opIs(user, "torch.prim.ListUnpack"))
      return true;
  }
  return false;
}

Reason torchReasonToStay(MlirOperation op) {
  if (opRowOf(op)->model != &torchModel || opIsConstant(op))
    return REASON_NONE;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    if (torchHoldsMutableTensor(operandType(op, i)))
      return REASON_EFFECT;
    if (isOtherDevice(mlirOperationGetOperand(op, i)) && !opHas(op, TRAIT_ASSERTS))
      return REASON_SHARDED;
  }
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    if (torchHoldsMutableTensor(resultType(op, i)) ||
        (torchIsList(resultType(op, i)) && mayChange(mlirOperationGetResult(op, i))))
      return REASON_EFFECT;
  // The evaluator follows which elements of these are initialised.
  return opHas(op, TRAIT_EMPTY) ? REASON_NONE : reasonByName(op);
}
