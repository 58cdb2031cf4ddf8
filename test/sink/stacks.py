# RUN: %python %s
"""Work on the layers of a stack leaves the loop, for weights too large to be stored twice."""

import re

import numpy as np

from support.builder import constant_text, tensor
from support.compare import differences, seeded_inputs
from support.generic_form import Module
from support.oracle import Call, run_calls
from support.tensors import Tensor
from support.tools import mlir_opt, prerun_opt

M, STACK, FLAT = tensor("f32", 96, 96), tensor("f32", 4, 96, 96), tensor("f32", 384, 96)
X, PACKED = tensor("f32", 1, 96), tensor("f32", 6, 12, 16, 8)


def weight(type, seed=0):
    numbers = np.random.default_rng(seed).uniform(-0.2, 0.2, type.extents)
    return constant_text("arith.constant", type, Tensor.of(type.element, numbers))


def pick(stack, index="%i"):
    return f"tensor.extract_slice {stack}[{index}, 0, 0] [1, 96, 96] [1, 1, 1] : {STACK} to {M}"


def transposed(name):
    return f"""%e = tensor.empty() : {M}
    %t = linalg.transpose ins({name} : {M}) outs(%e : {M}) permutation = [1, 0]"""


PRODUCT = f"%z = linalg.matmul ins(%y, %t : {X}, {M}) outs(%y : {X}) -> {X}"
PLAIN = f"%w = {pick('%s')}\n{transposed('%w')}\n{PRODUCT}"


def loop(body, bounds="%c0 to %c4 step %c1"):
    return f"%r = scf.for %i = {bounds} iter_args(%y = %x) -> {X} {{{body}\nscf.yield %z : {X}}}"


# Per case: the stack's type, and the function's body.
CASES = {
    "plain": (STACK, loop(PLAIN)),
    "steps": (STACK, loop(PLAIN, "%c1 to %c4 step %c2")),
    "open_bound": (STACK, "%m = arith.addi %n, %c2 : index\n" + loop(PLAIN, "%c0 to %m step %c1")),
    "backwards": (STACK, loop("%j = arith.subi %c3, %i : index\n" + PLAIN.replace("%i", "%j"))),
    "repeated": (
        STACK,
        loop(
            "%j = arith.remui %i, %c4 : index\n" + PLAIN.replace("%i", "%j"), "%c0 to %c96 step %c3"
        ),
    ),
    "affine": (STACK, loop(PLAIN, "0 to 4").replace("scf.", "affine.")),
    "no_loop": (STACK, PLAIN.replace("%i", "%n").replace("%y", "%x").replace("%z", "%r")),
    "flat": (
        FLAT,
        loop(
            f"""%o = arith.muli %i, %c96 : index
            %w = tensor.extract_slice %s[%o, 0] [96, 96] [1, 1] : {FLAT} to {M}
            {transposed('%w')}
            {PRODUCT}"""
        ),
    ),
    "combined": (
        STACK,
        f"%other = {weight(STACK, 1)}\n%scales = {weight(tensor('f32', 4), 2)}\n"
        + loop(
            f"""%a = {pick('%s')}
            %b = {pick('%other')}
            %scale = tensor.extract %scales[%i] : tensor<4xf32>
            %wide = tensor.splat %scale : {M}
            %sum = arith.addf %a, %b : {M}
            %w = arith.mulf %sum, %wide : {M}
            {transposed('%w')}
            {PRODUCT}"""
        ),
    ),
    "cast_and_packed": (
        STACK,
        loop(
            f"""%w = {pick('%s')}
            %half = arith.truncf %w : {M} to tensor<96x96xf16>
            %e = tensor.empty() : tensor<6x12x16x8xf16>
            %p = linalg.pack %half inner_dims_pos = [0, 1] inner_tiles = [16, 8] into %e
              : tensor<96x96xf16> -> tensor<6x12x16x8xf16>
            %wide = arith.extf %p : tensor<6x12x16x8xf16> to {PACKED}
            %flat = tensor.collapse_shape %wide [[0, 1, 2, 3]] : {PACKED} into tensor<9216xf32>
            %t = tensor.expand_shape %flat [[0, 1]] output_shape [96, 96]
              : tensor<9216xf32> into {M}
            {PRODUCT}"""
        ),
    ),
    "carried": (
        STACK,
        f"""%k, %r, %rest = scf.while (%i = %c0, %y = %x, %c = %s) : (index, {X}, {STACK})
            -> (index, {X}, {STACK}) {{
          %again = arith.cmpi ult, %i, %c4 : index
          scf.condition(%again) %i, %y, %c : index, {X}, {STACK}
        }} do {{
        ^bb0(%i: index, %y: {X}, %c: {STACK}):
          {PLAIN.replace('%s[', '%c[')}
          %next = arith.addi %i, %c1 : index
          scf.yield %next, %z, %c : index, {X}, {STACK}
        }}""",
    ),
    "in_callee": (
        STACK,
        loop(f"%w = {pick('%s')}\n%z = func.call @layer(%y, %w) : ({X}, {M}) -> {X}"),
    ),
}
LAYER = f"""func.func private @layer(%y: {X}, %w: {M}) -> {X} {{
  {transposed('%w')}
  {PRODUCT}
  return %z : {X}
}}"""
INDICES = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 3, 4, 96))


def model(is_late):
    text = LAYER
    for seed, (name, (type, body)) in enumerate(CASES.items()):
        argument = f", %s: {type} {{prerun.const}}" if is_late else ""
        stack = "" if is_late else f"%s = {weight(type, 10 + seed)}"
        text += f"""
        func.func @{name}(%x: {X}, %n: index{argument}) -> {X} {{
          {INDICES}
          {stack}
          {body}
          return %r : {X}
        }}"""
    return text


def answers(text):
    module = Module.parse(mlir_opt(text, "--lower-affine"))
    return run_calls(module, [Call(name, seeded_inputs(module.functions[name])) for name in CASES])


for is_late in False, True:
    before = model(is_late)
    after = prerun_opt(before, "--prerun")
    for function in re.split(r"(?=func\.func)", after):
        name = function.partition("(")[0]
        work = re.findall(r"linalg\.(?:transpose|pack)|arith\.(?:truncf|addf|mulf)", function)
        assert name.endswith("_pre_run") or not work, f"{name} still has {work}"
    assert is_late or len(after) < len(before) * 1.02, "the model has grown"
    assert prerun_opt(after, "--prerun") == after, "a second run changes the model"
    for name, expected, actual in zip(CASES, answers(before), answers(after), strict=True):
        assert not differences(expected, actual), name
