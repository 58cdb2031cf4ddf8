#include "capi/bridge/dialect.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/ExtensibleDialect.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;

static_assert(sizeof(BridgeDialectHandle) == sizeof(MlirDialectRegistrationHooks));

struct BridgeParser {
  OpAsmParser &text;
  OperationState &op;
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
};

struct BridgePrinter {
  OpAsmPrinter &text;
  Operation *op;
  SmallVector<StringRef> printedAttributes;
};

namespace {

struct InlineAnywhere : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const override { return true; }
};

struct TableDialect : ExtensibleDialect {
  TableDialect(BridgeDialect table, MLIRContext *context)
      : ExtensibleDialect(table.name, context, TypeID::getFromOpaquePointer(table.definition)),
        table(table) {
    context->loadDialect<arith::ArithDialect>();
    addInterfaces<InlineAnywhere>();
  }
  ~TableDialect() override { free(state); }

  Type parseType(DialectAsmParser &parser) const override {
    StringRef name;
    Type type;
    if (!parser.parseKeyword(&name) && !parseOptionalDynamicType(name, parser, type).has_value())
      parser.emitError(parser.getNameLoc()) << "unknown " << table.typeNoun << " type: " << name;
    return type;
  }
  void printType(Type type, DialectAsmPrinter &printer) const override {
    (void)printIfDynamicType(type, printer);
  }

  Operation *materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                 Location location) override {
    Operation *op =
        unwrap(table.hooks->materializeConstant(state, wrap(value), wrap(type), wrap(location)));
    return op ? builder.insert(op) : arith::ConstantOp::materialize(builder, value, type, location);
  }

  BridgeDialect table;
  void *state = nullptr;
};

struct NoEffects : MemoryEffectOpInterface::FallbackModel<NoEffects> {
  void getEffects(Operation *, SmallVectorImpl<MemoryEffects::EffectInstance> &) const {}
};

struct Speculatable : ConditionallySpeculatable::FallbackModel<Speculatable> {
  Speculation::Speculatability getSpeculatability(Operation *) const {
    return Speculation::Speculatable;
  }
};

// Not a DynamicOpDefinition: that cannot be constant-like, and CSE finds no two of them equal.
struct TableOp final : OperationName::Impl {
  TableOp(TableDialect *dialect, const char *name, BridgeOpPurity purity, void *state)
      : Impl(name, dialect, TypeID::getFromOpaquePointer(state), {}), hooks(*dialect->table.hooks),
        purity(purity), state(state) {
    if (purity >= BRIDGE_OP_EFFECT_FREE)
      interfaceMap.insertModels<NoEffects>();
    if (purity >= BRIDGE_OP_SPECULATABLE)
      interfaceMap.insertModels<Speculatable>();
  }

  LogicalResult foldHook(Operation *op, ArrayRef<Attribute> operands,
                         SmallVectorImpl<OpFoldResult> &results) override {
    auto constants = llvm::map_to_vector(operands, [](Attribute value) { return wrap(value); });
    SmallVector<MlirAttribute> attributes(op->getNumResults());
    SmallVector<MlirValue> values(op->getNumResults());
    if (!hooks.fold(state, wrap(op), constants.data(), attributes.data(), values.data()))
      return failure();
    for (auto [attribute, value] : llvm::zip(attributes, values))
      results.push_back(attribute.ptr ? OpFoldResult(unwrap(attribute)) : unwrap(value));
    return success();
  }
  bool hasTrait(TypeID trait) override {
    return purity == BRIDGE_OP_CONSTANT && trait == TypeID::get<OpTrait::ConstantLike>();
  }
  OperationName::ParseAssemblyFn getParseAssemblyFn() override {
    return [this](OpAsmParser &text, OperationState &op) -> ParseResult {
      BridgeParser parser{text, op, {}};
      return unwrap(hooks.parse(state, &parser));
    };
  }
  void printAssembly(Operation *op, OpAsmPrinter &text, StringRef) override {
    BridgePrinter printer{text, op, {}};
    text << name.getValue();
    hooks.print(state, wrap(op), &printer);
  }
  LogicalResult verifyInvariants(Operation *op) override {
    return unwrap(hooks.verify(state, wrap(op)));
  }

  // These ops have no regions, patterns or properties.
  using Emitter = function_ref<InFlightDiagnostic()>;
  LogicalResult verifyRegionInvariants(Operation *) override { return success(); }
  void getCanonicalizationPatterns(RewritePatternSet &, MLIRContext *) override {}
  void populateDefaultAttrs(const OperationName &, NamedAttrList &) override {}
  std::optional<Attribute> getInherentAttr(Operation *, StringRef) override { return {}; }
  void setInherentAttr(Operation *, StringAttr, Attribute) override {}
  void populateInherentAttrs(Operation *, NamedAttrList &) override {}
  LogicalResult verifyInherentAttrs(OperationName, NamedAttrList &, Emitter) override {
    return success();
  }
  int getOpPropertyByteSize() override { return 0; }
  void initProperties(OperationName, OpaqueProperties, OpaqueProperties) override {}
  void deleteProperties(OpaqueProperties) override {}
  void populateDefaultProperties(OperationName, OpaqueProperties) override {}
  LogicalResult setPropertiesFromAttr(OperationName, OpaqueProperties, Attribute,
                                      Emitter emitError) override {
    return emitError() << "this op takes attributes in {...}, not properties in <{...}>";
  }
  Attribute getPropertiesAsAttr(Operation *) override { return {}; }
  void copyProperties(OpaqueProperties, OpaqueProperties) override {}
  bool compareProperties(OpaqueProperties, OpaqueProperties) override { return true; }
  llvm::hash_code hashProperties(OpaqueProperties) override { return 0; }

