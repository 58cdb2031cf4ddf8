# The host may call any public function, in any order, and no hoisted value goes stale.
# RUN: %python %s

import numpy as np

from support.compare import differences
from support.generic_form import Module
from support.oracle import Call, run_calls
from support.tensors import Tensor
from support.tools import prerun_opt


def layer(name, visibility="private", attributes=""):
    return f"""
    func.func {visibility} @{name}(%w: f32 {{prerun.const}}, %x: f32) -> f32 {attributes} {{
      %square = arith.mulf %w, %w : f32
      %y = arith.addf %square, %x : f32
      return %y : f32
    }}"""


def caller(name, callee, weight="%w", mark="", visibility=""):
    return f"""
    func.func {visibility} @{name}(%w: f32 {mark}, %x: f32) -> f32 {{
      %literal = arith.constant 5.0 : f32
      %y = call @{callee}({weight}, %x) : (f32, f32) -> f32
      return %y : f32
    }}"""


CONST = "{prerun.const}"
MODEL = "".join(
    [
        layer("given_input"),
        caller("passes_input", "given_input"),
        layer("deep"),
        caller("middle", "deep", mark=CONST, visibility="private"),
        caller("passes_input_down", "middle"),
        layer("public", ""),
        caller("passes_literal", "public", "%literal"),
        layer("also_public", ""),
        caller("passes_weight", "also_public", mark=CONST),
        layer("wrapped", attributes="attributes {llvm.emit_c_interface}"),
        caller("passes_literal_to_wrapped", "wrapped", "%literal"),
        layer("given_literal"),
        caller("passes_literal_to_private", "given_literal", "%literal"),
        layer("given_weight"),
        caller("passes_weight_to_private", "given_weight", mark=CONST),
    ]
)

# Each function gets the same weight twice if it declares that constant, and new ones otherwise.
ORDER = [
    *[(name, w) for name in ("passes_input", "passes_input_down") for w in (2, 3)],
    *[("public", 2), ("passes_literal", 0)] * 2,
    *[("passes_weight", 3), ("also_public", 2)] * 2,
    *[("wrapped", 2), ("passes_literal_to_wrapped", 0)] * 2,
    *[("passes_literal_to_private", 0), ("passes_weight_to_private", 4)] * 2,
]
calls = [
    Call(name, [Tensor.of("f32", np.asarray(number)) for number in (w, x)])
    for x, (name, w) in enumerate(ORDER)
]
hoisted = Module.parse(prerun_opt(MODEL, "--prerun"))
for call, *pair in zip(calls, run_calls(Module.parse(MODEL), calls), run_calls(hoisted, calls)):
    assert not differences(*pair), (call.function, differences(*pair))

made = {name.removesuffix("_pre_run") for name in hoisted.functions if name.endswith("_pre_run")}
assert made == {"given_literal", "given_weight", "passes_weight_to_private"}, made
