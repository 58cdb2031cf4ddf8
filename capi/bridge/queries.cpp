#include "capi/bridge/queries.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

MlirStringRef bridgeOpGetName(MlirOperation op) {
  return wrap(unwrap(op)->getName().getStringRef());
}

static bool isCommonScalar(Type type) {
  return isa<Float32Type, IntegerType, IndexType, BFloat16Type, Float16Type>(type);
}

MlirType bridgeTypeGetElementType(MlirType type) {
  // Asking a type for an interface takes several times as long as asking for its class.
  if (isCommonScalar(unwrap(type)))
    return type;
  auto tensor = dyn_cast<RankedTensorType>(unwrap(type));
  return wrap(tensor ? tensor.getElementType() : getElementTypeOrSelf(unwrap(type)));
}

intptr_t bridgeTypeGetShape(MlirType type, const int64_t **extents) {
  ArrayRef<int64_t> shape;
  if (auto tensor = dyn_cast<RankedTensorType>(unwrap(type))) {
    shape = tensor.getShape();
  } else if (auto shaped =
                 isCommonScalar(unwrap(type)) ? nullptr : dyn_cast<ShapedType>(unwrap(type))) {
    if (!shaped.hasRank())
      return -1;
    shape = shaped.getShape();
  }
  *extents = shape.data();
  return static_cast<intptr_t>(shape.size());
}

bool bridgeOpIsConstantLike(MlirOperation op) {
  return unwrap(op)->hasTrait<OpTrait::ConstantLike>();
}

namespace {

/// For traits whose ID the C API's archives hide from the dynamic linker. `hasTrait<>` would look
/// those up by this compiler's spelling of their type, which need not be that of MLIR's compiler.
class NamedTrait : detail::FallbackTypeIDResolver {
public:
  NamedTrait(StringLiteral clangName, StringLiteral gccName)
      : clangId(registerImplicitTypeID(clangName)), gccId(registerImplicitTypeID(gccName)) {}

  bool isOn(MlirOperation op) const {
    return unwrap(op)->getName().hasTrait(clangId) || unwrap(op)->getName().hasTrait(gccId);
  }

private:
  TypeID clangId, gccId;
};

} // namespace

#define SPELLINGS(trait) #trait "<Empty>", #trait "<mlir::TypeID::get<" #trait ">()::Empty>"

bool bridgeOpIsTerminator(MlirOperation op) {
  static const NamedTrait trait(SPELLINGS(mlir::OpTrait::IsTerminator));
  return trait.isOn(op);
}

bool bridgeOpIsSymbolTable(MlirOperation op) {
  static const NamedTrait trait(SPELLINGS(mlir::OpTrait::SymbolTable));
  // Every lookup of a symbol asks, and an op goes through its traits one by one.
  return unwrap(op)->getNumRegions() == 1 &&
         (isa<ModuleOp>(unwrap(op)) || (!isa<func::FuncOp>(unwrap(op)) && trait.isOn(op)));
}

bool bridgeOpIsIsolatedFromAbove(MlirOperation op) {
  static const NamedTrait trait(SPELLINGS(mlir::OpTrait::IsIsolatedFromAbove));
  return trait.isOn(op);
}

bool bridgeOpIsSpeculatable(MlirOperation op) { return isSpeculatable(unwrap(op)); }

bool bridgeOpHasNoOwnEffect(MlirOperation op) {
  if (auto effects = dyn_cast<MemoryEffectOpInterface>(unwrap(op)))
    return effects.hasNoEffect();
#if LLVM_VERSION_MAJOR < 22
  // MLIR 21 forgets the trait on this op.
  if (isa<scf::ExecuteRegionOp>(unwrap(op)))
    return true;
#endif
  return unwrap(op)->hasTrait<OpTrait::HasRecursiveMemoryEffects>();
}

bool bridgeOpHasUnknownEffects(MlirOperation op) {
  return !isa<MemoryEffectOpInterface>(unwrap(op)) && !bridgeOpHasNoOwnEffect(op);
}

bool bridgeOpGetEffects(MlirOperation op, intptr_t operand, bool *reads, bool *writes) {
  auto interface = dyn_cast<MemoryEffectOpInterface>(unwrap(op));
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (interface && operand >= 0)
    interface.getEffects(effects);
  for (const auto &effect : effects)
    if (auto *use = effect.getEffectValue<OpOperand *>(); use && use->getOperandNumber() == operand)
      *(isa<MemoryEffects::Read>(effect.getEffect()) ? reads : writes) = true;
  return interface != nullptr;
}

MlirAttribute bridgeOpGetAttributes(MlirOperation op) {
  return wrap(unwrap(op)->getAttrDictionary());
}

MlirAttribute bridgeOpGetDiscardableAttributes(MlirOperation op) {
  return wrap(unwrap(op)->getDiscardableAttrDictionary());
}

