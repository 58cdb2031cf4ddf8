# RUN: %python %s
"""Low-rank adapters are merged into their layer's weights, in the forms that PEFT exports."""

import unittest
from dataclasses import dataclass

import numpy as np

from support.builder import INDEX, Builder, tensor
from support.compare import differences
from support.oracle import Call, run_calls
from support.rewrites import rewrite
from support.tensors import DYNAMIC, Tensor

TOKENS, DEPTH, WIDTH = 12, 32, 24
random = np.random.default_rng(0)


@dataclass
class Layer:
    """y = x * W + b, and then y + s * (x * A) * B for each rank."""

    # linalg, batched (with the weight broadcast to a dynamic batch), arith or tosa.
    style: str = "linalg"
    ranks: tuple = (4,)
    # False for GPT-2's Conv1D, which holds its weight as the matmul reads it.
    is_transposed: bool = True
    element: str = "f32"
    # In half precision: whether the base's sums are that narrow too.
    has_narrow_sums: bool = False
    up_size: float = 0.1
    # What else happens: see `spell`.
    twist: str = ""
    # The inputs: normal, or with a mean, or one_hot.
    kind: str = "normal"

    def inputs(self, shape):
        if self.kind == "one_hot":
            return np.eye(DEPTH)[random.integers(DEPTH, size=shape[:-1])]
        return random.normal(30 * (self.kind == "mean"), 1, shape)

    def spell(self, name):
        b = self.b = Builder()
        self.is_tosa, self.matrices = self.style == "tosa", []
        self.batch = DYNAMIC if self.style == "batched" else 2
        with b.region([tensor("f32", self.batch, TOKENS // 2, DEPTH)]) as body:
            (x,) = body.arguments
            self.sizes = []
            if self.batch == DYNAMIC:
                self.sizes = [b.op("tensor.dim", x, b.index(0), to=INDEX)]
            x = self.cast(x, self.element)
            sums = self.element if self.has_narrow_sums else "f32"
            y = self.linear(self.cast(x, sums), WIDTH, self.element, 0.3, self.is_transposed)
            extra = {"base_is_read": [y], "tied": [self.weight]}.get(self.twist, [])
            y = self.cast(y, self.element) if self.twist == "late_bias" else y
            y = self.cast(self.cast(self.binary("add", y, self.term(y, 0.5)), self.element), "f32")
            base = y
            for rank in self.ranks:
                source = self.cast(x, "f32")
                if self.twist == "other_input":
                    source = self.binary("mul", source, source)
                if self.twist == "other_rows":
                    swapped = b.transpose(source, [1, 0, 2])
                    flat = b.collapse(swapped, [[0, 1], [2]], (TOKENS, DEPTH))
                    source = b.expand(flat, [[0, 1], [2]], source.shape)
                low = self.linear(source, rank, "f32", 0.2, True)
                if self.twist == "onto_base":
                    low = self.binary("mul", low, self.term(low, 1.5))
                    y = self.linear(low, WIDTH, "f32", self.up_size, True, y)
                    continue
                start = self.term(y, 0.25) if self.twist == "own_bias" else None
                update = self.linear(low, WIDTH, "f32", self.up_size, True, start)
                if self.twist == "scale_per_channel":
                    scales = b.exactly(tensor("f32", WIDTH), random.uniform(1, 2, WIDTH))
                    update = self.binary(
                        "mul", update, b.broadcast(scales, b.empty(y.type), [0, 1])
                    )
                update = self.binary("mul", update, self.term(update, 1.5))
                y = update if self.twist == "summed" and y is base else self.combine(y, update)
            if self.twist == "summed":
                y = self.binary("sub", base, y)
            if self.twist == "base_last":
                y = self.linear(x, WIDTH, "f32", 0.3, True, y)
            if self.twist != "wide_result":
                y = self.cast(y, self.element)
            if self.twist == "floor":
                y = b.op("math.floor", y)
        return body.function(name, [y, *extra])

    def combine(self, y, update):
        b, maps = self.b, [[0, 1, 2]] * 2
        if self.twist == "into_base":
            return b.generic([update], y, maps, lambda u, y: b.op("arith.addf", y, u))
        if self.twist == "into_update":
            return b.generic([y], update, maps, lambda y, u: b.op("arith.subf", y, u))
        if self.twist == "negated":
            update = self.each("arith.negf", [update], update.type)
        if self.twist == "base_subtracted":
            return self.binary("sub", update, y)
        if self.twist == "base_last":
            return update
        return self.binary("sub" if self.twist == "subtracted" else "add", y, update)

    def constant(self, type, numbers):
        return self.b.exactly(type, numbers, "tosa.const" if self.is_tosa else "arith.constant")

    def term(self, like, number):
        if self.is_tosa:
            return self.constant(like.type_with(1, 1, 1), number)
        return self.b.filled(like.type, number, self.sizes)

    def each(self, op, operands, type):
        b, loops = self.b, list(range(len(type.shape)))
        if self.style == "arith":
            return b.op(op, *operands, to=type)
        empty = b.empty(type, self.sizes * (DYNAMIC in type.shape))
        maps = [loops] * (len(operands) + 1)
        return b.generic(operands, empty, maps, lambda *x: b.op(op, *x[:-1], to=type.element))

    def cast(self, x, element):
        type = tensor(element, *x.shape)
        if type == x.type:
            return x
        if self.is_tosa:
            return self.b.op("tosa.cast", x, to=type)
        return self.each("arith.extf" if element == "f32" else "arith.truncf", [x], type)

    def binary(self, name, x, y):
        if self.is_tosa:
            return self.b.tosa_binary(name, x, y)
        if self.twist == "named":
            return self.b.linalg(name, [x, y], self.b.empty(x.type))
        return self.each(f"arith.{name}f", [x, y], x.type)

    def linear(self, x, width, element, size, is_transposed, start=None):
        b, depth, shape = self.b, x.shape[-1], (*x.shape[:-1], width)
        numbers = random.normal(0, 1, (depth, width)) * size
        numbers -= numbers.mean(0) * (self.twist == "centred")
        numbers = Tensor.of(element, numbers).numbers
        self.matrices.append(numbers.astype(np.float64))
        numbers = numbers.T if is_transposed else numbers
        w = self.weight = self.constant(tensor(element, *numbers.shape), numbers)
        if is_transposed:
            w = (b.tosa_transpose if self.is_tosa else b.transpose)(w, [1, 0])
        if self.twist != "matmul_widens":
            w = self.cast(w, str(x.type.element))
        if self.is_tosa:
            factors = b.tosa_reshape(x, (1, TOKENS, depth)), b.tosa_reshape(w, (1, depth, width))
            return b.tosa_reshape(b.tosa_product("matmul", factors, (1, TOKENS, width)), shape)
        if self.style == "batched":
            w = b.broadcast(w, b.empty(w.type_with(DYNAMIC, depth, width), self.sizes), [0])
            start = start or b.filled(x.type_with(*shape), 0, self.sizes)
            return b.linalg("batch_matmul", [x, w], start)
        rows = b.collapse(x, [[0, 1], [2]], (TOKENS, depth))
        start = start and b.collapse(start, [[0, 1], [2]], (TOKENS, width))
        y = b.linalg("matmul", [rows, w], start or b.filled(x.type_with(TOKENS, width), 0))
        return b.expand(y, [[0, 1], [2]], shape)

    def error(self, x, y):
        """Against exact arithmetic, as a root mean square."""
        weight, *rest = self.matrices
        merged = weight + sum(1.5 * a @ b for a, b in zip(rest[::2], rest[1::2]))
        return np.sqrt(((y.numbers - (x.numbers.astype(np.float64) @ merged + 0.5)) ** 2).mean())


def run(layers, options=""):
    """Gives the rewrite, and for each layer its input, its answers and the matmuls left."""
    result = rewrite("".join(layer.spell(f"f{n}") for n, layer in enumerate(layers)), options)
    inputs = [Tensor.of("f32", each.inputs((2, TOKENS // 2, DEPTH))) for each in layers]
    calls = [Call(f"f{n}", [x]) for n, x in enumerate(inputs)]
    counts = [
        sum("matmul" in op or "contract" in op for op in result.op_names(call.function))
        for call in calls
    ]
    answers = (run_calls(module, calls) for module in (result.before, result.after))
    return result, list(zip(layers, inputs, *answers, counts))


class Adapters(unittest.TestCase):
    def check_stays(self, layers, reasons, options=""):
        result, rows = run(layers, options)
        for layer, _, before, after, count in rows:
            self.assertEqual(count, 3, layer)
            # The scale still goes into B, which may move a last digit.
            tolerance = 1e-6 if layer.element == "f32" else 2**-7
            self.assertEqual(differences(before, after, tolerance=tolerance), [], layer)
        self.assertLessEqual(set(reasons), set(result.reasons("stayed")))

    def test_in_f32(self):
        layers = [
            Layer(style, ranks, is_transposed)
            for style in ("linalg", "batched", "arith", "tosa")
            for ranks, is_transposed in (((4,), True), ((1, 8, 2), False))
        ]
        layers += [Layer(twist="named"), Layer(twist="scale_per_channel"), Layer(up_size=0)]
        twists = "subtracted", "base_subtracted", "negated", "into_base", "into_update", "own_bias"
        layers += [Layer(ranks=(4, 2), twist=twist) for twist in (*twists, "onto_base", "summed")]
        layers += [Layer("batched", twist=twist) for twist in ("onto_base", "base_last")]
        layers += [Layer("tosa", twist="subtracted"), Layer(twist="base_last")]
        result, rows = run(layers, "max-growth=0")
        for n, (layer, _, before, after, count) in enumerate(rows):
            self.assertEqual(count, 1, layer)
            self.assertEqual(differences(before, after, tolerance=1e-6), [], layer)
            if layer.style == "tosa":
                dialects = {op.split(".")[0] for op in result.op_names(f"f{n}")}
                self.assertEqual(dialects, {"func", "tosa"})

    def test_half_precision_is_merged_into_f32_weights_where_those_may_be_stored(self):
        layers = [
            Layer(style, ranks, element=element, twist=twist)
            for style, twist in (("linalg", ""), ("tosa", ""), ("linalg", "matmul_widens"))
            for element, ranks in (("bf16", (4,)), ("f16", (4, 2)))
        ]
        for layer, x, (before,), (after,), count in run(layers, "max-growth=inf")[1]:
            self.assertEqual(count, 1, layer)
            self.assertLessEqual(layer.error(x, after), 1.1 * layer.error(x, before), layer)

    def test_half_precision_weights_keep_their_type(self):
        layers = [
            Layer(style, ranks, element=element, twist=twist, kind=kind)
            for style, twist in (("linalg", ""), ("tosa", ""), ("batched", "matmul_widens"))
            for element, ranks, kind in (("bf16", (4,), "one_hot"), ("f16", (4, 2), "mean"))
        ]
        layers += [Layer(element="bf16", twist="late_bias", is_transposed=False)]
        layers += [Layer(element="bf16", up_size=0)]
        layers += [Layer(element="bf16", twist="centred", kind="mean")]
        for layer, x, (before,), (after,), count in run(layers, "max-growth=0")[1]:
            self.assertEqual(count, 1, layer)
            self.assertLessEqual(layer.error(x, after), 2 * layer.error(x, before), layer)

    def test_what_would_lose_digits_stays(self):
        layers = [Layer(element="bf16", twist="wide_result")]
        layers += [Layer(up_size=1e-8), Layer(element="bf16", up_size=1e-4)]
        layers += [Layer(element=element, has_narrow_sums=True) for element in ("bf16", "f16")]
        self.check_stays(layers, ["precision"], "max-growth=0")

    def test_other_reasons(self):
        layers = [Layer(twist=twist) for twist in ("base_is_read", "tied", "floor")]
        layers += [Layer(up_size=1e30), Layer(twist="other_input"), Layer(twist="other_rows")]
        layers += [Layer("tosa", twist="base_subtracted")]
        reasons = "other-user", "max-growth", "sensitive", "range", "unsupported-op"
        self.check_stays(layers, reasons, "max-growth=0")

    def test_an_extent_that_the_adapter_gave_comes_from_the_input(self):
        b = Builder()

        def linear(x, width):
            numbers = random.normal(0, 1, (1, x.shape[-1], width))
            w = b.exactly(tensor("f32", *numbers.shape), numbers, "tosa.const")
            return b.tosa_product("matmul", [x, w], (1, DYNAMIC, width))

        def unflatten(y):
            flat = b.collapse(y, [[0, 1], [2]], (DYNAMIC, WIDTH))
            rows = b.op("tensor.dim", flat, b.index(0), to=INDEX)
            return b.expand(flat, [[0, 1], [2]], (2, b.op("arith.divsi", rows, b.index(2)), WIDTH))

        with b.region([tensor("f32", 1, DYNAMIC, DEPTH)]) as body:
            (x,) = body.arguments
            y = b.op(
                "tosa.add", unflatten(linear(x, WIDTH)), unflatten(linear(linear(x, 4), WIDTH))
            )
        result = rewrite(body.function("main", [y]))
        self.assertEqual(result.op_names("main").count("tosa.matmul"), 1)
        calls = [Call("main", [Tensor.of("f32", random.normal(0, 1, (1, TOKENS, DEPTH)))])]
        (before,), (after,) = (run_calls(each, calls) for each in (result.before, result.after))
        self.assertEqual(differences(before, after, tolerance=1e-6), [])

    def test_exact(self):
        _, [(_, _, before, after, count)] = run([Layer()], "exact=true")
        self.assertEqual((count, differences(before, after)), (3, []))


unittest.main()
