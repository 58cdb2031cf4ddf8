// Writes a dialect's reference page from its table, so that the two cannot disagree.

#include "dialect/table/loaded.h"

/// Each alternative as code. A bar would end the table's cell.
static void writeTypeName(FILE *page, const char *typeName) {
  do {
    MlirStringRef name = nextAlternative(&typeName);
    fprintf(page, "`%.*s`%s", REF_ARGS(name), typeName ? " or " : "");
  } while (typeName);
}

/// The inputs or outputs whose types the syntax spells.
typedef struct {
  const char *names[MAX_OP_PARTS];
  intptr_t count;
  bool isRequired;
} SpelledTypes;

static void noteType(SpelledTypes *list, const char *name, const char *typeName, bool isView) {
  if (!typeNameIsFixed(typeName))
    list->names[list->count++] = name;
  list->isRequired |= !isView && !typeNameHasImplied(typeName);
}

static void writeTypes(FILE *page, const char *opening, const SpelledTypes *list) {
  if (list->count == 0)
    return;
  fprintf(page, " %s%s", list->isRequired ? "" : "(", opening);
  for (intptr_t i = 0; i < list->count; ++i)
    fprintf(page, "%s type(%%%s)", i ? "," : "", list->names[i]);
  fputs(list->isRequired ? "" : ")?", page);
}

static void writeSyntax(FILE *page, const PrerunOpDescriptor *op) {
  fputs("    ", page);
  for (intptr_t i = 0; i < op->numOutputs; ++i)
    fprintf(page, "%%%s%s", op->outputs[i].name, i + 1 < op->numOutputs ? ", " : " = ");
  bool isEnclosed = inputsAreEnclosed(op);
  fprintf(page, "%s%s", op->name, isEnclosed ? "(" : "");
  for (intptr_t i = 0; i < op->numInputs; ++i)
    fprintf(page, "%s%%%s", i ? ", " : isEnclosed ? "" : " ", op->inputs[i].name);
  fputs(isEnclosed ? ")" : "", page);
  for (intptr_t i = 0; i < op->numAttributes; ++i) {
    const char *name = op->attributes[i].name;
    if (op->isConstant)
      fprintf(page, " %s", name);
    else
      fprintf(page, "%s%s = ...%s", i ? ", " : " {", name, i + 1 == op->numAttributes ? "}" : "");
  }
  SpelledTypes inputs = {.count = 0}, outputs = {.count = 0};
  for (intptr_t i = 0; i < op->numInputs; ++i)
    noteType(&inputs, op->inputs[i].name, op->inputs[i].typeName, false);
  for (intptr_t i = 0; i < op->numOutputs; ++i)
    noteType(&outputs, op->outputs[i].name, op->outputs[i].typeName, op->outputs[i].viewOf);
  writeTypes(page, ":", &inputs);
  writeTypes(page, "->", &outputs);
  fputs("\n\n", page);
}

static void writeParts(FILE *page, const PrerunOpDescriptor *op) {
  fputs("| Name | Role | Type |\n|---|---|---|\n", page);
  for (intptr_t i = 0; i < op->numInputs; ++i) {
    const PrerunOpInputInfo *input = &op->inputs[i];
    fprintf(page, "| `%s` | %sinput%s%s | ", input->name, input->optional ? "optional " : "",
            input->isMutableAttribute ? " or attribute" : "",
            input->noNeedBuffer ? "; only its shape is read" : "");
    writeTypeName(page, input->typeName);
    fputs(" |\n", page);
  }
  for (intptr_t i = 0; i < op->numAttributes; ++i) {
    char *kind = describeAttributeKind(&op->attributes[i]);
    fprintf(page, "| `%s` | attribute | %s |\n", op->attributes[i].name, kind);
    free(kind);
  }
  for (intptr_t i = 0; i < op->numOutputs; ++i) {
    const PrerunOpOutputInfo *output = &op->outputs[i];
    fprintf(page, "| `%s` | %s%soutput", output->name, output->optional ? "optional " : "",
            output->intermediate ? "intermediate " : "");
    if (output->viewOf)
      fprintf(page, "; the value of `%s`", output->viewOf);
    fputs(" | ", page);
    writeTypeName(page, output->typeName);
    fputs(" |\n", page);
  }
}

static const char *describePurity(const PrerunOpDescriptor *op) {
  if (op->isConstant)
    return "A constant.";
  if (!op->runTime.kernel)
    return "Has an effect, and never folds.";
  return op->isAssertion ? "Folds where it is sure to hold, and otherwise stays, even if unused."
                         : "Folds.";
}

static void writeOp(FILE *page, const PrerunOpDescriptor *op) {
  fprintf(page, "\n### `%s`\n\n", op->name);
  writeSyntax(page, op);
  if (op->summary)
    fprintf(page, "%s\n\n", op->summary);
  fputs(describePurity(op), page);
  if (op->failure)
    fprintf(page, " Fails if %s.", op->failure);
  fputs("\n\n", page);
  writeParts(page, op);
}

void prerunDialectPrintReference(const PrerunDialectDescriptor *dialect,
                                 MlirStringCallback callback, void *userData) {
  TextBuilder builder;
  textBegin(&builder);
  FILE *page = builder.file;
  fprintf(page, "# The `%s` dialect\n", dialect->name);
  if (dialect->summary)
    fprintf(page, "\n%s\n", dialect->summary);
  if (dialect->numTypes)
    fputs("\n## Types\n\n| Type | Meaning |\n|---|---|\n", page);
  for (intptr_t i = 0; i < dialect->numTypes; ++i)
    fprintf(page, "| `!%s.%s` | %s |\n", dialect->name, dialect->types[i].name,
            dialect->types[i].summary ? dialect->types[i].summary : "");
  fputs("\n## Ops\n\n"
        "`(...)?` may be left out: an input or output then has the first type that is listed for\n"
        "it, or that of the input whose value it has. Any op may have an attribute dictionary\n"
        "before its types.\n",
        page);
  for (intptr_t i = 0; i < dialect->numOps; ++i)
    writeOp(page, &dialect->ops[i]);
  char *text = textEnd(&builder);
  callback(ref(text), userData);
  free(text);
}