void bridgeOpSetAttributes(MlirOperation op, MlirAttribute dictionary) {
  unwrap(op)->setAttrs(cast<DictionaryAttr>(unwrap(dictionary)));
}

MlirAttribute bridgeOpGetConstantValue(MlirOperation op) {
  Attribute value;
  matchPattern(unwrap(op), m_Constant(&value));
  return wrap(value);
}

MlirOperation bridgeDialectMaterializeConstant(MlirDialect dialect, MlirAttribute value,
                                               MlirType type, MlirLocation location) {
  OpBuilder builder(unwrap(dialect)->getContext());
  return wrap(
      unwrap(dialect)->materializeConstant(builder, unwrap(value), unwrap(type), unwrap(location)));
}

MlirDialect bridgeOpGetDialect(MlirOperation op) { return wrap(unwrap(op)->getDialect()); }

MlirAttribute bridgeOpGetProperties(MlirOperation op) {
  Attribute properties = unwrap(op)->getPropertiesAsAttribute();
  return wrap(properties ? properties : UnitAttr::get(unwrap(op)->getContext()));
}

void bridgeOpGetOverflowFlags(MlirOperation op, bool *noSignedWrap, bool *noUnsignedWrap) {
  auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(unwrap(op));
  *noSignedWrap = flags && flags.hasNoSignedWrap();
  *noUnsignedWrap = flags && flags.hasNoUnsignedWrap();
}

void bridgeOpDropReferences(MlirOperation op) { unwrap(op)->dropAllReferences(); }

size_t bridgeOpHashSignature(MlirOperation op) {
  return OperationEquivalence::computeHash(unwrap(op), OperationEquivalence::ignoreHashValue,
                                           OperationEquivalence::ignoreHashValue,
                                           OperationEquivalence::IgnoreLocations);
}

bool bridgeOpsAreEquivalent(MlirOperation a, MlirOperation b,
                            bool (*sameValue)(MlirValue, MlirValue, void *), void *userData) {
  DenseMap<Value, Value> inner;
  auto check = [&](Value x, Value y) {
    auto known = inner.find(x);
    return success(known != inner.end() ? known->second == y
                                        : sameValue(wrap(x), wrap(y), userData));
  };
  return OperationEquivalence::isEquivalentTo(
      unwrap(a), unwrap(b), check, [&](Value x, Value y) { inner[x] = y; },
      OperationEquivalence::IgnoreLocations);
}

bool bridgeOpIsStructured(MlirOperation op) { return isa<linalg::LinalgOp>(unwrap(op)); }

bool bridgeOpDecompose(MlirOperation op) {
  auto aggregate = dyn_cast<linalg::AggregatedOpInterface>(unwrap(op));
  if (!aggregate)
    return false;
  OpBuilder builder(unwrap(op));
  std::optional<SmallVector<Value>> results = aggregate.decomposeOperation(builder);
  if (!results)
    return false;
  unwrap(op)->replaceAllUsesWith(*results);
  unwrap(op)->erase();
  return true;
}

bool bridgeOpIsDestinationStyle(MlirOperation op) {
  return isa<DestinationStyleOpInterface>(unwrap(op));
}

intptr_t bridgeOpGetTiedOperand(MlirOperation op, intptr_t result) {
  auto destination = dyn_cast<DestinationStyleOpInterface>(unwrap(op));
  if (!destination || destination.getNumDpsInits() != unwrap(op)->getNumResults())
    return -1;
  return destination.getDpsInitOperand(result)->getOperandNumber();
}

bool bridgeOpKeepsShape(MlirOperation op) {
  static const NamedTrait elementwise(SPELLINGS(mlir::OpTrait::Elementwise));
  static const NamedTrait sameShape(SPELLINGS(mlir::OpTrait::SameOperandsAndResultShape));
  static const NamedTrait sameType(SPELLINGS(mlir::OpTrait::SameOperandsAndResultType));
  return elementwise.isOn(op) || sameShape.isOn(op) || sameType.isOn(op);
}

bool bridgeOpBroadcasts(MlirOperation op) {
  static const NamedTrait trait(SPELLINGS(mlir::OpTrait::ResultsBroadcastableShape));
  return trait.isOn(op);
}

bool bridgeOpCanInferTypes(MlirOperation op) {
  return isa<InferShapedTypeOpInterface, InferTypeOpInterface>(unwrap(op));
}

