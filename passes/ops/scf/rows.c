#include "passes/ops/scf/control_flow.h"
#include "passes/ops/shapes/common.h"

/// The default is region 0.
static int chooseCase(MlirOperation op, int64_t selector) {
  MlirAttribute cases = opAttribute(op, "cases");
  for (int i = 0; i < mlirDenseArrayGetNumElements(cases); ++i)
    if (mlirDenseI64ArrayGetElement(cases, i) == selector)
      return i + 1;
  return 0;
}

static Rounds roundsOfFor(MlirOperation op, int64_t from, int64_t to) {
  if (from == NO_INTEGER || to == NO_INTEGER)
    return ROUNDS_UNKNOWN;
  bool isUnsigned = !mlirAttributeIsNull(opAttribute(op, "unsignedCmp"));
  return (isUnsigned ? (uint64_t)from < (uint64_t)to : from < to) ? ROUNDS_SOME : ROUNDS_NONE;
}

const OpRow scfRows[] = {
    {"scf.execute_region", .rule = {runExecuteRegion, READS_ELEMENTS},
     .compile = compileExecuteRegion,
     .shapes.flow = &(const Flow){.exitFrom = FIRST_REGION, .runsFirstRegion = true}},
    {"scf.for", .rule = {runFor, MOVES_ELEMENTS}, .compile = compileFor,
     .traits = TRAIT_ABSORBS_CASTS,
     .shapes.flow = &(const Flow){.enterTo = FIRST_REGION,
                                  .loopFrom = FIRST_REGION,
                                  .runsFirstRegion = true,
                                  .rounds = roundsOfFor}},
    {"scf.forall", .rule = {runForall, MOVES_ELEMENTS},
     .shapes.flow = &(const Flow){.enterTo = FIRST_REGION, .updatesInPlace = true}},
    {"scf.if", .rule = {runIf, READS_ELEMENTS}, .compile = compileIf,
     .shapes.flow = &(const Flow){.exitFrom = EVERY_REGION, .choose = chooseBranch}},
    {"scf.index_switch", .rule = {runSwitch, READS_ELEMENTS}, .compile = compileSwitch,
     .shapes.flow = &(const Flow){.exitFrom = EVERY_REGION, .choose = chooseCase}},
    {"scf.parallel", .rule = {runParallel, MOVES_ELEMENTS}},
    {"scf.while", .rule = {runWhile, MOVES_ELEMENTS}, .compile = compileWhile,
     .parameter = CONDITION_PASSES_VALUES,
     .shapes.flow = &(const Flow){.enterTo = FIRST_REGION,
                                  .loopFrom = SECOND_REGION,
                                  .exitFrom = FIRST_REGION,
                                  .exitTo = SECOND_REGION,
                                  .runsFirstRegion = true}},
    {"scf.", .traits = TRAIT_PLAIN_REGIONS},
};
