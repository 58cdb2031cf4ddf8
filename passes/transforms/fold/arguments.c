#include "passes/transforms/fold/arguments.h"

#include "capi/core/operand_lists.h"
#include "passes/analysis/call_graph.h"
#include "passes/analysis/symbol_uses.h"
#include "passes/ops/func/function.h"
#include "passes/ops/model_dialect.h"
#include "passes/plan/copies.h"

typedef struct {
  /// The global.
  MlirOperation key;
  /// An stb_ds array.
  MlirOperation *loads;
  ptrdiff_t position;
} LoadedGlobal;

/// What is added to one function, as parallel stb_ds arrays.
typedef struct {
  MlirOperation *globals;
  MlirValue *arguments;
} AddedArguments;

typedef struct {
  CallGraph graph;
  /// Per function: what it is given so far, and the last global whose search has reached it.
  AddedArguments *added;
  MlirOperation *reachedBy;
  /// An stb_ds map from a call to the stb_ds array of operands that it gains.
  struct {
    MlirOperation key;
    MlirValue *value;
  } *operands;
} ArgumentPassing;

bool exportsArguments(const Session *session) {
  ExportForm form = session->options.exportAs;
  return isExporting(&session->options) &&
         (form ? form == EXPORT_AS_ARGUMENTS : opTableModelDialect() && !modelUsesGlobals());
}

static int compareByKey(const void *first, const void *second) {
  const LoadedGlobal *a = first, *b = second;
  int order = strcmp(globalKey(a->key).data, globalKey(b->key).data);
  return order ? order : a->position < b->position ? -1 : 1;
}

/// An stb_ds array, sorted by name.
static LoadedGlobal *findLoadedGlobals(MlirOperation module, BridgeSymbolCache *symbols) {
  LoadedGlobal *map = NULL, *sorted = NULL;
  FOR_EACH_NESTED_OP (op, module) {
    MlirOperation global = opIsGlobal(op) ? op : loadedImmutableGlobal(op, symbols);
    if (!opIsExternGlobal(global))
      continue;
    LoadedGlobal entry = {global, NULL, hmlen(map)};
    if (hmgeti(map, global) < 0)
      hmputs(map, entry);
    LoadedGlobal *loaded = hmgetp(map, global);
    if (!mlirOperationEqual(op, global))
      arrput(loaded->loads, op);
  }
  for (ptrdiff_t i = 0; i < hmlen(map); ++i)
    arrput(sorted, map[i]);
  hmfree(map);
  if (sorted)
    qsort(sorted, arrlenu(sorted), sizeof *sorted, compareByKey);
  return sorted;
}

/// Adds the function around `user` to `*functions`, once. False if it cannot take an argument.
static bool reach(ArgumentPassing *passing, MlirOperation global, MlirOperation user,
                  int **functions) {
  MlirOperation function = isolatedOpAround(user);
  int f = callGraphFind(&passing->graph, function);
  if (!opIsFuncFunction(function) || callGraphIsAddressTaken(&passing->graph, f))
    return false;
  if (!mlirOperationEqual(passing->reachedBy[f], global))
    arrput(*functions, f);
  passing->reachedBy[f] = global;
  return true;
}

/// Lists the functions that load the global, and all their callers.
static bool findFunctions(ArgumentPassing *passing, const LoadedGlobal *global, int **functions) {
  bool canPass = true;
  for (ptrdiff_t i = 0; canPass && i < arrlen(global->loads); ++i)
    canPass = reach(passing, global->key, global->loads[i], functions);
  for (ptrdiff_t i = 0; canPass && i < arrlen(*functions); ++i) {
    const MlirOperation *calls = passing->graph.nodes[(*functions)[i]].calls;
    for (ptrdiff_t j = 0; canPass && j < arrlen(calls); ++j)
      canPass = mlirAttributeIsNull(opAttribute(calls[j], "operandSegmentSizes")) &&
                reach(passing, global->key, calls[j], functions);
  }
  return canPass;
}

/// The argument that was added last to the function around `user`.
static MlirValue argumentFor(ArgumentPassing *passing, MlirOperation user) {
  return arrlast(passing->added[callGraphFind(&passing->graph, isolatedOpAround(user))].arguments);
}

/// The dialect's own type, if nothing is done with the loads but to convert them to that.
static MlirType typeOfArgument(const LoadedGlobal *global) {
  MlirType own = {NULL};
  for (ptrdiff_t i = 0; i < arrlen(global->loads); ++i)
    FOR_EACH_USE (use, mlirOperationGetResult(global->loads[i], 0)) {
      MlirOperation user = mlirOpOperandGetOwner(use);
      if (!opHas(user, TRAIT_BRIDGES) || mlirOperationGetNumResults(user) != 1 ||
          (own.ptr && !mlirTypeEqual(own, resultType(user, 0))))
        return globalType(global->key);
      own = resultType(user, 0);
    }
  return own.ptr ? own : globalType(global->key);
}

static void replaceLoad(MlirOperation load, MlirValue argument) {
  MlirValue loaded = mlirOperationGetResult(load, 0);
  while (!mlirTypeEqual(mlirValueGetType(loaded), mlirValueGetType(argument)) &&
         valueIsUsed(loaded)) {
    MlirOperation bridge = mlirOpOperandGetOwner(mlirValueGetFirstUse(loaded));
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(bridge, 0), argument);
    mlirOperationDestroy(bridge);
  }
  mlirValueReplaceAllUsesOfWith(loaded, argument);
  mlirOperationDestroy(load);
}

