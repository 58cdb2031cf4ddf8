#include "capi/bridge/pass.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;

namespace {

class TablePass : public OperationPass<ModuleOp> {
public:
  explicit TablePass(const BridgePass *table, ArrayRef<char> attachment = {})
      : OperationPass(TypeID::getFromOpaquePointer(table)), table(table),
        attachment(attachment.vec()) {
    for (auto *option = table->options; option && *option; ++option) {
      llvm::cl::desc description((*option)->description);
      Slot &slot = slots.emplace_back();
      if ((*option)->isFlag)
        slot.flag = std::make_unique<Option<bool>>(*this, (*option)->name, description);
      else
        slot.text = std::make_unique<Option<std::string>>(*this, (*option)->name, description);
    }
  }

  void setOptions(const char *const *values) {
    for (auto [i, slot] : llvm::enumerate(slots))
      if (values[i] && slot.text)
        *slot.text = values[i];
      else if (values[i])
        *slot.flag = StringRef(values[i]) == "true";
  }

  StringRef getName() const override { return table->argument; }
  StringRef getArgument() const override { return table->argument; }
  StringRef getDescription() const override { return table->description; }

  void getDependentDialects(DialectRegistry &registry) const override {
    if (table->addDependentDialects)
      table->addDependentDialects(wrap(&registry));
    if (table->addOptionDialects)
      table->addOptionDialects(table, getValues().data(), wrap(&registry));
  }

protected:
  std::unique_ptr<Pass> clonePass() const override {
    auto clone = std::make_unique<TablePass>(table, attachment);
    clone->declaration = declaration;
    return clone;
  }

  LogicalResult initialize(MLIRContext *context) override {
    declaration.reset();
    BridgePass copy = copyTable();
    if (table->declare)
      declaration.reset(table->declare(&copy, wrap(context), getValues().data()), table->retract);
    return success();
  }

  void runOnOperation() override {
    // MLIR may skip that for a pass that joins a pipeline which has already run.
    if (!declaration)
      (void)initialize(&getContext());
    BridgePass copy = copyTable();
    if (mlirLogicalResultIsFailure(
            table->run(&copy, wrap(getOperation().getOperation()), getValues().data())))
      signalPassFailure();
  }

private:
  SmallVector<const char *> getValues() const {
    SmallVector<const char *> values;
    for (const Slot &slot : slots)
      if (slot.text)
        values.push_back(slot.text->hasValue() ? slot.text->c_str() : nullptr);
      else
        values.push_back(!slot.flag->hasValue() ? nullptr : (*slot.flag ? "true" : ""));
    return values;
  }

  BridgePass copyTable() const {
    BridgePass copy = *table;
    copy.attachment = attachment.empty() ? nullptr : attachment.data();
    copy.declaration = declaration.get();
    return copy;
  }

  struct Slot {
    std::unique_ptr<Option<std::string>> text;
    std::unique_ptr<Option<bool>> flag;
  };

  const BridgePass *table;
  std::vector<char> attachment;
  std::vector<Slot> slots;
  std::shared_ptr<void> declaration;
};

} // namespace

void bridgePassRegister(const BridgePass *pass) {
  registerPass([pass] { return std::make_unique<TablePass>(pass); });
}

MlirPass bridgePassCreate(const BridgePass *pass, const char *const *values, const void *attachment,
                          size_t size) {
  auto *created = new TablePass(pass, {static_cast<const char *>(attachment), size});
  created->setOptions(values);
  return wrap(created);
}
