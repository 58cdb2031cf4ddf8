"""Models that are small enough to run in every test, with the weight work that exporters leave.

Some weights of each take 1 KiB or more, from which size Prerun stores a result as a blob.
"""

import math
from functools import partial
from typing import Callable, Sequence

import numpy as np

from support.builder import INDEX, Builder, Subscripts, Value, array, parse_type, tensor
from support.tensors import DYNAMIC

_F32, _I1 = parse_type("f32"), parse_type("i1")
_EPSILON = 1e-5


class _Model(Builder):
    """The layers that the models share."""

    constant_op = "arith.constant"

    def __init__(self) -> None:
        super().__init__()
        self._random = np.random.default_rng(0)
        # The value of every dynamic extent.
        self.length: Value | None = None

    def weight(self, *shape: int) -> Value:
        """Large enough that a fault in the first layer still shows in the last."""
        bound = 2.2 / math.sqrt(math.prod(shape[1:]))
        numbers = self._random.uniform(-bound, bound, shape)
        return self.exactly(tensor("f32", *shape), numbers, self.constant_op)

    def positive(self, size: int) -> Value:
        numbers = self._random.uniform(0.5, 1.5, size)
        return self.exactly(tensor("f32", size), numbers, self.constant_op)

    def number(self, number: float) -> Value:
        return self.exactly(_F32, number)

    def blank(self, *shape: int) -> Value:
        sizes = [self.length] * shape.count(DYNAMIC) if self.length else []
        return self.empty(tensor("f32", *shape), sizes)

    def full(self, number: float, *shape: int) -> Value:
        return self.linalg("fill", [self.number(number)], self.blank(*shape))

    def each(
        self, body: Callable[..., Value], x: Value, *others: tuple[Value, Subscripts]
    ) -> Value:
        """Applies `body` to each element of x, and to the others' at their subscripts."""
        whole = range(len(x.shape))
        inputs, maps = [x, *(value for value, _ in others)], [whole, *(map for _, map in others)]
        return self.generic(inputs, self.blank(*x.shape), [*maps, whole], lambda *e: body(*e[:-1]))

    def add(self, x: Value, y: Value) -> Value:
        return self.linalg("add", [x, y], self.blank(*x.shape))

    def relu(self, x: Value) -> Value:
        return self.each(lambda element: self.op("arith.maximumf", element, self.number(0)), x)

    def inverse_deviation(self, variance: Value) -> Value:
        return self.op("math.rsqrt", self.op("arith.addf", variance, self.number(_EPSILON)))

    def normalised(
        self, x: Value, mean: Value, variance: Value, gamma: Value, beta: Value
    ) -> Value:
        centred = self.op("arith.subf", x, mean)
        unit = self.op("arith.mulf", centred, self.inverse_deviation(variance))
        return self.op("arith.addf", self.op("arith.mulf", unit, gamma), beta)

    def linear(self, x: Value, width: int) -> Value:
        rows, depth = x.shape
        w = self.transpose(self.weight(width, depth), [1, 0])
        product = self.linalg("matmul", [x, w], self.full(0, rows, width))
        return self.each(partial(self.op, "arith.addf"), product, (self.positive(width), [1]))


