// Ops that have a descriptor refine through its shape function and kernel. For `ts`, part of a
// shape is also enough to know part of a result.

#include "capi/core/op_fold.h"
#include "passes/ops/shapes/common.h"

typedef struct {
  const PrerunOpDescriptor *descriptor;
  /// One allocation.
  KnownValue *operands, *results;
} DescriptorQuery;

static DescriptorQuery beginQuery(const Site *site) {
  DescriptorQuery query = {
      opRowOf(site->op)->descriptor,
      allocate((size_t)site->numOperands + (size_t)site->numResults, sizeof(KnownValue)), NULL};
  query.results = query.operands + site->numOperands;
  for (int i = 0; i < site->numOperands; ++i) {
    const Fact *fact = &site->operands[i];
    query.operands[i] = knownValueOf(mlirOperationGetOperand(site->op, i));
    if (!mlirTypeEqual(query.operands[i].type, fact->type) || !mlirAttributeIsNull(fact->value) ||
        typeIsTs(fact->type))
      query.operands[i] = (KnownValue){fact->type, fact->value};
  }
  for (int i = 0; i < site->numResults; ++i)
    query.results[i].type = site->results[i].type;
  return query;
}

static void fail(Site *site, const PrerunOpDescriptor *descriptor) {
  if (descriptor->failure)
    contradict(site, "%s", descriptor->failure);
}

void inferTypesByDescriptor(Site *site) {
  DescriptorQuery query = beginQuery(site);
  // What is known of a `ts` shape is itself a partial shape, and bounds the result as well.
  for (int i = 0; tsDescriptorOf(site->op) && i < site->numOperands; ++i)
    if (typeIsTs(site->operands[i].type) && mlirAttributeIsNull(site->operands[i].value))
      query.operands[i].value = site->operands[i].part;
  Status status = descriptorInferTypes(query.descriptor, site->op, query.operands, query.results);
  if (status.reason == REASON_KERNEL_FAILED)
    fail(site, query.descriptor);
  if (isOk(status))
    acceptOperands(site);
  for (int i = 0; isOk(status) && i < site->numResults; ++i) {
    PartialShape shape = tensorShape(query.results[i].type);
    if (mlirTypeIsATensor(site->results[i].type))
      refineResult(site, i, &shape);
  }
  for (int i = 0; status.reason == REASON_NO_VALUE && i < site->numOperands; ++i) {
    if (descriptorReadsOnlyShape(query.descriptor, site->op, i)) {
      site->wanted[i] = site->operands[i].type;
      site->decision->action = ACTION_RETYPE;
    }
  }
  free(query.operands);
}

static int64_t indexOf(const Site *site) {
  MlirAttribute index =
      site->numOperands == 2 ? site->operands[1].value : opAttribute(site->op, "index");
  return mlirAttributeIsNull(index) ? NO_INTEGER : mlirIntegerAttrGetValueInt(index);
}

/// False if the op is sure to fail. Where its result is known but it still may, it stays.
static bool inferFromParts(Site *site) {
  PartialShape shape = factShape(&site->operands[0]);
  PartialShape other = factShape(&site->operands[site->numOperands - 1]);
  Fact *result = site->results;
  MlirOperation op = site->op;
  if (opIs(op, "ts.get_rank")) {
    factSetInteger(result, shape.rank == UNKNOWN ? NO_INTEGER : shape.rank);
  } else if (opIs(op, "ts.get_dimension")) {
    int64_t index = indexOf(site);
    if (index == NO_INTEGER || shape.rank == UNKNOWN)
      return true;
    if (index < 0 || index >= shape.rank)
      return false;
    if (shape.extents[index] != UNKNOWN) {
      factSetInteger(result, shape.extents[index]);
      site->decision->action = ACTION_ERASE;
    }
  } else if (opIs(op, "ts.get_num_elements")) {
    int64_t count;
    if (shape.rank != UNKNOWN && multiplyExtents(shape.extents, shape.rank, &count) && count == 0) {
      factSetInteger(result, 0);
      site->decision->action = ACTION_ERASE;
    }
  } else if (opIs(op, "ts.equal_shape") || opIs(op, "ts.is_compatible")) {
    factSetInteger(result, shapeMerge(&shape, &other) ? NO_INTEGER : 0);
  } else if (typeIsTs(result->type)) {
    // The others give the shape that they take, which merging with itself leaves as it is.
    if (!(opIs(op, "ts.broadcast") ? shapeBroadcast : shapeMerge)(&shape, &other))
      return false;
    factSetShapeValue(result, &shape);
  }
  return true;
}

/// Whether the results are sizes or shapes. Any other constant is prerun-fold's business.
static bool computesShapes(const Site *site) {
  for (int i = 0; i < site->numResults; ++i)
    if (!typeHoldsIntegers(site->results[i].type) && !typeIsTs(site->results[i].type))
      return false;
  return site->numResults > 0;
}

static void foldByKernel(Site *site, const DescriptorQuery *query) {
  bool isTs = tsDescriptorOf(site->op), isFromShape = isTs;
  for (int i = 0; i < site->numOperands; ++i)
    isFromShape |= site->operands[i].isFromShape ||
                   !mlirTypeEqual(site->operands[i].type, operandType(site->op, i));
  Status status = descriptorFold(query->descriptor, site->op, query->operands, query->results);
  bool isErasable = isOk(status) && isFromShape;
  for (int i = 0; isOk(status) && i < site->numResults; ++i) {
    site->results[i] = factOfConstant(site->results[i].type, query->results[i].value);
    isErasable &= !mlirAttributeIsNull(site->results[i].value);
  }
  if (isErasable)
    site->decision->action = ACTION_ERASE;
  if (status.reason == REASON_KERNEL_FAILED ||
      (status.reason == REASON_NO_VALUE && isTs && !inferFromParts(site)))
    fail(site, query->descriptor);
  for (int i = 0; i < site->numResults; ++i)
    site->results[i].isFromShape = isFromShape;
}

void inferValuesByDescriptor(Site *site) {
  DescriptorQuery query = beginQuery(site);
  int viewed = site->numResults == 1
                   ? (int)descriptorProvenView(query.descriptor, site->op, query.operands,
                                               site->results[0].type)
                   : -1;
  if (viewed >= 0) {
    site->results[0] = site->operands[viewed];
    site->decision->action = ACTION_FORWARD;
    site->decision->choice = viewed;
  } else if (query.descriptor->isAssertion &&
             descriptorInferTypes(query.descriptor, site->op, query.operands, query.results)
                     .reason == REASON_KERNEL_FAILED) {
    fail(site, query.descriptor);
  } else if (computesShapes(site)) {
    foldByKernel(site, &query);
  }
  free(query.operands);
}