static void passGlobal(ArgumentPassing *passing, const LoadedGlobal *global, const int *functions) {
  MlirType type = typeOfArgument(global);
  for (ptrdiff_t i = 0; i < arrlen(functions); ++i) {
    MlirBlock entry = opBlock(passing->graph.nodes[functions[i]].key, 0);
    arrput(passing->added[functions[i]].globals, global->key);
    arrput(passing->added[functions[i]].arguments,
           mlirBlockAddArgument(entry, type, mlirOperationGetLocation(global->key)));
  }
  for (ptrdiff_t i = 0; i < arrlen(functions); ++i) {
    const MlirOperation *calls = passing->graph.nodes[functions[i]].calls;
    for (ptrdiff_t j = 0; j < arrlen(calls); ++j) {
      MlirValue *operands = hmget(passing->operands, calls[j]);
      arrput(operands, argumentFor(passing, calls[j]));
      hmput(passing->operands, calls[j], operands);
    }
  }
  for (ptrdiff_t i = 0; i < arrlen(global->loads); ++i)
    replaceLoad(global->loads[i], argumentFor(passing, global->loads[i]));
}

static void updateSignature(MlirOperation function, const AddedArguments *added) {
  MlirContext context = mlirOperationGetContext(function);
  MlirAttribute *attributes = NULL;
  for (ptrdiff_t i = 0; i < arrlen(added->globals); ++i) {
    MlirNamedAttribute marks[] = {
        namedAttribute(PARAMETER_ARGUMENT_ATTRIBUTE,
                       mlirStringAttrGet(context, globalKey(added->globals[i]))),
        namedAttribute("bufferization.writable", mlirBoolAttrGet(context, false))};
    arrput(attributes, mlirDictionaryAttrGet(context, modelHasValueSemantics() ? 1 : 2, marks));
  }
  MlirType before = functionSignature(function);
  extendArgumentAttributes(function, mlirFunctionTypeGetNumInputs(before), attributes);
  functionFollowBody(function);
  arrfree(attributes);
}

static void warnThatItStays(MlirOperation global, const char *reason) {
  char *message = formatText("parameter '%.*s' stays a global despite export-as=arguments: %s",
                             REF_ARGS(globalKey(global)), reason);
  bridgeEmitWarning(mlirOperationGetLocation(global), message);
  free(message);
}

/// The host owns the arguments, so they need the copies that constants would.
static void copyWhereLoadsEscape(MlirOperation module, const LoadedGlobal *globals) {
  MlirValue *loads = NULL;
  for (ptrdiff_t i = 0; i < arrlen(globals); ++i)
    for (ptrdiff_t j = 0; j < arrlen(globals[i].loads); ++j)
      arrput(loads, mlirOperationGetResult(globals[i].loads[j], 0));
  copyWhereValuesEscape(module, loads, READ_ONLY_CONSTANTS);
  arrfree(loads);
}

/// Returns the globals that nothing refers to any more, as an stb_ds array.
static MlirOperation *passGlobals(ArgumentPassing *passing, const LoadedGlobal *globals) {
  SymbolUses *uses = countSymbolUses(passing->graph.module, passing->graph.symbols);
  MlirOperation *unused = NULL;
  for (ptrdiff_t i = 0; i < arrlen(globals); ++i) {
    MlirOperation global = globals[i].key;
    int *functions = NULL;
    if (globalIsMutable(global)) {
      warnThatItStays(global, "it is mutable");
    } else if (hmget(uses, global) != arrlen(globals[i].loads) ||
               !findFunctions(passing, &globals[i], &functions)) {
      warnThatItStays(global, "not every use is a load in a func.func that is only ever called");
    } else {
      passGlobal(passing, &globals[i], functions);
      if (symbolIsPrivate(global))
        arrput(unused, global);
    }
    arrfree(functions);
  }
  hmfree(uses);
  return unused;
}

void passWeightsAsArguments(MlirOperation module) {
  ArgumentPassing passing = {.graph = {.module = module, .symbols = bridgeSymbolCacheCreate()}};
  LoadedGlobal *globals = findLoadedGlobals(module, passing.graph.symbols);
  copyWhereLoadsEscape(module, globals);
  size_t numFunctions = (size_t)callGraphBuild(&passing.graph);
  passing.added = allocate(numFunctions, sizeof(AddedArguments));
  passing.reachedBy = allocate(numFunctions, sizeof(MlirOperation));
  MlirOperation *unused = passGlobals(&passing, globals);
  for (size_t f = 0; f < numFunctions; ++f) {
    if (passing.added[f].globals)
      updateSignature(passing.graph.nodes[f].key, &passing.added[f]);
    arrfree(passing.added[f].globals);
    arrfree(passing.added[f].arguments);
  }
  for (ptrdiff_t i = 0; i < hmlen(passing.operands); ++i) {
    appendCallOperands(passing.operands[i].key, passing.operands[i].value);
    arrfree(passing.operands[i].value);
  }
  bridgeSymbolCacheDestroy(passing.graph.symbols);
  for (ptrdiff_t i = 0; i < arrlen(unused); ++i)
    mlirOperationDestroy(unused[i]);
  for (ptrdiff_t i = 0; i < arrlen(globals); ++i)
    arrfree(globals[i].loads);
  arrfree(unused);
  arrfree(globals);
  hmfree(passing.operands);
  free(passing.added);
  free(passing.reachedBy);
  callGraphDestroy(&passing.graph);
}
