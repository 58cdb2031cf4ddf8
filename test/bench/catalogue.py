"""The workloads that the `workloads` suite times. Each is one entry of WORKLOADS."""

from dataclasses import dataclass
from typing import Callable

import numpy as np

from support.elements import ELEMENTS
from support.tensors import Type


@dataclass(frozen=True)
class Workload:
    """One computation, applied to each of many groups of weights."""

    name: str
    groups: list[tuple[Type, ...]]
    # From the types of %in0, %in1 and so on: ops that define %out, and its type.
    mlir: Callable[..., tuple[str, Type]]
    numpy: Callable[..., np.ndarray]
    prerun_options: str = ""
    # The flags and the spelling with which stock mlir-opt does best, if not `mlir`.
    stock_flags: tuple[str, ...] = ("--canonicalize",)
    stock_mlir: Callable[..., tuple[str, Type]] | None = None


def _tensor(element: str, *shape: int) -> Type:
    return Type(ELEMENTS[element], shape)


def _linalg_transpose(weight: Type) -> tuple[str, Type]:
    result = Type(weight.element, weight.extents[::-1])
    ops = f"""%empty = tensor.empty() : {result}
      %out = linalg.transpose ins(%in0 : {weight}) outs(%empty : {result}) permutation = [1, 0]"""
    return ops, result


def _tosa_transpose(weight: Type) -> tuple[str, Type]:
    result = Type(weight.element, weight.extents[::-1])
    return (
        f"%out = tosa.transpose %in0 {{perms = array<i32: 1, 0>}} : ({weight}) -> {result}",
        result,
    )


def _to_f16(weight: Type) -> tuple[str, Type]:
    result = _tensor("f16", *weight.extents)
    return f"%out = arith.truncf %in0 : {weight} to {result}", result


# The linear layers of six BERT-base blocks.
_LINEAR_WEIGHTS: list[tuple[Type, ...]] = [
    (_tensor("f32", *shape),) for shape in 6 * (4 * [(768, 768)] + [(3072, 768), (768, 3072)])
]

WORKLOADS = [
    Workload(
        "transpose",
        _LINEAR_WEIGHTS,
        _linalg_transpose,
        lambda weight: np.ascontiguousarray(weight.T),
        stock_flags=("--tosa-layerwise-constant-fold",),
        stock_mlir=_tosa_transpose,
    ),
    Workload("f32-to-f16", _LINEAR_WEIGHTS, _to_f16, lambda weight: weight.astype(np.float16)),
]
