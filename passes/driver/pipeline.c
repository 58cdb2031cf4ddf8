// The table of passes, and the stages that `prerun` and its steps run.

#include "capi/parameters/files.h"
#include "mlir-c/Dialect/MLProgram.h"
#include "passes/analysis/dynamic_shapes.h"
#include "passes/analysis/entry.h"
#include "passes/driver/check/check.h"
#include "passes/driver/files/guard.h"
#include "passes/driver/plugin.h"
#include "passes/driver/report/finish.h"
#include "passes/driver/report/formats.h"
#include "passes/ops/interpreter/converter.h"
#include "passes/ops/interpreter/evaluator.h"
#include "passes/ops/table.h"
#include "passes/plan/copies.h"
#include "passes/plan/fingerprints.h"
#include "passes/plan/growth.h"
#include "passes/plan/unknown_ops.h"
#include "passes/transforms/absorb/absorb.h"
#include "passes/transforms/absorb/merge.h"
#include "passes/transforms/bind/bind.h"
#include "passes/transforms/bind/locate.h"
#include "passes/transforms/fold/arguments.h"
#include "passes/transforms/fold/fold.h"
#include "passes/transforms/fuse/fuse.h"
#include "passes/transforms/gpu/copy_attributes.h"
#include "passes/transforms/hoist/hoist.h"
#include "passes/transforms/lower_parameters/lower_parameters.h"
#include "passes/transforms/lower_ts/lower_ts.h"
#include "passes/transforms/propagate/propagate.h"
#include "passes/transforms/refine/refine.h"
#include "passes/transforms/reorder/reorder.h"
#include "passes/transforms/reorder/round_trips.h"
#include "passes/transforms/sink/sink.h"
#include "passes/transforms/split/split.h"

/// A list of stages ends with a null name.
typedef struct {
  const char *name;
  Status (*run)(Session *session);
} Stage;

/// What a pass does, as its `userData`.
typedef struct {
  const Stage *stages;
  /// Whether it hoists without being given `hoist=true`.
  bool hoists;
} Pipeline;

/// Exchanges all that two modules hold. Each keeps its place, and its ops keep their identity.
static void swapContents(MlirOperation a, MlirOperation b) {
  MlirRegion aside = mlirRegionCreate();
  mlirRegionTakeBody(aside, mlirOperationGetRegion(a, 0));
  mlirRegionTakeBody(mlirOperationGetRegion(a, 0), mlirOperationGetRegion(b, 0));
  mlirRegionTakeBody(mlirOperationGetRegion(b, 0), aside);
  mlirRegionDestroy(aside);
  MlirAttribute attributes = bridgeOpGetAttributes(a);
  bridgeOpSetAttributes(a, bridgeOpGetAttributes(b));
  bridgeOpSetAttributes(b, attributes);
}

static void addTime(Report *report, const char *stage, double start) {
  if (!report)
    return;
  arrput(report->times, ((ReportTime){stage, monotonicSeconds() - start}));
  report->totals.seconds += arrlast(report->times).seconds;
}

static Status runStages(Session *session, const Stage *stages) {
  const PrerunPassConfig *config = &session->options.config;
  Status status = STATUS_OK;
  reportMeasureBefore(session);
  for (const Stage *stage = stages; isOk(status) && stage->name; ++stage) {
    double start = monotonicSeconds();
    status = stage->run(session);
    if (isOk(status) && config->isCancelled && config->isCancelled(config->userData))
      status = errorOfCancelledRun(mlirOperationGetLocation(session->module));
    addTime(session->report, stage->name, start);
  }
  copyWhereNewConstantsEscape(session->module);
  if (isOk(status)) {
    growthFinish(session);
    reportFinish(session);
  }
  // After all stages, since hoisting would take the new arguments for weights without values.
  if (isOk(status) && exportsArguments(session))
    passWeightsAsArguments(session->module);
  return status;
}

