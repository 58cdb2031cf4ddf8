// Single MLIR calls that its C API lacks.

#ifndef PRERUN_BRIDGE_QUERIES_H
#define PRERUN_BRIDGE_QUERIES_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// These three stand for a few calls of the C API, which would take most of a walk's time.
MlirStringRef bridgeOpGetName(MlirOperation op);

/// The element type of a shaped type, and any other type itself.
MlirType bridgeTypeGetElementType(MlirType type);

/// The extents of a shaped type, which live as long as the context. Any other type has rank 0, and
/// an unranked one -1.
intptr_t bridgeTypeGetShape(MlirType type, const int64_t **extents);

bool bridgeOpIsConstantLike(MlirOperation op);
bool bridgeOpIsTerminator(MlirOperation op);
bool bridgeOpIsSymbolTable(MlirOperation op);
bool bridgeOpIsIsolatedFromAbove(MlirOperation op);
bool bridgeOpIsSpeculatable(MlirOperation op);

/// Whether `op` is known to have no memory effect of its own, whatever its regions do.
bool bridgeOpHasNoOwnEffect(MlirOperation op);

/// Whether `op` says nothing of its effects, as is so of every unregistered op.
bool bridgeOpHasUnknownEffects(MlirOperation op);

/// Whether `op` lists its memory effects. If so, and `operand` is not negative, sets whether it
/// reads, and whether it writes or frees, the memory behind that operand.
bool bridgeOpGetEffects(MlirOperation op, intptr_t operand, bool *reads, bool *writes);

/// All the attributes of `op`, inherent and discardable, as one dictionary.
MlirAttribute bridgeOpGetAttributes(MlirOperation op);
void bridgeOpSetAttributes(MlirOperation op, MlirAttribute dictionary);

/// Far cheaper than bridgeOpGetAttributes, which has to build its dictionary.
MlirAttribute bridgeOpGetDiscardableAttributes(MlirOperation op);

/// The value of a constant-like op.
MlirAttribute bridgeOpGetConstantValue(MlirOperation op);

/// A detached constant op of `dialect`, or null if the dialect has none for this value.
MlirOperation bridgeDialectMaterializeConstant(MlirDialect dialect, MlirAttribute value,
                                               MlirType type, MlirLocation location);

/// The dialect that defines `op`, or null if it is not loaded.
MlirDialect bridgeOpGetDialect(MlirOperation op);

/// The inherent attributes of `op` as one attribute, which is a unit attribute if it has none.
MlirAttribute bridgeOpGetProperties(MlirOperation op);

/// Whether an arith op carries nsw or nuw.
void bridgeOpGetOverflowFlags(MlirOperation op, bool *noSignedWrap, bool *noUnsignedWrap);

/// Makes `op` and the ops inside it use nothing, so that ops can be destroyed in any order.
void bridgeOpDropReferences(MlirOperation op);

/// Hashes the name, attributes and result types, but not the operands.
size_t bridgeOpHashSignature(MlirOperation op);

/// Whether two ops compute the same, locations aside. `sameValue` judges the values that they
/// take from outside.
bool bridgeOpsAreEquivalent(MlirOperation a, MlirOperation b,
                            bool (*sameValue)(MlirValue, MlirValue, void *), void *userData);

/// Whether `op` is a linalg structured op, named or generic.
bool bridgeOpIsStructured(MlirOperation op);

/// Puts upstream's decomposition of an aggregate op, such as linalg.softmax, in its place.
bool bridgeOpDecompose(MlirOperation op);

bool bridgeOpIsDestinationStyle(MlirOperation op);

/// The operand that result `result` of a destination-style op is written into, or -1.
intptr_t bridgeOpGetTiedOperand(MlirOperation op, intptr_t result);

/// Whether, by its traits, the op's tensor operands and results all have one shape, or whether its
/// operands broadcast to its result.
bool bridgeOpKeepsShape(MlirOperation op);
bool bridgeOpBroadcasts(MlirOperation op);

/// Whether the op has an interface that infers its result types or shapes.
bool bridgeOpCanInferTypes(MlirOperation op);

/// Sets one type per result by that interface. An inferred shape comes with an element type of no
/// meaning, and one that no tensor can have as a null type.
bool bridgeOpInferTypes(MlirOperation op, MlirType *types);

/// Runs the op's own verifiers, but not those of the ops inside it, nor a dominance check.
bool bridgeOpVerifyAlone(MlirOperation op);

/// What the folder of an op with one result makes of these constants, or null. It may change `op`.
MlirAttribute bridgeOpFold(MlirOperation op, const MlirAttribute *operands);

/// Whether the op could be erased if its results were unused.
bool bridgeOpIsRemovable(MlirOperation op);

/// Puts `to` for each of `from` throughout `op`, within other types and attributes too.
void bridgeOpReplaceTypes(MlirOperation op, const MlirType *from, size_t count, MlirType to);

/// Removes the operands at the positions set in `erase`.
void bridgeOpEraseOperands(MlirOperation op, const bool *erase);

/// -1 unless `op` has FunctionOpInterface.
intptr_t bridgeFunctionGetNumArguments(MlirOperation op);

/// The function's type without the arguments set in `erase`. Null if it cannot have that type.
MlirType bridgeFunctionGetTypeWithout(MlirOperation op, const bool *erase);

/// Gives a function with a body that type. The arguments must be unused.
void bridgeFunctionEraseArguments(MlirOperation op, const bool *erase);

/// Whether `op` has CallOpInterface. The callee is a symbol reference, or null if it is a value.
bool bridgeOpIsCall(MlirOperation op);
MlirAttribute bridgeCallGetCallee(MlirOperation call);

/// The operand that a call passes first. It must pass one.
intptr_t bridgeCallGetFirstArgument(MlirOperation call);

/// Whether `callee`, which may be null, is a function whose arguments and results are one for one
/// the call's operands and results. A variadic call that passes more does not match.
bool bridgeCallMatches(MlirOperation call, MlirOperation callee);

/// Whether `op` ends a function and its operands are the function's results. An async.return does
/// not count, since the function wraps its operands.
bool bridgeOpIsReturn(MlirOperation op);

/// The op that `reference` names, seen from `from`, or null. `cache` keeps the symbol tables, and
/// must be destroyed before a symbol is added or removed.
typedef struct BridgeSymbolCache BridgeSymbolCache;
BridgeSymbolCache *bridgeSymbolCacheCreate(void);
void bridgeSymbolCacheDestroy(BridgeSymbolCache *cache);
MlirOperation bridgeSymbolCacheLookup(BridgeSymbolCache *cache, MlirOperation from,
                                      MlirAttribute reference);

/// Calls `visit` on each symbol reference in the attributes of `op` itself.
void bridgeOpWalkSymbolReferences(MlirOperation op, void (*visit)(MlirAttribute, void *),
                                  void *userData);

bool bridgeAttributeHasSymbolReference(MlirAttribute attribute);

/// The raw storage of a dense elements attribute.
MlirStringRef bridgeDenseGetBytes(MlirAttribute dense);

MlirStringRef bridgeResourceGetName(MlirAttribute resource);

/// False if the resource has no blob, as when it is elided.
bool bridgeResourceGetBytes(MlirAttribute resource, MlirStringRef *bytes);

void bridgeEmitWarning(MlirLocation location, const char *message);

#ifdef __cplusplus
}
#endif

#endif // PRERUN_BRIDGE_QUERIES_H
