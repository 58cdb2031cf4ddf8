"""Times ts-refine-shapes beside the stock passes that refine shapes, as modules grow."""

import argparse
import re
from typing import Callable

from bench.pass_times import pass_milliseconds

T = "tensor<?x64xf32>"
STOCK = "--tosa-infer-shapes", "--canonicalize"  # Neither refines through a call.


def main_function(body: str, result: str, type: str = T) -> str:
    return f"""func.func @main(%x: tensor<8x64xf32>, %n: index) -> {type} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v0 = tensor.cast %x : tensor<8x64xf32> to {type}
{body}  return {result} : {type}
}}
"""


def chain(link: str, type: str = T) -> Callable[[int], str]:
    """Repeats `link`, in which %in is the last result and names end in #."""
    ops_each = len(re.findall(r"\b(?:arith|linalg|scf|tensor|tosa)\.\w+", link))

    def build(ops: int) -> str:
        count = ops // ops_each
        links = (link.replace("%in", f"%v{n}").replace("#", str(n + 1)) for n in range(count))
        return main_function("".join(links).replace("!T", type), f"%v{count}", type)

    return build


def call_chain(ops: int) -> str:
    def function(number: int, operation: str) -> str:
        head = f"func.func private @f{number}(%t: {T}) -> {T}"
        return f"{head} {{\n  %r = {operation} : ({T}) -> {T}\n  return %r : {T}\n}}\n"

    depth = ops // 3
    functions = (function(number, f"call @f{number + 1}(%t)") for number in range(depth))
    entry = main_function(f"  %r = call @f0(%v0) : ({T}) -> {T}\n", "%r")
    return entry + "".join(functions) + function(depth, "tosa.abs %t")


def many_shapes(ops: int) -> str:
    callee = f"""func.func private @grow(%t: {T}, %row: tensor<8x64xf32>) -> {T} {{
  %r = tensor.concat dim(0) %t, %row : ({T}, tensor<8x64xf32>) -> {T}
  return %r : {T}
}}
"""
    call = f"  %v{{}} = call @grow(%v{{}}, %x) : ({T}, tensor<8x64xf32>) -> {T}\n"
    return callee + main_function("".join(call.format(n + 1, n) for n in range(ops)), f"%v{ops}")


TOSA = "  %v# = tosa.add %in, %x : (!T, tensor<8x64xf32>) -> !T\n"
LINALG = """  %d# = tensor.dim %in, %c0 : !T
  %e# = tensor.empty(%d#) : !T
  %v# = linalg.add ins(%in, %in : !T, !T) outs(%e# : !T) -> !T
"""
LOOP = """  %v# = scf.for %i = %c0 to %n step %c1 iter_args(%a = %in) -> !T {
    %b = arith.negf %a : !T
    scf.yield %b : !T
  }
"""
MODULES: dict[str, Callable[[int], str]] = {
    "TOSA chain": chain(TOSA),
    "`dim`, `empty` and linalg": chain(LINALG),
    "One loop after another": chain(LOOP),
    "Nested calls": call_chain,
    "One callee, a new shape each call": many_shapes,
    "TOSA chain, already static": chain(TOSA, "tensor<8x64xf32>"),
}


def run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="refine_shapes", description=__doc__)
    parser.add_argument("--ops", type=int, nargs="+", default=[10000, 100000])
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    options = parser.parse_args(arguments)

    def fastest(module: str, *flags: str) -> float:
        runs = [pass_milliseconds(module, *flags) for _ in range(options.runs)]
        names = "ts-refine-shapes", "TosaInferShapesPass", "Canonicalizer"
        return min(sum(times.get(name, 0) for name in names) for times in runs)

    print("| Module | Ops | `ts-refine-shapes`, ms | µs an op | Stock passes, ms |")
    print("|---|--:|--:|--:|--:|")
    for name, build in MODULES.items():
        for ops in options.ops:
            module = build(ops)
            ours = fastest(module, "--ts-refine-shapes")
            stock = f"{fastest(module, *STOCK):.1f}" if "call" not in module else "-"
            print(
                f"| {name} | {ops:,} | {ours:.1f} | {1e3 * ours / ops:.2f} | {stock} |", flush=True
            )
