#include "passes/ops/shapes/probe.h"

#include "capi/bridge/queries.h"
#include "passes/ops/roles.h"
#include "passes/ops/shapes/empty_tensors.h"

// Per thread, since a context has one list of handlers for all the passes that run in it.
static _Thread_local bool isProbing;
static _Thread_local char message[512];

static void appendPiece(MlirStringRef piece, void *userData) {
  (void)userData;
  size_t length = strlen(message);
  snprintf(message + length, sizeof message - length, "%.*s", REF_ARGS(piece));
}

static MlirLogicalResult capture(MlirDiagnostic diagnostic, void *userData) {
  if (isProbing && !*message)
    mlirDiagnosticPrint(diagnostic, appendPiece, userData);
  return succeedsIf(isProbing);
}

MlirDiagnosticHandlerID probesBegin(MlirContext context) {
  return mlirContextAttachDiagnosticHandler(context, capture, NULL, NULL);
}

void probesEnd(MlirContext context, MlirDiagnosticHandlerID handler) {
  mlirContextDetachDiagnosticHandler(context, handler);
}

const char *probeMessage(void) {
  const char *afterName = *message == '\'' ? strstr(message, "' op ") : NULL;
  return afterName ? afterName + strlen("' op ") : message;
}

typedef struct {
  MlirOperation op;
  /// Holds the stand-ins for operands.
  MlirBlock scratch;
} Probe;

/// With `showsConstants`, the op sees known operands as constants, as TOSA's inference needs.
static Probe beginProbe(const Site *site, bool showsConstants) {
  Probe probe = {mlirOperationClone(site->op), mlirBlockCreate(0, NULL, NULL)};
  MlirLocation location = mlirOperationGetLocation(site->op);
  for (int i = 0; i < site->numOperands; ++i) {
    const Fact *fact = &site->operands[i];
    MlirOperation source = definingOp(mlirOperationGetOperand(site->op, i));
    bool isKnown = !mlirAttributeIsNull(fact->value) && mlirTypeEqual(fact->type, site->wanted[i]);
    bool isUnchanged = mlirTypeEqual(site->wanted[i], operandType(site->op, i));
    bool isConstant = !mlirOperationIsNull(source) && bridgeOpIsConstantLike(source);
    if (showsConstants && isKnown && !isConstant) {
      MlirOperation constant = factMaterialize(fact, location);
      mlirBlockAppendOwnedOperation(probe.scratch, constant);
      mlirOperationSetOperand(probe.op, i, mlirOperationGetResult(constant, 0));
    } else if (!showsConstants || !isUnchanged) {
      mlirOperationSetOperand(probe.op, i,
                              mlirBlockAddArgument(probe.scratch, site->wanted[i], location));
    }
  }
  isProbing = true;
  *message = '\0';
  return probe;
}

static void endProbe(Probe probe) {
  isProbing = false;
  mlirOperationDestroy(probe.op);
  mlirBlockDestroy(probe.scratch);
}

static void retypeResults(const Site *site, MlirOperation copy) {
  for (int i = 0; i < site->numResults; ++i)
    mlirValueSetType(mlirOperationGetResult(copy, i), site->results[i].type);
}

/// TOSA's verifier refuses a static zero, but the op runs on an empty tensor of a dynamic type. So
/// it is asked about that one.
static void hideZeros(Probe probe) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(probe.op); ++i) {
    MlirType type = operandType(probe.op, i);
    if (typeIsEmpty(type))
      mlirOperationSetOperand(probe.op, i,
                              mlirBlockAddArgument(probe.scratch, typeWithDynamicZeros(type),
                                                   mlirOperationGetLocation(probe.op)));
  }
  for (intptr_t i = 0; i < mlirOperationGetNumResults(probe.op); ++i)
    if (typeIsEmpty(resultType(probe.op, i)))
      mlirValueSetType(mlirOperationGetResult(probe.op, i),
                       typeWithDynamicZeros(resultType(probe.op, i)));
}

static bool verifyCopy(Probe probe) {
  if (opIsFrontEnd(probe.op))
    hideZeros(probe);
  return bridgeOpVerifyAlone(probe.op);
}

bool probeVerifies(const Site *site) {
  Probe probe = beginProbe(site, true);
  retypeResults(site, probe.op);
  const SizeOperands *sizes = site->rule->sizes;
  if (sizes)
    dropStaticSizes(probe.op, sizes, sizedType(site->op, sizes));
  if (site->rule->isConcat)
    dropEmptyOperands(probe.op);
  bool verifies = verifyCopy(probe);
  endProbe(probe);
  return verifies;
}

bool probeInferTypes(const Site *site, MlirType *types) {
  // Inference takes its operands' ranks, and TOSA's their values too, on trust.
  bool needsCheck = opIsFrontEnd(site->op);
  for (int i = 0; i < site->numOperands; ++i)
    needsCheck |= mlirTypeIsAUnrankedTensor(operandType(site->op, i));
  Probe probe = beginProbe(site, true);
  bool isValid = !needsCheck || verifyCopy(probe);
  // Inference is to see the zeros that the verifier did not.
  for (int i = 0; i < site->numOperands; ++i)
    if (!mlirTypeEqual(operandType(probe.op, i), site->wanted[i]))
      mlirValueSetType(mlirOperationGetOperand(probe.op, i), site->wanted[i]);
  bool inferred = isValid && bridgeOpInferTypes(probe.op, types);
  endProbe(probe);
  return inferred;
}

MlirAttribute probeFold(const Site *site, const MlirAttribute *operands) {
  Probe probe = beginProbe(site, false);
  retypeResults(site, probe.op);
  MlirAttribute result = bridgeOpFold(probe.op, operands);
  endProbe(probe);
  return result;
}