class _LinalgCnn(_Model):
    """In NCHW, with each batch norm in one linalg.generic."""

    image = tensor("f32", 1, 3, 8, 8)

    def convolve(self, x: Value, filters: int) -> Value:
        _, channels, height, width = x.shape
        border, type = [0, 0, 1, 1], x.type_with(1, channels, height + 2, width + 2)
        inputs = self.pad(x, border, border, self.number(0), type), self.weight(
            filters, channels, 3, 3
        )
        bias = self.broadcast(
            self.positive(filters), self.blank(1, filters, height, width), [0, 2, 3]
        )
        return self.linalg("conv_2d_nchw_fchw", inputs, bias)

    def batch_norm(self, x: Value) -> Value:
        return self.each(self.normalised, x, *((self.positive(x.shape[1]), [1]) for _ in range(4)))

    def pool(self, x: Value) -> Value:
        _, channels, height, width = x.shape
        head = "pooling_nchw_max {strides = dense<2> : tensor<2xi64>}"
        lowest = self.full(-math.inf, 1, channels, height // 2, width // 2)
        return self.linalg(head, [x, self.blank(2, 2)], lowest)

    def classify(self, x: Value, classes: int) -> Value:
        return self.linear(self.collapse(x, [[0], [1, 2, 3]], [1, x.type.count]), classes)


class _TosaCnn(_Model):
    """In NHWC, with filters that are stored for NCHW and each batch norm in separate ops."""

    constant_op = "tosa.const"
    image = tensor("f32", 1, 8, 8, 3)

    def convolve(self, x: Value, filters: int) -> Value:
        w = self.tosa_transpose(self.weight(filters, x.shape[3], 3, 3), [0, 2, 3, 1])
        window = array("pad", [1] * 4), array("stride", [1, 1]), array("dilation", [1, 1])
        operands, attributes = [x, w, self.positive(filters)], ", ".join(window)
        shape = *x.shape[:3], filters
        return self.tosa_product("conv2d", operands, shape, f"{attributes}, acc_type = f32")

    def batch_norm(self, x: Value) -> Value:
        mean, variance, gamma, beta = (self.positive(x.shape[3]) for _ in range(4))
        epsilon = self.exactly(tensor("f32", 1), _EPSILON, "tosa.const")
        inverse = self.op("tosa.rsqrt", self.add(variance, epsilon))
        for name, term in ("sub", mean), ("mul", inverse), ("mul", gamma), ("add", beta):
            x = self.tosa_binary(name, x, self.tosa_reshape(term, [1, 1, 1, *term.shape]))
        return x

    def add(self, x: Value, y: Value) -> Value:
        return self.tosa_binary("add", x, y)

    def relu(self, x: Value) -> Value:
        return self.op("tosa.clamp", x, attributes="min_val = 0.0 : f32, max_val = 1.0e38 : f32")

    def pool(self, x: Value) -> Value:
        _, height, width, channels = x.shape
        window = array("kernel", [2, 2]), array("stride", [2, 2]), array("pad", [0] * 4)
        type = x.type_with(1, height // 2, width // 2, channels)
        return self.op("tosa.max_pool2d", x, to=type, attributes=", ".join(window))

    def classify(self, x: Value, classes: int) -> Value:
        depth, shape = x.type.count, [1, 1, classes]
        w = self.tosa_transpose(self.weight(classes, depth), [1, 0])
        factors = self.tosa_reshape(x, [1, 1, depth]), self.tosa_reshape(w, [1, depth, classes])
        bias = self.tosa_reshape(self.positive(classes), shape)
        return self.add(self.tosa_product("matmul", factors, shape), bias)


def _cnn(b: _LinalgCnn | _TosaCnn) -> str:
    """A stem, a residual block, a pool and a classifier."""

    def layer(x: Value) -> Value:
        return b.batch_norm(b.convolve(x, 8))

    with b.region([b.image]) as body:
        stem = b.relu(layer(body.arguments[0]))
        block = b.relu(b.add(stem, layer(b.relu(layer(stem)))))
        scores = b.classify(b.pool(block), 10)
    return body.function("forward", [scores])


class _Transformer(_Model):
    """One decoder block in linalg. An activation has a row for each token."""

    VOCABULARY, POSITIONS, WIDTH, HEADS = 24, 32, 16, 2

    def rows(self, x: Value) -> int | Value:
        return self.length or x.shape[0]

    def embed(self, tokens: Value) -> Value:
        table, places = (self.weight(n, self.WIDTH) for n in (self.VOCABULARY, self.POSITIONS))

        def look_up(token: Value, _: Value) -> Value:
            row = self.op("arith.index_cast", token, to=INDEX)
            return self.extract(table, row, self.loop_index(1))

        words = self.generic(
            [tokens], self.blank(*tokens.shape, self.WIDTH), [[0], [0, 1]], look_up
        )
        return self.add(words, self.slice(places, [0, 0], [self.rows(tokens), self.WIDTH]))

    def reduce(self, op: str, first: float, x: Value) -> Value:
        """Along the last axis."""
        *kept, last = range(len(x.shape))
        start = self.full(first, *x.shape[:-1])
        return self.generic([x], start, [[*kept, last], kept], partial(self.op, op), [last])

    def mean(self, x: Value) -> Value:
        sums = self.reduce("arith.addf", 0, x)
        return self.each(lambda sum: self.op("arith.divf", sum, self.number(x.shape[1])), sums)

    def layer_norm(self, x: Value) -> Value:
        def squared_distance(element: Value, centre: Value) -> Value:
            distance = self.op("arith.subf", element, centre)
            return self.op("arith.mulf", distance, distance)

        mean = self.mean(x), [0]
        variance = self.mean(self.each(squared_distance, x, mean)), [0]
        gamma, beta = ((self.positive(self.WIDTH), [1]) for _ in range(2))
        return self.each(self.normalised, x, mean, variance, gamma, beta)

    def causal_mask(self, rows: int) -> Value:
        def entry(_: Value) -> Value:
            query, key = self.loop_index(0), self.loop_index(1)
            is_later = self.emit(f"arith.cmpi ugt, {key}, {query} : index", _I1)
            return self.op("arith.select", is_later, self.number(-math.inf), self.number(0))

        return self.generic([], self.blank(rows, rows), [[0, 1]], entry)

    def softmax(self, x: Value) -> Value:
        peaks = self.reduce("arith.maximumf", -math.inf, x), [0, 1]
        powers = self.each(lambda *e: self.op("math.exp", self.op("arith.subf", *e)), x, peaks)
        sums = self.reduce("arith.addf", 0, powers), [0, 1]
        return self.each(partial(self.op, "arith.divf"), powers, sums)

    def turned(self, x: Value, order: Sequence[int]) -> Value:
        return self.transpose(x, order, self.blank(*(x.shape[axis] for axis in order)))

    def batch_product(self, x: Value, y: Value) -> Value:
        return self.linalg("batch_matmul", [x, y], self.full(0, *x.shape[:2], y.shape[2]))

    def attend(self, x: Value) -> Value:
        depth = self.WIDTH // self.HEADS

        def heads(*order: int) -> Value:
            shape: list[int | Value] = [self.rows(x), self.HEADS, depth]
            return self.turned(self.expand(self.linear(x, self.WIDTH), [[0], [1, 2]], shape), order)

        def masked(score: Value, mask: Value) -> Value:
            scaled = self.op("arith.divf", score, self.op("math.sqrt", self.number(depth)))
            return self.op("arith.addf", scaled, mask)

        scores = self.batch_product(heads(1, 0, 2), heads(1, 2, 0))
        shares = self.softmax(self.each(masked, scores, (self.causal_mask(x.shape[0]), [1, 2])))
        mixed = self.turned(self.batch_product(shares, heads(1, 0, 2)), [1, 0, 2])
        return self.linear(self.collapse(mixed, [[0], [1, 2]], x.shape), self.WIDTH)


def _transformer(length: int) -> str:
    b = _Transformer()
    with b.region([tensor("i64", length)]) as body:
        (tokens,) = body.arguments
        if length == DYNAMIC:
            b.length = b.op("tensor.dim", tokens, b.index(0))
        x = b.embed(tokens)
        x = b.add(x, b.attend(b.layer_norm(x)))
        x = b.add(x, b.linear(b.relu(b.linear(b.layer_norm(x), 2 * b.WIDTH)), b.WIDTH))
        scores = b.linear(x, b.VOCABULARY)
    return body.function("forward", [scores])


SMALL_MODELS: dict[str, Callable[[], str]] = {
    "small_cnn_linalg": lambda: _cnn(_LinalgCnn()),
    "small_cnn_tosa": lambda: _cnn(_TosaCnn()),
    "small_transformer": lambda: _transformer(6),
    "small_transformer_dyn": lambda: _transformer(DYNAMIC),
}
