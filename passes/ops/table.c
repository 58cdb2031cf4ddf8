#include "passes/ops/table.h"

#include "capi/bridge/lowering.h"
#include "capi/core/data_type.h"
#include "capi/core/op_descriptor.h"
#include "passes/ops/interpreter/conversion.h"
#include "passes/ops/interpreter/converter.h"
#include "passes/ops/model_dialect.h"
#include "passes/ops/trip_count.h"

/// The rows of dialect NAME are NAMERows, in NAME/rows.c.
// clang-format off
#define FOR_EACH_DIALECT(DO) \
  DO(affine) DO(arith) DO(bufferization) DO(builtin) DO(cf) DO(chlo) DO(complex) DO(flow) \
  DO(func) DO(index) DO(linalg) DO(llvm) DO(math) DO(memref) DO(ml_program) DO(ptr) DO(quant) \
  DO(scf) DO(shape) DO(stablehlo) DO(tensor) DO(torch) DO(torch_c) DO(tosa) DO(util) DO(vector)
// clang-format on
#define DECLARE(name) extern const OpRow name##Rows[];
#define LIST(name) name##Rows,
FOR_EACH_DIALECT(DECLARE)
static const OpRow *const dialects[] = {FOR_EACH_DIALECT(LIST)};

static bool isDialectRow(const OpRow *row) { return !strchr(row->name, '.')[1]; }

typedef struct {
  MlirIdentifier key;
  OpRow *value;
} CachedRow;

/// The rows that one run of a pass has asked for.
typedef struct RowCache {
  struct RowCache *outer;
  MlirContext context;
  /// An stb_ds map, and in front of it a direct-mapped cache, which is several times faster.
  CachedRow *all, recent[64];
  /// An stb_ds array.
  Converter **converters;
  const ModelDialect *model;
  ModelWeights *weights;
} RowCache;

static _Thread_local RowCache *cache;

/// The op's own row, with the gaps filled from its dialect's.
static OpRow findWrittenRow(MlirStringRef name) {
  OpRow own = {0};
  for (size_t i = 0; i < COUNT_OF(dialects); ++i) {
    const OpRow *row = dialects[i];
    size_t length = strcspn(row->name, ".") + 1;
    if (name.length < length || memcmp(name.data, row->name, length) != 0)
      continue;
    for (; !isDialectRow(row); ++row)
      own = refEquals(name, row->name) ? *row : own;
    own.traits |= row->traits;
    own.model = row->model;
    own.work = row->work;
    own.shapes.inferValues =
        own.shapes.inferValues ? own.shapes.inferValues : row->shapes.inferValues;
    own.lowering = own.lowering ? own.lowering : row->lowering;
    own.pipeline = own.pipeline ? own.pipeline : row->pipeline;
    own.details = own.details ? own.details : row->details;
    own.mayTrap = own.mayTrap ? own.mayTrap : row->mayTrap;
  }
  return own;
}

static bool isUnreadByKernel(MlirOperation op, intptr_t operand) {
  return operandHasStaticShape(op, operand) &&
         descriptorReadsOnlyShape(opRowOf(op)->descriptor, op, operand);
}

static void addDescriptor(OpRow *row, const PrerunOpDescriptor *descriptor) {
  row->descriptor = descriptor;
  if (descriptor->runTime.kernel)
    row->rule = (Rule){runDescribed, READS_SHAPES};
  if (!row->isUnread)
    row->isUnread = isUnreadByKernel;
  if (descriptor->failure)
    row->mayTrap = alwaysMayTrap;
  // A view is of the first operand. Passes look through views, and would lose an assertion or an
  // effect.
  const char *viewed = descriptor->numOutputs == 1 ? descriptor->outputs->viewOf : NULL;
  if (viewed && descriptor->runTime.kernel && strcmp(viewed, descriptor->inputs->name) == 0 &&
      !descriptor->inputs->isMutableAttribute && !descriptor->isAssertion)
    row->copy = COPY_RETYPE;
}

/// For an op whose row and descriptor give no rule.
static Rule defaultRule(MlirOperation op, const OpRow *row) {
  if (bridgeOpIsCall(op) || row->callee)
    return (Rule){runCallee, MOVES_ELEMENTS};
  if (bridgeOpIsStructured(op))
    return (Rule){runStructured, MOVES_ELEMENTS};
  if (row->scalar.emit || (row->lowering && row->lowering->shapeUse == ON_ELEMENTS))
    return (Rule){runElementwise, READS_ELEMENTS};
  if (row->lowering && row->lowering->shapeUse != AS_DECLARED)
    return (Rule){runConverted, MOVES_ELEMENTS};
  bool mayLoadGlobal = !mlirOperationGetNumOperands(op) && mlirOperationGetNumResults(op) == 1 &&
                       !mlirAttributeIsNull(opFindAttribute(op, mlirAttributeIsASymbolRef));
  return (Rule){mayLoadGlobal ? runGlobalLoad : NULL, READS_ELEMENTS};
}

/// The user's lowering is for the ops that Prerun has no way of its own to evaluate.
static void addConverter(MlirOperation op, OpRow *row) {
  bool hasRule = row->rule.run && (row->rule.run != runGlobalLoad || opAccessesGlobal(op));
  if (hasRule || row->neverFolds || row->traits & TRAIT_TERMINATOR)
    return;
  row->converter = findConverter(cache->converters, opName(op));
  if (row->converter)
    row->rule = (Rule){runConverted, MOVES_ELEMENTS};
}

