# RUN: %python %s linalg %t
# RUN: %python %s tosa %t
"""A scatter and a sort, which torch-mlir leaves in its own dialect, and weights that are equal."""

import sys
from pathlib import Path

import safetensors.torch
import torch

from support.torch_models import arrays, compile_programs


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = torch.nn.Linear(32, 32), torch.nn.Linear(32, 32)
        self.second.bias.data.copy_(self.first.bias)
        self.register_buffer("mask", torch.rand(20, 32) > 0.3, persistent=False)

    def forward(self, x, rows):
        y = torch.where(self.mask, self.second(self.first(x)), 0)
        return y.index_copy(0, rows, x[:2]), y.topk(3).values, y.cumsum(0)


torch.manual_seed(0)
model, inputs = Model(), (torch.randn(20, 32), torch.tensor([7, 3]))
checkpoint = Path(f"{sys.argv[2]}.safetensors")
safetensors.torch.save_file({f"old.{k}_": v for k, v in model.state_dict().items()}, checkpoint)
compiled = compile_programs(torch.export.export(model, inputs), checkpoint, match_values=True)
compiled.check(arrays(inputs), arrays(model(*inputs)))
text = Path(sys.argv[2], f"{sys.argv[1]}.mlir").read_text()
assert '"old.first.bias_"' in text and '"old.second.bias_"' in text
