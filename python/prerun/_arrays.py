"""Arrays on their way into and out of a parameter store."""

import functools
from ctypes import byref
from typing import Any

import numpy as np

from . import _native as c
from ._errors import Error
from ._job import Job
from ._store import Store

_CPU = (1, 0)


@functools.cache
def _type_names() -> dict[int, str]:
    """Prerun's data types have the names that NumPy and ml_dtypes give them."""
    names = {code: bytes(c.library().prerunDataTypeGetName(code)) for code in range(256)}
    return {code: name.decode() for code, name in names.items() if name}


@functools.cache
def _type_code(dtype: np.dtype) -> int:
    for code, name in _type_names().items():
        if name == dtype.name:
            return code
    raise TypeError(f"Prerun has no data type for {dtype}")


@functools.cache
def numpy_type(name: str) -> np.dtype:
    if not hasattr(np, name + "_" * (name == "bool")):
        import ml_dtypes

        return np.dtype(getattr(ml_dtypes, name))
    return np.dtype(name)


def _describe(array: np.ndarray) -> tuple[c.Tensor, np.ndarray]:
    """The tensor, and the array that has its data: a copy only if no tensor can view it."""
    code = _type_code(array.dtype)
    if array.ndim > c.MAX_RANK:
        raise TypeError(f"its rank is above the limit of {c.MAX_RANK}")
    if not array.dtype.isnative or any(stride % array.itemsize for stride in array.strides):
        array = array.astype(array.dtype.newbyteorder("="), order="C")
    strides = tuple(stride // array.itemsize for stride in array.strides)
    return c.Tensor(code, array.ndim, array.shape, strides, array.ctypes.data), array


class Array(np.ndarray):
    """A read-only NumPy array, which DLPack can take in types that NumPy lacks, such as bfloat16.

    PyTorch ignores DLPack's read-only mark. So a consumer gets a copy, which is its own, unless it
    asks for `copy=False`.
    """

    def __dlpack__(  # type: ignore[override]
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        is_versioned, wants_view = bool(max_version and max_version[0] >= 1), copy is False
        if stream is not None or tuple(dl_device or _CPU) != _CPU:
            raise BufferError("the array is in host memory")
        if wants_view and not is_versioned:
            raise BufferError("DLPack before 1.0 cannot mark an array read-only")
        tensor, owner = _describe(self)
        return c.library().prerunPythonMakeCapsule(byref(tensor), owner, is_versioned, wants_view)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from an Array is a plain array."""
        return array.view(np.ndarray)[()]


def add_array(store: Store, job: Job, name: str, array: Any) -> None:
    """Takes a NumPy array, or any other that speaks DLPack, without a copy."""
    start = store.handle, c.StringRef.of(c.encode(name))
    if isinstance(array, np.ndarray):
        tensor, owner = _describe(array)
        is_added = c.library().prerunPythonAddArray(*start, byref(tensor), owner, job.location)
    else:
        try:
            capsule = array.__dlpack__(max_version=(1, 1))
        except TypeError:
            capsule = array.__dlpack__()
        is_added = c.library().prerunPythonAddCapsule(*start, capsule, job.location)
    if not is_added:
        job.fail()


def arrays_of(store: Store) -> dict[str, Array]:
    return {name: _view(store, name) for name in store.names()}


def _view(store: Store, name: str) -> Array:
    tensor, key = c.Tensor(), c.StringRef.of(c.encode(name))
    if not c.library().prerunParameterStoreLookup(store.handle, key, byref(tensor)):
        raise Error(f"parameter {name!r} cannot be an array")
    dtype = numpy_type(_type_names()[tensor.data_type].replace("index", "int64"))
    memory = _Memory(
        store,
        {
            "version": 3,
            "typestr": f"|V{dtype.itemsize}",
            "shape": tuple(tensor.shape[: tensor.rank]),
            "strides": tuple(step * dtype.itemsize for step in tensor.strides[: tensor.rank]),
            # An empty tensor may have no address, which NumPy does not take.
            "data": (tensor.data or store.handle, True),
        },
    )
    return np.asarray(memory).view(dtype, Array)


class _Memory:
    """The base of an array. It offers no writable buffer, so the array cannot be made writable."""

    def __init__(self, store: Store, interface: dict[str, Any]) -> None:
        self.store, self.__array_interface__ = store, interface
