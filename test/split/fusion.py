# RUN: %python %s
"""A permutation that the growth rule refuses is fused into its consumers, with the same bits."""

import json
import math
import random
import re
import tempfile
import unittest
import zlib
from pathlib import Path

import numpy as np

from support.compare import differences
from support.generic_form import Module, arguments_of
from support.oracle import Call, run_calls
from support.tensors import DYNAMIC, Tensor, Type
from support.tools import prerun_opt
from support.weight_work import weight_only_ops


def numbers(type, seed):
    parsed = Type.parse(type)
    shape = [3 if extent == DYNAMIC else extent for extent in parsed.extents]
    scale = 100 if parsed.element.is_integer else 1
    values = np.random.default_rng(seed).uniform(-scale, scale, shape)
    return Tensor.of(parsed.element, values.astype(int) if parsed.element.is_integer else values)


class Function:
    """A value is its name and its type without `tensor<>`."""

    def __init__(self):
        self.lines, self.arguments, self.weights = [], [], []

    def op(self, text, type):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}", type

    def input(self, type):
        self.arguments.append((f"%x{len(self.arguments)}", type))
        return self.arguments[-1]

    def tied(self, type="24x16xf32"):
        """The function returns it too."""
        self.weights.append((f"%w{len(self.weights)}", type))
        return self.weights[-1]

    def empty(self, type):
        sizes = []
        if "?" in type:
            zero, _ = self.op("arith.constant 0 : index", None)
            x, own = next(x for x in self.arguments if x[1].startswith("?"))
            sizes = [self.op(f"tensor.dim {x}, {zero} : tensor<{own}>", None)[0]] * type.count("?")
        return self.op(f"tensor.empty({', '.join(sizes)}) : tensor<{type}>", type)

    def linalg(self, name, inputs, out, rest=None):
        out = self.input(out) if isinstance(out, str) else out
        rest = rest or f"-> tensor<{out[1]}>"
        return self.op(f"linalg.{name} ins({listed(inputs)}) outs({listed([out])}) {rest}", out[1])

    def generic(self, loops, maps, inputs, out, body):
        kinds = ["parallel" if loop in maps[-1] else "reduction" for loop in loops]
        head = f"generic {{{indexing(loops, maps)}, iterator_types = {json.dumps(kinds)}}}"
        names = "abc"[: len(inputs)] + "o"
        arguments = ", ".join(f"%{n}: {element(v[1])}" for n, v in zip(names, [*inputs, out]))
        text = f"ins({listed(inputs)})" if inputs else ""
        region = f"{{ ^bb0({arguments}): {body} }} -> tensor<{out[1]}>"
        return self.op(f"linalg.{head} {text} outs({listed([out])}) {region}", out[1])

    def transposed(self, value, order=(1, 0)):
        out = self.empty(permuted(value[1], order))
        return self.linalg("transpose", [value], out, f"permutation = {list(order)}")

    def broadcast(self, value, batch):
        return self.linalg(
            "broadcast", [value], self.empty(f"{batch}x{value[1]}"), "dimensions = [0]"
        )

    def cast(self, name, value, type):
        return self.op(f"{name} {listed([value])} to tensor<{type}>", type)

    def collapsed(self, value, groups, type):
        name, own = value
        return self.op(
            f"tensor.collapse_shape {name} {groups} : tensor<{own}> into tensor<{type}>", type
        )

    def tosa(self, name, operands, type, attributes=""):
        names = ", ".join(name for name, _ in operands)
        types = ", ".join(own if "!" in own else f"tensor<{own}>" for _, own in operands)
        return self.op(f"tosa.{name} {names} {attributes} : ({types}) -> tensor<{type}>", type)

    def tosa_transposed(self, value, order=(1, 0)):
        perms = f"{{perms = array<i32: {str(list(order))[1:-1]}>}}"
        return self.tosa("transpose", [value], permuted(value[1], order), perms)

    def shape(self, extents):
        type = f"!tosa.shape<{len(extents)}>"
        values = f"dense<{extents}> : tensor<{len(extents)}xindex>"
        return self.op(f"tosa.const_shape {{values = {values}}} : () -> {type}", type)

    def batch_of_one(self, value):
        extents = [1, *map(int, value[1].split("x")[:-1])]
        return self.tosa("reshape", [value, self.shape(extents)], f"1x{value[1]}")

    def tosa_matmul(self, a, b, type, zero_points=("0.0", "0.0")):
        own = f"1x{element(a[1])}"
        constant = '"tosa.const"() <{{values = dense<{0}> : tensor<{1}>}}> : () -> tensor<{1}>'
        points = [self.op(constant.format(point, own), own) for point in zero_points]
        return self.tosa("matmul", [a, b, *points], type)

    def text(self, name, results, at_run_time=False):
        arguments = [listed([x]) for x in self.arguments]
        lines = []
        for weight, type in self.weights:
            if at_run_time:
                arguments.append(f"{weight}: tensor<{type}> {{prerun.const}}")
            else:
                values = numbers(f"tensor<{type}>", zlib.crc32((name + weight).encode())).dense()
                lines.append(f"{weight} = arith.constant {values} : tensor<{type}>")
        results = [*results, *self.weights]
        types = ", ".join(f"tensor<{type}>" for _, type in results)
        body = "\n".join([*lines, *self.lines, f"return {listed(results)}"])
        return f"func.func @{name}({', '.join(arguments)}) -> ({types}) {{\n{body}\n}}\n"