bool bridgeOpInferTypes(MlirOperation op, MlirType *types) {
  Operation *own = unwrap(op);
  SmallVector<Type> inferred;
  SmallVector<ShapedTypeComponents> shapes;
  auto shaped = dyn_cast<InferShapedTypeOpInterface>(own);
  if (failed(shaped ? shaped.inferReturnTypeComponents(
                          own->getContext(), own->getLoc(), own->getOperands(),
                          own->getRawDictionaryAttrs(), own->getPropertiesStorage(),
                          own->getRegions(), shapes)
                    : cast<InferTypeOpInterface>(own).inferReturnTypes(
                          own->getContext(), own->getLoc(), own->getOperands(),
                          own->getRawDictionaryAttrs(), own->getPropertiesStorage(),
                          own->getRegions(), inferred)))
    return false;
  Type bit = IntegerType::get(own->getContext(), 1);
  for (const ShapedTypeComponents &shape : shapes)
    inferred.push_back(shape.hasRank() ? Type(RankedTensorType::getChecked(
                                             own->getLoc(), shape.getDims(), bit, Attribute()))
                                       : UnrankedTensorType::get(bit));
  if (inferred.size() != own->getNumResults())
    return false;
  llvm::transform(inferred, types, [](Type type) { return wrap(type); });
  return true;
}

bool bridgeOpVerifyAlone(MlirOperation op) {
  OperationName name = unwrap(op)->getName();
  return succeeded(name.verifyInvariants(unwrap(op))) &&
         succeeded(name.verifyRegionInvariants(unwrap(op)));
}

MlirAttribute bridgeOpFold(MlirOperation op, const MlirAttribute *operands) {
  auto constants = llvm::map_to_vector(ArrayRef(operands, unwrap(op)->getNumOperands()),
                                       [](MlirAttribute value) { return unwrap(value); });
  SmallVector<OpFoldResult> results;
  if (failed(unwrap(op)->fold(constants, results)) || results.size() != 1)
    return {nullptr};
  // An identity, such as x + 0, folds to the operand.
  for (auto [operand, constant] : llvm::zip(unwrap(op)->getOperands(), constants))
    if (dyn_cast<Value>(results[0]) == operand)
      return wrap(constant);
  return wrap(dyn_cast<Attribute>(results[0]));
}

bool bridgeOpIsRemovable(MlirOperation op) { return wouldOpBeTriviallyDead(unwrap(op)); }

