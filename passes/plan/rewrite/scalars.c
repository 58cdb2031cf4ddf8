#include "passes/plan/rewrite/scalars.h"

#include "capi/core/data_type.h"
#include "passes/analysis/purity.h"
#include "passes/ops/roles.h"

KnownScalar *lookUpScalar(KnownScalars **known, MlirValue value) {
  ptrdiff_t found = *known ? hmgeti(*known, value) : -1;
  return found < 0 ? NULL : &(*known)[found].value;
}

static bool addLoop(const Structure *generic, int loop, KnownScalar *scalar) {
  scalar->loops |= 1U << loop;
  return generic->extents[loop] > 0;
}

static bool describeInput(Rewriter *rewriter, const Structure *generic, int input,
                          KnownScalar *scalar) {
  MlirValue operand = mlirOperationGetOperand(generic->op, input);
  if (!isKnownConstant(rewriter, operand))
    return false;
  MlirAffineMap map = operandMap(generic, input);
  for (int d = 0; d < mlirAffineMapGetNumResults(map); ++d)
    for (int loop = 0; loop < generic->numLoops; ++loop)
      if (mlirAffineExprIsFunctionOfDim(mlirAffineMapGetResult(map, d), loop) &&
          !addLoop(generic, loop, scalar))
        return false;
  scalar->isWeightWork = true;
  return true;
}

static int loopOfCounter(MlirOperation index) {
  return (int)mlirIntegerAttrGetValueInt(opAttribute(index, "dim"));
}

static bool isInBody(const Structure *generic, MlirValue value) {
  return mlirBlockEqual(generic->body, blockOfValue(value));
}

static bool describeOp(Rewriter *rewriter, const Structure *generic, KnownScalars **known,
                       MlirOperation op, KnownScalar *scalar) {
  enum { MOST_SHARED_OPS = 32 };
  scalar->numOps = 1;
  if (mlirOperationGetNumResults(op) != 1 || mlirOperationGetNumRegions(op))
    return false;
  if (!mlirOperationGetNumOperands(op) && opHas(op, TRAIT_LOOP_INDEX))
    return addLoop(generic, loopOfCounter(op), scalar);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    MlirValue value = mlirOperationGetOperand(op, i);
    const KnownScalar *operand = lookUpScalar(known, value);
    if (!operand && (isInBody(generic, value) || !isKnownConstant(rewriter, value)))
      return false;
    if (operand) {
      scalar->loops |= operand->loops;
      scalar->isWeightWork |= operand->isWeightWork;
      scalar->mayTrap |= operand->mayTrap;
      scalar->numOps = (int)minInt(scalar->numOps + operand->numOps, MOST_SHARED_OPS + 1);
    }
  }
  if (scalar->numOps > MOST_SHARED_OPS && !valueHasOneUse(mlirOperationGetResult(op, 0)))
    scalar->numOps = 0;
  bool isLookup = opHas(op, TRAIT_GIVES_ELEMENT);
  scalar->mayTrap |= isLookup || !bridgeOpIsSpeculatable(op);
  scalar->isWeightWork |= scalar->loops && (isLookup || opHas(op, TRAIT_COSTLY));
  return opIsUsed(op) && opIsRemovable(op, rewriter->analyses.symbols) &&
         (mlirOperationGetNumOperands(op) || bridgeOpIsConstantLike(op)) &&
         !mlirTypeIsAShaped(resultType(op, 0)) && elementOf(resultType(op, 0)).kind != ELEMENT_NONE;
}

KnownScalars *findKnownScalars(Rewriter *rewriter, const Structure *generic, ValueSet **excluded) {
  KnownScalars *known = NULL;
  for (int i = 0; i < generic->numInputs; ++i) {
    MlirValue argument = mlirBlockGetArgument(generic->body, i);
    KnownScalar scalar = {0};
    if (describeInput(rewriter, generic, i, &scalar) && !setContains(excluded, argument))
      hmput(known, argument, scalar);
  }
  FOR_EACH_OP (op, generic->body) {
    KnownScalar scalar = {0};
    if (describeOp(rewriter, generic, &known, op, &scalar) &&
        !setContains(excluded, mlirOperationGetResult(op, 0)))
      hmput(known, mlirOperationGetResult(op, 0), scalar);
  }
  return known;
}

Axes axesOfScalar(const Structure *generic, const KnownScalar *scalar) {
  Axes axes = {0};
  for (int loop = 0; loop < generic->numLoops; ++loop)
    if (scalar->loops >> loop & 1)
      axesAppend(&axes, loop, generic->extents[loop]);
  return axes;
}

/// What one lifted scalar is made of.
typedef struct {
  /// The scalars that it reads from tensors, and those tensors.
  MlirValue *leaves;
  MappedValue *inputs;
  /// Each comes after those that it uses.
  MlirOperation *ops;
  /// From the values of the old body to those of the new.
  struct {
    MlirValue key, value;
  } *copies;
} Cone;

static void coneDestroy(Cone *cone) {
  arrfree(cone->leaves);
  arrfree(cone->inputs);
  arrfree(cone->ops);
  hmfree(cone->copies);
}