def listed(values):
    types = ", ".join(f"tensor<{type}>" for _, type in values)
    return f"{', '.join(name for name, _ in values)} : {types}"


def element(type):
    return type.split("x")[-1]


def permuted(type, order):
    return "x".join([*(type.split("x")[d] for d in order), element(type)])


def indexing(loops, maps):
    texts = (f"affine_map<({', '.join(loops)}) -> ({', '.join(map)})>" for map in maps)
    return f"indexing_maps = [{', '.join(texts)}]"


CASES = {}


def case(*consumers, left=()):
    """Gives the linalg ops and TOSA matmuls that remain, and the weight-only ops among all."""
    return lambda build: CASES.update({build.__name__: (build, list(consumers), list(left))})


def head(f, weight):
    return f.linalg("matmul", [f.input("2x16xf32"), weight], "2x24xf32")


def tosa_head(f, weight, rows="2"):
    x = f.input(f"1x{rows}x16x{element(weight[1])}")
    return f.tosa_matmul(x, f.batch_of_one(weight), f"1x{rows}x24xf32")


@case("matmul")
def matmul(f):
    return [head(f, f.transposed(f.tied()))]


@case("matmul")
def first_factor(f):
    return [f.linalg("matmul", [f.transposed(f.tied()), f.input("24x2xf32")], "16x2xf32")]


@case("matmul", "matmul")
def two_consumers(f):
    weight = f.transposed(f.tied())
    return [head(f, weight), head(f, weight)]


@case("contract")
def both_factors(f):
    a, b = f.transposed(f.tied("16x8xf32")), f.broadcast(f.transposed(f.tied()), 2)
    types = "tensor<8x16xf32> into tensor<2x4x16xf32>"
    text = f"tensor.expand_shape {a[0]} [[0, 1], [2]] output_shape [2, 4, 16] : {types}"
    a = f.op(text, "2x4x16xf32")
    return [f.linalg("batch_matmul", [a, b], "2x4x24xf32")]


@case("contract", "contract")
def vectors(f):
    weight = f.transposed(f.tied())
    return [
        f.linalg("matvec", [weight, f.input("24xf32")], "16xf32"),
        f.linalg("vecmat", [f.input("16xf32"), weight], "24xf32"),
    ]


@case("batch_matmul", "batch_matmul")
def batches(f):
    weights = {n: f.transposed(f.tied(f"{n}x24x16xf32"), (0, 2, 1)) for n in (1, 2)}
    return [
        f.linalg("batch_matmul", [f.input(f"{n}x2x16xf32"), weight], f"{n}x2x24xf32")
        for n, weight in weights.items()
    ]


