"""Seeded random StableHLO programs. @main has no arguments, and returns the result of every op."""

import random
from typing import NamedTuple

import ml_dtypes
import numpy as np

FLOATS = {
    "f64": np.float64,
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
}
COMPLEX = {"complex<f32>": np.complex64, "complex<f64>": np.complex128}
SIGNED = ["i4", "i8", "i16", "i32", "i64"]
UNSIGNED = ["u" + name for name in SIGNED]
INTEGERS = SIGNED + UNSIGNED
INEXACT = [*FLOATS, *COMPLEX]
REAL = ["i1", *INTEGERS, *FLOATS]
ALL = [*REAL, *COMPLEX]
INDICES = ["i8", "i32", "i64", "ui8", "ui32", "ui64"]

ELEMENTWISE = [
    ("add maximum minimum multiply", 2, ALL),
    ("subtract divide power", 2, INTEGERS + INEXACT),
    ("remainder", 2, INTEGERS + [*FLOATS]),
    ("and or xor", 2, ["i1", *INTEGERS]),
    ("shift_left shift_right_arithmetic shift_right_logical", 2, INTEGERS),
    ("atan2", 2, [*FLOATS]),
    ("clamp", 3, ALL),
    ("not", 1, ["i1", *INTEGERS]),
    ("popcnt count_leading_zeros", 1, INTEGERS),
    ("negate", 1, INTEGERS + INEXACT),
    ("sign", 1, SIGNED + INEXACT),
    ("abs", 1, SIGNED + [*FLOATS]),
    ("ceil floor round_nearest_afz round_nearest_even cbrt", 1, [*FLOATS]),
    ("sqrt rsqrt exponential exponential_minus_one log log_plus_one", 1, INEXACT),
    ("logistic sine cosine tan tanh", 1, INEXACT),
]
ROUNDED_FREELY = set(
    "power atan2 cbrt rsqrt exponential exponential_minus_one log log_plus_one logistic sine "
    "cosine tan tanh".split()
)


class Value(NamedTuple):
    name: str
    shape: tuple
    element: str
    #: The op's text, and how many units in the last place it may be from the reference.
    op: str = ""
    ulps: int = 0

    @property
    def type(self):
        return "tensor<" + "".join(f"{extent}x" for extent in self.shape) + self.element + ">"


def width(element):
    if element in INEXACT:
        return 8 * np.dtype((FLOATS | COMPLEX)[element]).itemsize
    return int(element.lstrip("ui"))


def array(items):
    return "array<i64" + (": " if len(items) else "") + ", ".join(map(str, items)) + ">"


