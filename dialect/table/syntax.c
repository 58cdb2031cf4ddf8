// The one custom syntax that every op of a table has:
//
//   name inputs [{attributes}] [: input types] [-> result types]
//
// Only types that the descriptor leaves open are written. A constant op writes its value in place
// of inputs. Where the first input is optional the inputs are in parentheses, or the next line's
// result would be read as an operand.

#include "capi/core/op_descriptor.h"
#include "dialect/table/loaded.h"

bool inputsAreEnclosed(const PrerunOpDescriptor *descriptor) {
  return descriptor->numInputs && descriptor->inputs[0].optional;
}

/// The type of a bare number in the place of an input, or null if it must be written.
static MlirType bareNumberType(const LoadedOp *loaded, intptr_t input) {
  MlirType type = loaded->inputs[input].implied;
  bool isNumber = typeNameIsFixed(loaded->descriptor->inputs[input].typeName) &&
                  !mlirTypeIsNull(type) &&
                  (mlirTypeIsAInteger(type) || mlirTypeIsAIndex(type) || mlirTypeIsAFloat(type));
  return isNumber ? type : (MlirType){NULL};
}

static Status parseError(BridgeParser *parser, const char *what, const char *name) {
  char *message = formatText("expected %s '%s'", what, name);
  Status status = statusOf(bridgeParseError(parser, message));
  free(message);
  return status;
}

static Status parseInputs(const LoadedOp *loaded, BridgeParser *parser, bool *isOperand) {
  const PrerunOpDescriptor *descriptor = loaded->descriptor;
  bool isEnclosed = inputsAreEnclosed(descriptor);
  if (isEnclosed && !bridgeParseOptional(parser, BRIDGE_OPEN_PARENTHESIS))
    return statusOf(bridgeParseError(parser, "expected '('"));
  if (isEnclosed && bridgeParseOptional(parser, BRIDGE_CLOSE_PARENTHESIS))
    return STATUS_OK;
  // The verifier reports the inputs that are missing: they may yet come in the dictionary.
  for (intptr_t i = 0; i < descriptor->numInputs; ++i) {
    const PrerunOpInputInfo *input = &descriptor->inputs[i];
    if (i && !bridgeParseOptional(parser, BRIDGE_COMMA))
      break;
    isOperand[i] = bridgeParseOptional(parser, BRIDGE_OPERAND);
    if (!isOperand[i] && !input->isMutableAttribute)
      return parseError(parser, "a value for input", input->name);
    if (!isOperand[i])
      TRY(statusOf(bridgeParseAttribute(parser, input->name, bareNumberType(loaded, i))));
  }
  if (!isEnclosed || bridgeParseOptional(parser, BRIDGE_CLOSE_PARENTHESIS))
    return STATUS_OK;
  return statusOf(bridgeParseError(parser, "expected ')'"));
}

/// One type of a list. `*count` is how many were read, or -1 if the list is not written at all.
static Status parseListedType(BridgeParser *parser, intptr_t *count, const char *name,
                              MlirType *type) {
  if (*count < 0)
    return mlirTypeIsNull(*type) ? parseError(parser, "the type of", name) : STATUS_OK;
  if ((*count)++ && !bridgeParseOptional(parser, BRIDGE_COMMA))
    return parseError(parser, "',' and the type of", name);
  return statusOf(bridgeParseType(parser, type));
}

