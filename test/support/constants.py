"""Which ops of a module are constants, and the data that they stand for."""

from typing import Iterator, Mapping

from support.generic_form import Module, Op, unquote
from support.tensors import Tensor, Type, parse_constant

# The property that holds each op's value.
CONSTANT_OPS = {
    "arith.constant": "value",
    "complex.constant": "value",
    "index.bool.constant": "value",
    "index.constant": "value",
    "tosa.const": "values",
}
GLOBAL_LOADS = ("ml_program.global_load_const", "ml_program.global_load")

# Zero points, shifts and multipliers, which stock lowerings want to see as constants.
_COMPILE_TIME_OPERANDS = {
    "tosa.avg_pool2d": (1, 2),
    "tosa.conv2d": (3, 4),
    "tosa.conv3d": (3, 4),
    "tosa.depthwise_conv2d": (3, 4),
    "tosa.matmul": (2, 3),
    "tosa.mul": (2,),
    "tosa.negate": (1, 2),
    "tosa.rescale": (1, 2, 3, 4),
    "tosa.transpose_conv2d": (3, 4),
}


def compile_time_uses(function: Op) -> Iterator[tuple[Op, int]]:
    """The ops and operand positions that must be given a constant op's result."""
    for op in function.walk():
        for position in _COMPILE_TIME_OPERANDS.get(op.name, ()):
            yield op, position


class Constants:
    def __init__(self, module: Module, parameters: Mapping[str, Tensor] = {}):
        self.module = module
        self.parameters = parameters
        self.globals = module.globals

    def value(self, op: Op) -> Tensor | None:
        """The data of a constant op or of a load of an immutable global, where there is any."""
        if op.name not in CONSTANT_OPS and op.name not in GLOBAL_LOADS:
            return None
        type = Type.parse(op.result_types[0])
        if not type:
            return None
        if op.name in CONSTANT_OPS:
            return parse_constant(type, op.properties[CONSTANT_OPS[op.name]], self.module.blobs)
        name = unquote(op.properties["global"])
        properties = self.globals[name].properties
        if "is_mutable" in properties or "value" not in properties:
            return None
        attribute = self.module.aliases.get(properties["value"], properties["value"])
        if attribute.startswith("#ml_program.extern"):
            return self.parameter(name, type)
        return parse_constant(type, attribute, self.module.blobs)

    def parameter(self, name: str, type: Type) -> Tensor:
        if name not in self.parameters:
            raise ValueError(f"no value was given for the parameter {name}")
        tensor = self.parameters[name]
        if (tensor.shape, tensor.element.size) != (type.extents, type.element.size):
            raise ValueError(f"the parameter {name} is a {tensor.type}, not a {type}")
        return Tensor(type.element, tensor.bits)


def constant_op(name: str, type: str, attribute: str, op_name: str = "arith.constant") -> Op:
    return Op(op_name, name, [type], properties={CONSTANT_OPS[op_name]: f"{attribute} : {type}"})
