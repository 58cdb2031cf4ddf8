#include "passes/driver/options.h"

#include "passes/driver/report/formats.h"
#include "passes/eval/isa.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

const BridgePassOption parametersOption = {
    "parameters", "Model folders, .safetensors files or shard indexes; a later one overrides",
    false};
const BridgePassOption renameOption = {
    "rename", "The checkpoint's names for the model's parameters, as NAME:STORED,a.*:b.*", false};
const BridgePassOption exportAsOption = {
    "export-as", "How the output names exported tensors: globals or arguments", false};
const BridgePassOption overlayOption = {
    "overlay", "Export only the tensors that parameters= lacks; the output then needs both", true};
const BridgePassOption paramNamesOption = {
    "param-names", "A file with a parameter name, or -, per argument; or FUNCTION:FILE,...", false};
const BridgePassOption exportOption = {
    "export", "The .safetensors file or shard index to write constants of 1 KiB or more to", false};
const BridgePassOption constArgsOption = {
    "const-args", "Arguments that never change, as 0-201,205 or f:0-3,g:1", false};
const BridgePassOption entryOption = {
    "entry", "The entry function, or a list of them, when several are public", false};
const BridgePassOption inputShapesOption = {
    "input-shapes", "The entry function's input shapes, as in 1x3x224x224,1x128", false};
const BridgePassOption maxGrowthOption = {
    "max-growth", "How far the model may grow: a size, a share of its weights such as 1%, or inf",
    false};
const BridgePassOption maxWorkOption = {"max-work", "Scalar steps allowed for one op", false};
const BridgePassOption lowerWithOption = {
    "lower-with", "The passes that lower other dialects, as DIALECT:PIPELINE,...", false};
const BridgePassOption exactOption = {"exact", "Make only bit-exact rewrites: do not absorb", true};
const BridgePassOption hoistOption = {
    "hoist", "Move what cannot be evaluated now into @NAME_pre_run, which runs once", true};
const BridgePassOption reportOption = {
    "report", "What was folded and what stayed: - for a table, FILE.json or FILE.dot", false};
const BridgePassOption dryRunOption = {
    "dry-run", "Only report what would be done: compute no large value, and change nothing", true};
const BridgePassOption checkOption = {
    "check", "Run the model before and after, and fail if the answers differ by more than rounding",
    true};
const BridgePassOption checkInputsOption = {
    "check-inputs", "A .safetensors file with inputs for check, named arg0, arg1 and so on", false};

ptrdiff_t findOption(const BridgePass *pass, const char *name) {
  for (ptrdiff_t i = 0; pass->options && pass->options[i]; ++i)
    if (strcmp(pass->options[i]->name, name) == 0)
      return i;
  return -1;
}

const char *optionText(const BridgePass *pass, const char *const *values,
                       const BridgePassOption *option) {
  ptrdiff_t i = findOption(pass, option->name);
  return i >= 0 && values[i] ? values[i] : "";
}

typedef struct {
  const char *suffix;
  int64_t factor;
} Unit;

static const Unit sizeUnits[] = {
    {"", 1},           {"B", 1},     {"KiB", 1L << 10}, {"MiB", 1L << 20},  {"GiB", 1L << 30},
    {"TiB", 1L << 40}, {"KB", 1000}, {"MB", 1000000},   {"GB", 1000000000}, {"TB", 1000000000000},
    {NULL, 0},
};
static const Unit noUnits[] = {{"", 1}, {NULL, 0}};

/// Returns what follows the number, or null if there is none. strtod would read the decimal point
/// of an embedder's locale.
static const char *readDecimal(const char *text, double *number) {
  const char *at = text;
  for (*number = 0; isdigit((unsigned char)*at); ++at)
    *number = fmin(10 * *number + (*at - '0'), 1e30);
  double place = 1;
  for (at += *at == '.'; isdigit((unsigned char)*at); ++at)
    *number += (*at - '0') / (place *= 10);
  return at > text && isdigit((unsigned char)at[-1]) ? at : NULL;
}

