"""Calls a function of a library that compile.sh made, with NumPy arrays."""

import ctypes
from typing import Any, Sequence

import numpy as np
from numpy.typing import NDArray


def _descriptor(rank: int) -> Any:
    """The C layout of a memref."""

    class MemRef(ctypes.Structure):
        _fields_ = [
            ("allocated", ctypes.c_void_p),
            ("aligned", ctypes.c_void_p),
            ("offset", ctypes.c_int64),
            ("sizes", ctypes.c_int64 * rank),
            ("strides", ctypes.c_int64 * rank),
        ]

    return MemRef


def call(
    library: str, function: str, inputs: Sequence[NDArray[Any]], like: Sequence[NDArray[Any]]
) -> list[NDArray[Any]]:
    """`like` gives the element type and rank of each result."""
    # The function may overwrite its arguments.
    copies = [np.array(x, order="C") for x in inputs]
    arguments = [
        _descriptor(x.ndim)(
            x.ctypes.data, x.ctypes.data, 0, x.shape, tuple(s // x.itemsize for s in x.strides)
        )
        for x in copies
    ]

    class Results(ctypes.Structure):
        _fields_ = [(str(i), _descriptor(y.ndim)) for i, y in enumerate(like)]

    results = Results()
    ctypes.CDLL(library)[f"_mlir_ciface_{function}"](*map(ctypes.byref, [results, *arguments]))
    outputs = []
    for i, y in enumerate(like):
        result = getattr(results, str(i))
        data = ctypes.string_at(result.aligned, int(np.prod(result.sizes)) * y.itemsize)
        outputs.append(np.frombuffer(data, y.dtype).reshape(result.sizes))
        ctypes.CDLL(None).free(ctypes.c_void_p(result.allocated))
    return outputs
