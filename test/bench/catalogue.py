"""The workloads that the `workloads` suite times."""

from dataclasses import dataclass
from typing import Callable, Sequence

import numpy as np

from bench import cases, recipes
from bench.cases import Case
from support.builder import tensor
from support.models import seeded_weight
from support.tensors import Tensor, Type


@dataclass(frozen=True)
class Workload:
    cases: Sequence[Case]
    # Whether the results are larger or wider than the inputs, which needs `max-growth=inf`.
    grows: bool = False
    # Empty where no stock pass folds it.
    stock_flags: tuple[str, ...] = ()
    # For peers that sum in another order or have their own sine, as a share of the largest result.
    tolerance: float = 0
    seed: Callable[[Type, int], Tensor] = seeded_weight
    # What a reader of its row must know.
    remark: str = ""
    # Those that take ten seconds or more, and so run only on request.
    slow_peers: tuple[str, ...] = ()


def _with_permutations(type: Type, seed: int) -> Tensor:
    if type.element.is_float:
        return seeded_weight(type, seed)
    return Tensor.of(type.element, np.random.default_rng(seed).permutation(type.count))


def _with_positions(type: Type, seed: int) -> Tensor:
    steps = np.arange(type.count).reshape(type.extents)
    return Tensor.of(type.element, steps if type.extents[0] > 1 else 1e4 ** -(steps / type.count))


# The linear layers of six BERT-base blocks.
_LINEAR = 6 * (4 * [(768, 768)] + [(3072, 768), (768, 3072)])
# Those of one TinyLlama block.
_BLOCK = 2 * [(2048, 2048), (256, 2048), (5632, 2048)] + [(2048, 5632)]
_ODD = [(1021, 4099), (5003, 769), (3, 1_000_003), (250_007, 13), (2047, 2049), (50_257, 257)]
_IREE = "IREE encoder", "IREE const-eval"
_NARROW_SUMS = "the op rounds each sum to its type, in order. The peers sum in f32, in any order"
_TRANSPOSE_FOLDER = ("--tosa-layerwise-constant-fold",)

WORKLOADS: dict[str, Callable[[], Workload]] = {
    "transpose": lambda: Workload(
        [cases.transpose(*s) for s in _LINEAR], stock_flags=_TRANSPOSE_FOLDER
    ),
    "f32-to-f16": lambda: Workload([cases.cast(*s, "f16") for s in _LINEAR]),
    "scaled-filters": lambda: Workload([cases.scaled_filter(n, n) for n in 6 * [512] + 12 * [256]]),
    "dequantise-i8": lambda: Workload([cases.dequantise(*s) for s in _LINEAR], grows=True),
    "low-rank-update": lambda: Workload(
        [cases.low_rank_update(*s) for s in _LINEAR], tolerance=1e-5
    ),
    "f32-to-bf16": lambda: Workload([cases.cast(*s, "bf16") for s in _LINEAR]),
    "f32-to-f8": lambda: Workload([cases.cast(*s, "f8E4M3FN") for s in _LINEAR]),
    "dequantise-i4": lambda: Workload([cases.dequantise_i4(*s) for s in _LINEAR], grows=True),
    "quantise": lambda: Workload([cases.quantise(*s) for s in _LINEAR]),
    "pack": lambda: Workload([cases.pack(*s) for s in _LINEAR]),
    "concatenate": lambda: Workload(12 * [cases.concatenate(1024, 1024)]),
    "gather": lambda: Workload([cases.gather(50_257, 768)], seed=_with_permutations),
    "sin-cos": lambda: Workload(
        [cases.rotary_table(131_072, 64, function) for function in ("sin", "cos")],
        grows=True,
        tolerance=1e-6,
        seed=_with_positions,
    ),
    "square-matmul": lambda: Workload([cases.square_product(2048)], tolerance=1e-5),
    "bf16-adapter": lambda: Workload(
        [cases.adapter_merge(tensor("bf16", *s), "bf16", 32) for s in 2 * _LINEAR], tolerance=1e-2
    ),
    "activations": lambda: Workload([cases.activations(4096, 4096)], tolerance=1e-6),
    "bf16-matmul": lambda: Workload(
        [cases.square_product(1024, "bf16", "bf16")], tolerance=0.2, remark=_NARROW_SUMS
    ),
    "f16-matmul": lambda: Workload(
        [cases.square_product(1024, "f16", "f16")], tolerance=0.03, remark=_NARROW_SUMS
    ),
    "bf16-to-f32-matmul": lambda: Workload(
        [cases.square_product(1024, "bf16")], grows=True, tolerance=1e-5
    ),
    "f16-to-f32-matmul": lambda: Workload(
        [cases.square_product(1024, "f16")], grows=True, tolerance=1e-5
    ),
    "i8-to-i32-matmul": lambda: Workload([cases.square_product(1024, "i8", "i32")], grows=True),
    "convolution": lambda: Workload([cases.convolution(58, 128)], tolerance=1e-5),
    "argmax": lambda: Workload([cases.argmax(1 << 24)]),
    "compare-and-select": lambda: Workload([cases.compare_and_select(1 << 24)]),
    "looped-generic": lambda: Workload([cases.looped_generic(2048, 4096)], tolerance=1e-6),
    "strided-output": lambda: Workload([cases.strided_output(2048, 4096)], grows=True),
    "odd-shapes": lambda: Workload(
        [cases.transpose(*s) for s in _ODD], stock_flags=_TRANSPOSE_FOLDER
    ),
    "weight-norm": lambda: Workload([recipes.weight_norm(*s) for s in _BLOCK], tolerance=1e-5),
    "quantise-columns": lambda: Workload([recipes.quantise_columns(*s) for s in _BLOCK]),
    "quantise-i4": lambda: Workload([recipes.quantise_i4(*s) for s in _BLOCK]),
    "quantise-f8-blocks": lambda: Workload([recipes.quantise_f8_blocks(*s) for s in _BLOCK]),
    "dequantise-f8-blocks": lambda: Workload(
        [recipes.dequantise_f8_blocks(*s) for s in _BLOCK], grows=True
    ),
    "dequantise-nf4": lambda: Workload(
        [recipes.dequantise_code_book(*s) for s in _BLOCK], grows=True
    ),
    "dequantise-gptq": lambda: Workload([recipes.dequantise_words(*s) for s in _BLOCK], grows=True),
    "fused-projections": lambda: Workload(3 * [recipes.fused_projections(2048)]),
    "weighted-average": lambda: Workload([recipes.weighted_average(*s) for s in _BLOCK]),
    "dora": lambda: Workload([recipes.normalised_adapter(*s) for s in _BLOCK], tolerance=1e-5),
    "causal-bias": lambda: Workload([recipes.causal_bias(8, 2048)], grows=True),
    "tiny-shapes": lambda: Workload(
        5000 * [cases.transpose(17, 19)], stock_flags=_TRANSPOSE_FOLDER, slow_peers=_IREE
    ),
    "tiny-ops": lambda: Workload(
        [cases.tiny_chain(100_000)],
        stock_flags=("--canonicalize",),
        slow_peers=(*_IREE, "ONNX Runtime"),
    ),
}
