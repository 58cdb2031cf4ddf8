# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Prerun reads what the reference safetensors library writes, and the other way round."""

import ctypes
import json
import random
from pathlib import Path

import safetensors

from support.parameter_tool import copy, load

SIZES = {
    1: "bool int8 uint8 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu"
    " float4_e2m1fn_x2",
    2: "int16 uint16 float16 bfloat16",
    4: "int32 uint32 float32",
    8: "int64 uint64 float64 complex64",
}
METADATA = {"format": "pt", "note": 'é"\n'}


def read(path):
    with safetensors.safe_open(path, "numpy") as file:
        assert file.metadata() == METADATA
    return {
        name: (entry["dtype"], entry["shape"], bytes(entry["data"]))
        for name, entry in safetensors.deserialize(Path(path).read_bytes())
    }


generator, buffers, specs = random.Random(1), [], {}
for size, dtypes in SIZES.items():
    for dtype in dtypes.split():
        for shape, count in ([3, 1], 3), ([2, 0], 0), ([1], 1):
            raw = bytes(
                generator.randrange(2 if dtype == "bool" else 256) for _ in range(count * size)
            )
            buffers.append(ctypes.create_string_buffer(raw))
            specs[f"слой/{dtype}.{count}"] = safetensors.TensorSpec(
                dtype=dtype, shape=shape, data_ptr=ctypes.addressof(buffers[-1]), data_len=len(raw)
            )
safetensors.serialize_file(specs, "theirs.safetensors", METADATA)
expected = read("theirs.safetensors")

loaded = load("theirs.safetensors")
for name, (dtype, shape, raw) in expected.items():
    if dtype == "F4":
        raw = bytes(half for pair in raw for half in (pair & 15, pair >> 4))
    assert loaded.pop(name) == (dtype, shape, raw), name
assert not loaded

copy("theirs.safetensors", "ours.safetensors")
assert read("ours.safetensors") == expected

copy("theirs.safetensors", "ours.index.json", shard_size=50)
weight_map = json.loads(Path("ours.index.json").read_bytes())["weight_map"]
assert {name: read(shard)[name] for name, shard in weight_map.items()} == expected

# The library's Python side cannot write F6, but its reader checks it.
header = {"__metadata__": METADATA, "w": {"dtype": "F6_E3M2", "shape": [4], "data_offsets": [0, 3]}}
text = json.dumps(header).encode()
Path("six").write_bytes(len(text).to_bytes(8, "little") + text + b"abc")
copy("six", "six.safetensors")
assert read("six.safetensors") == {"w": ("F6_E3M2", [4], b"abc")}
