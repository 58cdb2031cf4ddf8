# A hoisted module is right however it is called, and repeated calls free all that they allocate.
# RUN: %python %s

import numpy as np

from support.generic_form import Module
from support.oracle import Call, run_calls
from support.tensors import Tensor, Type
from support.tools import prerun_opt

SIZE = 4096
T = f"tensor<{SIZE}xf32>"

MODEL = f"""
func.func private @layer(%w: {T} {{prerun.const}}, %x: {T}) -> {T} {{
  %square = arith.mulf %w, %w : {T}
  %y = arith.addf %square, %x : {T}
  return %y : {T}
}}

// Returns -w directly, as a view and through a branch; then x + w * w, and w + x.
func.func @model(%w: {T} {{prerun.const}}, %x: {T}, %flag: i1) -> ({T}, {T}, {T}, {T}, {T}) {{
  %negated = arith.negf %w : {T}
  %view = tensor.extract_slice %negated[0] [{SIZE}] [1] : {T} to {T}
  %chosen = scf.if %flag -> {T} {{
    scf.yield %negated : {T}
  }} else {{
    scf.yield %x : {T}
  }}
  %y = call @layer(%w, %x) : ({T}, {T}) -> {T}
  %sum = arith.addf %w, %x : {T}
  return %negated, %view, %chosen, %y, %sum : {T}, {T}, {T}, {T}, {T}
}}
"""

CALL = f"func.call @model(%w, %x, %flag) : ({T}, {T}, i1) -> ({T}, {T}, {T}, {T}, {T})"
CALLERS = f"""
// Writes into the results of one call, and keeps those of another while the weights change.
func.func @misuse(%w: {T}, %new: {T}, %x: {T}, %flag: i1) -> ({T}, {T}, {T}, {T}) {{
  %first:5 = {CALL}
  %a = arith.mulf %first#0, %x : {T}
  %b = arith.mulf %first#1, %a : {T}
  %c = arith.mulf %first#2, %b : {T}
  %second:5 = {CALL}
  func.call @model_pre_run(%new) : ({T}) -> ()
  return %second#0, %second#1, %second#2, %c : {T}, {T}, {T}, {T}
}}

func.func private @sbrk(i64) -> i64

// How far the heap grows over many calls.
func.func @repeat(%w: {T}, %x: {T}, %flag: i1) -> i64 {{
  %none = arith.constant 0 : i64
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %many = arith.constant 1000 : index
  %start = func.call @sbrk(%none) : (i64) -> i64
  scf.for %i = %c0 to %many step %c1 {{
    func.call @model_pre_run(%w) : ({T}) -> ()
    %y:5 = {CALL}
  }}
  %end = func.call @sbrk(%none) : (i64) -> i64
  %grown = arith.subi %end, %start : i64
  return %grown : i64
}}
"""


def tensor(type, numbers):
    return Tensor.of(Type.parse(type).element, np.asarray(numbers))


def check(results, *expected):
    for result, numbers in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result.numbers, numbers)


w, new, x = np.random.default_rng(0).uniform(-1, 1, (3, SIZE)).astype(np.float32)
W, NEW, X, TRUE = tensor(T, w), tensor(T, new), tensor(T, x), tensor("i1", 1)
hoisted = Module.parse(Module.parse(prerun_opt(MODEL, "--prerun")).text([CALLERS]))
calls = [
    Call("model", [W, X, TRUE]),
    Call("model", [NEW, X, TRUE]),
    Call("model_pre_run", [NEW]),
    Call("model", [NEW, X, TRUE]),
    Call("model_pre_run", [W]),
    Call("misuse", [W, NEW, X, TRUE]),
    Call("repeat", [W, X, TRUE]),
]
growth = {}
for deallocates in False, True:
    first, stale, _, renewed, _, misused, (grown,) = run_calls(hoisted, calls, {}, deallocates)
    check(first, -w, -w, -w, w * w + x, w + x)
    # The work is really not done again.
    check(stale, -w, -w, -w, w * w + x, new + x)
    check(renewed, -new, -new, -new, new * new + x, new + x)
    check(misused, -w, -w, -w, -w * (-w * (-w * x)))
    growth[deallocates] = int(grown.numbers)
# One buffer lost per call would be 16 MiB, as the run without deallocation shows.
assert growth[True] < 4 << 20 and growth[False] > 16 << 20, growth
