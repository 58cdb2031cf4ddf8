# RUN: %python %s
"""Long rows of calls and loops are followed in one run, and calls that fan out meet a bound."""

import json
import tempfile

from support.tools import prerun_opt

M = "tensor<2xi32>"
WORK = f"%s = arith.muli %w, %w : {M}\n%y = arith.addi %x, %s : {M}"
CALL = f": ({M}, {M}) -> {M}"


def function(name, lines, result, head="private"):
    arguments = f"%x: {M}" + f", %w: {M}" * bool(head)
    body = "\n".join(lines)
    return f"func.func {head} @{name}({arguments}) -> {M} {{{body}\nreturn {result} : {M}}}\n"


def weight(name, n):
    return f"{name} = arith.constant dense<[{n}, 1]> : {M}"


def many_calls(count):
    lines = [f"%y0 = arith.addi %x, %x : {M}"]
    for n in range(count):
        lines += weight(f"%w{n}", n), f"%y{n + 1} = call @layer(%y{n}, %w{n}) {CALL}"
    return function("layer", [WORK], "%y") + function("model", lines, f"%y{count}", "")


def handed_on(count):
    """Each call, and each loop, gets the weight from the one before."""
    lines = [weight("%w0", 3), f"%y0 = arith.addi %x, %x : {M}"]
    for n in range(count):
        head = f"%y{n + 1}, %w{n + 1} ="
        if n < count // 2:
            lines.append(f"{head} call @layer(%y{n}, %w{n}) : ({M}, {M}) -> ({M}, {M})")
        else:
            loop = f"affine.for %i = 0 to 2 iter_args(%a = %y{n}, %w = %w{n}) -> ({M}, {M})"
            lines.append(
                f"{head} {loop} {{{WORK.replace('%x', '%a')} affine.yield %y, %w : {M}, {M}}}"
            )
    layer = f"func.func private @layer(%x: {M}, %w: {M}) -> ({M}, {M})"
    return f"{layer} {{{WORK} return %y, %w : {M}, {M}}}" + function(
        "model", lines, f"%y{count}", ""
    )


def fanning_out(depth):
    """Each of the 2^depth calls of the last function passes another weight."""
    text = function(f"f{depth}", [WORK], "%y")
    for n in range(depth):
        lines = [weight("%k", n), f"%v = arith.addi %w, %k : {M}"]
        lines += [f"%h = call @f{n + 1}(%x, %w) {CALL}", f"%y = call @f{n + 1}(%h, %v) {CALL}"]
        text += function(f"f{n}", lines, "%y")
    return text + function("model", [weight("%w", 3), f"%y = call @f0(%x, %w) {CALL}"], "%y", "")


def run(text):
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        after = prerun_opt(text, f"--prerun=report={file.name}")
        with open(file.name) as report:
            return after, {op.get("reason") for op in json.load(report)["ops"]} - {None}


if __name__ == "__main__":
    for model in many_calls(1000), handed_on(1000):
        after, reasons = run(model)
        assert "arith.muli" not in after and not reasons, reasons
    after, reasons = run(fanning_out(40))
    assert "code-size" in reasons and after.count("\n") < 200_000, (reasons, after.count("\n"))
    assert prerun_opt(after, "--prerun").count("\n") == after.count("\n")
    # A weight that comes at run time has its calls inlined, within the same bound.
    late = fanning_out(40).replace(weight("%w", 3), "")
    after, reasons = run(
        late.replace(f"@model(%x: {M}", f"@model(%x: {M}, %w: {M} {{prerun.const}}")
    )
    assert "code-size" in reasons and after.count("\n") < 200_000, (reasons, after.count("\n"))
