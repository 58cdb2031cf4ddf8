"""Exports PyTorch programs through torch-mlir, with their weights left in the checkpoint.

torch-mlir by itself copies every weight into the IR, under a name that says only its shape. Here
each becomes an argument marked `prerun.param`.
"""

import difflib
import re
import warnings
from collections import defaultdict
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Mapping

import safetensors.torch
import torch
from torch.export import ExportedProgram
from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras.fx_decomp_util import get_decomposition_table
from torch_mlir.extras.fx_importer import FxImporter, FxImporterHooks
from torch_mlir.passmanager import PassManager

_TO_TORCH = """
    func.func(torch-match-quantized-custom-ops), torchdynamo-export-to-torch-backend-pipeline"""
_TO_LINALG = "torch-backend-to-linalg-on-tensors-backend-pipeline"
_TO_TOSA = "torch-backend-to-tosa-backend-pipeline"
# The pipeline to linalg ends with a check that refuses TOSA, so its steps are named here.
_REST_TO_LINALG = """
    func.func(convert-torch-to-tmtensor, canonicalize, convert-torch-to-linalg, canonicalize,
              convert-torch-to-scf, convert-torch-to-arith, convert-torch-to-tensor, memref-expand,
              canonicalize, resolve-shaped-type-result-dims, cse),
    torch-func-backend-type-conversion,
    func.func(canonicalize, torch-finalizing-backend-type-conversion)"""


def to_mlir(
    programs: ExportedProgram | Mapping[str, ExportedProgram],
    dialect: Literal["linalg", "tosa", "torch"] = "linalg",
    checkpoint: str | PathLike[str] | None = None,
) -> ir.Module:
    """A torch-mlir module with a function for each program. A lone one is @main.

    A weight is named as in the state dict. Given `checkpoint`, a safetensors file or a folder of
    them, it is named as the tensor there that has its values.
    """
    if dialect not in ("linalg", "tosa", "torch"):
        raise ValueError(f"dialect={dialect!r} is not linalg, tosa or torch")
    context = ir.Context()
    torch_dialect.register_dialect(context)
    hooks = _WeightsAsArguments(_Checkpoint(Path(checkpoint)) if checkpoint else None)
    importer = FxImporter(context=context, hooks=hooks)
    decompositions = {**get_decomposition_table(), torch.ops.aten.cumsum.default: _cumsum}
    named = {"main": programs} if isinstance(programs, ExportedProgram) else programs
    for name, program in named.items():
        hooks.begin(program)
        function = importer.import_program(
            program.run_decompositions(decompositions), func_name=name
        )
        hooks.declare_arguments(function)
    _run(_TO_TORCH, importer.module_op)
    if dialect == "tosa":
        _lower_to_tosa(importer.module_op)
    elif dialect == "linalg":
        _run(_TO_LINALG, importer.module_op)
    if dialect != "torch":
        _lower_tm_tensor(importer.module_op)
    return importer.module


def _run(passes: str, module: ir.Operation) -> None:
    PassManager.parse(f"builtin.module({passes})", module.context).run(module)


def _lower_to_tosa(module: ir.Operation) -> None:
    """Ops that torch-mlir cannot put in TOSA, such as a slice of dynamic size, go to linalg."""
    refused: list[str] = []
    while True:
        disabled = f"{{require-full-tosa-conversion=false disabled-patterns={','.join(refused)}}}"
        passes = f"func.func(convert-torch-to-tosa{disabled}), {_REST_TO_LINALG}"
        try:
            _run(passes if refused else _TO_TOSA, module.clone(ip=False))
            break
        except ir.MLIRError as error:
            op = re.search(r"failed to legalize operation '(torch\.[\w.]+)'", str(error))
            if not op or op[1] in refused:
                raise
            refused.append(op[1])
    if refused:
        warnings.warn(f"torch-mlir cannot lower these to TOSA, so they are in linalg: {refused}")
    _run(passes if refused else _TO_TOSA, module)


