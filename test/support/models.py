"""Gives a small or shared model seeded weights, held in any of the ways that Prerun reads.

    python -m support.models NAME STORAGE FOLDER

writes FOLDER/NAME.mlir, and FOLDER/NAME.safetensors when the storage needs one.
"""

import argparse
import math
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import numpy as np

from support import safetensors
from support.constants import CONSTANT_OPS, Constants, compile_time_uses, constant_op
from support.generic_form import Argument, Module, Op, arguments_of, quote, set_arguments
from support.oracle import supported_type
from support.small_models import SMALL_MODELS
from support.tensors import Tensor, Type
from support.tools import SHARED

STORAGES = "inline", "resource", "global", "argument"

# For the models that take their weights as arguments, the positions of the other arguments.
RUN_TIME_ARGUMENTS = {
    "bert_base_tosa": (202, 203, 204),
    "deepseek_r1_1p5b_tosa": (1, 2),
    "llama2_7b_linalg": (1,),
    "mobilenetv3_small_tosa": (0,),
    "resnet_generic_linalg": (77,),
}
# The models in which splats stand in for weights.
_SPLAT_WEIGHTS = {
    "convnext_tiny_linalg",
    "mobilebert_tflite_linalg",
    "mobilenetv2_tf_linalg",
    "resblock_bn_linalg",
    "resnet18_linalg",
}


def model_names() -> list[str]:
    """Those of the shared models."""
    return sorted(path.stem for path in (SHARED / "models").glob("*.mlir"))


def model_path(name: str) -> Path:
    return SHARED / "models" / f"{name}.mlir"


def model_text(name: str) -> str:
    return SMALL_MODELS[name]() if name in SMALL_MODELS else model_path(name).read_text()


def seeded_weight(type: Type, seed: int) -> Tensor:
    """Values that keep a signal alive through many layers, so that an early fault shows."""
    random, shape = np.random.default_rng(seed), type.extents
    if type.element.is_integer:
        is_index = type.element.width > 8
        return Tensor.of(type.element, random.integers(*(0, 2) if is_index else (-127, 128), shape))
    numbers = random.random(shape, np.float32)
    if sum(extent > 1 for extent in shape) <= 1:
        # Vectors include variances.
        return Tensor.of(type.element, numbers + 0.5)
    is_hwcf = len(shape) == 4 and shape[0] == shape[1] <= 7
    fan_in = type.count // shape[-1 if is_hwcf else 0]
    return Tensor.of(type.element, (numbers - 0.5) * np.float32(4.4 / math.sqrt(fan_in)))


@dataclass
class _Weight:
    value: str
    type: Type
    make: Callable[[], Tensor]
    op_name: str = "arith.constant"


@dataclass
class SeededModel:
    path: Path
    entry: str
    parameters: Path | None


def _seed(name: str, storage: str, seed: int) -> tuple[Module, str, dict[str, _Weight]]:
    module = Module.parse(model_text(name))
    ((entry, function),) = module.public_functions.items()
    weights = _take_weights(name, module, function, seed)
    module.blobs = {}
    _store(weights, storage, module, function)
    return module, entry, weights


def model_without_values(name: str, storage: str) -> Module:
    """As `seed_model` gives it in a storage that needs a file, which is not written."""
    return _seed(name, storage, 0)[0]


def seed_model(name: str, storage: str, folder: Path, seed: int = 0) -> SeededModel:
    """A weight has the same value in every storage. Real weights are kept."""
    module, entry, weights = _seed(name, storage, seed)
    folder.mkdir(parents=True, exist_ok=True)
    model = SeededModel(folder / f"{name}.mlir", entry, None)
    model.path.write_text(module.text())
    if storage in ("global", "argument"):
        model.parameters = folder / f"{name}.safetensors"
        types = {key: weight.type for key, weight in weights.items()}
        safetensors.write_each(model.parameters, types, lambda key: weights[key].make())
    return model


def _take_weights(name: str, module: Module, function: Op, seed: int) -> dict[str, _Weight]:
    """Removes the definitions of the weights from the function."""
    weights = []

    def add(value: str, type: Type, data: Tensor | None, op_name: str = "arith.constant") -> None:
        key = zlib.crc32(f"{name} {value} {seed}".encode())
        weights.append(_Weight(value, type, lambda: data or seeded_weight(type, key), op_name))

    arguments = arguments_of(function)
    run_time = [arguments[n] for n in RUN_TIME_ARGUMENTS.get(name, range(len(arguments)))]
    for argument in arguments:
        if argument not in run_time:
            add(argument.name, supported_type(argument.type), None)
    set_arguments(function, run_time)

    constants = Constants(module)
    compile_time = {op.operands[position] for op, position in compile_time_uses(function)}
    body = function.blocks[0]
    for op in body.ops:
        type = Type.parse(op.result_types[0]) if op.name in CONSTANT_OPS else None
        if not type or type.count < 2 or op.result_name in compile_time:
            continue
        data = constants.value(op)
        if not data or any(data.bits.strides):
            add(op.result_name, type, data, op.name)
        elif name in _SPLAT_WEIGHTS and type.element.is_float:
            add(op.result_name, type, None, op.name)
    taken = {weight.value for weight in weights}
    body.ops = [op for op in body.ops if op.result_name not in taken]
    return {f"weight.{number}": weight for number, weight in enumerate(weights)}


def _store(weights: dict[str, _Weight], storage: str, module: Module, function: Op) -> None:
    definitions, arguments = [], arguments_of(function)
    for key, weight in weights.items():
        value, type = weight.value, str(weight.type)
        if storage == "inline":
            definitions.append(constant_op(value, type, weight.make().dense(), weight.op_name))
        elif storage == "resource":
            module.blobs[key] = weight.make().blob()
            definitions.append(constant_op(value, type, f"dense_resource<{key}>", weight.op_name))
        elif storage == "argument":
            arguments.append(Argument(value, type, {"prerun.param": quote(key)}))
        else:
            symbol = {"sym_name": quote(key), "sym_visibility": '"private"'}
            contents = {"type": type, "value": f"#ml_program.extern<{type}>"}
            module.ops.insert(0, Op("ml_program.global", properties=symbol | contents))
            load = Op("ml_program.global_load_const", value, [type])
            load.properties["global"] = f"@{key}"
            definitions.append(load)
    function.blocks[0].ops[:0] = definitions
    set_arguments(function, arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=[*SMALL_MODELS, *model_names()])
    parser.add_argument("storage", choices=STORAGES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    seed_model(options.name, options.storage, options.folder, options.seed)


if __name__ == "__main__":
    main()