void bridgeOpReplaceTypes(MlirOperation op, const MlirType *from, size_t count, MlirType to) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](Type type) -> std::optional<Type> {
    for (MlirType match : ArrayRef(from, count))
      if (unwrap(match) == type)
        return unwrap(to);
    return std::nullopt;
  });
  replacer.recursivelyReplaceElementsIn(unwrap(op), /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

static BitVector toBitVector(const bool *flags, unsigned count) {
  BitVector bits(count);
  for (unsigned i = 0; i < count; ++i)
    bits[i] = flags[i];
  return bits;
}

void bridgeOpEraseOperands(MlirOperation op, const bool *erase) {
  unwrap(op)->eraseOperands(toBitVector(erase, unwrap(op)->getNumOperands()));
}

intptr_t bridgeFunctionGetNumArguments(MlirOperation op) {
  auto function = dyn_cast<FunctionOpInterface>(unwrap(op));
  return function ? static_cast<intptr_t>(function.getNumArguments()) : -1;
}

MlirType bridgeFunctionGetTypeWithout(MlirOperation op, const bool *erase) {
  auto function = cast<FunctionOpInterface>(unwrap(op));
  SmallVector<Type> storage;
  TypeRange kept = filterTypesOut(function.getArgumentTypes(),
                                  toBitVector(erase, function.getNumArguments()), storage);
  // The interface cannot clone the type of an llvm.func that returns void.
  if (auto type = dyn_cast<LLVM::LLVMFunctionType>(function.getFunctionType()))
    return wrap(type.clone(kept, type.getReturnType()));
  return wrap(function.cloneTypeWith(kept, function.getResultTypes()));
}

// The interface's own method assumes that the body has no further arguments, which a gpu.func may.
void bridgeFunctionEraseArguments(MlirOperation op, const bool *erase) {
  auto function = cast<FunctionOpInterface>(unwrap(op));
  BitVector erased = toBitVector(erase, function.getNumArguments());
  SmallVector<DictionaryAttr> kept;
  for (unsigned i = 0; i < erased.size(); ++i)
    if (!erased[i])
      kept.push_back(function.getArgAttrDict(i));
  function.setType(unwrap(bridgeFunctionGetTypeWithout(op, erase)));
  function.setAllArgAttrs(kept);
  erased.resize(function.front().getNumArguments());
  function.front().eraseArguments(erased);
}

bool bridgeOpIsCall(MlirOperation op) { return isa<CallOpInterface>(unwrap(op)); }

MlirAttribute bridgeCallGetCallee(MlirOperation call) {
  return wrap(dyn_cast_if_present<SymbolRefAttr>(
      cast<CallOpInterface>(unwrap(call)).getCallableForCallee()));
}

intptr_t bridgeCallGetFirstArgument(MlirOperation call) {
  return cast<CallOpInterface>(unwrap(call)).getArgOperands().getBeginOperandIndex();
}

bool bridgeCallMatches(MlirOperation call, MlirOperation callee) {
  auto function = dyn_cast_if_present<FunctionOpInterface>(unwrap(callee));
  size_t numOperands = unwrap(call)->getNumOperands();
  return function && function.getNumArguments() == numOperands &&
         cast<CallOpInterface>(unwrap(call)).getArgOperands().size() == numOperands &&
         function.getNumResults() == unwrap(call)->getNumResults() &&
         (function.isExternal() || function.front().getNumArguments() == numOperands);
}

bool bridgeOpIsReturn(MlirOperation op) {
  if (!bridgeOpIsTerminator(op) || unwrap(op)->getNumSuccessors())
    return false;
  auto function = dyn_cast<FunctionOpInterface>(unwrap(op)->getParentOp());
  // One type is enough to tell a function that wraps its results, and keeps the time constant.
  TypeRange types(unwrap(op)->getOperands());
  return function && function.getNumResults() == types.size() &&
         (types.empty() || types.front() == function.getResultTypes().front());
}

struct BridgeSymbolCache {
  SymbolTableCollection tables;
};

BridgeSymbolCache *bridgeSymbolCacheCreate(void) { return new BridgeSymbolCache; }

void bridgeSymbolCacheDestroy(BridgeSymbolCache *cache) { delete cache; }

MlirOperation bridgeSymbolCacheLookup(BridgeSymbolCache *cache, MlirOperation from,
                                      MlirAttribute reference) {
  auto symbol = dyn_cast_or_null<SymbolRefAttr>(unwrap(reference));
  // MLIR's own search gives up at an unregistered op, and would miss the uses inside it.
  while (from.ptr && !bridgeOpIsSymbolTable(from))
    from = mlirOperationGetParentOperation(from);
  return wrap(symbol && from.ptr ? cache->tables.lookupSymbolIn(unwrap(from), symbol) : nullptr);
}

static void addInherentAttributes(Operation *op, NamedAttrList &attributes) {
  // This function looks each name up in the context, which is slow.
  if (op->getName().getAttributeNames().empty())
    op->getName().populateInherentAttrs(op, attributes);
  for (StringAttr name : op->getName().getAttributeNames())
    if (Attribute value = op->getInherentAttr(name).value_or(nullptr))
      attributes.append(name, value);
}

void bridgeOpWalkSymbolReferences(MlirOperation op, void (*visit)(MlirAttribute, void *),
                                  void *userData) {
  // Neither a dictionary nor a walker is made for the many attributes that hold no others.
  NamedAttrList attributes(unwrap(op)->getRawDictionaryAttrs());
  if (!unwrap(op)->isRegistered())
    attributes.append("properties", unwrap(bridgeOpGetProperties(op)));
  else if (unwrap(op)->getPropertiesStorageSize())
    addInherentAttributes(unwrap(op), attributes);
  for (NamedAttribute named : attributes) {
    if (isa<SymbolRefAttr>(named.getValue())) {
      visit(wrap(named.getValue()), userData);
      continue;
    }
    bool holdsOthers = false;
    named.getValue().walkImmediateSubElements([&](Attribute) { holdsOthers = true; }, [](Type) {});
    if (holdsOthers)
      named.getValue().walk<WalkOrder::PreOrder>([&](SymbolRefAttr reference) {
        visit(wrap(reference), userData);
        return WalkResult::skip();
      });
  }
}

bool bridgeAttributeHasSymbolReference(MlirAttribute attribute) {
  if (isa<IntegerAttr, StringAttr, UnitAttr, DenseArrayAttr>(unwrap(attribute)))
    return false; // Spares the common cases the cost of a walker.
  auto stop = [](SymbolRefAttr) { return WalkResult::interrupt(); };
  return unwrap(attribute).walk(stop).wasInterrupted();
}

MlirStringRef bridgeDenseGetBytes(MlirAttribute dense) {
  ArrayRef<char> bytes = cast<DenseElementsAttr>(unwrap(dense)).getRawData();
  return mlirStringRefCreate(bytes.data(), bytes.size());
}

MlirStringRef bridgeResourceGetName(MlirAttribute resource) {
  return wrap(cast<DenseResourceElementsAttr>(unwrap(resource)).getRawHandle().getKey());
}

bool bridgeResourceGetBytes(MlirAttribute resource, MlirStringRef *bytes) {
  AsmResourceBlob *blob =
      cast<DenseResourceElementsAttr>(unwrap(resource)).getRawHandle().getBlob();
  if (blob)
    *bytes = mlirStringRefCreate(blob->getData().data(), blob->getData().size());
  return blob != nullptr;
}

void bridgeEmitWarning(MlirLocation location, const char *message) {
  emitWarning(unwrap(location), message);
}