@case("contract")
def dynamic_batch(f):
    x = f.input("?x?x16xbf16")
    weight = f.broadcast(f.transposed(f.tied("24x16xbf16")), "?")
    return [f.linalg("batch_matmul", [x, weight], "?x?x24xf32")]


@case("contract")
def batch_of_two_dimensions(f):
    x = f.input("?x2x16xf32")
    weight = f.broadcast(f.broadcast(f.transposed(f.tied()), 1), "?")
    weight = f.collapsed(weight, [[0, 1], [2], [3]], "?x16x24xf32")
    return [f.linalg("batch_matmul", [x, weight], "?x2x24xf32")]


@case("generic")
def sum_over_a_broadcast(f):
    weight = f.broadcast(f.transposed(f.tied()), 2)
    return [f.linalg("batch_reduce_matmul", [f.input("2x2x16xf32"), weight], "2x24xf32")]


@case("matmul")
def joined_heads(f):
    weight = f.transposed(f.tied("24x2x8xf32"), (1, 2, 0))
    return [head(f, f.collapsed(weight, [[0, 1], [2]], "16x24xf32"))]


@case("matmul", "matmul")
def widened(f):
    before = f.transposed(f.cast("arith.extf", f.tied("24x16xbf16"), "24x16xf32"))
    body = "%r = arith.extf %a : f16 to f32 linalg.yield %r : f32"
    narrow = f.transposed(f.tied("24x16xf16"))
    after = f.generic("ij", ["ij", "ij"], [narrow], f.empty("16x24xf32"), body)
    return [head(f, before), head(f, after)]


@case("generic", "contract")
def unsigned(f):
    weight = f.transposed(f.tied("24x16xi8"))
    wide = f.cast("arith.extui", weight, "16x24xi32")
    name = "matmul {cast = #linalg.type_fn<cast_unsigned>}"
    batch = f.broadcast(weight, 2)
    return [
        f.linalg("matmul", [f.input("2x16xi32"), wide], "2x24xi32"),
        f.linalg(f"batch_{name}", [f.input("2x2x16xi8"), batch], "2x2x24xi32"),
    ]


@case("matmul", "matmul", "matmul", "matmul")
def other_spellings(f):
    copy = "linalg.yield %a : f32"
    picked = f.tied()
    pick = f"""%i = linalg.index 0 : index %j = linalg.index 1 : index
        %e = tensor.extract {picked[0]}[%j, %i] : tensor<24x16xf32> linalg.yield %e : f32"""
    weights = [
        f.generic("ij", ["ji", "ij"], [f.tied()], f.empty("16x24xf32"), copy),
        f.generic("ij", ["ij", "ji"], [f.tied()], f.empty("16x24xf32"), copy),
        f.generic("ij", ["ij"], [], f.empty("16x24xf32"), pick),
        f.tosa("cast", [f.tosa_transposed(f.tied("24x16xf16"))], "16x24xf32"),
    ]
    return [head(f, weight) for weight in weights]


@case("generic", "generic", "generic")
def other_consumers(f):
    weight = f.transposed(f.tied("6x3x2x2xf32"), (2, 3, 1, 0))
    square = f.transposed(f.tied("8x8xf32"))
    body = "%r = arith.subf %a, %b : f32 linalg.yield %r : f32"
    return [
        f.linalg("conv_2d_nhwc_hwcf", [f.input("1x4x4x3xf32"), weight], "1x3x3x6xf32"),
        f.linalg("div", [f.input("8x8xf32"), square], f.empty("8x8xf32")),
        f.generic("ij", ["ij", "ij", "ij"], [square, f.input("8x8xf32")], f.empty("8x8xf32"), body),
    ]


@case("generic", "matmul", left=["linalg.generic"])
def constant_consumer(f):
    body = "%r = math.absf %a : f32 linalg.yield %r : f32"
    weight = f.transposed(f.tied())
    return [head(f, f.generic("ij", ["ij", "ij"], [weight], f.empty("16x24xf32"), body))]


