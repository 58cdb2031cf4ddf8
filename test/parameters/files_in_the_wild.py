# RUN: rm -rf %t && mkdir %t && cd %t
# RUN: %python %s %if !sanitizer %{ --limit-heap %}
"""Parameter files in every form that the format and its conventions allow."""

import json
import os
import random
import resource
import sys
from pathlib import Path

from support.parameter_tool import copy, load

BITS = {
    4: "F4",
    6: "F6_E2M3 F6_E3M2",
    8: "BOOL U8 I8 F8_E5M2 F8_E4M3 F8_E8M0 F8_E4M3FNUZ F8_E5M2FNUZ",
    16: "I16 U16 F16 BF16",
    32: "I32 U32 F32",
    64: "C64 F64 I64 U64",
}
BITS_OF = {dtype: bits for bits, dtypes in BITS.items() for dtype in dtypes.split()}
NAMES = ["", "a.b/c", "../up", 'quote"\\', "line\nbreak\t", "вес", "权重", "\U0001f600", "%s%n"]


def write(path, tensors, metadata=None, padding=0):
    header, data = {"__metadata__": metadata}, b""
    for name, (dtype, shape, raw) in tensors.items():
        offsets = [len(data), len(data) + len(raw)]
        header[name] = {"data_offsets": offsets, "shape": shape, "dtype": dtype, "extra": [None]}
        data += raw
    text = json.dumps(dict(reversed(header.items()))).encode() + b" " * padding
    Path(path).write_bytes(len(text).to_bytes(8, "little") + text + data)


def read(path):
    """The tensors, which must be aligned, and the metadata."""
    whole = Path(path).read_bytes()
    start = 8 + int.from_bytes(whole[:8], "little")
    header, tensors = json.loads(whole[8:start]), {}
    metadata = header.pop("__metadata__", None)
    for name, entry in header.items():
        begin, end = (start + offset for offset in entry["data_offsets"])
        assert begin * 8 % max(8, BITS_OF[entry["dtype"]]) == 0, name
        tensors[name] = (entry["dtype"], entry["shape"], whole[begin:end])
    return tensors, metadata


def unpacked(dtype, shape, raw):
    bits, stream = BITS_OF[dtype], int.from_bytes(raw, "little")
    if bits < 8:
        raw = bytes(stream >> shift & (1 << bits) - 1 for shift in range(0, 8 * len(raw), bits))
    return dtype, shape, raw


def test_every_dtype_at_every_alignment():
    generator = random.Random(1)
    tensors = {"odd": ("U8", [], b"x"), "empty": ("F64", [3, 0], b"")}
    for dtype, bits in BITS_OF.items():
        raw = bytes([0, 1, 1] * 4) if dtype == "BOOL" else generator.randbytes(12 * bits // 8)
        tensors[dtype] = (dtype, [3, 4], raw)
    for padding in range(8):
        write("in", tensors, padding=padding)
        assert load("in") == {name: unpacked(*entry) for name, entry in tensors.items()}
    copy("in", "out")
    assert read("out") == (tensors, None)


def test_any_bool_but_zero_is_true():
    write("in", {"mask": ("BOOL", [4], b"\0\1\2\xff")})
    assert load("in") == {"mask": ("BOOL", [4], b"\0\1\1\1")}


def test_names_and_metadata():
    tensors = {name: ("U8", [1], bytes([i])) for i, name in enumerate(NAMES)}
    metadata = {"format": "pt", "note": "nul\0 " + "".join(NAMES)}
    write("in", tensors, metadata)
    assert load("in") == tensors
    copy("in", "out")
    assert read("out") == (tensors, metadata)


def test_no_tensors():
    write("in", {})
    for target in ("out", "out.index.json"):
        copy("in", target)
        assert load(target) == {}


def write_sparse(path, header, size, ending):
    text = json.dumps(header).encode()
    with open(path, "wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        file.seek(size - len(ending), os.SEEK_CUR)
        file.write(ending)


def test_past_4_gib():
    size = 5 << 30
    header = {
        "large": {"dtype": "U8", "shape": [size], "data_offsets": [0, size]},
        "after": {"dtype": "I16", "shape": [], "data_offsets": [size, size + 2]},
    }
    write_sparse("sparse", header, size + 2, b"end42")
    tensors = load("sparse")
    os.remove("sparse")
    assert tensors == {"large": ("U8", [size], bytes(253) + b"end"), "after": ("I16", [], b"42")}


def test_large_packed_tensor_is_unpacked_off_the_heap():
    size = 65 << 20
    header = {"w": {"dtype": "F4", "shape": [2 * size], "data_offsets": [0, size]}}
    write_sparse("sparse", header, size, b"\x21")
    unlimited = resource.getrlimit(resource.RLIMIT_DATA)
    if "--limit-heap" in sys.argv:
        resource.setrlimit(resource.RLIMIT_DATA, (2 * size, unlimited[1]))
    assert load("sparse") == {"w": ("F4", [2 * size], bytes(254) + b"\1\2")}
    resource.setrlimit(resource.RLIMIT_DATA, unlimited)


def test_index_in_a_download_cache():
    a, b, stale = ("U8", [1], b"a"), ("U8", [1], b"b"), ("U8", [1], b"?")
    os.makedirs("blobs")
    os.makedirs("a snapshot")
    write("blobs/1", {"a": a, "b": stale, "unlisted": stale})
    write("blobs/2", {"b": b})
    index = {"weight_map": {"b": "two é.bin", "a": "one"}, "metadata": {"total_size": "9"}, "x": []}
    text = json.dumps(index, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    Path("blobs/3").write_bytes(text.encode("utf-8-sig"))
    for blob, name in enumerate(["one", "two é.bin", "index.json"], 1):
        os.symlink(f"../blobs/{blob}", f"a snapshot/{name}")
    assert load("a snapshot/index.json") == {"a": a, "b": b}


def test_shards_out():
    sizes = {"a": 4, "b": 6, "вес": 30, "d": 1, "e": 0}
    tensors = {name: ("I8", [size], bytes(range(size))) for name, size in sizes.items()}
    write("in", tensors, {"format": "pt"})
    metadata = {"total_size": 1, "total_parameters": 1, "origin": "kept"}
    index = {"metadata": metadata, "weight_map": dict.fromkeys(sizes, "in")}
    Path("in.json").write_text(json.dumps(index))
    copy("in.json", "model.safetensors.index.json", shard_size=10)

    shards = [f"model-0000{number}-of-00003.safetensors" for number in (1, 1, 2, 3, 3)]
    assert json.loads(Path("model.safetensors.index.json").read_bytes()) == {
        "metadata": {"total_size": 41, "total_parameters": 41, "origin": "kept"},
        "weight_map": dict(zip(sizes, shards)),
    }
    for shard in shards:
        own = {name: tensors[name] for name, place in zip(sizes, shards) if place == shard}
        assert read(shard) == (own, {"format": "pt"})
    assert load("model.safetensors.index.json") == tensors


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
