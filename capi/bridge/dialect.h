// Turns C callbacks into an MLIR dialect with ops, types and custom syntax, which the C API cannot
// define.

#ifndef PRERUN_BRIDGE_DIALECT_H
#define PRERUN_BRIDGE_DIALECT_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct BridgeParser BridgeParser;
typedef struct BridgePrinter BridgePrinter;

/// Each takes the `state` that was given with its op, or returned by `load`.
typedef struct BridgeDialectHooks {
  /// Adds the types and ops, once per context. The dialect passes the result to free().
  void *(*load)(const void *definition, MlirDialect dialect);
  /// A detached op, or null to ask for an arith.constant.
  MlirOperation (*materializeConstant)(void *state, MlirAttribute value, MlirType type,
                                       MlirLocation location);
  MlirLogicalResult (*parse)(void *state, BridgeParser *parser);
  void (*print)(void *state, MlirOperation op, BridgePrinter *printer);
  MlirLogicalResult (*verify)(void *state, MlirOperation op);
  /// `operands` are null where not constant. Sets each result's attribute or else its value.
  bool (*fold)(void *state, MlirOperation op, const MlirAttribute *operands,
               MlirAttribute *attributes, MlirValue *values);
} BridgeDialectHooks;

/// All that this points to must live as long as the process.
typedef struct BridgeDialect {
  const char *name;
  /// As in "unknown shape type".
  const char *typeNoun;
  /// Its address is the dialect's identity.
  const void *definition;
  const BridgeDialectHooks *hooks;
} BridgeDialect;

/// Does nothing if the registry has a dialect of that name.
void bridgeDialectInsert(BridgeDialect dialect, MlirDialectRegistry registry);

/// Null if it is not loaded.
MlirDialect bridgeDialectFind(BridgeDialect dialect, MlirContext context);

/// Null if the context has loaded another dialect of that name.
MlirDialect bridgeDialectLoad(BridgeDialect dialect, MlirContext context);

/// What `load` returned. The dialect must be one that was made here.
void *bridgeDialectGetState(MlirDialect dialect);

/// What an MlirDialectHandle points to.
typedef struct BridgeDialectHandle {
  void (*insert)(MlirDialectRegistry registry);
  MlirDialect (*load)(MlirContext context);
  MlirStringRef (*getNamespace)(void);
} BridgeDialectHandle;

/// In order of how much MLIR may assume.
typedef enum {
  BRIDGE_OP_EFFECTFUL,
  BRIDGE_OP_EFFECT_FREE,
  BRIDGE_OP_SPECULATABLE,
  BRIDGE_OP_CONSTANT
} BridgeOpPurity;

MlirType bridgeDialectAddType(MlirDialect dialect, const char *name);

/// The address of `state`, which is aligned to 8 bytes, is the op's identity.
void bridgeDialectAddOp(MlirDialect dialect, const char *name, BridgeOpPurity purity, void *state);

typedef enum {
  BRIDGE_COMMA,
  BRIDGE_COLON,
  BRIDGE_ARROW,
  BRIDGE_OPEN_PARENTHESIS,
  BRIDGE_CLOSE_PARENTHESIS,
  BRIDGE_OPERAND
} BridgeToken;

/// Takes the token if it comes next.
bool bridgeParseOptional(BridgeParser *parser, BridgeToken token);

/// `type`, if not null, is that of a bare number.
MlirLogicalResult bridgeParseAttribute(BridgeParser *parser, const char *name, MlirType type);
MlirLogicalResult bridgeParseAttributeDictionary(BridgeParser *parser);
MlirLogicalResult bridgeParseType(BridgeParser *parser, MlirType *type);
MlirLogicalResult bridgeParseError(BridgeParser *parser, const char *message);

/// Gives the parsed operands their types, and the op its results.
MlirLogicalResult bridgeParseFinish(BridgeParser *parser, const MlirType *operands,
                                    const MlirType *results, size_t numResults);

/// How many results the text names before the `=`.
intptr_t bridgeParseCountResults(BridgeParser *parser);

void bridgePrintText(BridgePrinter *printer, const char *text);
void bridgePrintValue(BridgePrinter *printer, MlirValue value);
void bridgePrintType(BridgePrinter *printer, MlirType type);

/// Prints an attribute of the op, and keeps it out of the dictionary.
void bridgePrintAttribute(BridgePrinter *printer, const char *name, bool withType);
void bridgePrintAttributeDictionary(BridgePrinter *printer);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_BRIDGE_DIALECT_H
