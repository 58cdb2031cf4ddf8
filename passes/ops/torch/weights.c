#include "passes/ops/torch/torch.h"

/// A value of a builtin type, as the ops of torch_c give, gets an upstream constant.
static MlirType constantType(__attribute__((unused)) MlirAttribute *value, MlirType stored,
                             MlirType wanted) {
  MlirType builtin = torchBuiltinType(wanted);
  if (mlirTypeIsNull(builtin))
    return builtin;
  return mlirTypeEqual(builtin, stored) ? wanted : torchValueTensorOf(stored);
}

static const char *scalarConstant(MlirType builtin) {
  if (mlirTypeIsAF64(builtin))
    return "torch.constant.float";
  return mlirIntegerTypeGetWidth(builtin) == 1 ? "torch.constant.bool" : "torch.constant.int";
}

static const WeightForm weights = {"torch.vtensor.literal", "value", .constantType = constantType};

const ModelDialect torchModel = {&weights,
                                 .holdsResources = true,
                                 .cast = "torch.tensor_static_info_cast",
                                 .builtinType = torchBuiltinType,
                                 .fromBuiltin = "torch_c.from_builtin_tensor",
                                 .scalarConstant = scalarConstant,
                                 .reasonToStay = torchReasonToStay,
                                 .reasonNotToRun = torchReasonNotToRun};
