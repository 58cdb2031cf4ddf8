# RUN: %python %s
"""A chain stays if it reaches an op that its last bit can change, and goes if it does not."""

import json
import tempfile
from pathlib import Path

from support.tools import prerun_opt

MODEL = """
!t = tensor<2x2xf32>
!i = tensor<2x2xi32>
!b = tensor<2x2xi1>
#all = affine_map<(i, j) -> (i, j)>
func.func private @same(%a: !t) -> !t { return %a : !t }
func.func private @floored(%a: !t) -> !t {
  %0 = math.floor %a : !t
  return %0 : !t
}
func.func private @use(tensor<*xf32>)
func.func @main(%x: !t, %c: i1, %n: index) -> TYPE {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !t
  %zero = arith.constant dense<0.0> : !t
  %half = arith.constant dense<0.5> : !t
  %three = arith.constant dense<3.0> : !t
  %e = tensor.empty() : !t
  %p = linalg.matmul ins(%x, %w : !t, !t) outs(%zero : !t) -> !t
  %y = arith.divf %p, %three : !t loc("link")
  USE
  return %r : TYPE
}
"""
FLOOR = "\n%r = math.floor %v : !t"


def body(lines):
    return f"""%r = linalg.generic {{indexing_maps = [#all, #all, #all],
        iterator_types = ["parallel", "parallel"]}} ins(%y, %zero : !t, !t) outs(%e : !t) {{
      ^bb0(%a: f32, %z: f32, %o: f32):
        {lines}
        linalg.yield %s : f32
    }} -> !t"""