@case("transpose", "matmul", left=["linalg.transpose"])
def needed_anyway(f):
    weight = f.transposed(f.tied())
    return [head(f, weight), weight]


@case("transpose", "matmul", left=["linalg.transpose"])
def no_strides_for_the_reshape(f):
    weight = f.transposed(f.tied("24x2x8xf32"), (2, 1, 0))
    return [head(f, f.collapsed(weight, [[0, 1], [2]], "16x24xf32"))]


@case("transpose", "matmul", left=["linalg.transpose"])
def only_the_nearer_transpose(f):
    weight = f.transposed(f.tied("4x6x16xf32"), (1, 0, 2))
    return [head(f, f.transposed(f.collapsed(weight, [[0, 1], [2]], "24x16xf32")))]


@case("matmul")
def long_chain(f):
    weight = f.tied()
    for _ in range(21):
        weight = f.transposed(weight)
    return [head(f, weight)]


@case("tosa.matmul", "tosa.matmul", "tosa.matmul")
def tosa(f):
    return [
        tosa_head(f, f.tosa_transposed(f.tied())),
        tosa_head(f, f.tosa_transposed(f.tied()), "?"),
        tosa_head(f, f.tosa_transposed(f.tied("24x16xbf16")), "1"),
    ]


@case("tosa.matmul", "tosa.matmul")
def tosa_zero_points(f):
    weight = f.tosa_transposed(f.tied("2x24x32xi8"), (0, 2, 1))
    return [
        f.tosa_matmul(f.input("2x2x32xi8"), weight, "2x2x24xi32", (3, -7)),
        f.tosa_matmul(weight, f.input("2x24x2xi8"), "2x32x2xi32", (-5, 9)),
    ]


@case("tosa.matmul", "tosa.matmul")
def tosa_tiled(f):
    weight = f.batch_of_one(f.tosa_transposed(f.tied("24x32xf32")))
    weight = f.tosa("tile", [weight, f.shape([2, 1, 1])], "2x32x24xf32")
    return [
        f.tosa_matmul(f.input("2x?x32xf32"), weight, "2x?x24xf32"),
        f.tosa_matmul(weight, f.input("2x24x2xf32"), "2x32x2xf32"),
    ]


@case("tosa.matmul", left=["tosa.cast"])
def tosa_cast(f):
    return [tosa_head(f, f.tosa("cast", [f.tosa_transposed(f.tied("24x16xbf16"))], "16x24xf32"))]


@case("tosa.matmul", "tosa.matmul")
def tosa_casts_on_both_factors(f):
    x = f.batch_of_one(f.tosa("cast", [f.input("2x16xbf16")], "2x16xf32"))
    before = f.tosa_transposed(f.tosa("cast", [f.tied("24x16xbf16")], "24x16xf32"))
    after = f.tosa("cast", [f.tosa_transposed(f.tied("24x16xbf16"))], "16x24xf32")
    return [f.tosa_matmul(x, f.batch_of_one(w), "1x2x24xf32") for w in (before, after)]


@case("tosa.matmul", left=["tosa.transpose"])
def tosa_many_rows(f):
    return [tosa_head(f, f.tosa_transposed(f.tied()), "10")]


def random_chain(f, choose):
    """Transposes, reshapes, broadcasts and a cast in any order, into an elementwise op."""
    value = f.tied(choose.choice(["6x4xf16", "2x3x4xf16", "4x1x4xf16", "24xf16"]))
    for _ in range(choose.randint(2, 6)):
        extents = [int(extent) for extent in value[1].split("x")[:-1]]
        kind = choose.choice(["transpose", "transpose", "reshape", "broadcast", "cast"])
        if kind == "transpose":
            order = choose.sample(range(len(extents)), len(extents))
            value = choose.choice([f.transposed, f.tosa_transposed])(value, order)
        elif kind == "reshape":
            left, shape = math.prod(extents), []
            for _ in range(choose.randint(0, 3)):
                shape.append(choose.choice([n for n in (1, 2, 3, 4, 6) if left % n == 0]))
                left //= shape[-1]
            shape.insert(choose.randint(0, len(shape)), left)
            type = "x".join([*map(str, shape), element(value[1])])
            value = f.tosa("reshape", [value, f.shape(shape)], type)
        elif kind == "broadcast" and len(extents) < 5:
            value = f.broadcast(value, choose.randint(1, 3))
        elif element(value[1]) == "f16":
            value = f.cast("arith.extf", value, value[1].replace("f16", "f32"))
    return [f.linalg("sub", [f.input(value[1]), value], f.empty(value[1]))]


