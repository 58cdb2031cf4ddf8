"""Gives a model a seeded LoRA adapter, which PEFT saves, and exports the two as linalg.

    python -m bench.runtimes.adapter FOLDER MODEL...
"""

from pathlib import Path

import peft
import torch
from prerun.torch_export import to_mlir

from bench.runtimes import MODELS
from bench.runtimes.export import export_each, load
from support.real_models import download


def export(name: str, folder: Path) -> None:
    base, adapter = folder / "base", folder / "adapter"
    base.symlink_to(download(MODELS[name].checkpoint))
    wrapper, inputs = load(name, str(base))
    torch.manual_seed(0)
    config = peft.LoraConfig(r=16, lora_alpha=32, target_modules="all-linear")
    wrapper.model = peft.get_peft_model(wrapper.model, config)
    # Before training, B is zero.
    for key, weight in wrapper.named_parameters():
        if "lora_B" in key:
            weight.normal_(std=0.02)
    wrapper.model.save_pretrained(adapter)
    program = torch.export.export(wrapper.eval(), inputs)
    (folder / "model.mlir").write_text(str(to_mlir(program, "linalg", [base, adapter])))


if __name__ == "__main__":
    export_each(export)