SENSITIVE = [
    *(f"%r = math.{op} %y : !t" for op in ("floor", "ceil", "round", "roundeven", "sqrt", "log")),
    *(f"%r = tosa.{op} %y : (!t) -> !t" for op in ("floor", "ceil", "rsqrt", "reciprocal")),
    "%r = linalg.floor ins(%y : !t) outs(%e : !t) -> !t",
    "%r = arith.remf %y, %half : !t",
    "%r = arith.divf %x, %y : !t",
    "%r = math.powf %y, %half : !t",
    ("%r = arith.fptosi %y : !t to !i", "!i"),
    ("%r = tosa.cast %y : (!t) -> !i", "!i"),
    ("%r = arith.cmpf oge, %y, %half : !t", "!b"),
    ("%r = tosa.argmax %y {axis = 0 : i32} : (!t) -> tensor<2xi32>", "tensor<2xi32>"),
    ("%r = arith.truncf %y : !t to tensor<2x2xf8E4M3FN>", "tensor<2x2xf8E4M3FN>"),
    "%k = arith.cmpf oge, %y, %half : !t\n%r = arith.select %k, %three, %zero : !b, !t",
    "%k = arith.cmpf oge, %y, %half : !t\n%r = arith.select %k, %y, %zero : !b, !t",
    "%k = arith.cmpf oge, %y, %w : !t\n%r = arith.select %k, %y, %zero : !b, !t",
    "%k = arith.cmpf oge, %y, %half : !t\n%r = arith.select %k, %y, %x : !b, !t",
    body(
        "%d = arith.constant 1.0 : f64\n%t = arith.truncf %d : f64 to f32\n"
        "%k = arith.cmpf oge, %a, %t : f32\n%s = arith.select %k, %a, %z : f32"
    ),
    "%large = arith.constant dense<12582912.0> : !t\n%u = arith.maximumf %y, %zero : !t\n"
    "%v = arith.addf %u, %large : !t\n%r = arith.subf %v, %large : !t",
    "%m = memref.alloc() : memref<2x2xf32>\n"
    "bufferization.materialize_in_destination %y in writable %m : (!t, memref<2x2xf32>) -> ()\n"
    "%v = bufferization.to_tensor %m restrict : memref<2x2xf32> to !t" + FLOOR,
    body("%k = arith.fptoui %a : f32 to i8\n%s = arith.uitofp %k : i8 to f32"),
    "%v = arith.maximumf %y, %zero : !t" + FLOOR,
    "%v = arith.addf %y, %x : !t" + FLOOR,
    "%v = linalg.transpose ins(%y : !t) outs(%e : !t) permutation = [1, 0]" + FLOOR,
    "%v = call @same(%y) : (!t) -> !t" + FLOOR,
    "%r = call @floored(%y) : (!t) -> !t",
    "%v = scf.if %c -> !t { scf.yield %y : !t } else { scf.yield %x : !t }" + FLOOR,
    "cf.br ^next(%y : !t)\n^next(%v: !t):" + FLOOR,
    "%r = scf.for %i = %n to %n step %n iter_args(%v = %y) -> !t {\n"
    "%f = math.floor %v : !t\nscf.yield %f : !t }",
]
SMOOTH = [
    "%r = arith.maximumf %y, %zero : !t",
    "%r = arith.divf %y, %x : !t",
    "%r = math.powf %y, %three : !t",
    ("%r = arith.truncf %y : !t to tensor<2x2xf16>", "tensor<2x2xf16>"),
    body("%k = arith.cmpf ugt, %a, %z : f32\n%s = arith.select %k, %a, %z : f32"),
    "%k = tosa.greater_equal %y, %zero : (!t, !t) -> !b\n%v = arith.mulf %y, %half : !t\n"
    "%r = tosa.select %k, %y, %v : (!b, !t, !t) -> !t",
    "%k = arith.cmpf oge, %y, %w : !t\n%r = arith.select %k, %w, %y : !b, !t",
    "%k = arith.cmpf oge, %y, %zero : !t\n%v = arith.mulf %y, %w : !t\n"
    "%r = arith.select %k, %y, %v : !b, !t",
    body(
        "%one = arith.constant 1.0 : f32\n%u = math.exp %a : f32\n%v = arith.subf %u, %one : f32\n"
        "%k = arith.cmpf ugt, %a, %z : f32\n%s = arith.select %k, %a, %v : f32"
    ),
    "%far = arith.constant dense<20.0> : !t\n%k = arith.cmpf ogt, %y, %far : !t\n"
    "%u = math.exp %y : !t\n%v = math.log1p %u : !t\n%r = arith.select %k, %y, %v : !b, !t",
    body(
        "%two = arith.constant 2 : i64\n%t = arith.sitofp %two : i64 to f32\n"
        "%s = math.powf %a, %t : f32"
    ),
    """%places = arith.constant dense<0> : !i
    %r, %unused = linalg.generic {indexing_maps = [#all, #all, #all],
        iterator_types = ["parallel", "parallel"]} ins(%y : !t) outs(%zero, %places : !t, !i) {
      ^bb0(%a: f32, %most: f32, %place: i32):
        %one = arith.constant 1 : i32
        %s = arith.maximumf %a, %most : f32
        %k = arith.cmpf ogt, %a, %most : f32
        %next = arith.select %k, %one, %place : i32
        linalg.yield %s, %next : f32, i32
    } -> (!t, !i)""",
    "%v = math.exp %y : !t\n%r = arith.divf %x, %v : !t",
    "%v = linalg.matmul ins(%y, %x : !t, !t) outs(%zero : !t) -> !t" + FLOOR,
    "%u = tensor.cast %y : !t to tensor<*xf32>\ncall @use(%u) : (tensor<*xf32>) -> ()\n"
    "%r = math.floor %x : !t",
]


def outcome(case):
    use, type = (case, "!t") if isinstance(case, str) else case
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        text = MODEL.replace("USE", use).replace("TYPE", type)
        prerun_opt(text, f"--prerun-absorb=report={report}")
        (link,) = (op for op in json.loads(report.read_text())["ops"] if "link" in op["location"])
    return link["outcome"], link.get("reason")


for case in SENSITIVE:
    assert outcome(case) == ("stayed", "sensitive"), case
for case in SMOOTH:
    assert outcome(case) == ("absorbed", None), case
