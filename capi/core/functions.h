// Functions as symbols: their signatures, which one a call names, and what copies are called.

#ifndef PRERUN_CORE_FUNCTIONS_H
#define PRERUN_CORE_FUNCTIONS_H

#include "capi/bridge/queries.h"
#include "capi/core/ir.h"

/// Whether `op` has FunctionOpInterface, or is an unknown op with the parts of a function.
bool opIsFunctionLike(MlirOperation op);

/// For a function with a body. Its entry block may have more, as that of a gpu.func does.
intptr_t functionNumArguments(MlirOperation function);

static inline bool functionHasBody(MlirOperation function) {
  return !mlirBlockIsNull(opBlock(function, 0));
}

static inline MlirType functionSignature(MlirOperation function) {
  return mlirTypeAttrGetValue(opAttribute(function, "function_type"));
}

/// The attributes of argument `index` as a dictionary, without the names that `drops` holds for,
/// and with `name` set to `value`. `value` and `drops` may be null.
MlirAttribute argumentAttributesWith(MlirOperation function, intptr_t index, const char *name,
                                     MlirAttribute value, bool (*drops)(MlirStringRef));

/// Adds `values[i]`, where it is not null, to the attributes of argument i. There are `count`
/// arguments.
void addArgumentAttributes(MlirOperation function, const char *name, const MlirAttribute *values,
                           intptr_t count);

/// Gives a func.func the type of its entry block's arguments, and leaves its results.
void functionFollowBody(MlirOperation function);

/// The function that `op` calls, in any dialect. Null unless it is a plain call: one that names a
/// function, passes its operands as the arguments, and gives back the results.
MlirOperation calleeOf(MlirOperation op, BridgeSymbolCache *symbols);

/// The first of NAME_n, from n = `*suffix` on, that `table` lacks. It moves `*suffix` past that,
/// where the table's own renaming would start again for every copy.
MlirAttribute nameForCopy(MlirSymbolTable table, MlirOperation function, size_t *suffix);

#endif // PRERUN_CORE_FUNCTIONS_H