class Program:
    def __init__(self, seed, num_ops, kinds=None, is_for_xla=False):
        self.is_for_xla = is_for_xla
        self.random, self.lines, self.pool, self.results = random.Random(seed), [], [], []
        kinds = kinds or ["elementwise"] * 8 + [n[3:] for n in dir(self) if n.startswith("op_")]
        for _ in range(num_ops):
            getattr(self, "op_" + self.random.choice(kinds))()

    def text(self, results=None):
        results = results or self.results
        names, types = (", ".join(getattr(v, key) for v in results) for key in ("name", "type"))
        body = "\n  ".join(self.lines)
        return f"func.func @main() -> ({types}) {{\n  {body}\n  return {names} : {types}\n}}\n"

    def pick(self, items):
        return self.random.choice(list(items))

    def between(self, low, high, count):
        return [self.random.randint(low, high) for _ in range(count)]

    def shape(self, least=0, most=3, may_be_empty=False):
        low = 0 if may_be_empty and self.random.random() < 0.1 else 1
        return tuple(self.between(low, 4, self.random.randint(least, most)))

    def number(self, element, is_tame):
        """A tame number is small, so that sums of such are exact in any order."""
        if element in COMPLEX:
            return complex(*(self.number("f32", is_tame or self.pick([1, 1, 0])) for _ in "ri"))
        if element in FLOATS:
            edges = [0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 1.5, 2.5, np.inf, -np.inf, np.nan, 1e-40]
            if is_tame:
                return self.pick([0.0, 1.0, -1.0] if width(element) == 8 else range(-2, 3))
            scale = 10 ** self.pick([0, 0, 0, 1, 2, -3, 5, 12])
            return self.pick(edges) if self.random.random() < 0.2 else self.random.gauss(0, scale)
        bits = width(element)
        low = -(2 ** (bits - 1)) if element in SIGNED else 0
        high = low + 2**bits - 1
        number = self.pick([low, high, bits, self.random.randint(low, high), *self.between(-3, 7, 4)])
        return min(max(number, low), high)

    def constant(self, shape, element, is_tame=False, numbers=None):
        count = int(np.prod(shape))
        if numbers is None:
            numbers = [self.number(element, is_tame) for _ in range(count)]
        if element in INEXACT:
            with np.errstate(all="ignore"):
                data = np.array(numbers, complex if element in COMPLEX else float)
                literal = '"0x' + data.astype((FLOATS | COMPLEX)[element]).tobytes().hex() + '"'
        else:
            literal = str(np.array(numbers, object).reshape(shape).tolist())
        value = Value(f"%c{len(self.lines)}", tuple(shape), element)
        literal = literal if count else ""
        self.lines.append(f"{value.name} = stablehlo.constant dense<{literal}> : {value.type}")
        return value

    def operand(self, elements=ALL, least=0, may_be_empty=False):
        """An earlier result, or else a new constant."""
        known = [v for v in self.pool if v.element in elements and len(v.shape) >= least]
        known = [v for v in known if may_be_empty or all(v.shape)]
        if known and self.random.random() < 0.4:
            return self.pick(known)
        return self.constant(self.shape(least, 3, may_be_empty), self.pick(elements))

    def emit(self, name, operands, shape, element, attributes="", regions=(), ulps=0, more=()):
        results = [Value("", tuple(shape), own) for own in (element, *more)]
        text = f'"stablehlo.{name}"({", ".join(v.name for v in operands)})'
        text += f" ({', '.join(regions)})" if regions else ""
        text += f" {{{attributes}}} : ({', '.join(v.type for v in operands)})"
        text += f" -> ({', '.join(v.type for v in results)})"
        own = f"%v{len(self.lines)}"
        self.lines.append(f"{own}:{len(results)} = {text}")
        for i, result in enumerate(results):
            self.results.append(result._replace(name=f"{own}#{i}", op=text, ulps=ulps))
            # A last bit could grow without bound in later ops.
            if not ulps and np.prod(shape) <= 200:
                self.pool.append(self.results[-1])

    def region(self, elements, lines, results):
        """Its arguments are %a0, %a1 and so on. `results` pairs names with element types."""
        arguments = ", ".join(f"%a{i}: tensor<{own}>" for i, own in enumerate(elements))
        names = ", ".join(name for name, _ in results)
        types = ", ".join(f"tensor<{own}>" for _, own in results)
        return f"{{ ^bb0({arguments}): {' '.join(lines)} stablehlo.return {names} : {types} }}"

    def combiner(self, element, name):
        line = f"%r = stablehlo.{name} %a0, %a1 : tensor<{element}>"
        return self.region([element] * 2, [line], [("%r", element)])

    def comparison(self, element, direction, result="%r", kind=""):
        scalar = f"tensor<{element}>"
        return (
            f"{result} = stablehlo.compare {direction}, %a0, %a1{kind} : "
            f"({scalar}, {scalar}) -> tensor<i1>"
        )

    def reduction(self, element):
        """A combiner, and its initial value, which is mostly the identity."""
        names = ["add", "multiply", "maximum", "minimum"]
        names += ["and", "or", "xor"] if element not in INEXACT else []
        name = self.pick(names)
        identity = {"add": [0], "xor": [0], "multiply": [1]}.get(name)
        return self.combiner(element, name), self.constant((), element, True, identity)

    def op_elementwise(self):
        names, arity, elements = self.pick(
            [(name, *row[1:]) for row in ELEMENTWISE for name in row[0].split()]
        )
        first = self.operand(elements, may_be_empty=True)
        operands = [first] + [self.constant(first.shape, first.element) for _ in range(arity - 1)]
        if names in ("divide", "remainder") and first.element in INTEGERS:
            # The interpreter would trap.
            numbers = [self.number(first.element, False) for _ in range(int(np.prod(first.shape)))]
            numbers = [3 if number in (0, -1) else number for number in numbers]
            operands[1] = self.constant(first.shape, first.element, numbers=numbers)
        is_free = names in ROUNDED_FREELY and first.element in INEXACT
        is_free |= first.element in COMPLEX and names in ("multiply", "divide", "sqrt", "sign")
        self.emit(names, operands, first.shape, first.element, ulps=4 * is_free)

    def op_compare(self):
        a = self.operand()
        b = self.pick([a, self.constant(a.shape, a.element), self.constant(a.shape, a.element)])
        direction = self.pick("EQ NE".split() + "LT LE GT GE".split() * (a.element in REAL))
        attributes = f"comparison_direction = #stablehlo<comparison_direction {direction}>"
        self.emit("compare", [a, b], a.shape, "i1", attributes)

    def op_select(self):
        a = self.operand()
        condition = self.constant(self.pick([(), a.shape]), "i1")
        self.emit("select", [condition, a, self.constant(a.shape, a.element)], a.shape, a.element)

    def op_convert(self):
        a = self.pick([self.operand(), self.constant(self.shape(), self.pick(ALL), True)])
        self.emit("convert", [a], a.shape, self.pick(ALL))

    def op_bitcast(self):
        source, target = self.pick(INTEGERS), self.pick(INTEGERS + ["f64", "f32", "f16", "bf16"])
        shape, ratio = self.shape(), width(source) / width(target)
        a = self.constant(shape + (int(1 / ratio),) * (ratio < 1), source)
        self.emit("bitcast_convert", [a], shape + (int(ratio),) * (ratio > 1), target)

    def op_parts(self):
        a = self.operand(["f32", "f64", *COMPLEX])
        part = a.element.removeprefix("complex<").removesuffix(">")
        name = self.pick(["real", "imag", "abs"] + ["is_finite"] * (a.element in FLOATS))
        self.emit(name, [a], a.shape, "i1" if name == "is_finite" else part, ulps=name == "abs")

    def op_reduce_precision(self):
        a = self.operand([*FLOATS])
        exponent, mantissa = self.random.randint(1, 11), self.random.randint(0, 24)
        attributes = f"exponent_bits = {exponent} : i32, mantissa_bits = {mantissa} : i32"
        self.emit("reduce_precision", [a], a.shape, a.element, attributes)

    def op_iota(self):
        shape = self.pick([self.shape(1), self.shape(1), (300,)])
        attributes = f"iota_dimension = {self.random.randrange(len(shape))}"
        elements = [own for own in INTEGERS + INEXACT if max(shape) < 2 ** (width(own) - 1)]
        self.emit("iota", [], shape, self.pick(elements), attributes)

    def op_transpose(self):
        a = self.operand(may_be_empty=True)
        order = self.random.sample(range(len(a.shape)), len(a.shape))
        shape = [a.shape[d] for d in order]
        self.emit("transpose", [a], shape, a.element, f"permutation = {array(order)}")

    def op_reshape(self):
        a = self.operand(may_be_empty=True)
        shape = self.pick([a.shape[::-1], (1, *a.shape), (int(np.prod(a.shape)),)])
        self.emit("reshape", [a], shape, a.element)

    def op_broadcast(self):
        a = self.operand()
        shape = self.between(1, 3, len(a.shape) + self.random.randint(0, 2))
        places = self.random.sample(range(len(shape)), len(a.shape))
        for place, extent in zip(places, a.shape):
            shape[place] = shape[place] if extent == 1 else extent
        attributes = f"broadcast_dimensions = {array(places)}"
        self.emit("broadcast_in_dim", [a], shape, a.element, attributes)

    def op_reverse(self):
        a = self.operand(may_be_empty=True)
        dimensions = [d for d in range(len(a.shape)) if self.pick([0, 1])]
        self.emit("reverse", [a], a.shape, a.element, f"dimensions = {array(dimensions)}")

    def op_slice(self):
        a = self.operand()
        starts = [self.random.randrange(extent) for extent in a.shape]
        limits = [self.random.randint(start, extent) for start, extent in zip(starts, a.shape)]
        strides = self.between(1, 3, len(a.shape))
        shape = [len(range(*own)) for own in zip(starts, limits, strides)]
        attributes = f"start_indices = {array(starts)}, limit_indices = {array(limits)}"
        self.emit("slice", [a], shape, a.element, f"{attributes}, strides = {array(strides)}")

    def op_concatenate(self):
        parts = [self.operand(least=1, may_be_empty=True)]
        shape, element = list(parts[0].shape), parts[0].element
        axis = self.random.randrange(len(shape))
        for shape[axis] in self.between(0, 3, self.random.randint(0, 3)):
            parts.append(self.constant(shape, element))
        shape[axis] = sum(part.shape[axis] for part in parts)
        self.emit("concatenate", parts, shape, element, f"dimension = {axis}")

    def op_pad(self):
        a = self.operand(may_be_empty=True)
        rank = len(a.shape)
        low, high, gaps = self.between(-2, 2, rank), self.between(-2, 2, rank), self.between(0, 2, rank)
        gaps = self.pick([gaps, [0] * rank])
        shape = [n + max(n - 1, 0) * g + x + y for n, g, x, y in zip(a.shape, gaps, low, high)]
        attributes = f"edge_padding_low = {array(low)}, edge_padding_high = {array(high)}"
        attributes += f", interior_padding = {array(gaps)}"
        if min(shape, default=0) >= 0:
            self.emit("pad", [a, self.constant((), a.element)], shape, a.element, attributes)

    def op_dynamic_slice(self):
        a, index = self.operand(least=1), self.pick(INDICES)
        shape = [self.random.randint(1, extent) for extent in a.shape]
        starts = [self.constant((), index) for _ in shape]
        if self.pick([0, 1]):
            self.emit("dynamic_slice", [a, *starts], shape, a.element, f"slice_sizes = {array(shape)}")
        else:
            update = self.constant(shape, a.element)
            self.emit("dynamic_update_slice", [a, update, *starts], a.shape, a.element)

    def op_reduce(self):
        a = self.constant(self.shape(may_be_empty=True), self.pick(REAL + ["complex<f32>"]), True)
        dimensions = self.random.sample(range(len(a.shape)), self.random.randint(0, len(a.shape)))
        shape = [extent for d, extent in enumerate(a.shape) if d not in dimensions]
        region, first = self.reduction(a.element)
        attributes = f"dimensions = {array(dimensions)}"
        self.emit("reduce", [a, first], shape, a.element, attributes, [region], a.element in INEXACT)

    def op_reduce_window(self):
        a = self.constant(self.shape(1, 4), self.pick(REAL), True)
        rank = len(a.shape)
        window, strides, dilations, gaps = (
            self.pick([self.between(1, most, rank), [1, *self.between(1, most, rank), 1][-rank:]])
            for most in (3, 2, self.pick([1, 2]), self.pick([1, 2]))
        )
        pads = [self.between(self.pick([0, 0, 0, -1]), 1, 2) for _ in a.shape]
        shape = self.window_counts(a.shape, window, strides, dilations, gaps, pads)
        region, first = self.reduction(a.element)
        attributes = (
            f"window_dimensions = {array(window)}, window_strides = {array(strides)}, "
            f"base_dilations = {array(gaps)}, window_dilations = {array(dilations)}, "
            f"padding = dense<{pads}> : tensor<{rank}x2xi64>"
        )
        ulps = a.element in INEXACT
        if min(shape) > 0:
            self.emit("reduce_window", [a, first], shape, a.element, attributes, [region], ulps)

    def window_counts(self, shape, window, strides, dilations, gaps, pads):
        return [
            ((extent - 1) * gap + sum(pad) - (size - 1) * dilation) // stride + 1
            for extent, size, stride, dilation, gap, pad in zip(
                shape, window, strides, dilations, gaps, pads
            )
        ]

    def op_select_and_scatter(self):
        element = self.pick(REAL)
        a = self.constant(self.shape(1), element, True)
        rank = len(a.shape)
        window, strides, ones = self.between(1, 3, rank), self.between(1, 2, rank), [1] * rank
        pads = [self.between(0, min(size - 1, 1), 2) for size in window]
        shape = self.window_counts(a.shape, window, strides, ones, ones, pads)
        if min(shape) <= 0:
            return
        choice = self.comparison(element, self.pick(["GE", "LE", "GT"]))
        regions = self.region([element] * 2, [choice], [("%r", "i1")]), self.combiner(element, "add")
        attributes = f"window_dimensions = {array(window)}, window_strides = {array(strides)}, "
        attributes += f"padding = dense<{pads}> : tensor<{rank}x2xi64>"
        operands = [a, self.constant(shape, element, True), self.constant((), element, numbers=[0])]
        ulps = element in INEXACT
        self.emit("select_and_scatter", operands, a.shape, element, attributes, regions, ulps)

    def factor_types(self):
        if self.is_for_xla:
            return [self.pick(["f32", "f64", "complex<f32>"])] * 2
        element = self.pick(ALL)
        kind = next(own for own in (SIGNED, UNSIGNED, FLOATS, COMPLEX, ["i1"]) if element in own)
        return element, self.pick([element, element, self.pick(kind)])

    def op_dot_general(self):
        batch, left, right, summed = (list(self.shape(0, most)) for most in (1, 2, 1, 2))
        element, result = self.factor_types()
        operands, numbers = [], []
        for side, own in ("lhs", left), ("rhs", right):
            free = sorted(self.random.sample(range(len(batch + summed + own)), len(own)))
            others = [d for d in range(len(batch + summed + own)) if d not in free]
            self.random.shuffle(others)
            extents = dict(zip(others + free, batch + summed + own))
            operands.append(self.constant([extents[d] for d in sorted(extents)], element, True))
            numbers.append(f"{side}_batching_dimensions = {others[: len(batch)]}")
            numbers.append(f"{side}_contracting_dimensions = {others[len(batch) :]}")
        attributes = f"dot_dimension_numbers = #stablehlo.dot<{', '.join(numbers)}>"
        ulps = result in INEXACT
        self.emit("dot_general", operands, batch + left + right, result, attributes, ulps=ulps)

    def op_convolution(self):
        rank = self.pick([1, 1, 2, 2, 2, 3])
        groups = self.pick([(1, 1), (1, 1), (2, 1), (3, 1), (1, 2)])
        batch, inner, outer = self.between(1, 2, 3)
        image, window = self.between(1, 4, rank), self.between(1, 2, rank)
        strides, dilations, gaps = (self.between(1, self.pick([1, 2]), rank) for _ in range(3))
        pads = [self.between(self.pick([0, 0, 0, -1]), self.pick([0, 2]), 2) for _ in image]
        counts = self.window_counts(image, window, strides, dilations, gaps, pads)
        if min(counts, default=1) <= 0:
            return
        outer *= max(groups)
        # The interpreter crashes on most other layouts.
        is_usual = not self.is_for_xla or self.pick([0, 1])
        spatial = [str(d) for d in range(rank)]
        layouts, shapes = [], []
        for names, extents in (
            (["b", *spatial, "f"], [batch * groups[1], *image, inner * groups[0]]),
            ([*spatial, "i", "o"], [*window, inner, outer]),
            (["b", *spatial, "f"], [batch, *counts, outer]),
        ):
            order = range(rank + 2) if is_usual else self.random.sample(range(rank + 2), rank + 2)
            layouts.append("[" + ", ".join(names[d] for d in order) + "]")
            shapes.append([extents[d] for d in order])
        flips = ", ".join(self.pick(["false"] * 9 + ["true"]) for _ in image)
        attributes = "dimension_numbers = #stablehlo.conv<{}x{}->{}>".format(*layouts)
        attributes += ", feature_group_count = {}, batch_group_count = {}".format(*groups)
        if rank:
            attributes += (
                f", window_strides = {array(strides)}, lhs_dilation = {array(gaps)}, rhs_dilation ="
                f" {array(dilations)}, padding = dense<{pads}> : tensor<{rank}x2xi64>,"
                f" window_reversal = array<i1: {flips}>"
            )
        element, result = self.factor_types()
        operands = [self.constant(shape, element, True) for shape in shapes[:2]]
        self.emit("convolution", operands, shapes[2], result, attributes, ulps=result in INEXACT)

    def indexing(self, a, names):
        """What gather and scatter share: indices, the slices' shape, and dimension numbers."""
        roles = [self.pick("wwwwccccb") for _ in a.shape]
        batching = [d for d, role in enumerate(roles) if role == "b"]
        sizes = [self.random.randint(1, n) if role == "w" else 1 for n, role in zip(a.shape, roles)]
        indexed = [d for d, role in enumerate(roles) if role != "b" and self.pick([1, 1, 0])]
        self.random.shuffle(indexed)
        batch = [a.shape[d] for d in batching] + list(self.shape(0, 2))
        vector = self.random.randint(0, len(batch))
        index_shape = batch[:vector] + [len(indexed)] + batch[vector:]
        if len(indexed) == 1 and vector == len(batch) and self.pick([0, 1]):
            index_shape = batch
        window = [size for size, role in zip(sizes, roles) if role == "w"]
        places = sorted(self.random.sample(range(len(batch + window)), len(window)))
        shape = list(batch)
        for place, size in zip(places, window):
            shape.insert(place, size)
        lists = (
            places,
            [d for d, role in enumerate(roles) if role == "c"],
            batching,
            [d + (d >= vector) for d in range(len(batching))],
            indexed,
        )
        numbers = ", ".join(f"{name} = {own}" for name, own in zip(names.split(), lists))
        small = self.between(0, 2, int(np.prod(index_shape)))
        indices = self.constant(index_shape, self.pick(INDICES), numbers=self.pick([small, None]))
        return indices, sizes, shape, f"{numbers}, index_vector_dim = {vector}"

    def op_gather(self):
        a = self.operand(least=1)
        indices, sizes, shape, numbers = self.indexing(
            a,
            "offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims "
            "start_index_map",
        )
        attributes = f"dimension_numbers = #stablehlo.gather<{numbers}>, slice_sizes = {array(sizes)}"
        self.emit("gather", [a, indices], shape, a.element, attributes)

    def op_scatter(self):
        a = self.constant(self.shape(1), self.pick(ALL), True)
        indices, _, shape, numbers = self.indexing(
            a,
            "update_window_dims inserted_window_dims input_batching_dims "
            "scatter_indices_batching_dims scatter_dims_to_operand_dims",
        )
        replace = self.region([a.element] * 2, [], [("%a1", a.element)])
        region = self.pick([replace, self.reduction(a.element)[0]])
        attributes = f"scatter_dimension_numbers = #stablehlo.scatter<{numbers}>"
        operands = [a, indices, self.constant(shape, a.element, True)]
        self.emit("scatter", operands, a.shape, a.element, attributes, [region])

    def op_sort(self):
        keys = self.constant(self.shape(1), self.pick(REAL), True)
        others = self.constant(keys.shape, self.pick(ALL))
        line = self.comparison(keys.element, self.pick(["LT", "GT"]))
        region = self.region([keys.element] * 2 + [others.element] * 2, [line], [("%r", "i1")])
        attributes = f"dimension = {self.random.randrange(-1, len(keys.shape))}, "
        attributes += f"is_stable = {self.pick(['true', 'true', 'false'])}"
        more = [others.element]
        self.emit("sort", [keys, others], keys.shape, keys.element, attributes, [region], 0, more)

    def op_map(self):
        a = self.operand(REAL, least=1)
        region = self.combiner(a.element, self.pick(["add", "multiply", "minimum"]))
        attributes = f"dimensions = {array(range(len(a.shape)))}"
        operands = [a, self.constant(a.shape, a.element)]
        self.emit("map", operands, a.shape, a.element, attributes, [region])

    def op_branch(self):
        a = self.operand(REAL)
        arms = [
            f"{{ %r = stablehlo.{name} {a.name}, {a.name} : {a.type} stablehlo.return %r : {a.type} }}"
            for name in ("add", "multiply", "minimum")
        ]
        name, selector, count = self.pick([("if", "i1", 2), ("case", "i32", 3)])
        self.emit(name, [self.constant((), selector)], a.shape, a.element, regions=arms[:count])

    def op_while(self):
        element = self.pick(INTEGERS + ["f32"])
        step, limit = (self.constant((), element, numbers=[n]) for n in (1, self.pick(range(6))))
        scalar = step.type
        test = f"%r = stablehlo.compare LT, %a0, {limit.name} : ({scalar}, {scalar}) -> tensor<i1>"
        body = [
            f"%n = stablehlo.add %a0, {step.name} : {scalar}",
            f"%p = stablehlo.multiply %a1, %n : {scalar}",
        ]
        regions = [
            self.region([element] * 2, [test], [("%r", "i1")]),
            self.region([element] * 2, body, [("%n", element), ("%p", element)]),
        ]
        operands = [step, self.constant((), element)]
        self.emit("while", operands, (), element, regions=regions, more=[element])
