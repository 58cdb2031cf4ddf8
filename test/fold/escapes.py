# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""A new constant gets a fresh copy where it may be written unseen, and nowhere else."""

import re
import unittest

import numpy as np

from support import safetensors
from support.bufferized import run_main
from support.tensors import Tensor
from support.tools import prerun_opt

SIZE = 256
W = np.arange(SIZE, dtype=np.int32)
LITERAL = f"dense<{W.tolist()}>"

PRELUDE = f"""
!v = tensor<{SIZE}xi32>
!u = tensor<*xi32>
!m = memref<{SIZE}xi32>
ml_program.global private mutable @state(dense<0> : !v) : !v
func.func private @same(%a: !v) -> !v {{ return %a : !v }}
func.func private @second(%a: !v, %b: !v) -> !v {{ return %b : !v }}
func.func private @store(%a: !v) {{
  ml_program.global_store @state = %a : !v
  return
}}
func.func private @show(%a: !v) {{
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %elements = vector.transfer_read %a[%c0], %pad {{in_bounds = [true]}} : !v, vector<4xi32>
  vector.print %elements : vector<4xi32>
  return
}}
"""

# Ways from the new constant %k to %r, which is returned. Each needs one copy.
ROUTES = {
    "direct": "",
    "view": f"%r = tensor.extract_slice %k[%zero] [{SIZE}] [1] : !v to !v",
    "select": "%r = arith.select %yes, %k, %x : !v",
    "branch": "%r = scf.if %yes -> !v { scf.yield %k : !v } else { scf.yield %x : !v }",
    "switch": """%r = scf.index_switch %zero -> !v
        case 0 { scf.yield %k : !v } default { scf.yield %x : !v }""",
    "region": """%r = scf.execute_region -> !v {
        vector.print %yes : i1
        scf.yield %k : !v }""",
    "blocks": """cf.cond_br %yes, ^end(%k : !v), ^other
        ^other: cf.br ^end(%x : !v)
        ^end(%r: !v):""",
    "call": "%r = func.call @second(%x, %k) : (!v, !v) -> !v",
    "loop": "%r = scf.for %i = %zero to %zero step %one iter_args(%a = %k) -> !v {"
    " vector.print %i : index\n scf.yield %a : !v }",
    "stored": """ml_program.global_store @state = %k : !v
        %loaded = ml_program.global_load @state : !v
        %r = linalg.add ins(%loaded, %x : !v, !v) outs(%x : !v) -> !v""",
    "stored_by_callee": """func.call @store(%k) : (!v) -> ()
        %loaded = ml_program.global_load @state : !v
        %r = linalg.add ins(%loaded, %x : !v, !v) outs(%x : !v) -> !v""",
    "destination": """%d = scf.if %yes -> !v { scf.yield %k : !v } else { scf.yield %e : !v }
        %r = bufferization.materialize_in_destination %x in %d : (!v, !v) -> !v""",
    "partly_overwritten": """%two = tensor.extract_slice %x[0] [2] [1] : !v to tensor<2xi32>
        %r = linalg.generic {
            indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i)>],
            iterator_types = ["parallel"]} ins(%two : tensor<2xi32>) outs(%k : !v) {
        ^bb0(%a: i32, %b: i32):
          linalg.yield %a : i32
        } -> !v""",
}

# Bufferization copies these by itself, or they only read.
SAFE_ROUTES = {
    "written": "%r = tensor.insert %seven into %k[%zero] : !v",
    "elementwise": "%r = arith.addi %k, %x : !v",
    "other_argument": "%r = func.call @second(%k, %x) : (!v, !v) -> !v",
    "accumulated": """%r = scf.for %i = %zero to %one step %one iter_args(%a = %k) -> !v {
        %b = linalg.add ins(%a, %x : !v, !v) outs(%a : !v) -> !v
        scf.yield %b : !v }""",
    "buffer": """%m = bufferization.to_buffer %k : !v to !m
        memref.store %seven, %m[%one] : !m
        %r = bufferization.to_tensor %m restrict writable : !m to !v""",
}

