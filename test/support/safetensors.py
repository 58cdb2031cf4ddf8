"""Reads and writes safetensors files, independently of Prerun's own code.

F4 and F6, which the format packs, are not handled.
"""

import json
from pathlib import Path
from typing import Callable, Mapping

import numpy as np

from support.elements import ELEMENTS
from support.tensors import Tensor, Type

# Reversed, so that the signless integers win over the signed.
_ELEMENTS_BY_DTYPE = {element.safetensors: element for element in reversed(ELEMENTS.values())}


def read(path: Path | str) -> dict[str, Tensor]:
    """Maps a file, or every shard of an index."""
    path = Path(path)
    if path.suffix == ".json":
        shards = sorted(set(json.loads(path.read_text())["weight_map"].values()))
        return {name: data for shard in shards for name, data in read(path.parent / shard).items()}
    whole = np.asarray(np.memmap(path, np.uint8, "r"))
    start = 8 + int.from_bytes(whole[:8].tobytes(), "little")
    entries = json.loads(whole[8:start].tobytes())
    entries.pop("__metadata__", None)
    tensors, covered = {}, 0
    for name, entry in sorted(entries.items(), key=lambda item: item[1]["data_offsets"]):
        begin, end = entry["data_offsets"]
        if begin != covered:
            raise ValueError(f"{path}: a gap or an overlap before {name}")
        type = Type(_ELEMENTS_BY_DTYPE[entry["dtype"]], tuple(entry["shape"]))
        tensors[name], covered = Tensor.from_bytes(type, whole[start + begin : start + end]), end
    if start + covered != len(whole):
        raise ValueError(f"{path}: the tensors do not cover the data")
    return tensors


def write(path: Path | str, tensors: Mapping[str, Tensor]) -> None:
    write_each(path, {name: tensor.type for name, tensor in tensors.items()}, tensors.__getitem__)


def _in_file_order(types: Mapping[str, Type]) -> list[str]:
    """Wide elements go first, which keeps every tensor aligned."""
    return sorted(types, key=lambda name: -types[name].element.size)


def header(types: Mapping[str, Type]) -> bytes:
    """All that comes before the data."""
    entries, offset = {}, 0
    for name in _in_file_order(types):
        type = types[name]
        if not type.element.safetensors:
            raise ValueError(f"{name}: safetensors has no {type.element}")
        entries[name] = {
            "dtype": type.element.safetensors,
            "shape": type.extents,
            "data_offsets": (offset, offset + type.size),
        }
        offset += type.size
    text = json.dumps(entries).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text


def write_each(path: Path | str, types: Mapping[str, Type], make: Callable[[str], Tensor]) -> None:
    """Asks `make` for one tensor at a time, so that the file may be larger than memory."""
    with open(path, "wb") as file:
        file.write(header(types))
        for name in _in_file_order(types):
            file.write(make(name).data)
