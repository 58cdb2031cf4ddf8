"""NumPy and PyTorch behind the same names, so that one formula serves both."""

import importlib
import warnings
from pathlib import Path
from typing import Any, Callable, Mapping, Sequence

import numpy as np

from support import safetensors
from support.elements import Element
from support.tensors import Tensor, Type

_DTYPES = {
    "i1": "bool",
    **{f"i{width}": f"int{width}" for width in (8, 16, 32, 64)},
    **{f"ui{width}": f"uint{width}" for width in (8, 16, 32, 64)},
    **{f"f{width}": f"float{width}" for width in (16, 32, 64)},
    "bf16": "bfloat16",
    "f8E4M3FN": "float8_e4m3fn",
    "f8E5M2": "float8_e5m2",
    "f8E8M0FNU": "float8_e8m0fnu",
    "complex<f32>": "complex64",
}

# Takes a `Library` and the inputs. What it gives is converted to the result's type.
Formula = Callable[..., Any]
# What a formula raises where the library lacks a function, or lacks it for a type.
LACKING = AttributeError, KeyError, RuntimeError, TypeError


class Library:
    """A name that is not defined here is the library's own."""

    title: str
    module: Any

    def __getattr__(self, name: str) -> Any:
        return getattr(self.module, name)

    def widened(self, x: Any) -> Any:
        """BLAS has no narrow types, so the fastest way to multiply them is as f32."""
        return self.cast(x, "f32") if x.itemsize < 4 else x

    def has_narrow_products(self) -> bool:
        """Whether to try them. Without instructions for the type, they take seconds."""
        return False

    def run(
        self,
        weights: Path,
        output: Path,
        results: Mapping[str, Type],
        compute: Callable[[Callable[[str], Any], str], Any],
    ) -> None:
        """Writes what `compute` gives for each result's name. Its first argument reads a weight.

        Inputs are mapped, and each result is written as soon as it is made, with no copy.
        """
        stored = safetensors.read(weights)

        def make(name: str) -> Tensor:
            value = compute(lambda weight: self.array(stored[weight]), name)
            return Tensor.from_bytes(results[name], self.data(value, results[name].element))

        safetensors.write_each(output, results, make)


class NumPy(Library):
    title, module = "NumPy", np

    def __init__(self) -> None:
        import ml_dtypes

        self.dtypes = {name: np.dtype(getattr(ml_dtypes, t, t)) for name, t in _DTYPES.items()}
        np.seterr(all="ignore")

    def array(self, tensor: Tensor) -> np.ndarray:
        return tensor.bits.view(self.dtypes[tensor.element.name]).reshape(tensor.shape)

    def data(self, x: Any, element: Element) -> np.ndarray:
        return np.ascontiguousarray(x, self.dtypes[element.name]).reshape(-1).view(np.uint8)

    def cast(self, x: np.ndarray, element: str) -> np.ndarray:
        return x.astype(self.dtypes[element], copy=False)

    def permute(self, x: np.ndarray, order: Sequence[int]) -> np.ndarray:
        return x.transpose(order)

    def einsum(self, equation: str, *operands: np.ndarray) -> np.ndarray:
        return np.einsum(equation, *operands, optimize=True)

    def clone(self, x: np.ndarray) -> np.ndarray:
        return x.copy()

    def index_select(self, x: np.ndarray, axis: int, indices: np.ndarray) -> np.ndarray:
        return x.take(indices, axis)


class PyTorch(Library):
    title = "PyTorch"

    def __init__(self) -> None:
        self.module = importlib.import_module("torch")
        self.dtypes = {name: getattr(self.module, dtype) for name, dtype in _DTYPES.items()}
        self.module.set_grad_enabled(False)
        warnings.filterwarnings("ignore", "The given NumPy array is not writable")

    def array(self, tensor: Tensor) -> Any:
        typed = self.module.from_numpy(tensor.bits).view(self.dtypes[tensor.element.name])
        return typed.squeeze(-1) if tensor.element.is_complex else typed

    def data(self, x: Any, element: Element) -> np.ndarray:
        dense = x.to(self.dtypes[element.name], memory_format=self.module.contiguous_format)
        return dense.contiguous().view(-1).resolve_conj().view(self.module.uint8).numpy()

    def cast(self, x: Any, element: str) -> Any:
        return x.to(self.dtypes[element])

    def has_narrow_products(self) -> bool:
        return self.module.backends.cpu.get_cpu_capability() != "AVX2"