  const BridgeDialectHooks &hooks;
  BridgeOpPurity purity;
  void *state;
};

} // namespace

void bridgeDialectInsert(BridgeDialect dialect, MlirDialectRegistry registry) {
  if (!unwrap(registry)->getDialectAllocator(dialect.name))
    unwrap(registry)->insert(
        TypeID::getFromOpaquePointer(dialect.definition), dialect.name,
        [=](MLIRContext *context) { return unwrap(bridgeDialectLoad(dialect, wrap(context))); });
}

MlirDialect bridgeDialectFind(BridgeDialect dialect, MlirContext context) {
  Dialect *loaded = unwrap(context)->getLoadedDialect(dialect.name);
  return wrap(loaded && loaded->getTypeID().getAsOpaquePointer() == dialect.definition ? loaded
                                                                                       : nullptr);
}

MlirDialect bridgeDialectLoad(BridgeDialect dialect, MlirContext context) {
  if (unwrap(context)->getLoadedDialect(dialect.name))
    return bridgeDialectFind(dialect, context);
  TypeID id = TypeID::getFromOpaquePointer(dialect.definition);
  auto *made = static_cast<TableDialect *>(unwrap(context)->getOrLoadDialect(
      dialect.name, id, [&] { return std::make_unique<TableDialect>(dialect, unwrap(context)); }));
  // Not in the constructor: the hook parses type names, which needs the dialect to be loaded.
  made->state = dialect.hooks->load(dialect.definition, wrap(made));
  return wrap(made);
}

void *bridgeDialectGetState(MlirDialect dialect) {
  return static_cast<TableDialect *>(unwrap(dialect))->state;
}

MlirType bridgeDialectAddType(MlirDialect dialect, const char *name) {
  auto *owner = static_cast<TableDialect *>(unwrap(dialect));
  owner->registerDynamicType(DynamicTypeDefinition::get(
      name, owner, [](auto, auto) { return success(); },
      [](AsmParser &, SmallVectorImpl<Attribute> &) { return success(); },
      [](AsmPrinter &, ArrayRef<Attribute>) {}));
  return wrap(DynamicType::get(owner->lookupTypeDefinition(name)));
}

void bridgeDialectAddOp(MlirDialect dialect, const char *name, BridgeOpPurity purity, void *state) {
  RegisteredOperationName::insert(
      std::make_unique<TableOp>(static_cast<TableDialect *>(unwrap(dialect)), name, purity, state),
      {});
}

bool bridgeParseOptional(BridgeParser *parser, BridgeToken token) {
  OpAsmParser::UnresolvedOperand operand;
  switch (token) {
  case BRIDGE_COMMA:
    return !parser->text.parseOptionalComma();
  case BRIDGE_COLON:
    return !parser->text.parseOptionalColon();
  case BRIDGE_ARROW:
    return !parser->text.parseOptionalArrow();
  case BRIDGE_OPEN_PARENTHESIS:
    return !parser->text.parseOptionalLParen();
  case BRIDGE_CLOSE_PARENTHESIS:
    return !parser->text.parseOptionalRParen();
  case BRIDGE_OPERAND:
    if (OptionalParseResult found = parser->text.parseOptionalOperand(operand);
        !found.has_value() || *found)
      return false;
    parser->operands.push_back(operand);
  }
  return true;
}

MlirLogicalResult bridgeParseAttribute(BridgeParser *parser, const char *name, MlirType type) {
  Attribute value;
  return wrap(parser->text.parseAttribute(value, unwrap(type), name, parser->op.attributes));
}

MlirLogicalResult bridgeParseAttributeDictionary(BridgeParser *parser) {
  return wrap(parser->text.parseOptionalAttrDict(parser->op.attributes));
}

MlirLogicalResult bridgeParseType(BridgeParser *parser, MlirType *type) {
  Type parsed;
  ParseResult result = parser->text.parseType(parsed);
  *type = wrap(parsed);
  return wrap(result);
}

MlirLogicalResult bridgeParseError(BridgeParser *parser, const char *message) {
  parser->text.emitError(parser->text.getNameLoc(), message);
  return mlirLogicalResultFailure();
}

MlirLogicalResult bridgeParseFinish(BridgeParser *parser, const MlirType *operands,
                                    const MlirType *results, size_t numResults) {
  for (MlirType type : ArrayRef(results, numResults))
    parser->op.addTypes(unwrap(type));
  for (auto [index, operand] : llvm::enumerate(parser->operands))
    if (parser->text.resolveOperand(operand, unwrap(operands[index]), parser->op.operands))
      return mlirLogicalResultFailure();
  return mlirLogicalResultSuccess();
}

intptr_t bridgeParseCountResults(BridgeParser *parser) {
  return static_cast<intptr_t>(parser->text.getNumResults());
}

void bridgePrintText(BridgePrinter *printer, const char *text) { printer->text << text; }

void bridgePrintValue(BridgePrinter *printer, MlirValue value) { printer->text << unwrap(value); }

void bridgePrintType(BridgePrinter *printer, MlirType type) { printer->text << unwrap(type); }

void bridgePrintAttribute(BridgePrinter *printer, const char *name, bool withType) {
  printer->printedAttributes.push_back(name);
  if (withType)
    printer->text.printAttribute(printer->op->getAttr(name));
  else
    printer->text.printAttributeWithoutType(printer->op->getAttr(name));
}

void bridgePrintAttributeDictionary(BridgePrinter *printer) {
  printer->text.printOptionalAttrDict(printer->op->getAttrs(), printer->printedAttributes);
}
