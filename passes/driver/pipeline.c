#include "passes/driver/pipeline.h"

#include "capi/parameters/files.h"
#include "mlir-c/Dialect/MLProgram.h"
#include "passes/analysis/entry.h"
#include "passes/driver/files/guard.h"
#include "passes/ops/interpreter/evaluator.h"
#include "passes/ops/table.h"
#include "passes/plan/copies.h"
#include "passes/plan/unknown_ops.h"
#include "passes/transforms/absorb/absorb.h"
#include "passes/transforms/bind/bind.h"
#include "passes/transforms/bind/declare.h"
#include "passes/transforms/fold/fold.h"
#include "passes/transforms/hoist/hoist.h"
#include "passes/transforms/propagate/propagate.h"
#include "passes/transforms/refine/refine.h"
#include "passes/transforms/split/split.h"

/// A list of stages ends with a null name.
typedef struct {
  const char *name;
  bool (*run)(Session *session);
} Stage;

static MlirLogicalResult runStages(const BridgePass *pass, MlirOperation module,
                                   const char *const *values, const Stage *stages) {
  opTableOpen();
  Session session = {.module = module, .conversions = conversionCacheCreate()};
  MlirLocation location = mlirOperationGetLocation(module);
  bool succeeded =
      readOptions(pass, values, location, &session.options) && checkFiles(&session, pass, values);
  const PrerunPassConfig *config = &session.options.config;
  if (succeeded && (*session.options.report || config->onReport))
    session.report = reportCreate();
  if (succeeded && *session.options.exportPath)
    session.spillFolder = pathBeside(session.options.exportPath, ".");
  for (; succeeded && stages->name; ++stages) {
    double start = monotonicSeconds();
    succeeded = stages->run(&session);
    reportAddTime(session.report, stages->name, monotonicSeconds() - start);
  }
  copyWhereNewConstantsEscape(module);
  if (succeeded && *session.options.report)
    succeeded = reportWrite(session.report, session.options.report, location);
  if (succeeded && config->onReport)
    config->onReport((PrerunReport){session.report}, config->userData);
  reportDestroy(session.report);
  analysisCacheDestroy(&session.analyses);
  conversionCacheDestroy(session.conversions);
  hmfree(session.parameterNames);
  hmfree(session.warnings);
  fileIdsFree(session.inputFiles);
  free(session.spillFolder);
  if (session.parameters.ptr != config->parameters.ptr)
    prerunParameterStoreDestroy(session.parameters);
  opTableClose();
  return logicalResult(succeeded);
}

static bool loadInputs(Session *session) {
  return declareArguments(session) && bindParameters(session) &&
         (!isExporting(&session->options) ||
          checkNoExterns(session->module, "so the export would lack it; give parameters="));
}

/// The arguments are declared first, since input-shapes may leave the constant ones out.
static bool refine(Session *session) {
  return declareArguments(session) &&
         refineShapes(session->module, session->options.entry, session->options.inputShapes,
                      &session->warnings);
}

/// Parameters and folded sizes may tell shapes that were not known before.
static bool refineAgain(Session *session) {
  return refineShapesAgain(session->module, session->options.entry, *session->options.inputShapes,
                           &session->warnings);
}

/// A parameter that was declared dynamic has a shape once it is loaded.
static bool loadAndRefine(Session *session) {
  return loadInputs(session) &&
         (prerunParameterStoreIsNull(session->parameters) || refineAgain(session));
}

/// Refinement does not evaluate TOSA or linalg. Folding the sizes that they compute may tell
/// shapes, and those may make more ops constant.
static bool settleSizes(Session *session) {
  enum { MOST_ROUNDS = 8 };
  bool hasFolded = true;
  for (int round = 0; hasFolded && round < MOST_ROUNDS && hasDynamicShape(session->module); ++round)
    if (!foldSizes(session, &hasFolded) || (hasFolded && !refineAgain(session)))
      return false;
  return true;
}

static void addFoldDialects(MlirDialectRegistry registry) {
  evaluatorAddDependentDialects(registry);
  copiesAddDependentDialects(registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__ml_program__(), registry);
}

static void addHoistDialects(MlirDialectRegistry registry) {
  addFoldDialects(registry);
  hoistAddDependentDialects(registry);
}

static void addPrerunDialects(MlirDialectRegistry registry) {
  addRefineShapesDialects(registry);
  addHoistDialects(registry);
}

static bool hoistIfWanted(Session *session) {
  return !sessionWillHoist(session) || hoistConstants(session);
}

/// Fold and hoist list them as they report their own steps.
static bool listUnknownOps(Session *session) {
  if (session->report) {
    session->analyses = analysisCacheTake(&session->analyses, session->module);
    reportAddUnknownOps(session->report, &session->analyses.constants, NULL);
  }
  return true;
}

