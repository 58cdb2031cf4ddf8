# REQUIRES: mlir-22
# RUN: %python %s 150
"""Upstream's shape inference takes ranks on trust. Each op of the random programs gets each operand
in turn without a rank, and must not crash the pass if stock MLIR accepts it."""

import re
import subprocess
import sys

from property.programs.generator import generate
from property.programs.program import ModuleText
from support.tools import PRERUN_OPT, mlir_opt, stock_tool

LINE = re.compile(r'\s*(%\w+)(?::\d+)? = "([\w.]+)"\((.*?)\)(.*) : \((.*)\) -> \(?(.*?)\)?$')
TYPE = re.compile(r"[^,<\s]+(?:<(?:[^<>]|<[^<>]*>)*>)?")


def unranked(type):
    return re.sub(r"^tensor<(?:[\d?]+x)*", "tensor<*x", type)


def variants(generic_text):
    literals = {}
    for line in generic_text.splitlines():
        if not (match := LINE.match(line)):
            continue
        result, op, operands, attributes, types, results = match.groups()
        if op in ("tosa.const", "tosa.const_shape") and len(line) < 200 and "resource" not in line:
            literals[result] = line
        operands, types = re.findall(r"%[\w#]+", operands), TYPE.findall(types)
        results = ", ".join(map(unranked, TYPE.findall(results)))
        for place in (n for n, type in enumerate(types) if type.startswith("tensor<")):
            own = [unranked(type) if n == place else type for n, type in enumerate(types)]
            kept = {n: literals[name] for n, name in enumerate(operands) if name in literals}
            kept.pop(place, None)
            arguments = ", ".join(f"%a{n}: {type}" for n, type in enumerate(own) if n not in kept)
            lines = [re.sub(r"%\w+", f"%a{n}", text, 1) for n, text in kept.items()]
            names = ", ".join(f"%a{n}" for n in range(len(own)))
            lines.append(f'"{op}"({names}){attributes} : ({", ".join(own)}) -> ({results})')
            yield (op, place), "\n".join([f"func.func @f({arguments}) {{", *lines, "return\n}\n"])


def run(command, text):
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=60)


cases = {}
for seed in range(0, 1000, 50):
    # A pool is known to crash upstream, so the programs must have one.
    if seed >= int(sys.argv[1]) and ("tosa.max_pool2d", 0) in cases:
        break
    text = ModuleText([generate(seed + n) for n in range(50)]).text
    cases.update(variants(mlir_opt(text, "--mlir-print-op-generic", "--mlir-print-local-scope")))
assert ("tosa.max_pool2d", 0) in cases
crashes = [
    text
    for text in cases.values()
    if run([PRERUN_OPT, "--prerun"], text).returncode not in (0, 1)
    and run([stock_tool("mlir-opt")], text).returncode == 0
]
assert not crashes, "\n".join(crashes)
