"""Finds the named arrays in what `parameters=` is given."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ._arrays import Store, numpy_type
from ._errors import Error
from ._job import Job
from ._options import is_path, path_text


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


def _leaves(node: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The keys on the way to a leaf of a tree are joined by dots."""
    for key, child in _children(node):
        name = prefix + ".".join(map(str, key if isinstance(key, tuple) else [key]))
        if _children(child) is not None:
            yield from _leaves(child, name + ".")
        elif child is not None:
            yield name, child


def named_arrays(job: Job, sources: Iterable[Any]) -> dict[str, Any]:
    """A later source overrides an earlier one."""
    arrays: dict[str, Any] = {}
    for source in sources:
        if is_path(source):
            store = Store()
            store.add_file(job, path_text(source))
            source = store.arrays()
        if _children(source) is None:
            kind = type(source).__name__
            raise TypeError(f"parameters takes paths and mappings of names to arrays, not {kind}")
        own: dict[str, Any] = {}
        for name, leaf in _leaves(source):
            if own.setdefault(name, leaf) is not leaf:
                raise Error(f"two parameters have the name {name!r}")
        arrays.update(own)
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


def store_of(job: Job, arrays: Mapping[str, Any]) -> Store:
    store = Store()
    for name, array in arrays.items():
        try:
            store.add(job, name, _on_host(array))
        except (Error, TypeError, ValueError, BufferError, RuntimeError) as error:
            raise Error(f"parameter {name!r} cannot be read: {error}") from None
    return store