/// The module is as it came if the run fails, since its weights may be in the export that is
/// dropped.
static Status runAndCheck(Session *session, const Stage *stages) {
  TRY(declareArguments(session));
  MlirOperation original = mlirOperationClone(session->module);
  PrerunParameterStore exported = checkHoldExport(session);
  Status status = finishConversions(session, runStages(session, stages));
  double start = monotonicSeconds();
  status = checkAndPublish(session, original, exported, status);
  addTime(session->report, "check", start);
  if (failed(status))
    swapContents(session->module, original);
  mlirOperationDestroy(original);
  return status;
}

static Status beginSession(Session *session, const BridgePass *pass, const char *const *values) {
  const Options *options = &session->options;
  TRY(opTableBeginRun(session->module, optionText(pass, values, &lowerWithOption),
                      options->config.lowerings, options->config.numLowerings));
  if (pass->declare)
    TRY(checkFiles(session, pass, values));
  if (*options->report || options->config.onReport) {
    session->report = allocate(1, sizeof(Report));
    session->report->totals.isDryRun = options->dryRun;
  }
  if (*options->exportPath && !options->dryRun)
    session->spillFolder = pathBeside(options->exportPath, ".");
  return STATUS_OK;
}

static MlirLogicalResult runPipeline(const BridgePass *pass, MlirOperation module,
                                     const char *const *values) {
  const Pipeline *pipeline = pass->userData;
  opTableOpen(mlirOperationGetContext(module));
  Session session = {.module = module, .conversions = conversionCacheCreate()};
  MlirLocation location = mlirOperationGetLocation(module);
  Status status = readOptions(pass, values, location, &session.options);
  session.options.hoist |= pipeline->hoists;
  const PrerunPassConfig *config = &session.options.config;
  // A dry run changes a copy, which lies in the module's place so that it has the same
  // surroundings.
  MlirOperation original = {NULL};
  if (session.options.dryRun)
    swapContents(module, original = mlirOperationClone(module));
  if (isOk(status))
    status = beginSession(&session, pass, values);
  if (isOk(status))
    status = (session.options.check ? runAndCheck : runStages)(&session, pipeline->stages);
  if (original.ptr) {
    swapContents(module, original);
    mlirOperationDestroy(original);
  }
  status = finishConversions(&session, status);
  if (isOk(status) && *session.options.report)
    status = reportWrite(session.report, session.options.report, location);
  if (isOk(status) && config->onReport)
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
  return logicalResult(status);
}

static Status declareWeights(Session *session) {
  TRY(declareArguments(session));
  reportMeasureBefore(session);
  return STATUS_OK;
}

static Status loadInputs(Session *session) {
  TRY(declareWeights(session));
  TRY(checkFingerprints(session, FINGERPRINT_IF_PRESENT));
  TRY(bindParameters(session));
  if (session->hasBoundParameters && !isExporting(&session->options))
    setFingerprint(session->module, "");
  if (session->hasBoundParameters && *session->options.parameters && !session->options.dryRun)
    noteFileIsBound(session->options.parameters);
  return isExporting(&session->options) ? checkNoExterns(session) : STATUS_OK;
}

static Status locateExport(Session *session) {
  TRY(checkFingerprints(session, FINGERPRINT_REQUIRED));
  return locateGlobals(session);
}

static Status sinkForFold(Session *session) { return sinkWeights(session, SINK_FOR_FOLD, NULL); }

static Status sinkForHoist(Session *session) {
  TRY(sinkWeights(session, SINK_FOR_HOIST, NULL));
  // Hoisting changes the module without taking these.
  analysisCacheDestroy(&session->analyses);
  return STATUS_OK;
}

static Status refine(Session *session) {
  return refineShapes(session->module, session->options.entry, session->options.inputShapes,
                      &session->warnings);
}

/// The arguments are declared first, since input-shapes may leave the constant ones out.
static Status declareAndRefine(Session *session) {
  TRY(declareArguments(session));
  return refine(session);
}

static Status checkEntryAndRefine(Session *session) {
  TRY(checkEntryOption(session->module, session->options.entry));
  return refine(session);
}

/// Parameters and folded sizes may tell shapes that were not known before.
static Status refineAgain(Session *session) {
  return refineShapesAgain(session->module, session->options.entry, *session->options.inputShapes,
                           &session->warnings);
}

