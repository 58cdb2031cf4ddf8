# RUN: %python %s minilm raw
# RUN: %python %s minilm arguments
# RUN: %python %s resnet18 raw
# RUN: %python %s resnet18 arguments
"""Real models in the torch dialect keep no weight-only op but broadcasts and fills, and IREE gives
PyTorch's answers for them. `raw` is torch-mlir's import, with the weights as literals. `arguments`
is in its backend contract, with the weights as marked arguments."""

import io
import sys

import iree.compiler
import iree.runtime
import torch
from torch_mlir import fx

import prerun
from prerun.frontends.base import nested_operations
from prerun.torch_export import to_mlir
from support.real_models import download
from support.tensors import relative_error

# PyTorch decomposes `new_ones` into `empty_strided` and `full_like`.
BROADCASTS = {"expand", "broadcast_to", "full", "full_like", "empty_strided"}
NO_WORK = "torch.constant.", "torch.vtensor.literal", "torch.prim.ListConstruct", "func.return"


def minilm():
    import transformers

    class Embedder(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = transformers.AutoModel.from_pretrained(checkpoint)

        def forward(self, tokens, mask):
            return self.model(tokens, mask).last_hidden_state

    checkpoint = download("sentence-transformers/all-MiniLM-L6-v2")
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)
    text = tokenizer("Half is padding.", padding="max_length", max_length=12, return_tensors="pt")
    length = {1: torch.export.Dim("length", min=2, max=512)}
    return Embedder(), (text.input_ids, text.attention_mask), [length, length]


def resnet18():
    import timm

    model = timm.create_model(f"local-dir:{download('timm/resnet18.a1_in1k')}", pretrained=True)
    return model, (torch.randn(1, 3, 64, 64),), None


def multiplies_by_one(op):
    """PyTorch decomposes an addmm with a `broadcast(bias) * 1`, which the lowering drops."""
    if op.name != "torch.aten.mul.Scalar":
        return False
    factor = op.operands[1].owner.operation
    return factor.name.startswith("torch.constant.") and factor.attributes["value"].value == 1


def weight_only_ops(module):
    constant, found = set(), []
    for op in nested_operations(module.body.operations[0].operation)[1:]:
        if op.name != "torch.symbolic_int" and all(value in constant for value in op.operands):
            constant.update(op.results)
            found += [] if op.name.startswith(NO_WORK) or multiplies_by_one(op) else [op.name]
    return found


def run_in_iree(module, inputs):
    text = io.BytesIO()
    # IREE's MLIR need not read the bytecode of torch-mlir's.
    module.operation.print(file=text, binary=True)
    flags = ["--iree-llvmcpu-target-cpu=host", "--iree-opt-const-eval=false"]
    compiled = iree.compiler.compile_str(
        text.getvalue(), target_backends=["llvm-cpu"], input_type="torch", extra_args=flags
    )
    loaded = iree.runtime.load_vm_flatbuffer(compiled, driver="local-sync")
    return loaded.main(*[x.numpy() for x in inputs]).to_host()


torch.manual_seed(0)
model, inputs, dynamic = {"minilm": minilm, "resnet18": resnet18}[sys.argv[1]]()
is_raw = sys.argv[2] == "raw"
# torch-mlir's importer looks for every buffer in the state dict.
for part in model.modules():
    part._non_persistent_buffers_set.clear()
program = torch.export.export(model.eval(), inputs, dynamic_shapes=dynamic if is_raw else None)
if is_raw:
    result = prerun.optimize(fx.export_and_import(program, import_symbolic_shape_expressions=True))
else:
    result = prerun.optimize(to_mlir(program, "torch"), program.state_dict, export=False)
print(result.report, flush=True)
left = [name for name in weight_only_ops(result.module) if name.split(".")[2] not in BROADCASTS]
error = relative_error(run_in_iree(result.module, inputs), model(*inputs).detach().numpy())
print(f"left: {left}; error {error:.1e}")
assert not left and error < 1e-4