# Ways for a caller to write into %y, the result of a private function, and to give %r.
WRITERS = {
    "insert": "%r = tensor.insert %seven into %y[%one] : !v",
    "elementwise": "%r = arith.addi %y, %x : !v",
    "loop": """%r = scf.for %i = %zero to %one step %one iter_args(%a = %y) -> !v {
        %b = tensor.insert %seven into %a[%i] : !v
        scf.yield %b : !v }""",
    "callee": """%z = func.call @same(%y) : (!v) -> !v
        %r = tensor.insert %seven into %z[%one] : !v""",
    "buffer": SAFE_ROUTES["buffer"].replace("%k", "%y"),
    "host": "%r = func.call @same(%y) : (!v) -> !v",
}

SCALARS = """
  %seven = arith.constant 7 : i32
  %one = arith.constant 1 : index
  %yes = arith.cmpi ult, %zero, %one : index
  %e = tensor.empty() : !v"""

SQUARE = "%f = tensor.empty() : !v\n%k = linalg.mul ins(%w, %w : !v, !v) outs(%f : !v) -> !v"
FOLDED = f"%w = arith.constant {LITERAL} : !v\n{SQUARE}"


def function(name, route, source=FOLDED, weight="", visibility=""):
    return f"""func.func {visibility} @{name}({weight}%x: !v, %zero: index) -> !v {{
      {SCALARS}
      {source}
      {route}
      return {"%r" if route else "%k"} : !v
    }}\n"""


def with_host(text, names, weight=False):
    """The host calls each function twice, and writes into what it gets."""
    lines = []
    for n, name in enumerate([*names, *names]):
        lines.append(
            f"""%x{n} = bufferization.alloc_tensor() copy(%ones) : !v
            %w{n} = bufferization.alloc_tensor() copy(%w) : !v
            %y{n} = call @{name}({f"%w{n}, " * weight}%x{n}, %zero)
              : ({"!v, " * weight}!v, index) -> !v
            %z{n} = linalg.add ins(%y{n}, %ones : !v, !v) outs(%y{n} : !v) -> !v
            call @show(%z{n}) : (!v) -> ()"""
        )
    if "module" in text:
        text = f"!v = tensor<{SIZE}xi32>\n" + re.sub(r"^module.*{$|^}$", "", text, flags=re.M)
    return f"""{text}
    func.func @main() {{
      %zero = arith.constant 0 : index
      %ones = arith.constant dense<1> : !v
      %w = arith.constant {LITERAL} : !v
      {chr(10).join(lines)}
      return
    }}"""


def copies(text):
    """How many each function has."""
    parts = re.split(r"func\.func (?:\w+ )?@(\w+)", text)
    return {name: body.count("alloc_tensor") for name, body in zip(parts[1::2], parts[2::2])}


