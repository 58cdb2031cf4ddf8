#include "passes/ops/interpreter/scratch.h"

#include "capi/core/data_type.h"
#include "passes/ops/interpreter/conversion.h"
#include "passes/ops/model_dialect.h"

MlirOperation createScratchFunction(const char *name, MlirBlock block, MlirOperation copy) {
  MlirContext context = mlirOperationGetContext(copy);
  MlirLocation location = mlirLocationUnknownGet(context);
  intptr_t numArguments = mlirBlockGetNumArguments(block);
  intptr_t numResults = mlirOperationGetNumResults(copy);
  MlirType *types = allocate((size_t)(numArguments + numResults), sizeof(MlirType));
  MlirValue *results = allocate((size_t)numResults, sizeof(MlirValue));
  for (intptr_t i = 0; i < numArguments; ++i)
    types[i] = mlirValueGetType(mlirBlockGetArgument(block, i));
  for (intptr_t i = 0; i < numResults; ++i) {
    results[i] = mlirOperationGetResult(copy, i);
    types[numArguments + i] = resultType(copy, i);
  }
  mlirBlockAppendOwnedOperation(block, copy);
  mlirBlockAppendOwnedOperation(
      block, createOp("func.return", location, numResults, results, (MlirType){NULL}, 0, NULL));
  MlirType type =
      mlirFunctionTypeGet(context, numArguments, types, numResults, types + numArguments);
  free(results);
  free(types);

  MlirRegion body = mlirRegionCreate();
  mlirRegionAppendOwnedBlock(body, block);
  MlirNamedAttribute attributes[] = {
      namedAttribute("sym_name", mlirStringAttrGet(context, ref(name))),
      namedAttribute("function_type", mlirTypeAttrGet(type))};
  MlirOperationState state = mlirOperationStateGet(ref("func.func"), location);
  mlirOperationStateAddAttributes(&state, COUNT_OF(attributes), attributes);
  mlirOperationStateAddOwnedRegions(&state, 1, &body);
  return mlirOperationCreate(&state);
}

static bool holdsData(MlirType type) {
  type = builtinTypeOf(type);
  return elementOf(type).kind != ELEMENT_NONE &&
         (!mlirTypeIsAShaped(type) || mlirTypeIsATensor(type));
}

/// A builtin type that holds no data, such as a vector, is one that the evaluator cannot hold.
static bool isDialectsOwn(MlirType type) {
  return !holdsData(type) &&
         (mlirTypeIsAOpaque(type) ||
          !refEquals(mlirDialectGetNamespace(mlirTypeGetDialect(type)), "builtin"));
}

bool opIsInlined(MlirOperation op) {
  const OpRow *row = opRowOf(op);
  return row->traits & TRAIT_INLINED ||
         (row->converter && mlirOperationGetNumResults(op) == 1 &&
          !mlirOperationGetNumRegions(op) && bridgeOpHasNoOwnEffect(op) &&
          isDialectsOwn(resultType(op, 0)));
}

/// The op to copy for an operand, or null if the operand becomes an argument. A constant scalar of
/// a dialect's own type is copied, since it may be a dimension or a flag that a lowering must see.
static MlirOperation inlinedSource(MlirValue value) {
  MlirOperation op = definingOp(value);
  MlirType type = mlirValueGetType(value), builtin = builtinTypeOf(type);
  bool isOwnScalar = !mlirTypeEqual(builtin, type) && !mlirTypeIsAShaped(builtin);
  return opIsInlined(op) || (opIsConstant(op) && (isOwnScalar || isDialectsOwn(type)))
             ? op
             : (MlirOperation){NULL};
}

typedef struct {
  MlirContext context;
  ScratchForm form;
  /// An stb_ds array, which becomes the key.
  MlirAttribute *parts;
  /// The values that are defined inside the op, as an stb_ds set. Their positions name them.
  struct {
    MlirValue key;
  } *inner;
  int numInlined;
} Description;

static void addNumber(Description *description, int64_t number) {
  arrput(description->parts, mlirIntegerAttrGet(mlirIndexTypeGet(description->context), number));
}

static void addType(Description *description, MlirValue value) {
  arrput(description->parts, mlirTypeAttrGet(mlirValueGetType(value)));
}

static void describeOp(Description *description, MlirOperation root, int depth);

