"""What the tests of PyTorch models share. Each takes a dialect and a folder as its arguments."""

import sys
from pathlib import Path
from typing import Any

import ml_dtypes
import torch
from prerun.torch_export import to_mlir
from torch.utils._pytree import tree_leaves

from support.real_models import Arrays, CompiledModel


def arrays(tensors: Any) -> Arrays:
    return [
        x.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
        if x.dtype == torch.bfloat16
        else x.detach().numpy()
        for x in tree_leaves(tensors)
    ]


def compile_programs(programs: Any, checkpoint: str, match_values: bool = False) -> CompiledModel:
    dialect, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{dialect}.mlir"
    path.write_text(str(to_mlir(programs, dialect, checkpoint if match_values else None)))
    assert ("tosa." in path.read_text()) == (dialect == "tosa")
    return CompiledModel(path, f'parameters="{checkpoint}"')


def photograph() -> torch.Tensor:
    """A normalised image with smooth regions and edges, which moves every layer."""
    coarse = torch.randn(1, 3, 12, 12, generator=torch.Generator().manual_seed(0))
    return torch.nn.functional.interpolate(coarse, 224, mode="bicubic").clamp(-2, 2)