class Escapes(unittest.TestCase):
    ALL = {**ROUTES, **SAFE_ROUTES}

    def check(self, after, expected, again="--prerun"):
        self.assertEqual(run_main(with_host(after, self.ALL)), expected)
        self.assertEqual(prerun_opt(after, again), after)
        found = copies(after)
        self.assertEqual(
            {name: found[name] for name in self.ALL}, {name: +(name in ROUTES) for name in self.ALL}
        )

    def model(self, **options):
        return PRELUDE + "".join(function(*route, **options) for route in self.ALL.items())

    def test_folded_and_exported(self):
        expected = run_main(with_host(self.model(), self.ALL))
        self.check(prerun_opt(self.model(), "--prerun"), expected)
        exported = prerun_opt(self.model(), "--prerun=export=out.safetensors")
        self.assertIn("global_load_const", exported)
        self.check(prerun_opt(exported, "--prerun=parameters=out.safetensors"), expected)

    def test_bound_argument(self):
        model = self.model(source="", weight='%k: !v {prerun.param = "w"}, ')
        expected = run_main(with_host(model, self.ALL, weight=True))
        safetensors.write("w.safetensors", {"w": Tensor.of("i32", W)})
        for flag in "--prerun", "--prerun-split":
            self.check(prerun_opt(model, f"{flag}=parameters=w.safetensors"), expected, flag)
        exported = prerun_opt(model, "--prerun=parameters=w.safetensors export=bound.safetensors")
        self.check(prerun_opt(exported, "--prerun=parameters=bound.safetensors"), expected)

    def test_hoisted(self):
        model = self.model(source=SQUARE, weight="%w: !v {prerun.const}, ")
        hoisted = prerun_opt(model, "--prerun")
        self.assertEqual(hoisted.count("prerun.hoisted"), len(self.ALL))
        before, after = (run_main(with_host(text, self.ALL, True)) for text in (model, hoisted))
        self.assertEqual(after, before)

    def test_callers(self):
        model = PRELUDE
        reader = {"reader": "%r = linalg.add ins(%y, %x : !v, !v) outs(%x : !v) -> !v"}
        for name, route in {**WRITERS, **reader}.items():
            model += function(f"{name}_source", "", visibility="private")
            call = "%k = func.call @{}(%x, %zero) : (!v, index) -> !v"
            model += function(f"{name}_relay", "", call.format(f"{name}_source"), "", "private")
            model += function(name, route, call.format(f"{name}_relay").replace("%k", "%y"))
        after = prerun_opt(model, "--prerun")
        names = [*WRITERS, *reader]
        self.assertEqual(run_main(with_host(after, names)), run_main(with_host(model, names)))
        self.assertEqual(
            {name for name, count in copies(after).items() if count},
            {f"{name}_source" for name in WRITERS},
        )

    def test_who_receives_it(self):
        linalg = f"{FOLDED}\nreturn %k : !v"
        tosa = f"""%w = "tosa.const"() {{values = {LITERAL} : !v}} : () -> !v
            %k = tosa.abs %w : (!v) -> !v
            return %k : !v"""
        interface = "attributes {llvm.emit_c_interface}"
        model = f"""{PRELUDE}
        func.func @no_arguments() -> !v {{ {linalg} }}
        func.func @c_interface() -> !v {interface} {{ {linalg} }}
        func.func private @uncalled(%x: !v) -> !v {{ {linalg} }}
        func.func private @address_taken() -> !v {{ {linalg} }}
        func.func @takes_address() -> (() -> !v) {{
          %f = constant @address_taken : () -> !v
          return %f : () -> !v
        }}
        func.func @was_constant(%x: !v) -> !v {{
          %w = arith.constant {LITERAL} : !v
          return %w : !v
        }}
        func.func @tosa(%x: !v) -> !v {{ {tosa} }}
        func.func @tosa_c_interface(%x: !v) -> !v {interface} {{ {tosa} }}
        func.func @unranked(%x: !v, %c: i1) -> !u {{
          {FOLDED}
          %a = tensor.cast %k : !v to !u
          %b = tensor.cast %x : !v to !u
          %r = arith.select %c, %a, %b : !u
          return %r : !u
        }}
        func.func private @external(!v)
        func.func private @reads(!v {{bufferization.access = "read"}})
        func.func private @for_external(%x: !v) -> !v {{ {linalg} }}
        func.func private @for_reader(%x: !v) -> !v {{ {linalg} }}
        func.func @passes_on(%x: !v) {{
          %a = call @for_external(%x) : (!v) -> !v
          call @external(%a) : (!v) -> ()
          %b = call @for_reader(%x) : (!v) -> !v
          call @reads(%b) : (!v) -> ()
          return
        }}
        func.func @sizes(%x: !v) -> tensor<1xindex> {{
          %c0 = arith.constant 0 : index
          %open = tensor.cast %x : !v to tensor<?xi32>
          %size = tensor.dim %open, %c0 : tensor<?xi32>
          %r = tensor.from_elements %size : tensor<1xindex>
          return %r : tensor<1xindex>
        }}"""
        after = prerun_opt(model, "--prerun")
        self.assertNotIn("prerun", after)
        self.assertEqual(
            {name for name, count in copies(after).items() if count},
            {"c_interface", "address_taken", "tosa_c_interface", "unranked", "for_external"}
            | {"sizes"},
        )


unittest.main()
