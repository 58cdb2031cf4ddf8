"""Makes a store of what `parameters=` is given."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from . import _native as c
from ._arrays import add_array, numpy_type
from ._errors import Error
from ._job import Job
from ._options import is_path, path_text
from ._store import Store

_STAND_IN = np.empty((0,) * c.MAX_RANK, np.uint8)


def _is_instance(value: Any, package: str, name: str) -> bool:
    """Imports nothing: a package that is not loaded has made no value."""
    return isinstance(value, getattr(sys.modules.get(package), name, ()))


def _gguf_array(tensor: Any) -> np.ndarray:
    """The reader gives the types that NumPy lacks, the quantised ones too, as bytes."""
    is_bfloat = tensor.tensor_type.name == "BF16"
    return tensor.data.view(numpy_type("bfloat16")) if is_bfloat else tensor.data


def _irpa_array(entry: Any) -> np.ndarray:
    """IRPA holds bytes. iree-turbine notes their type and shape in the entry's metadata."""
    writer, _, note = entry.metadata.partition(b":")
    dtype, shape = np.dtype(np.uint8), [entry.length]
    if writer == b"PYTORCH":
        layout = json.loads(note)
        dtype, shape = numpy_type(layout["dtype"]), layout["shape"]
    if not entry.is_splat:
        return np.frombuffer(entry.file_view, dtype).reshape(shape)
    pattern = np.frombuffer(entry.splat_pattern * dtype.itemsize, dtype)
    if (pattern.view(np.uint8).reshape(-1, dtype.itemsize) == pattern[:1].view(np.uint8)).all():
        return np.broadcast_to(pattern[0], shape)
    return np.resize(pattern, shape)


def _children(node: Any) -> Any:
    """The names and values in a container, or None for a leaf."""
    if _is_instance(node, "gguf", "GGUFReader"):
        return [(tensor.name, _gguf_array(tensor)) for tensor in node.tensors]
    if _is_instance(node, "iree.turbine.aot", "ParameterArchive"):
        node = node.index
    if _is_instance(node, "iree.runtime", "ParameterIndex"):
        return [(name, _irpa_array(entry)) for name, entry in node.items()]
    if _is_instance(node, "safetensors", "safe_open"):
        return [(name, node.get_tensor(name)) for name in node.keys()]
    if isinstance(node, Mapping):
        return node.items()
    if isinstance(node, (list, tuple)):
        return node._asdict().items() if hasattr(node, "_asdict") else enumerate(node)
    return None


def _leaves(children: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The keys on the way to a leaf of a tree are joined by dots."""
    for key, child in children:
        name = prefix + ".".join(map(str, key if isinstance(key, tuple) else [key]))
        if (inner := _children(child)) is not None:
            yield from _leaves(inner, name + ".")
        elif child is not None:
            yield name, child


def _named_arrays(source: Any) -> dict[str, Any]:
    if (children := _children(source)) is None:
        kind = type(source).__name__
        raise TypeError(f"parameters takes paths and mappings of names to arrays, not {kind}")
    arrays: dict[str, Any] = {}
    for name, leaf in _leaves(children):
        if arrays.setdefault(name, leaf) is not leaf:
            raise Error(f"two parameters have the name {name!r}")
    return arrays


def _on_host(array: Any) -> Any:
    """Only an array on another device is copied."""
    if _is_instance(array, "torch", "Tensor"):
        return array.detach().cpu().resolve_conj().resolve_neg()
    if _is_instance(array, "flax.nnx", "Variable"):
        array = array[...]
    # A JAX array gives NumPy a view of every type, and DLPack only some.
    speaks_only_dlpack = hasattr(array, "__dlpack__") and not hasattr(array, "__array__")
    return array if speaks_only_dlpack else np.asarray(array)


class Sources(Store):
    """A tree may also hold what is no weight, such as a random key. A leaf that cannot be read has
    a stand-in that fits no type, so that it is an error only if the model asks for it."""

    def __init__(self, job: Job, sources: Iterable[Any]) -> None:
        super().__init__()
        self._unreadable: dict[str, str] = {}
        for source in sources:
            if is_path(source):
                self.add_file(job, path_text(source))
                continue
            self.begin_mapping()
            for name, leaf in _named_arrays(source).items():
                try:
                    add_array(self, job, name, _on_host(leaf))
                except (Error, TypeError, ValueError, BufferError, RuntimeError) as error:
                    self._unreadable[name] = f"parameter {name!r} cannot be read: {error}"
                    add_array(self, job, name, _STAND_IN)

    def explain(self, error: Error) -> Error:
        """The run's error, or the true cause if that is about a stand-in."""
        layout = "x".join(map(str, _STAND_IN.shape))
        message = str(error)
        causes = [
            why for name, why in self._unreadable.items() if f"'{name}' is {layout}" in message
        ]
        return Error("\n".join(causes), causes) if causes else error
