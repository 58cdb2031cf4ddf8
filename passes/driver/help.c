#include "passes/driver/help.h"

#include "capi/core/support.h"
#include "passes/driver/options.h"
#include "passes/driver/plugin.h"
#include "prerun-c/Passes.h"

static const char introduction[] =
    "prerun-opt is mlir-opt with Prerun built in. Prerun does a model's weight-only work once:\n"
    "transposes, casts, batch norms and adapters that the model would repeat on every call.\n"
    "\n"
    "Usage: prerun-opt --PASS[='OPTION=VALUE ...'] MODEL [-o OUTPUT]\n"
    "\n"
    "Examples:\n"
    "  # Fold the weights that are in the model, and say what was done.\n"
    "  prerun-opt --prerun=report=- model.mlir -o folded.mlir\n"
    "\n"
    "  # Take the weights from a checkpoint, and write the new ones to a file of their own.\n"
    "  prerun-opt --prerun='parameters=FOLDER export=folded.safetensors' model.mlir -o "
    "folded.mlir\n";

static const char ending[] =
    "\nInput and output:\n"
    "  MODEL                      MLIR as text or bytecode; standard input by default\n"
    "  -o OUTPUT                  Standard output by default\n"
    "  --emit-bytecode            Write bytecode, which is smaller and faster than text\n"
    "\nEvery pass and flag of mlir-opt works too:\n"
    "  --help-list                List them all\n"
    "  --list-passes              List the passes alone\n";

enum { TEXT_COLUMN = 29, LINE_WIDTH = 100 };

/// Prints a name, and wraps its text in a column to the right. Frees the name.
static void printRow(FILE *out, char *name, const char *text) {
  int column = fprintf(out, "  %-*s", TEXT_COLUMN - 3, name);
  free(name);
  while (*text) {
    int length = (int)strcspn(text, " ");
    if (column + 1 + length > LINE_WIDTH)
      column = fprintf(out, "\n%*s", TEXT_COLUMN - 1, "") - 1;
    column += fprintf(out, " %.*s", length, text);
    text += length + (text[length] == ' ');
  }
  fputc('\n', out);
}

static bool isOptionOfEarlierPass(const BridgePass *pass, const char *name) {
  for (const BridgePass *earlier = passTable; earlier < pass; ++earlier)
    if (findOption(earlier, name) >= 0)
      return true;
  return false;
}

/// Describes the options that no earlier pass has.
static void printOptions(FILE *out, const BridgePass *pass) {
  bool hasHeading = false;
  for (const BridgePassOption *const *option = pass->options; *option; ++option) {
    if (isOptionOfEarlierPass(pass, (*option)->name))
      continue;
    if (!hasHeading)
      fprintf(out, "\nOptions of --%s:\n", pass->argument);
    hasHeading = true;
    printRow(out, formatText("%s=%s", (*option)->name, (*option)->isFlag ? "true" : "VALUE"),
             (*option)->description);
  }
}

static void printPassWithOptionNames(FILE *out, const BridgePass *pass) {
  TextBuilder builder;
  textBegin(&builder);
  fputs(pass->description, builder.file);
  for (size_t i = 0; pass->options[i]; ++i)
    fprintf(builder.file, "%s%s", i ? ", " : ". Options: ", pass->options[i]->name);
  char *text = textEnd(&builder);
  printRow(out, formatText("--%s", pass->argument), text);
  free(text);
}

void printHelp(FILE *out) {
  fprintf(out, "%s\nThe pass that most models need:\n", introduction);
  printRow(out, formatText("--%s", passTable->argument), passTable->description);
  printOptions(out, passTable);
  fputs("\nIts steps, and the other passes:\n", out);
  for (intptr_t i = 1; i < prerunGetNumPasses(); ++i)
    printPassWithOptionNames(out, &passTable[i]);
  for (intptr_t i = 1; i < prerunGetNumPasses(); ++i)
    printOptions(out, &passTable[i]);
  fputs(ending, out);
}