static void describeOperand(Description *description, MlirValue operand, int depth) {
  enum { MOST_INLINED = 4096 };
  ptrdiff_t position = description->inner ? hmgeti(description->inner, operand) : -1;
  MlirOperation source = inlinedSource(operand);
  if (position >= 0) {
    addNumber(description, position);
  } else if (mlirOperationIsNull(source)) {
    if (!holdsData(mlirValueGetType(operand)))
      description->form.reason = REASON_UNSUPPORTED_TYPE;
    addType(description, operand);
    arrput(description->form.inputs, operand);
  } else if (depth == MAX_DEPTH || ++description->numInlined > MOST_INLINED) {
    description->form.reason = REASON_LIMIT;
  } else {
    describeOp(description, source, depth + 1);
    for (intptr_t i = 0; !mlirValueEqual(mlirOperationGetResult(source, i), operand); ++i)
      addNumber(description, -1);
  }
}

/// Adds the shape of the op's regions, and names the values that their blocks define.
static void describeRegions(Description *description, MlirOperation op) {
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(op); ++r) {
    FOR_EACH_BLOCK (block, mlirOperationGetRegion(op, r)) {
      int64_t numOps = 0;
      for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); ++i) {
        addType(description, mlirBlockGetArgument(block, i));
        hmputs(description->inner, (typeof(*description->inner)){mlirBlockGetArgument(block, i)});
      }
      FOR_EACH_OP (inner, block) {
        for (intptr_t i = 0; i < mlirOperationGetNumResults(inner); ++i)
          hmputs(description->inner,
                 (typeof(*description->inner)){mlirOperationGetResult(inner, i)});
        ++numOps;
      }
      addNumber(description, numOps);
    }
    addNumber(description, -1);
  }
}

static void describeOp(Description *description, MlirOperation root, int depth) {
  FOR_EACH_NESTED_OP (op, root) {
    if (mlirOperationGetNumSuccessors(op))
      description->form.reason = REASON_UNSUPPORTED_OP;
    if (description->form.reason)
      return;
    arrput(description->parts, mlirStringAttrGet(description->context, opName(op)));
    arrput(description->parts, bridgeOpGetProperties(op));
    arrput(description->parts, bridgeOpGetDiscardableAttributes(op));
    addNumber(description, mlirOperationGetNumOperands(op));
    addNumber(description, mlirOperationGetNumResults(op));
    addNumber(description, mlirOperationGetNumRegions(op));
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i)
      describeOperand(description, mlirOperationGetOperand(op, i), depth);
    for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
      addType(description, mlirOperationGetResult(op, i));
    describeRegions(description, op);
  }
}

ScratchForm scratchFormOf(MlirOperation op) {
  Description description = {.context = mlirOperationGetContext(op)};
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); ++i)
    if (!holdsData(resultType(op, i)))
      description.form.reason = REASON_UNSUPPORTED_TYPE;
  describeOp(&description, op, 0);
  if (!description.form.reason)
    description.form.key =
        mlirArrayAttrGet(description.context, arrlen(description.parts), description.parts);
  arrfree(description.parts);
  hmfree(description.inner);
  return description.form;
}

/// A detached copy of `original`. What it takes from outside is added to `block`, in the order in
/// which describeOp lists it.
static MlirOperation copyInto(MlirBlock block, MlirOperation original) {
  MlirOperation copy = mlirOperationClone(original);
  MlirLocation unknown = mlirLocationUnknownGet(mlirOperationGetContext(copy));
  FOR_EACH_NESTED_OP (op, copy) {
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
      MlirValue operand = mlirOperationGetOperand(op, i);
      if (opIsWithin(mlirBlockGetParentOperation(blockOfValue(operand)), copy))
        continue;
      MlirOperation source = inlinedSource(operand);
      if (mlirOperationIsNull(source)) {
        operand = mlirBlockAddArgument(block, mlirValueGetType(operand), unknown);
      } else {
        source = copyInto(block, source);
        mlirBlockAppendOwnedOperation(block, source);
        operand = mlirOperationGetResult(source, mlirOpResultGetResultNumber(operand));
      }
      mlirOperationSetOperand(op, i, operand);
    }
  }
  return copy;
}

MlirOperation buildScratchFunction(const char *name, MlirOperation op) {
  MlirBlock block = mlirBlockCreate(0, NULL, NULL);
  return createScratchFunction(name, block, copyInto(block, op));
}

/// Handlers belong to the context, so those of other threads' passes are let through.
static MlirLogicalResult silenceOwnThread(__attribute__((unused)) MlirDiagnostic diagnostic,
                                          void *thread) {
  return succeedsIf(pthread_equal(*(pthread_t *)thread, pthread_self()));
}

void silenceBegin(Silence *silence, MlirContext context) {
  *silence = (Silence){context, pthread_self(), 0};
  silence->handler =
      mlirContextAttachDiagnosticHandler(context, silenceOwnThread, &silence->thread, NULL);
}

void silenceEnd(const Silence *silence) {
  mlirContextDetachDiagnosticHandler(silence->context, silence->handler);
}