/// A parameter that was declared dynamic has a shape once it is loaded.
static Status loadAndRefine(Session *session) {
  TRY(loadInputs(session));
  return prerunParameterStoreIsNull(session->parameters) ? STATUS_OK : refineAgain(session);
}

/// Refinement does not evaluate TOSA or linalg. Folding the sizes that they compute may tell
/// shapes, and those may make more ops constant.
static Status settleSizes(Session *session) {
  enum { MOST_ROUNDS = 8 };
  bool hasFolded = !opTableModelDialect();
  for (int round = 0; hasFolded && round < MOST_ROUNDS && hasDynamicShape(session->module);
       ++round) {
    TRY(foldSizes(session, &hasFolded));
    if (hasFolded)
      TRY(refineAgain(session));
  }
  reportMeasureBefore(session);
  return STATUS_OK;
}

/// A branch that has gone, or a weight that has reached a callee, may tell more shapes.
static Status sinkAndRefine(Session *session) {
  bool hasChanged = false;
  TRY(sinkWeights(session, SINK_FOR_FOLD | SINK_FOR_HOIST, &hasChanged));
  if (!hasChanged || opTableModelDialect() || !hasDynamicShape(session->module))
    return STATUS_OK;
  analysisCacheDestroy(&session->analyses);
  TRY(refineAgain(session));
  return settleSizes(session);
}

static void addFoldDialects(MlirDialectRegistry registry) {
  evaluatorAddDependentDialects(registry);
  copiesAddDependentDialects(registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__ml_program__(), registry);
}

static void addLoweredDialects(const BridgePass *pass, const char *const *values,
                               MlirDialectRegistry registry) {
  convertersAddDependentDialects(optionText(pass, values, &lowerWithOption), registry);
}

/// These include all that shape refinement needs.
static void addHoistDialects(MlirDialectRegistry registry) {
  addFoldDialects(registry);
  hoistAddDependentDialects(registry);
}

static Status hoistIfWanted(Session *session) {
  return sessionWillHoist(session) ? hoistConstants(session) : STATUS_OK;
}

/// Adds the unknown ops to the report of split or absorb. Fold and hoist add them on their own.
static Status listUnknownOps(Session *session) {
  if (session->report) {
    session->analyses = analysisCacheTake(&session->analyses, session->module);
    reportAddUnknownOps(session->report, &session->analyses.constants, NULL);
  }
  return STATUS_OK;
}

static const BridgePassOption includeOption = {
    "include", "Copy only the attributes with these comma-separated names or prefixes", false};
static const BridgePassOption excludeOption = {
    "exclude", "Do not copy the attributes with these comma-separated names or prefixes", false};

static MlirLogicalResult runCopyAttributes(const BridgePass *pass, MlirOperation module,
                                           const char *const *values) {
  Selection selection = {.include = optionText(pass, values, &includeOption),
                         .exclude = optionText(pass, values, &excludeOption)};
  opTableOpen(mlirOperationGetContext(module));
  Status status = checkOptionTexts(pass, values, mlirOperationGetLocation(module));
  if (isOk(status))
    status = copyAttributesToGpu(module, selection);
  opTableClose();
  return logicalResult(status);
}

#define OPTIONS(...) ((const BridgePassOption *const[]){__VA_ARGS__, NULL})
#define ARGUMENT_OPTIONS &constArgsOption, &paramNamesOption, &entryOption, &lowerWithOption
#define REPORT_OPTIONS &reportOption, &dryRunOption, &checkOption, &checkInputsOption
#define FOLD_OPTIONS                                                                               \
  ARGUMENT_OPTIONS, &parametersOption, &renameOption, &exportOption, &exportAsOption,              \
      &overlayOption, &maxGrowthOption, &maxWorkOption, REPORT_OPTIONS
#define REWRITE_OPTIONS                                                                            \
  ARGUMENT_OPTIONS, &parametersOption, &renameOption, &maxGrowthOption, &maxWorkOption,            \
      &hoistOption, REPORT_OPTIONS

#define STAGE_LIST(...) ((const Stage[]){__VA_ARGS__, {0}})