/// Adds to `*ahead` the scalars that have to be lifted first, which the cone lacks.
static Cone findCone(const Structure *generic, KnownScalars **known, MlirValue root,
                     MlirValue **ahead) {
  typedef struct {
    MlirValue value;
    bool hasOperands;
  } Visit;
  Cone cone = {0};
  Visit *stack = NULL;
  arrput(stack, ((Visit){root, false}));
  while (arrlen(stack)) {
    Visit visit = arrpop(stack);
    const KnownScalar *scalar = lookUpScalar(known, visit.value);
    MlirOperation op = definingOp(visit.value);
    if (visit.hasOperands)
      arrput(cone.ops, op);
    if (!scalar || hmgeti(cone.copies, visit.value) >= 0)
      continue;
    hmput(cone.copies, visit.value, visit.value);
    int input = inputOfArgument(generic, visit.value);
    if (input >= 0 || !mlirValueIsNull(scalar->lifted.value)) {
      arrput(cone.leaves, visit.value);
      arrput(cone.inputs, input < 0 ? scalar->lifted
                                    : ((MappedValue){mlirOperationGetOperand(generic->op, input),
                                                     operandMap(generic, input)}));
      continue;
    }
    if (!scalar->numOps && !mlirValueEqual(visit.value, root)) {
      arrput(*ahead, visit.value);
      continue;
    }
    arrput(stack, ((Visit){visit.value, true}));
    for (intptr_t i = mlirOperationGetNumOperands(op) - 1; i >= 0; --i)
      arrput(stack, ((Visit){mlirOperationGetOperand(op, i), false}));
  }
  arrfree(stack);
  return cone;
}

static MlirAffineMap composeMaps(MlirAffineMap outer, MlirAffineMap inner) {
  MlirAffineExpr subscripts[PRERUN_MAX_RANK];
  for (int d = 0; d < mlirAffineMapGetNumResults(outer); ++d)
    subscripts[d] = mlirAffineExprCompose(mlirAffineMapGetResult(outer, d), inner);
  return mlirAffineMapGet(mlirAffineMapGetContext(outer), mlirAffineMapGetNumDims(inner), 0,
                          mlirAffineMapGetNumResults(outer), subscripts);
}

static void copyOp(Cone *cone, const Axes *loops, MlirOperation op, MlirBlock body) {
  MlirOperation copy = mlirOperationClone(op);
  mlirBlockAppendOwnedOperation(body, copy);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); ++i) {
    MlirValue operand = mlirOperationGetOperand(op, i);
    if (hmgeti(cone->copies, operand) >= 0)
      mlirOperationSetOperand(copy, i, hmget(cone->copies, operand));
  }
  if (opHas(op, TRAIT_LOOP_INDEX))
    mlirOperationSetInherentAttributeByName(
        copy, ref("dim"),
        mlirIntegerAttrGet(mlirIntegerTypeGet(mlirOperationGetContext(op), 64),
                           axesFind(loops, loopOfCounter(op))));
  hmput(cone->copies, mlirOperationGetResult(op, 0), mlirOperationGetResult(copy, 0));
}

static MappedValue draftCone(Draft *draft, const Structure *generic, const KnownScalar *scalar,
                             MlirValue value, Cone *cone) {
  MlirContext context = mlirOperationGetContext(generic->op);
  // Loops of extent 1 are kept, since a counter may read them.
  Axes loops = {0};
  MlirAffineExpr newLoops[PRERUN_MAX_RANK];
  for (int loop = 0; loop < generic->numLoops; ++loop) {
    newLoops[loop] = mlirAffineConstantExprGet(context, 0);
    if (scalar->loops >> loop & 1) {
      newLoops[loop] = mlirAffineDimExprGet(context, loops.count);
      loops.dimensions[loops.count] = loop;
      loops.extents[loops.count++] = generic->extents[loop];
    }
  }
  MlirAffineMap renumbering =
      mlirAffineMapGet(context, loops.count, 0, generic->numLoops, newLoops);

  for (ptrdiff_t i = 0; i < arrlen(cone->inputs); ++i)
    cone->inputs[i].map = composeMaps(cone->inputs[i].map, renumbering);
  MlirValue empty = draftEmpty(draft, loops.count, loops.extents, mlirValueGetType(value));
  MlirBlock body = draftGeneric(draft, cone->inputs, (int)arrlen(cone->inputs), empty);
  for (ptrdiff_t i = 0; i < arrlen(cone->leaves); ++i)
    hmput(cone->copies, cone->leaves[i], mlirBlockGetArgument(body, i));
  for (ptrdiff_t i = 0; i < arrlen(cone->ops); ++i)
    copyOp(cone, &loops, cone->ops[i], body);
  return (MappedValue){appendYield(body, hmget(cone->copies, value)),
                       mapOfAxes(context, generic->numLoops, &loops)};
}

MappedValue liftScalar(Draft *draft, const Structure *generic, KnownScalars **known,
                       MlirValue value) {
  MlirValue *pending = NULL;
  arrput(pending, value);
  while (arrlen(pending)) {
    ptrdiff_t count = arrlen(pending);
    MlirValue next = arrlast(pending);
    KnownScalar *scalar = lookUpScalar(known, next);
    if (scalar->lifted.value.ptr) {
      (void)arrpop(pending);
      continue;
    }
    Cone cone = findCone(generic, known, next, &pending);
    if (arrlen(pending) == count)
      scalar->lifted = draftCone(draft, generic, scalar, next, &cone);
    coneDestroy(&cone);
  }
  arrfree(pending);
  return lookUpScalar(known, value)->lifted;
}
