"""Exports PyTorch programs through torch-mlir, with their weights left in the checkpoint.

torch-mlir by itself copies every weight into the IR, under a name that says only its shape. Here
each becomes an argument marked `prerun.param`.
"""

import difflib
import re
import warnings
from collections import defaultdict
from os import PathLike
from typing import Any, Literal, Mapping, Sequence

import numpy as np
import torch
from torch.export import ExportedProgram
from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras.fx_decomp_util import get_decomposition_table
from torch_mlir.extras.fx_importer import FxImporter, FxImporterHooks
from torch_mlir.passmanager import PassManager

from ._arrays import arrays_of, numpy_type
from ._job import Job
from ._parameters import Sources

_Path = str | PathLike[str]
# The types that Prerun converts a parameter between.
_CONVERTIBLE = {"float16", "bfloat16", "float32", "float64"}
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
    checkpoint: _Path | Sequence[_Path] | None = None,
) -> ir.Module:
    """A torch-mlir module with a function for each program. A lone one is @main.

    A weight is named as in the state dict. Given `checkpoint`, a path or paths as for
    `parameters=`, it is named as the tensor there that has its values.
    """
    if dialect not in ("linalg", "tosa", "torch"):
        raise ValueError(f"dialect={dialect!r} is not linalg, tosa or torch")
    context = ir.Context()
    torch_dialect.register_dialect(context)
    paths = [checkpoint] if isinstance(checkpoint, (str, PathLike)) else checkpoint
    hooks = _WeightsAsArguments(_Checkpoint(paths) if paths else None)
    importer = FxImporter(context=context, hooks=hooks)
    decompositions = {**get_decomposition_table(), torch.ops.aten.cumsum.default: _cumsum}
    named = {"main": programs} if isinstance(programs, ExportedProgram) else programs
    for name, program in named.items():
        hooks.begin(program)
        function = importer.import_program(
            program.run_decompositions(decompositions), func_name=name
        )
        hooks.declare_arguments(function)
    importer.module_op.walk(_leave_meta_device)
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


def _leave_meta_device(op: ir.Operation) -> ir.WalkResult:
    """torch-mlir cannot lower an op that makes a tensor there."""
    if op.name == "torch.constant.device" and op.attributes["value"].value == "meta":
        op.attributes["value"] = ir.StringAttr.get("cpu", op.context)
    return ir.WalkResult.ADVANCE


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
    if x.dim() == 0:
        return x.sum(dtype=dtype)
    x = x.movedim(dim, -1)
    positions = torch.arange(x.shape[-1], device=x.device)
    terms = torch.where(positions <= positions[:, None], x[..., None, :], x.new_zeros(()))
    return terms.sum(-1, dtype=dtype).movedim(-1, dim)


def _has_values(tensor: torch.Tensor) -> bool:
    """A meta tensor has none, nor has a fake one."""
    return tensor.untyped_storage().device.type != "meta"


def _elements(tensor: torch.Tensor) -> np.ndarray:
    """A flat copy."""
    flat = torch.empty(tensor.numel(), dtype=tensor.dtype, device="cpu")
    flat.view(tensor.shape).copy_(tensor.detach())
    return flat.view(torch.uint8).numpy().view(numpy_type(str(tensor.dtype).removeprefix("torch.")))


class _Checkpoint:
    """Finds a weight by its values, since libraries rename weights as they load them."""

    def __init__(self, paths: Sequence[_Path]) -> None:
        job = Job()
        self.arrays = job.complete(lambda: arrays_of(Sources(job, paths)))
        # For each type of the model's, the names by the shape and the first elements in that type.
        self.indexes: dict[np.dtype, dict[Any, list[str]]] = {}

    def _index(self, dtype: np.dtype) -> dict[Any, list[str]]:
        if dtype not in self.indexes:
            index = self.indexes[dtype] = defaultdict(list)
            for name, stored in self.arrays.items():
                if stored.dtype == dtype or {stored.dtype.name, dtype.name} <= _CONVERTIBLE:
                    index[stored.shape, stored.ravel()[:64].astype(dtype).tobytes()].append(name)
        return self.indexes[dtype]

    @np.errstate(all="ignore")
    def find(self, name: str, value: torch.Tensor) -> str | None:
        def has_all(key: str) -> bool:
            stored = self.arrays[key].ravel().astype(own.dtype, copy=False)
            return np.array_equal(stored.view(np.uint8), own.view(np.uint8))

        own = _elements(value)
        alike = self._index(own.dtype)[tuple(value.shape), own[:64].tobytes()]
        if name in alike and has_all(name):
            return name
        # Several may be equal, as biases of zero are.
        nearest = difflib.get_close_matches(name, alike, n=len(alike) or 1, cutoff=0)
        return next((key for key in nearest if has_all(key)), None)


class _WeightsAsArguments(FxImporterHooks):
    def __init__(self, checkpoint: _Checkpoint | None) -> None:
        self.checkpoint = checkpoint
        # The weights of all programs that go by their own names.
        self.named: dict[str, torch.Tensor] = {}

    def begin(self, program: ExportedProgram) -> None:
        self.arguments: dict[tuple[str, ir.Type], ir.Value] = {}
        # Tied weights take the first name, which is the one that checkpoints keep.
        self.names = {id(value): name for name, value in reversed(program.state_dict.items())}
        self.state = program.state_dict

    def resolve_input(self, gni: Any, value: torch.Tensor, info: Any) -> ir.Value | None:
        """None leaves the value in the IR."""
        if (name := self._name(info.input_spec.target, value)) is None:
            return None
        key = name, info.ir_type
        if key not in self.arguments:
            block = ir.InsertionPoint.current.block
            self.arguments[key] = block.add_argument(info.ir_type, ir.Location.name(name))
        return self.arguments[key]

    def _name(self, target: str, value: torch.Tensor) -> str | None:
        if target not in self.state:
            if _has_values(value):
                return None
            warnings.warn(f"{target} has no values and is in no state dict: add it to parameters=")
            return target
        name = self.names[id(self.state[target])]
        if not _has_values(value):
            return name
        if self.checkpoint:
            if (stored := self.checkpoint.find(name, value)) is None:
                warnings.warn(
                    f"no tensor of the checkpoint has the values of {target}, "
                    "so they are copied into the module"
                )
            return stored
        first = self.named.setdefault(name, value)
        if first is not value and _elements(first).tobytes() != _elements(value).tobytes():
            raise ValueError(
                f"the programs have different weights that are called {name!r}: "
                "export them from modules that name them apart, or give checkpoint="
            )
        return name

    def declare_arguments(self, function: Any) -> None:
        types = function.entry_block.arguments.types
        with function.context:
            function.function_type = ir.TypeAttr.get(
                ir.FunctionType.get(types, function.type.results)
            )
            marks = [{"prerun.param": ir.StringAttr.get(name)} for name, _ in self.arguments]
            inputs: list[dict[str, ir.Attribute]] = [{}] * (len(types) - len(marks))
            function.arg_attrs = ir.ArrayAttr.get([ir.DictAttr.get(a) for a in inputs + marks])
