# RUN: %python %s %t
"""Tensors with the same elements are exported once, and no others are."""

import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np

from support import safetensors
from support.tensors import Tensor
from support.tools import prerun_opt

shutil.rmtree(sys.argv[1], ignore_errors=True)
os.makedirs(sys.argv[1])
os.chdir(sys.argv[1])


def save(**arrays):
    safetensors.write(
        "in.safetensors", {name: Tensor.of("f32", array) for name, array in arrays.items()}
    )


def type_of(shape):
    return f"tensor<{'x'.join(map(str, shape))}xf32>"


def transposing(function, shape, mark=""):
    source, result = type_of(shape), type_of(shape[::-1])
    perms = ", ".join(map(str, reversed(range(len(shape)))))
    return f"""func.func @{function}(%w: {source} {mark}, %x: {result}) -> {result} {{
      %t = tosa.transpose %w {{perms = array<i32: {perms}>}} : ({source}) -> {result}
      %y = arith.mulf %x, %t : {result}
      return %y : {result}
    }}"""


def exported(text):
    """The tensor that each load reads, and the count of tensors in the file."""
    tensors = safetensors.read("out.safetensors")
    loads = re.findall(r"global_load\w* @(\S+)", text)
    assert set(loads) == set(tensors) == set(re.findall(r"@(\S+)\(#extern", text)), text
    return [bytes(tensors[name].data) for name in loads], len(tensors)


# Two entry points, each folded by a pass of its own.
w = np.arange(256 * 256, dtype=np.float32).reshape(256, 256)
save(w=w)
Path("names.txt").write_text("w\n-\n")
options = "--prerun=parameters=in.safetensors param-names=names.txt entry="
text = prerun_opt(
    transposing("prefill", w.shape) + transposing("decode", w.shape),
    f"{options}prefill",
    f"{options}decode export=out.safetensors",
)
assert exported(text) == ([w.T.tobytes()] * 2, 1)

# Results that differ in one element, which a sample misses. They are larger than a slab, and no
# run of the sample fits their rows.
shape = 7, 3, 100_003
arrays = {name: np.zeros(shape, np.float32) for name in "abcde"}
for name, position in zip("bcd", [(5, 1, 99_000), (5, 1, 99_001), (5, 1, 99_000)]):
    arrays[name][position] = 1
save(**arrays)
model = "".join(transposing(name, shape, f'{{prerun.param = "{name}"}}') for name in arrays)
text = prerun_opt(model, "--prerun=parameters=in.safetensors export=out.safetensors")
assert exported(text) == ([array.T.tobytes() for array in arrays.values()], 3)

# Tied weights. A mutable global keeps its own tensor, and a zero of the other sign is a difference.
negative = w.copy()
negative[0, 0] = -0.0
arrays = dict(embed=w, head=w, state=w, negative=negative)
save(**arrays)
T = type_of(w.shape)
model = "".join(
    f"""ml_program.global private {"mutable" * (name == "state")} @{name}(#ml_program.extern) : {T}
    func.func @get_{name}() -> {T} {{
      %w = ml_program.global_load @{name} : {T}
      return %w : {T}
    }}"""
    for name in arrays
)
text = prerun_opt(model, "--prerun=parameters=in.safetensors export=out.safetensors")
assert exported(text) == ([array.tobytes() for array in arrays.values()], 3)
assert "@head" not in text

# A result made of pieces, one of them strided, and a parameter with the same elements.
part = -w[:64, :128]
whole = w.copy()
whole[3:195:3, ::2] = part
save(w=w, part=part, whole=whole)
P = type_of(part.shape)
model = f"""func.func @main(%w: {T} {{prerun.param = "w"}}, %part: {P} {{prerun.param = "part"}},
    %whole: {T} {{prerun.param = "whole"}}) -> ({T}, {T}) {{
  %joined = tensor.insert_slice %part into %w[3, 0] [64, 128] [3, 2] : {P} into {T}
  return %joined, %whole : {T}, {T}
}}"""
text = prerun_opt(model, "--prerun=parameters=in.safetensors export=out.safetensors")
assert exported(text) == ([whole.tobytes()] * 2, 1)
