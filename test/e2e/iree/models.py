# RUN: rm -rf %t && mkdir %t
# RUN: %python %s minilm %t
# RUN: %python %s distilgpt2 %t
"""Real models, exported by iree-turbine with external parameters, run in IREE from the export of
the checkpoint as it was downloaded."""

import sys
from pathlib import Path

import iree.turbine.aot as aot
import torch
import transformers
from Inputs.runner import run

import prerun
from support.real_models import download
from support.tensors import relative_error


class FirstResult(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, tokens, mask):
        return self.model(input_ids=tokens, attention_mask=mask, use_cache=False)[0]


name, kind = {
    "minilm": ("sentence-transformers/all-MiniLM-L6-v2", transformers.AutoModel),
    "distilgpt2": ("distilbert/distilgpt2", transformers.AutoModelForCausalLM),
}[sys.argv[1]]
checkpoint, path = download(name), Path(sys.argv[2]) / f"{sys.argv[1]}.mlir"
model = FirstResult(kind.from_pretrained(checkpoint)).eval()
text = transformers.AutoTokenizer.from_pretrained(checkpoint)("The compiler folded the weights")
inputs = torch.tensor([text.input_ids]), torch.tensor([text.attention_mask])
aot.externalize_module_parameters(model)
# IREE has no lowering for `&`, which the masks use.
torch.Tensor.__and__ = lambda a, b: torch.bitwise_and(a, b)
exported = aot.export(model, args=inputs, strict_export=False)

export = path.with_suffix(".safetensors")
result = prerun.optimize(exported, checkpoint, export=export, output=path)
print(result.report, flush=True)
assert result.report.counts["folded"]
# A tied table is stored once.
size = sum(array.nbytes for array in result.parameters.values())
assert size <= 1.01 * sum(weight.nbytes for weight in model.parameters())
error = relative_error(run(path, [f"model={export}"], inputs), model(*inputs).detach().numpy())
print(f"{size} bytes exported; error {error:.1e}")
assert error < 1e-4
