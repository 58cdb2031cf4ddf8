"""Checks Prerun on a small or shared model with seeded weights.

    python -m support.model_check NAME FOLDER STORAGE...

For each storage, folding must leave no weight-only op but fills and enlarging broadcasts, must not
change a bit of the answer, and must change nothing when run again. With the weights in a file, it
exports them too. Last, a fault planted in the folded model must be noticed.
"""

import argparse
from pathlib import Path

import numpy as np

from support import safetensors
from support.compare import differences, seeded_inputs
from support.constants import CONSTANT_OPS, Constants
from support.generic_form import Module
from support.models import STORAGES, SeededModel, model_names, seed_model
from support.oracle import run
from support.small_models import SMALL_MODELS
from support.tensors import Tensor, Type
from support.tools import prerun_opt
from support.weight_work import weight_only_ops

Parameters = dict[str, Tensor]


def _prerun(text: str, source: Path | None, export: Path) -> tuple[str, Parameters]:
    files = f" parameters={source} export={export}" if source else ""
    folded = prerun_opt(text, f"--prerun=exact=true{files}")
    return folded, safetensors.read(export) if source else {}


def _contents(parameters: Parameters) -> dict[str, tuple[Type, memoryview]]:
    return {name: (tensor.type, tensor.data) for name, tensor in parameters.items()}


def _fold(model: SeededModel) -> tuple[Module, Parameters]:
    first, second = (model.path.with_suffix(f".{n}.safetensors") for n in ("first", "second"))
    text, exported = _prerun(model.path.read_text(), model.parameters, first)
    again, exported_again = _prerun(text, model.parameters and first, second)
    assert again == text, "a second run changes the module"
    assert _contents(exported_again) == _contents(exported), "a second export differs"
    module = Module.parse(text)
    left = weight_only_ops(module)
    assert not left["other"] + left["view"], [op.name for op in left["other"] + left["view"]]
    return module, exported


def _plant_fault(original: Module, folded: Module, entry: str) -> None:
    """Reverses the first folded matrix that the model reads, as a wrong stride would."""
    constants, before = Constants(folded), Constants(original)
    known = {bytes(w.data) for op in original.root.walk() if (w := before.value(op))}
    ops = folded.functions[entry].blocks[0].ops
    definitions = {op.result_name: op for op in ops if op.name in CONSTANT_OPS}
    for op in (definitions[use] for user in ops for use in user.operands if use in definitions):
        value = constants.value(op)
        is_matrix = value and sum(extent > 1 for extent in value.shape) > 1
        if value and is_matrix and any(value.bits.strides) and bytes(value.data) not in known:
            wrong = Tensor(value.element, np.flip(value.bits))
            op.properties[CONSTANT_OPS[op.name]] = f"{wrong.dense()} : {wrong.type}"
            return
    raise AssertionError("no matrix was folded")


def check(name: str, folder: Path, storages: list[str]) -> None:
    reference = seed_model(name, "resource", folder / "reference")
    original, entry = Module.read(reference.path), reference.entry
    inputs = seeded_inputs(original.functions[entry])
    expected = run(original, entry, inputs)
    assert all(np.isfinite(result.numbers).all() for result in expected)
    whole = None
    for storage in storages:
        folded, exported = _fold(seed_model(name, storage, folder / storage))
        faults = differences(expected, run(folded, entry, inputs, exported))
        assert not faults, f"{storage}: {faults}"
        print(f"{storage}: the same answer")
        whole = whole if exported else folded
    if whole:
        _plant_fault(original, whole, entry)
        assert differences(expected, run(whole, entry, inputs), tolerance=1e-3)
        print("planted fault: noticed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=[*SMALL_MODELS, *model_names()])
    parser.add_argument("folder", type=Path)
    parser.add_argument("storages", nargs="+", choices=STORAGES)
    options = parser.parse_args()
    check(options.name, options.folder, options.storages)


if __name__ == "__main__":
    main()