def _lower_tm_tensor(module: ir.Operation) -> None:
    """torch-mlir leaves scatters and sorts in a dialect of its own, which stock MLIR lacks."""

    def mark(op: ir.Operation) -> ir.WalkResult:
        # Each buffer is new, and one-shot bufferization must be told so.
        if op.name == "bufferization.to_tensor":
            op.attributes["restrict"] = op.attributes["writable"] = ir.UnitAttr.get(op.context)
        return ir.WalkResult.ADVANCE

    _run("func.func(tm-tensor-bufferize, tm-tensor-to-loops)", module)
    module.walk(mark)


def _cumsum(x: torch.Tensor, dim: int, *, dtype: torch.dtype | None = None) -> torch.Tensor:
    """Attention masks use a running sum. torch-mlir's works on buffers, so it would not fold."""
    x = x.movedim(dim, -1)
    positions = torch.arange(x.shape[-1])
    terms = torch.where(positions <= positions[:, None], x[..., None, :], x.new_zeros(()))
    return terms.sum(-1, dtype=dtype).movedim(-1, dim)


class _Checkpoint:
    """Finds a weight by its values, since libraries rename weights as they load them."""

    def __init__(self, path: Path) -> None:
        files = sorted(path.glob("*.safetensors")) if path.is_dir() else [path]
        if not files:
            raise FileNotFoundError(f"{path} has no .safetensors file")
        self.path = path
        self.by_shape: dict[torch.Size, list[tuple[str, torch.Tensor]]] = defaultdict(list)
        for file in files:
            for name, tensor in safetensors.torch.load_file(file).items():
                self.by_shape[tensor.shape].append((name, tensor))

    def find(self, name: str, value: torch.Tensor) -> str | None:
        def has(stored: torch.Tensor, part: slice) -> bool:
            own, other = value.flatten()[part], stored.flatten()[part].to(value.dtype)
            return torch.equal(own.view(torch.uint8), other.view(torch.uint8))

        alike = {key: stored for key, stored in self.by_shape[value.shape] if has(stored, slice(64))}
        # Several may be equal, as biases of zero are.
        nearest = difflib.get_close_matches(name, alike, n=len(alike) or 1, cutoff=0)
        return next((key for key in nearest if has(alike[key], slice(None))), None)


class _WeightsAsArguments(FxImporterHooks):
    def __init__(self, checkpoint: _Checkpoint | None) -> None:
        self.checkpoint = checkpoint

    def begin(self, program: ExportedProgram) -> None:
        self.arguments: dict[str, ir.Value] = {}
        # Tied weights take the first name, which is the one that checkpoints keep.
        self.names = {id(value): name for name, value in reversed(program.state_dict.items())}
        self.state = program.state_dict

    def resolve_input(self, gni: Any, value: torch.Tensor, info: Any) -> ir.Value | None:
        """None leaves the value in the IR."""
        if info.input_spec.target not in self.state:
            return None
        name: str | None = self.names[id(self.state[info.input_spec.target])]
        if self.checkpoint and not (name := self.checkpoint.find(name, value.detach())):
            warnings.warn(
                f"no tensor of {self.checkpoint.path} has the values of "
                f"{info.input_spec.target}, so they are copied into the module"
            )
            return None
        if name not in self.arguments:
            block = ir.InsertionPoint.current.block
            self.arguments[name] = block.add_argument(info.ir_type, ir.Location.name(name))
        return self.arguments[name]

    def declare_arguments(self, function: Any) -> None:
        types = function.entry_block.arguments.types
        with function.context:
            function.function_type = ir.TypeAttr.get(
                ir.FunctionType.get(types, function.type.results)
            )
            marks = [{"prerun.param": ir.StringAttr.get(name)} for name in self.arguments]
            inputs: list[dict[str, ir.Attribute]] = [{}] * (len(types) - len(marks))
            function.arg_attrs = ir.ArrayAttr.get([ir.DictAttr.get(a) for a in inputs + marks])
