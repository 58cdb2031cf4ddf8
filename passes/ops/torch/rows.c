#include "passes/ops/torch/torch.h"

/// For an op that takes only the shape and the type of its first operand, or of its second.
static bool readsOnlyTypeOfFirst(MlirOperation op, intptr_t operand) {
  MlirType type = builtinTypeOf(operandType(op, operand));
  return operand == 0 && mlirTypeIsARankedTensor(type) && typeHasStaticShape(type);
}

const OpRow torchRows[] = {
    {"torch.aten._assert_tensor_metadata", .rule = {runTorchMetadataAssertion, READS_SHAPES},
     .traits = TRAIT_ASSERTS},
    {"torch.aten.chunk", .traits = TRAIT_INLINED},
    {"torch.aten.size.int", .isUnread = readsOnlyTypeOfFirst},
    {"torch.aten.split.Tensor", .traits = TRAIT_INLINED},
    {"torch.aten.split.sizes", .traits = TRAIT_INLINED},
    {"torch.aten.split_with_sizes", .traits = TRAIT_INLINED},
    {"torch.aten.unbind.int", .traits = TRAIT_INLINED},
    {"torch.constant.bool", .traits = TRAIT_CONSTANT},
    {"torch.constant.device", .traits = TRAIT_CONSTANT},
    {"torch.constant.float", .traits = TRAIT_CONSTANT},
    {"torch.constant.int", .traits = TRAIT_CONSTANT},
    {"torch.constant.none", .traits = TRAIT_CONSTANT},
    {"torch.constant.number", .traits = TRAIT_CONSTANT},
    {"torch.constant.str", .traits = TRAIT_CONSTANT},
    {"torch.derefine", .traits = TRAIT_INLINED},
    {"torch.prim.If", .traits = TRAIT_PLAIN_REGIONS},
    {"torch.prim.If.yield", .traits = TRAIT_TERMINATOR | TRAIT_NO_EFFECT},
    {"torch.prim.ListConstruct", .traits = TRAIT_INLINED},
    {"torch.prim.Loop", .traits = TRAIT_PLAIN_REGIONS},
    {"torch.prim.Loop.condition", .traits = TRAIT_TERMINATOR | TRAIT_NO_EFFECT},
    {"torch.prim.TupleConstruct", .traits = TRAIT_INLINED},
    {"torch.symbolic_int", .neverFolds = REASON_NO_VALUE},
    {"torch.tensor_static_info_cast", .rule = {runTorchCast, MOVES_ELEMENTS},
     .traits = TRAIT_NO_EFFECT},
    {"torch.vtensor.literal", .traits = TRAIT_CONSTANT},
    {"torch.", .model = &torchModel},
};

#define BRIDGE .rule = {runTorchCast, MOVES_ELEMENTS}, .traits = TRAIT_NO_EFFECT | TRAIT_BRIDGES

const OpRow torch_cRows[] = {
    {"torch_c.from_builtin_tensor", BRIDGE},
    {"torch_c.from_f64", BRIDGE},
    {"torch_c.from_i1", BRIDGE},
    {"torch_c.from_i64", BRIDGE},
    {"torch_c.get_next_seed", .neverFolds = REASON_EFFECT},
    {"torch_c.to_builtin_tensor", BRIDGE},
    {"torch_c.to_f64", BRIDGE},
    {"torch_c.to_i1", BRIDGE},
    {"torch_c.to_i64", BRIDGE},
    {"torch_c.", .model = &torchModel},
};