/// A number, an optional power of ten, and a unit; or "inf". Leaves `*amount` as it is for no text.
static bool parseAmount(const char *text, const Unit *units, int64_t *amount) {
  if (!*text || strcmp(text, "inf") == 0) {
    *amount = *text ? INT64_MAX : *amount;
    return true;
  }
  double number;
  char *rest = (char *)readDecimal(text, &number);
  if (!rest)
    return false;
  if (*rest == 'e' && isdigit((unsigned char)rest[1]))
    number *= pow(10, (double)minInt(strtoll(rest + 1, &rest, 10), 99));
  for (; units->suffix; ++units)
    if (strcasecmp(rest, units->suffix) == 0) {
      number *= (double)units->factor;
      *amount = number < 0x1p63 ? llround(number) : INT64_MAX;
      return true;
    }
  return false;
}

/// An amount of bytes, or a percentage such as 2% or 0.5%. Either replaces the whole default.
static bool parseGrowth(const char *text, Options *options) {
  if (!*text)
    return true;
  options->maxGrowth = 0;
  options->maxGrowthPercent = 0;
  if (text[strlen(text) - 1] != '%')
    return parseAmount(text, sizeUnits, &options->maxGrowth);
  const char *rest = readDecimal(text, &options->maxGrowthPercent);
  return rest && strcmp(rest, "%") == 0;
}

Status readOptions(const BridgePass *pass, const char *const *values, MlirLocation location,
                   Options *options) {
  *options = (Options){.parameters = optionText(pass, values, &parametersOption),
                       .paramNames = optionText(pass, values, &paramNamesOption),
                       .exportPath = optionText(pass, values, &exportOption),
                       .constArgs = optionText(pass, values, &constArgsOption),
                       .entry = optionText(pass, values, &entryOption),
                       .inputShapes = optionText(pass, values, &inputShapesOption),
                       .report = optionText(pass, values, &reportOption),
                       .rename = optionText(pass, values, &renameOption),
                       .checkInputs = optionText(pass, values, &checkInputsOption),
                       .check = *optionText(pass, values, &checkOption),
                       .dryRun = *optionText(pass, values, &dryRunOption),
                       .overlay = *optionText(pass, values, &overlayOption),
                       .maxGrowth = 64 << 10,
                       .maxGrowthPercent = 1,
                       .maxWork = -1,
                       .exact = *optionText(pass, values, &exactOption),
                       .hoist = *optionText(pass, values, &hoistOption),
                       .folds = findOption(pass, exportOption.name) >= 0};
  if (pass->attachment)
    options->config = *(const PrerunPassConfig *)pass->attachment;
  TRY(checkOptionTexts(pass, values, location));
  // The one pass here that takes no files, ts-refine-shapes, runs no vector loops either.
  if (pass->declare)
    TRY(checkIsaLimit(location));
  const char *growth = optionText(pass, values, &maxGrowthOption);
  const char *work = optionText(pass, values, &maxWorkOption);
  if (!parseGrowth(growth, options))
    return errorAt(location, "max-growth=%s is not a size such as 0, 4096, 64KiB, 2%% or inf",
                   growth);
  if (!parseAmount(work, noUnits, &options->maxWork))
    return errorAt(location, "max-work=%s is not a count such as 1000000, 1e9 or inf", work);
  const char *form = optionText(pass, values, &exportAsOption);
  options->exportAs = strcmp(form, "globals") == 0     ? EXPORT_AS_GLOBALS
                      : strcmp(form, "arguments") == 0 ? EXPORT_AS_ARGUMENTS
                                                       : EXPORT_AS_DEFAULT;
  if (*form && !options->exportAs)
    return errorAt(location, "export-as=%s is not globals or arguments", form);
  if ((*form || options->overlay) && !isExporting(options))
    return errorAt(location, "%s needs export=", *form ? "export-as=" : "overlay");
  if (*options->checkInputs && !options->check)
    return errorAt(location, "check-inputs= needs check=true");
  if (options->check && options->dryRun)
    return errorAt(location, "check=true needs the values that dry-run=true does not compute; give "
                             "one of the two");
  if ((options->check || options->dryRun) && !*options->report && !options->config.onReport)
    options->report = "-";
  if (*options->report && !isReportDestination(options->report))
    return errorAt(location, "report=%s is not -, FILE.json or FILE.dot", options->report);
  return STATUS_OK;
}
