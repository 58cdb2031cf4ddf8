// A dialect's table as one context sees it, with each type name resolved, and the parts of an op's
// definition that are derived from it.

#ifndef PRERUN_DIALECT_TABLE_LOADED_H
#define PRERUN_DIALECT_TABLE_LOADED_H

#include "capi/bridge/dialect.h"
#include "capi/core/ir.h"
#include "prerun-c/Dialect.h"

#define MAX_ALTERNATIVES 8
/// The most inputs, outputs or attributes of one op.
#define MAX_OP_PARTS 32

/// What a `typeName` allows.
typedef struct {
  bool allowsAny;
  bool allowsTensors;
  int numTypes;
  MlirType types[MAX_ALTERNATIVES];
  /// The first alternative, if that is one type. The syntax may leave it unwritten.
  MlirType implied;
} TypeSet;

typedef struct LoadedDialect LoadedDialect;

typedef struct {
  const PrerunOpDescriptor *descriptor;
  const LoadedDialect *dialect;
  TypeSet *inputs;
  TypeSet *outputs;
} LoadedOp;

/// One allocation, with all that it points to.
struct LoadedDialect {
  const PrerunDialectDescriptor *descriptor;
  MlirType *types;
  LoadedOp ops[];
};

/// Null if the dialect cannot be loaded.
LoadedDialect *loadDialect(const PrerunDialectDescriptor *dialect, MlirContext context);

/// The op that is the constant `value` of `type`, or null.
const PrerunOpDescriptor *findConstantOp(const LoadedDialect *dialect, MlirAttribute value,
                                         MlirType type);

/// The alternatives of a `typeName`, in turn. Moves `*rest` on, to null after the last.
MlirStringRef nextAlternative(const char **rest);

/// Whether `typeName` allows one type only, or whether its first alternative is one type.
bool typeNameIsFixed(const char *typeName);
bool typeNameHasImplied(const char *typeName);

bool typeSetAllows(const TypeSet *set, MlirType type);

bool isAttributeKind(const char *typeName);
bool attributeMatches(const PrerunOpAttributeInfo *info, MlirAttribute attribute);

/// As in "array of int64". The caller frees it.
char *describeAttributeKind(const PrerunOpAttributeInfo *info);

intptr_t countRequiredOutputs(const PrerunOpDescriptor *descriptor);

/// The type that an output has unless told otherwise, or null. `inputTypes` has one entry per
/// input, which is null for one that is no operand.
MlirType impliedResultType(const LoadedOp *loaded, intptr_t output, const MlirType *inputTypes);

/// Whether the syntax puts the inputs in parentheses.
bool inputsAreEnclosed(const PrerunOpDescriptor *descriptor);

/// The bridge's hooks, whose `state` is a LoadedOp.
MlirLogicalResult parseOp(void *state, BridgeParser *parser);
void printOp(void *state, MlirOperation op, BridgePrinter *printer);
MlirLogicalResult verifyOp(void *state, MlirOperation op);

#endif // PRERUN_DIALECT_TABLE_LOADED_H
