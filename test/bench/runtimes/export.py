"""Exports models as linalg, StableHLO, ONNX and for IREE, with an input and PyTorch's answer.

    python -m bench.runtimes.export FOLDER MODEL...
"""

import re
import sys
import tempfile
from pathlib import Path
from typing import Callable
from unittest import mock

import numpy as np
import timm
import torch
import transformers
from iree.turbine import aot
from prerun.torch_export import to_mlir
from torch_mlir.passmanager import PassManager

from bench.runtimes import MODELS
from support.generic_form import Module, Op, arguments_of, quote, set_arguments
from support.real_models import download
from support.torch_models import arrays, photograph

Inputs = tuple[torch.Tensor, ...]


class FirstResult(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model, self.adds_mask = model, False

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        mask = {"attention_mask": torch.ones_like(inputs[0])} if self.adds_mask else {}
        return self.model(*inputs, **mask)[0].float()


def load(name: str, checkpoint: str) -> tuple[torch.nn.Module, Inputs]:
    if name == "resnet18":
        return timm.create_model(f"local-dir:{checkpoint}", pretrained=True), (photograph(),)
    if name == "vit":
        model = transformers.AutoModelForImageClassification.from_pretrained(checkpoint)
        return FirstResult(model), (photograph(),)
    if name == "minilm":
        tokens = torch.arange(2000, 2016)[None]
        model = transformers.AutoModel.from_pretrained(checkpoint)
        return FirstResult(model), (tokens, torch.ones_like(tokens))
    model = transformers.AutoModelForCausalLM.from_pretrained(checkpoint, use_cache=False)
    return FirstResult(model), (torch.tensor([[464]]),)


def with_extern_globals(module: Module) -> Module:
    """prerun-lower-parameters maps globals, and leaves arguments to the host."""
    function = module.functions["main"]
    arguments = arguments_of(function)
    for weight in arguments:
        if weight.parameter:
            name, type = quote(weight.parameter), weight.type
            symbol = {"sym_name": name, "sym_visibility": '"private"', "type": type}
            value = {"value": f"#ml_program.extern<{type}>"}
            module.ops.insert(0, Op("ml_program.global", properties=symbol | value))
            read = Op("ml_program.global_load_const", weight.name, [type])
            read.properties["global"] = f"@{name}"
            function.blocks[0].ops.insert(0, read)
    set_arguments(function, [argument for argument in arguments if not argument.parameter])
    return module


def with_dense_constants(text: str) -> str:
    """XLA refuses resources. A blob starts with 4 bytes that give its alignment."""
    blobs = dict(re.findall(r'(\S+): "0x\w{8}(\w*)"', text))
    return re.sub(r"dense_resource<(.*?)>", lambda key: f'dense<"0x{blobs[key[1]]}">', text)


def export_for_iree(model: torch.nn.Module, inputs: Inputs, folder: Path) -> None:
    aot.externalize_module_parameters(model)
    aot.save_module_parameters(folder / "model.irpa", model)
    # IREE has no lowering for `&`, which masks use, nor for the `diff` that stands in for a mask.
    if isinstance(model, FirstResult) and model.model.can_generate():
        model.adds_mask = True
    with mock.patch.object(torch.Tensor, "__and__", lambda a, b: torch.bitwise_and(a, b)):
        aot.export(model, args=inputs, strict_export=False).save_mlir(folder / "turbine.mlir")


def export(name: str, folder: Path) -> None:
    checkpoint = download(MODELS[name].checkpoint)
    (folder / "model.safetensors").symlink_to(Path(checkpoint, "model.safetensors"))
    model, inputs = load(name, checkpoint)
    np.savez(folder / "inputs.npz", *arrays(inputs))
    np.save(folder / "expected.npy", model.eval()(*inputs).numpy())
    program = torch.export.export(model, inputs)

    linalg = Module.parse(str(to_mlir(program, "linalg", checkpoint)))
    (folder / "linalg.mlir").write_text(with_extern_globals(linalg).text())

    module = to_mlir(program, "torch", checkpoint)
    passes = "builtin.module(torch-backend-to-stablehlo-backend-pipeline)"
    PassManager.parse(passes, module.context).run(module.operation)
    (folder / "stablehlo.mlir").write_text(with_dense_constants(str(module)))

    torch.onnx.export(program, f=folder / "model.onnx")
    export_for_iree(model, inputs, folder)


def export_each(export: Callable[[str, Path], None]) -> None:
    torch.set_grad_enabled(False)
    exports = Path(sys.argv[1])
    exports.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:]:
        # An export that is cut short must not pass for a whole one.
        with tempfile.TemporaryDirectory(dir=exports) as scratch:
            (folder := Path(scratch, name)).mkdir()
            export(name, folder)
            folder.rename(exports / name)


if __name__ == "__main__":
    export_each(export)