static Status parseOperation(const LoadedOp *loaded, BridgeParser *parser) {
  const PrerunOpDescriptor *descriptor = loaded->descriptor;
  bool isOperand[MAX_OP_PARTS] = {false};
  if (descriptor->isConstant && descriptor->numAttributes)
    TRY(statusOf(bridgeParseAttribute(parser, descriptor->attributes[0].name, (MlirType){NULL})));
  TRY(parseInputs(loaded, parser, isOperand));
  TRY(statusOf(bridgeParseAttributeDictionary(parser)));

  MlirType inputTypes[MAX_OP_PARTS] = {{NULL}}, operandTypes[MAX_OP_PARTS] = {{NULL}};
  intptr_t count = bridgeParseOptional(parser, BRIDGE_COLON) ? 0 : -1;
  for (intptr_t i = 0, operand = 0; i < descriptor->numInputs; ++i) {
    if (!isOperand[i])
      continue;
    inputTypes[i] = loaded->inputs[i].implied;
    if (!typeNameIsFixed(descriptor->inputs[i].typeName) || mlirTypeIsNull(inputTypes[i]))
      TRY(parseListedType(parser, &count, descriptor->inputs[i].name, &inputTypes[i]));
    operandTypes[operand++] = inputTypes[i];
  }
  if (count == 0)
    return statusOf(bridgeParseError(parser, "takes no types after ':'"));

  intptr_t numResults = minInt(descriptor->numOutputs, bridgeParseCountResults(parser));
  numResults = maxInt(numResults, countRequiredOutputs(descriptor));
  MlirType resultTypes[MAX_OP_PARTS] = {{NULL}};
  count = bridgeParseOptional(parser, BRIDGE_ARROW) ? 0 : -1;
  for (intptr_t i = 0; i < numResults; ++i) {
    resultTypes[i] = impliedResultType(loaded, i, inputTypes);
    if (!typeNameIsFixed(descriptor->outputs[i].typeName) || mlirTypeIsNull(resultTypes[i]))
      TRY(parseListedType(parser, &count, descriptor->outputs[i].name, &resultTypes[i]));
  }
  if (count == 0)
    return statusOf(bridgeParseError(parser, "takes no types after '->'"));
  return statusOf(bridgeParseFinish(parser, operandTypes, resultTypes, (size_t)numResults));
}

MlirLogicalResult parseOp(void *state, BridgeParser *parser) {
  return logicalResult(parseOperation(state, parser));
}

typedef struct {
  MlirType types[MAX_OP_PARTS];
  intptr_t count;
  /// Whether any type differs from the one that is implied.
  bool isNeeded;
} TypeList;

static void listType(TypeList *list, const char *typeName, MlirType type, MlirType implied) {
  if (typeNameIsFixed(typeName))
    return;
  list->types[list->count++] = type;
  list->isNeeded |= !mlirTypeEqual(type, implied);
}

static void printTypes(BridgePrinter *printer, const char *opening, const TypeList *list) {
  for (intptr_t i = 0; list->isNeeded && i < list->count; ++i) {
    bridgePrintText(printer, i ? ", " : opening);
    bridgePrintType(printer, list->types[i]);
  }
}

void printOp(void *state, MlirOperation op, BridgePrinter *printer) {
  const LoadedOp *loaded = state;
  const PrerunOpDescriptor *descriptor = loaded->descriptor;
  if (descriptor->isConstant && descriptor->numAttributes) {
    bridgePrintText(printer, " ");
    bridgePrintAttribute(printer, descriptor->attributes[0].name, true);
  }

  MlirType inputTypes[MAX_OP_PARTS] = {{NULL}};
  TypeList operands = {.count = 0}, results = {.count = 0};
  bool isEnclosed = inputsAreEnclosed(descriptor);
  bridgePrintText(printer, isEnclosed ? "(" : "");
  for (intptr_t i = 0; i < descriptor->numInputs; ++i) {
    const PrerunOpInputInfo *input = &descriptor->inputs[i];
    intptr_t operand = descriptorOperandOfInput(descriptor, op, i);
    // An attribute after an absent input has no place in the list, and goes in the dictionary.
    if (operand < 0 && mlirAttributeIsNull(descriptorInputAttribute(input, op)))
      break;
    bridgePrintText(printer, i ? ", " : isEnclosed ? "" : " ");
    if (operand < 0) {
      bridgePrintAttribute(printer, input->name, mlirTypeIsNull(bareNumberType(loaded, i)));
      continue;
    }
    bridgePrintValue(printer, mlirOperationGetOperand(op, operand));
    inputTypes[i] = operandType(op, operand);
    listType(&operands, input->typeName, inputTypes[i], loaded->inputs[i].implied);
  }
  bridgePrintText(printer, isEnclosed ? ")" : "");
  bridgePrintAttributeDictionary(printer);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    listType(&results, descriptor->outputs[i].typeName, resultType(op, i),
             impliedResultType(loaded, i, inputTypes));
  printTypes(printer, " : ", &operands);
  printTypes(printer, " -> ", &results);
}