static OpRow makeRow(MlirOperation op) {
  OpRow row = findWrittenRow(opName(op));
  if (!row.isUnread && bridgeOpIsStructured(op))
    row.isUnread = isUnreadByBody;
  const PrerunOpDescriptor *descriptor = prerunOpDescriptorLookup(opName(op));
  if (descriptor)
    addDescriptor(&row, descriptor);
  row.traits |= (bridgeOpIsTerminator(op) ? TRAIT_TERMINATOR : 0U) |
                (bridgeOpIsConstantLike(op) ? TRAIT_CONSTANT : 0U);
  if (!row.mayTrap && row.traits & TRAIT_TERMINATOR)
    row.mayTrap = neverTraps;
  if (row.traits & TRAIT_INLINED)
    row.rule = (Rule){runInlined, READS_SHAPES};
  else if (row.traits & TRAIT_CONSTANT)
    row.rule = (Rule){runConstant, READS_ELEMENTS};
  if (!row.rule.run)
    row.rule = defaultRule(op, &row);
  addConverter(op, &row);
  completeShapeRule(op, row.traits & TRAIT_FRONT_END, descriptor, &row.shapes);
  return row;
}

void opTableAddDependentDialects(MlirDialectRegistry registry) {
  for (size_t i = 0; i < COUNT_OF(dialects); ++i) {
    const OpRow *row = dialects[i];
    do {
      if (row->pipeline)
        bridgePipelineAddDependentDialects(row->pipeline, registry);
    } while (!isDialectRow(row++));
  }
}

void opTableOpen(MlirContext context) {
  RowCache *outer = cache;
  cache = allocate(1, sizeof(RowCache));
  cache->outer = outer;
  cache->context = context;
}

Status opTableBeginRun(MlirOperation module, const char *option, const PrerunLowering *lowerings,
                       intptr_t numLowerings) {
  assert(!cache->all);
  TRY(convertersCreate(option, lowerings, numLowerings, mlirOperationGetLocation(module),
                       &cache->converters));
  FOR_EACH_NESTED_OP (op, module) {
    cache->model = opRowOf(op)->model;
    if (cache->model)
      break;
  }
  cache->weights = modelWeightsCreate(cache->context);
  modelWeightsRead(cache->weights, module);
  return STATUS_OK;
}

Converter **opTableConverters(void) { return cache->converters; }

const ModelDialect *opTableModelDialect(void) { return cache ? cache->model : NULL; }

ModelWeights *opTableWeights(void) { return cache ? cache->weights : NULL; }

void opTableClose(void) {
  RowCache *closed = cache;
  modelWeightsDestroy(closed->weights);
  convertersDestroy(closed->converters);
  cache = closed->outer;
  for (ptrdiff_t i = 0; i < hmlen(closed->all); ++i)
    free(closed->all[i].value);
  hmfree(closed->all);
  free(closed);
}

const OpRow *opRowOf(MlirOperation op) {
  static const OpRow none;
  if (mlirOperationIsNull(op))
    return &none;
  MlirIdentifier name = mlirOperationGetName(op);
  CachedRow *recent = &cache->recent[(uintptr_t)name.ptr / 8 % COUNT_OF(cache->recent)];
  if (recent->key.ptr == name.ptr)
    return recent->value;
  OpRow *row = hmget(cache->all, name);
  if (!row) {
    // Another context could end, and a later one reuse its identifiers.
    assert(mlirContextEqual(mlirOperationGetContext(op), cache->context));
    row = allocate(1, sizeof(OpRow));
    *row = makeRow(op);
    hmput(cache->all, name, row);
  }
  *recent = (CachedRow){name, row};
  return row;
}

bool opIsConstant(MlirOperation op) {
  if (mlirOperationIsNull(op))
    return false;
  bool hasRow = cache && mlirContextEqual(mlirOperationGetContext(op), cache->context);
  return hasRow ? opHas(op, TRAIT_CONSTANT) : bridgeOpIsConstantLike(op);
}

MlirAttribute opConstantValue(MlirOperation op) {
  if (bridgeOpIsConstantLike(op))
    return bridgeOpGetConstantValue(op);
  const ModelDialect *model = opRowOf(op)->model;
  if (!model)
    return opIsWeightConstant(op) ? opAttribute(op, weightConstantAttribute(op))
                                  : mlirAttributeGetNull();
  // A constant such as torch.constant.none says all by its type.
  MlirAttribute value = opAttribute(op, model->weights->constantValue);
  bool needsNone = !value.ptr && mlirOperationGetNumResults(op) == 1 &&
                   elementOf(builtinTypeOf(resultType(op, 0))).kind == ELEMENT_NONE;
  return needsNone ? mlirUnitAttrGet(mlirOperationGetContext(op)) : value;
}

bool operandHasStaticShape(MlirOperation op, intptr_t operand) {
  MlirType type = operandType(op, operand);
  return mlirTypeIsARankedTensor(type) && typeHasStaticShape(type);
}

uint64_t unknownShift(__attribute__((unused)) MlirOperation op) { return UNKNOWN_SHIFT; }
bool alwaysMayTrap(__attribute__((unused)) MlirOperation op) { return true; }
bool neverTraps(__attribute__((unused)) MlirOperation op) { return false; }

bool mayDivideByZero(MlirOperation op) {
  int64_t divisor;
  return !readLiteralInteger(mlirOperationGetOperand(op, 1), &divisor) || divisor <= 0;
}

bool readLiteralInteger(MlirValue value, int64_t *number) {
  MlirOperation op = definingOp(value);
  return !mlirOperationIsNull(op) && bridgeOpIsConstantLike(op) &&
         readIntegerAttribute(bridgeOpGetConstantValue(op), number);
}
