# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""A dry run foretells the report of a bf16 model with adapters, and reads no large weight."""

import json
import math
import os
import resource
import struct
from pathlib import Path

import numpy as np

from support import safetensors
from support.builder import Builder, tensor
from support.rewrites import findings
from support.tensors import Tensor
from support.tools import prerun_opt

TOKENS, RANK = 4, 16


def model(width, hidden, blocks):
    """The text, and the type of each parameter."""
    b, types = Builder(), {}
    for n in range(2 * blocks):
        depth, columns = (hidden, width) if n % 2 else (width, hidden)
        types[f"w{n}"] = tensor("bf16", columns, depth)
        types[f"a{n}"], types[f"b{n}"] = tensor("f32", RANK, depth), tensor("f32", columns, RANK)

    def cast(x, element):
        op = "arith.extf" if element == "f32" else "arith.truncf"
        return b.op(op, x, to=tensor(element, *x.shape))

    def linear(x, w):
        zeros = b.filled(tensor("f32", TOKENS, w.shape[0]), 0)
        return b.linalg("matmul", [x, b.transpose(w, [1, 0])], zeros)

    with b.region([tensor("bf16", TOKENS, width), *types.values()]) as body:
        x, *weights = body.arguments
        for w, down, up in zip(*[iter(weights)] * 3):
            x = b.op("math.tanh", x)
            x = cast(
                b.op("arith.addf", linear(x, w), linear(linear(cast(x, "f32"), down), up)), "bf16"
            )
    Path("names.txt").write_text("\n".join(["-", *types]))
    return body.function("main", [x]), types


def report(text, options=""):
    files = "parameters=in.safetensors param-names=names.txt export=out.safetensors report=r.json"
    module = prerun_opt(text, f"--prerun={files} {options}")
    assert not options or (module == prerun_opt(text) and not os.path.exists("out.safetensors"))
    return json.loads(Path("r.json").read_text())


def write_holes(types):
    """A checkpoint of zeros that takes no room on the disk."""
    header, end = {}, 0
    for name, type in types.items():
        start, end = end, end + math.prod(type.shape) * (2 if name[0] == "w" else 4)
        dtype = str(type.element).upper()
        header[name] = {"dtype": dtype, "shape": type.shape, "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with open("in.safetensors", "wb") as file:
        file.truncate(file.write(struct.pack("<Q", len(text)) + text) + end)


text, types = model(4096, 11008, 76)
write_holes(types)
large = report(text, "dry-run=true")
os.unlink("in.safetensors")
assert sum(math.prod(type.shape) for type in types.values()) > 6.8e9
assert sum(op["outcome"] == "absorbed" for op in large["ops"]) == 3 * 152
assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss < 1 << 20

text, types = model(1024, 1536, 1)
random = np.random.default_rng(0)
weights = {
    name: Tensor.of(str(type.element), random.normal(0, 0.03, type.shape))
    for name, type in types.items()
}
safetensors.write("in.safetensors", weights)
dry, real = report(text, "dry-run=true"), report(text)
assert findings(dry) == findings(real)
assert dry["assumptions"] and not real["assumptions"]

# The files of the real run are a pair, which a dry run of the same command leaves alone.
options = "--prerun=parameters=in.safetensors param-names=names.txt export=out.safetensors"
prerun_opt(text, options, "-o", "folded.mlir")
files = [Path("folded.mlir"), Path("out.safetensors")]
earlier = [file.read_bytes() for file in files]
prerun_opt(text, f"{options} dry-run", "-o", "folded.mlir")
assert [file.read_bytes() for file in files] == earlier
prerun_opt(text, f"{options} dry-run", "-o", "fresh.mlir")
assert Path("fresh.mlir").read_text() == prerun_opt(text)

# A real run after the dry one writes its module.
later = options.replace("out.safetensors", "later.safetensors")
prerun_opt(text, f"{options} dry-run", later, "-o", "fresh.mlir")
assert Path("fresh.mlir").read_bytes() == earlier[0]