/// Makes a pass run a Pipeline in one session, with its files guarded against conflicts.
#define PIPELINE(...)                                                                              \
  .run = runPipeline, .userData = &(const Pipeline){__VA_ARGS__}, .declare = declareFiles,         \
  .retract = retractFiles, .addOptionDialects = addLoweredDialects
#define STAGES(...) PIPELINE(.stages = STAGE_LIST(__VA_ARGS__))

const BridgePass passTable[] = {
    {.argument = "prerun",
     .description = "Do a model's weight-only work once, instead of on every call",
     .options = OPTIONS(FOLD_OPTIONS, &inputShapesOption, &exactOption, &hoistOption),
     .addDependentDialects = addHoistDialects,
     STAGES({"refine", declareAndRefine}, {"load", loadAndRefine}, {"sizes", settleSizes},
            {"sink", sinkAndRefine}, {"narrow", cutRoundTrips}, {"merge", mergeAdapters},
            {"reorder", reorderCopies}, {"fuse", fusePermutations}, {"split", splitGenerics},
            {"absorb", absorbScales}, {"fold", foldConstants}, {"refine-again", refineAgain},
            {"hoist", hoistIfWanted})},
    {.argument = "const-propagate",
     .description = "Mark the ops that depend only on constants with pre_run = true",
     .options = OPTIONS(ARGUMENT_OPTIONS),
     STAGES({"load", declareArguments}, {"mark", markConstantOps})},
    {.argument = "prerun-fold",
     .description = "Evaluate the ops that depend only on constants, and store their results",
     .options = OPTIONS(FOLD_OPTIONS),
     .addDependentDialects = addFoldDialects,
     STAGES({"load", loadInputs}, {"sink", sinkForFold}, {"fold", foldConstants})},
    {.argument = "prerun-split",
     .description = "Lift weight-only work out of the bodies of linalg.generic ops",
     .options = OPTIONS(REWRITE_OPTIONS),
     .addDependentDialects = addFoldDialects,
     STAGES({"load", loadInputs}, {"narrow", cutRoundTrips}, {"reorder", reorderCopies},
            {"fuse", fusePermutations}, {"split", splitGenerics}, {"report", listUnknownOps})},
    {.argument = "prerun-absorb",
     .description = "Move constant scales and shifts into the convolution or matmul before them",
     .options = OPTIONS(REWRITE_OPTIONS, &exactOption),
     .addDependentDialects = addFoldDialects,
     STAGES({"load", loadInputs}, {"merge", mergeAdapters}, {"absorb", absorbScales},
            {"report", listUnknownOps})},
    {.argument = "prerun-hoist",
     .description = "Move the constant work that cannot be evaluated now into @NAME_pre_run",
     .options = OPTIONS(ARGUMENT_OPTIONS, &maxGrowthOption, &maxWorkOption, REPORT_OPTIONS),
     .addDependentDialects = addHoistDialects,
     PIPELINE(
         STAGE_LIST({"load", declareWeights}, {"sink", sinkForHoist}, {"hoist", hoistConstants}),
         .hoists = true)},
    {.argument = "prerun-lower-parameters",
     .description = "Turn extern globals into reads of the files that libprerun_runtime maps",
     .options = OPTIONS(&parametersOption, &renameOption),
     .addDependentDialects = addLowerParametersDialects,
     STAGES({"load", locateExport}, {"lower", lowerParameters})},
    {.argument = "copy-attributes-to-gpu",
     .description = "Give each GPU kernel the attributes of the function that launches it",
     .options = OPTIONS(&includeOption, &excludeOption),
     .run = runCopyAttributes},
    {.argument = "ts-lower",
     .description = "Turn the ts dialect into upstream dialects",
     .options = OPTIONS(NULL),
     .addDependentDialects = addLowerTsDialects,
     .run = runLowerTs},
    {.argument = "ts-refine-shapes",
     .description = "Make every knowable shape static",
     .options = OPTIONS(&entryOption, &inputShapesOption),
     .addDependentDialects = addRefineShapesDialects,
     .run = runPipeline,
     .userData = &(const Pipeline){.stages = STAGE_LIST({"refine", checkEntryAndRefine})}},
};

intptr_t prerunGetNumPasses(void) { return COUNT_OF(passTable); }