static MlirLogicalResult runConstPropagate(const BridgePass *pass, MlirOperation module,
                                           const char *const *values) {
  static const Stage stages[] = {{"load", declareArguments}, {"mark", markConstantOps}, {0}};
  return runStages(pass, module, values, stages);
}

static MlirLogicalResult runFold(const BridgePass *pass, MlirOperation module,
                                 const char *const *values) {
  static const Stage stages[] = {{"load", loadInputs}, {"fold", foldConstants}, {0}};
  return runStages(pass, module, values, stages);
}

static MlirLogicalResult runSplit(const BridgePass *pass, MlirOperation module,
                                  const char *const *values) {
  static const Stage stages[] = {
      {"load", loadInputs}, {"split", splitGenerics}, {"report", listUnknownOps}, {0}};
  return runStages(pass, module, values, stages);
}

static MlirLogicalResult runAbsorb(const BridgePass *pass, MlirOperation module,
                                   const char *const *values) {
  static const Stage stages[] = {
      {"load", loadInputs}, {"absorb", absorbScales}, {"report", listUnknownOps}, {0}};
  return runStages(pass, module, values, stages);
}

static MlirLogicalResult runHoist(const BridgePass *pass, MlirOperation module,
                                  const char *const *values) {
  static const Stage stages[] = {{"load", declareArguments}, {"hoist", hoistConstants}, {0}};
  return runStages(pass, module, values, stages);
}

static MlirLogicalResult runPrerun(const BridgePass *pass, MlirOperation module,
                                   const char *const *values) {
  static const Stage stages[] = {{"refine", refine},
                                 {"load", loadAndRefine},
                                 {"sizes", settleSizes},
                                 {"split", splitGenerics},
                                 {"absorb", absorbScales},
                                 {"fold", foldConstants},
                                 {"refine-again", refineAgain},
                                 {"hoist", hoistIfWanted},
                                 {0}};
  return runStages(pass, module, values, stages);
}

#define FILE_HOOKS .declare = declareFiles, .retract = retractFiles
#define ARGUMENT_OPTIONS &constArgsOption, &paramNamesOption, &entryOption
#define FOLD_OPTIONS                                                                               \
  ARGUMENT_OPTIONS, &parametersOption, &exportOption, &maxGrowthOption, &maxWorkOption,            \
      &reportOption

const BridgePass constPropagatePass = {
    .argument = "const-propagate",
    .description = "Mark the ops that depend only on constants with pre_run = true",
    .options = (const BridgePassOption *const[]){ARGUMENT_OPTIONS, NULL},
    .run = runConstPropagate,
    FILE_HOOKS};

const BridgePass foldPass = {
    .argument = "prerun-fold",
    .description = "Evaluate the ops that depend only on constants, and store their results",
    .options = (const BridgePassOption *const[]){FOLD_OPTIONS, NULL},
    .addDependentDialects = addFoldDialects,
    .run = runFold,
    FILE_HOOKS};

#define REWRITE_OPTIONS                                                                            \
  ARGUMENT_OPTIONS, &parametersOption, &maxGrowthOption, &maxWorkOption, &hoistOption, &reportOption

const BridgePass splitPass = {.argument = "prerun-split",
                              .description =
                                  "Lift weight-only work out of the bodies of linalg.generic ops",
                              .options = (const BridgePassOption *const[]){REWRITE_OPTIONS, NULL},
                              .addDependentDialects = addFoldDialects,
                              .run = runSplit,
                              FILE_HOOKS};

const BridgePass absorbPass = {
    .argument = "prerun-absorb",
    .description = "Move constant scales and shifts into the convolution or matmul before them",
    .options = (const BridgePassOption *const[]){REWRITE_OPTIONS, &exactOption, NULL},
    .addDependentDialects = addFoldDialects,
    .run = runAbsorb,
    FILE_HOOKS};

const BridgePass hoistPass = {
    .argument = "prerun-hoist",
    .description = "Move the constant work that cannot be evaluated now into @NAME_pre_run",
    .options = (const BridgePassOption *const[]){ARGUMENT_OPTIONS, &maxGrowthOption, &maxWorkOption,
                                                 &reportOption, NULL},
    .addDependentDialects = addHoistDialects,
    .run = runHoist,
    FILE_HOOKS};

const BridgePass prerunPass = {
    .argument = "prerun",
    .description = "Do a model's weight-only work once, instead of on every call",
    .options = (const BridgePassOption *const[]){FOLD_OPTIONS, &inputShapesOption, &exactOption,
                                                 &hoistOption, NULL},
    .addDependentDialects = addPrerunDialects,
    .run = runPrerun,
    FILE_HOOKS};