def module(names, at_run_time=False):
    functions = {name: Function() for name in names}
    return "".join(f.text(name, CASES[name][0](f), at_run_time) for name, f in functions.items())


def outcomes(text, options):
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        prerun_opt(text, f"--prerun={options} report={file.name}")
        entries = json.loads(Path(file.name).read_text())["ops"]
    return [(entry["op"], entry["outcome"]) for entry in entries]


class Fusion(unittest.TestCase):
    def run_exactly(self, text, pipeline):
        result = prerun_opt(text, pipeline)
        self.assertEqual(prerun_opt(result, pipeline), result)
        before, after = Module.parse(text), Module.parse(result)
        calls = [
            Call(name, [numbers(x.type, n) for n, x in enumerate(arguments_of(function))])
            for name, function in before.functions.items()
        ]
        for call, wanted, got in zip(calls, run_calls(before, calls), run_calls(after, calls)):
            self.assertEqual(differences(wanted, got), [], call.function)
        return after

    def check(self, names, pipeline, at_run_time=False):
        after = self.run_exactly(module(names, at_run_time), pipeline)
        for name in names:
            with self.subTest(name):
                _, consumers, left = CASES[name]
                ops = [op.name for op in after.functions[name].blocks[0].ops]
                found = [op for op in ops if re.match("linalg|tosa.matmul", op)]
                self.assertEqual([op.removeprefix("linalg.") for op in found], consumers)
                self.assertEqual([op.name for op in weight_only_ops(after, [name])["other"]], left)
                if name.startswith("tosa"):
                    self.assertEqual([op for op in ops if op.startswith("tensor.")], [])

    def test_random_chains(self):
        choose, functions = random.Random(0), [Function() for _ in range(60)]
        text = "".join(f.text(f"f{n}", random_chain(f, choose)) for n, f in enumerate(functions))
        self.run_exactly(text, "--prerun=max-growth=0")
        self.run_exactly(text, "--prerun=max-growth=60")
        self.assertGreater(outcomes(text, "max-growth=0").count(("tosa.transpose", "fused")), 10)

    def test_weights_in_the_module(self):
        self.check(CASES, "--prerun=max-growth=0 exact=true")

    def test_weights_that_come_at_run_time(self):
        self.check(CASES, "--prerun=max-growth=0", at_run_time=True)

    def test_split_alone_fuses(self):
        self.check(["matmul", "tosa"], "--prerun-split=max-growth=0")

    def test_the_report_lists_the_copies_that_went(self):
        self.assertEqual(
            outcomes(module(["dynamic_batch"]), "max-growth=0"),
            [("linalg.transpose", "fused"), ("linalg.broadcast", "fused")],
        )

    def test_a_reader_that_is_folded_does_not_keep_the_permutation(self):
        f = Function()
        weight = f.transposed(f.tied())
        sums = f.tosa("reduce_sum", [weight], "1x24xf32", "{axis = 0 : i32}")
        found = outcomes(f.text("main", [head(f, weight), sums]), "max-growth=128")
        self.assertIn(("linalg.transpose", "fused"), found)
        self.assertNotIn("stayed", [outcome for _, outcome in found])

    def test_what_fits_the_budget_is_still_stored(self):
        for at_run_time, outcome in (False, "folded"), (True, "hoisted"):
            text = module(["matmul"], at_run_time)
            self.assertEqual(outcomes(text, ""), [("linalg.transpose", outcome)])


unittest.main()
