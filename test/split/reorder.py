# RUN: %python %s
"""Transposes, slices and packs go ahead of a dequantisation or a widening, with the same bits."""

import itertools
import unittest

import numpy as np

from support.builder import Builder, array, join, parse_type, tensor
from support.compare import differences
from support.oracle import Call, run_calls
from support.rewrites import rewrite
from support.tensors import Tensor, Type
from support.weight_work import weight_only_ops

ROWS, COLUMNS, GROUP = 30, 64, 16
GROUPS = COLUMNS // GROUP
F32 = tensor("f32").element
random = np.random.default_rng(0)


class Weights(Builder):
    """The functions that give a weight come first, and then those that copy one."""

    def __init__(self):
        super().__init__()
        self.is_tosa = False

    def numbers(self, element, *shape):
        values = (
            random.integers(-100, 100, shape) if element[0] == "i" else random.normal(0, 1, shape)
        )
        op = "tosa.const" if self.is_tosa else "arith.constant"
        return self.exactly(tensor(element, *shape), values, op)

    def dequantise(self, shape, subscripts, small):
        def body(q, zero, scale, _):
            wide = [self.op("arith.sitofp", each, to=F32) for each in (q, zero)]
            return self.op("arith.mulf", self.op("arith.subf", *wide), scale)

        q = self.numbers("i8", ROWS, COLUMNS)
        if len(shape) == 3:
            q = self.expand(q, [[0], [1, 2]], shape)
        loops = list(range(len(shape)))
        inputs = [q, self.numbers("i8", *small), self.numbers("f32", *small)]
        maps = [loops, subscripts, subscripts, loops]
        return self.generic(inputs, self.empty(tensor("f32", *shape)), maps, body)

    def per_tensor(self):
        return self.dequantise((ROWS, COLUMNS), [], ())

    def per_row(self):
        return self.dequantise((ROWS, COLUMNS), [0], (ROWS,))

    def per_column(self):
        return self.dequantise((ROWS, COLUMNS), ["0", 1], (1, COLUMNS))

    def per_group(self):
        groups = self.dequantise((ROWS, GROUPS, GROUP), [0, 1], (ROWS, GROUPS))
        return self.collapse(groups, [[0], [1, 2]], (ROWS, COLUMNS))

    def per_group_by_map(self):
        return self.dequantise((ROWS, COLUMNS), [0, f"d1 floordiv {GROUP}"], (ROWS, GROUPS))

    def chain(self):
        wide = self.op("arith.sitofp", self.numbers("i8", ROWS, COLUMNS), to=F32)
        wide = self.op("arith.subf", wide, self.exactly(wide.type, 3))
        scales = self.broadcast(
            self.numbers("f16", ROWS), self.empty(tensor("f16", *wide.shape)), [1]
        )
        return self.op("arith.mulf", wide, self.op("arith.extf", scales, to=F32))

    def named_ops(self):
        wide = self.op("arith.sitofp", self.numbers("i8", ROWS, COLUMNS), to=F32)
        return self.linalg("mul", [wide, self.filled(wide.type, -0.25)], self.empty(wide.type))

    def two_in_a_byte(self):
        def body(byte, shift, _):
            return self.op("arith.sitofp", self.op("arith.shrsi", byte, shift), to=F32)

        inputs = [self.numbers("i8", ROWS, COLUMNS // 2), self.exactly(tensor("i8", 2), [0, 4])]
        empty = self.empty(tensor("f32", ROWS, COLUMNS // 2, 2))
        pairs = self.generic(inputs, empty, [[0, 1], [2], [0, 1, 2]], body)
        return self.collapse(pairs, [[0], [1, 2]], (ROWS, COLUMNS))

    def bf16(self):
        return self.op("arith.extf", self.numbers("bf16", ROWS, COLUMNS), to=F32)

    def f16(self):
        narrow, empty = self.numbers("f16", ROWS, COLUMNS), self.empty(tensor("f32", ROWS, COLUMNS))
        return self.generic(
            [narrow], empty, [[0, 1]] * 2, lambda x, _: self.op("arith.extf", x, to=F32)
        )

    def dcast(self, parameters, storage="i8"):
        type = parse_type(f"tensor<{ROWS}x{COLUMNS}x!quant.uniform<{storage}:f32{parameters}>>")
        quantised = self.op("quant.scast", self.numbers("i8", ROWS, COLUMNS), to=type)
        return self.op("quant.dcast", quantised, to=tensor("f32", ROWS, COLUMNS))

    def scales(self, count, least=-3):
        return "{" + join(f"{random.uniform(1, 2):.3f}:{n % 7 + least}" for n in range(count)) + "}"

    def dcast_per_tensor(self):
        return self.dcast(", 0.3:5")

    def dcast_per_row(self):
        return self.dcast(f":0, {self.scales(ROWS, 125)}", "u8")

    def dcast_per_group(self):
        table = join(self.scales(GROUPS) for _ in range(ROWS))
        return self.dcast(f":{{0:1, 1:{GROUP}}}, {{{table}}}")

    def tosa_per_row(self):
        self.is_tosa = True
        wide = self.op("tosa.cast", self.numbers("i8", ROWS, COLUMNS), to=F32)
        wide = self.tosa_binary("sub", wide, self.numbers("f32", 1, 1))
        return self.tosa_binary("mul", wide, self.numbers("f32", ROWS, 1))

    def tosa_per_group(self):
        self.is_tosa = True
        wide = self.op("tosa.cast", self.numbers("i8", ROWS, COLUMNS), to=F32)
        groups = self.tosa_reshape(wide, (ROWS, GROUPS, GROUP))
        scaled = self.tosa_binary("mul", groups, self.numbers("f32", ROWS, GROUPS, 1))
        return self.tosa_reshape(scaled, (ROWS, COLUMNS))

    def transposed(self, w):
        return [(self.tosa_transpose if self.is_tosa else self.transpose)(w, [1, 0])]

    def part(self, w, offsets, shape):
        if not self.is_tosa:
            return self.slice(w, offsets, shape)
        window = self.tosa_shape(offsets), self.tosa_shape(shape)
        return self.op("tosa.slice", w, *window, to=w.type_with(*shape))

    def split_in_three(self, w):
        return [self.transposed(self.part(w, (row, 0), (10, COLUMNS)))[0] for row in (0, 10, 20)]

    def sliced(self, w):
        return [self.part(w, (2, 32), (24, 32))]

    def pack(self, w, order, tiled, tiles, padding=None):
        counts = list(w.shape)
        for dimension, tile in zip(tiled, tiles):
            counts[dimension] = -(-counts[dimension] // tile)
        type = w.type_with(*(counts[d] for d in order), *tiles)
        pad = [] if padding is None else [self.exactly(Type(F32), padding)]
        attributes = [array("outer_dims_perm", order), array("inner_dims_pos", tiled)]
        attributes += [array("static_inner_tiles", tiles)]
        attributes += [array("operandSegmentSizes", [1, 1, len(pad), 0], "i32")]
        return self.op(
            "linalg.pack", w, self.empty(type), *pad, to=type, attributes=join(attributes)
        )

    def packed(self, w):
        return [self.pack(self.transposed(w)[0], [1, 0], [0, 1], [8, 6])]

    def padded_with_zeros(self, w):
        return [self.pack(w, [0, 1], [1, 0], [32, 8], 0.0)]

    def padded_both_ways(self, w):
        return [self.transpose(self.pack(w, [1, 0], [0, 1], [4, 48], 7.5), [0, 1, 3, 2])]


SOURCES = """per_tensor per_row per_column per_group per_group_by_map chain named_ops two_in_a_byte
    bf16 f16 dcast_per_tensor dcast_per_row dcast_per_group tosa_per_row tosa_per_group""".split()
COPIES = "transposed split_in_three sliced packed padded_with_zeros padded_both_ways".split()
MOVING = {"linalg.transpose", "linalg.pack", "tensor.extract_slice", "tosa.transpose", "tosa.slice"}


def function(source, copy, keeps_weight=False):
    b = Weights()
    with b.region() as body:
        weight = getattr(b, source)()
        results = getattr(b, copy)(weight) + [weight] * keeps_weight
    return body.function(f"{source}_{copy}", results)


def check_bits(test, result, parameters={}):
    calls = [Call(name, []) for name in result.before.functions]
    answers = (run_calls(module, calls, parameters) for module in (result.before, result.after))
    for call, wanted, got in zip(calls, *answers):
        test.assertEqual(differences(wanted, got), [], call.function)


class Reorder(unittest.TestCase):
    def test_each_copy_after_each_widening(self):
        pairs = list(itertools.product(SOURCES, COPIES))
        result = rewrite("".join(function(*pair) for pair in pairs), "exact=true")
        check_bits(self, result)
        for source, copy in pairs:
            with self.subTest(source=source, copy=copy):
                name = f"{source}_{copy}"
                names = set(result.op_names(name))
                # Nothing can follow the choice between an element and the padding.
                last = {"linalg.transpose"} if copy == "padded_both_ways" else set()
                self.assertEqual(names & MOVING, last)
                self.assertTrue(weight_only_ops(result.after, [name])["other"], "stored wide")
                if source.startswith("tosa") and not copy.startswith("pa"):
                    self.assertEqual({op.split(".")[0] for op in names}, {"func", "tosa"})
        self.assertNotIn("arith.select", result.op_names("bf16_padded_with_zeros"))

    def test_random_runs_of_copies(self):
        def copy(b, w):
            rank, kind = len(w.shape), random.integers(3)
            if kind == 0:
                return b.transpose(w, random.permutation(rank))
            if kind == 1:
                flat = w if rank == 1 else b.collapse(w, [list(range(rank))], [np.prod(w.shape)])
                count = flat.shape[0]
                first = random.choice([n for n in range(1, 65) if count % n == 0])
                return b.expand(flat, [[0, 1]], (first, count // first))
            steps = [int(random.choice([1, 1, 2])) if extent > 8 else 1 for extent in w.shape]
            starts = [int(random.choice([0, 0, extent // 4])) for extent in w.shape]
            sizes = [-((start - n) // step) for start, n, step in zip(starts, w.shape, steps)]
            type = w.type_with(*sizes)
            return b.emit(
                f"tensor.extract_slice {w}{starts} {sizes} {steps} : {w.type} to {type}", type
            )

        functions = []
        for n, source in enumerate(SOURCES * 4):
            b = Weights()
            with b.region() as body:
                weight = getattr(b, source)()
                for _ in range(random.integers(1, 5)):
                    weight = copy(b, weight)
            functions.append(body.function(f"f{n}", [weight]))
        result = rewrite("".join(functions))
        check_bits(self, result)
        self.assertGreater(len(result.reasons("moved")), 40)

    def test_weights_that_come_at_run_time(self):
        for source in "per_group", "tosa_per_row":
            text = function(source, "split_in_three")
            head, first, *rest = text.split("\n")
            name, type = first.split()[0], tensor("i8", ROWS, COLUMNS)
            head = head.replace("()", f'({name}: {type} {{prerun.param = "q"}})', 1)
            result = rewrite("\n".join([head, *rest]))
            weight = Tensor.of("i8", random.integers(-100, 100, type.shape))
            check_bits(self, result, {"q": weight})
            self.assertEqual(set(result.op_names(f"{source}_split_in_three")) & MOVING, set())

    def test_a_weight_that_is_also_read_as_it_lies_is_not_dequantised_twice(self):
        result = rewrite(function("per_row", "transposed", keeps_weight=True))
        self.assertEqual(result.reasons("moved"), [])

    def test_a_narrow_weight_with_another_reader_is_not_stored_twice(self):
        b = Weights()
        with b.region() as body:
            narrow = b.numbers("bf16", ROWS, COLUMNS)
            results = [narrow, *b.transposed(b.op("arith.extf", narrow, to=F32))]
        text = body.function("main", results)
        self.assertEqual(rewrite(text, "max-growth=0").reasons("moved"), [])
        self.assertEqual(len(rewrite(text, "max-growth=4096").reasons("moved")), 1)

    def test_a_body_that_reads_its_position_keeps_its_order(self):
        b = Weights()

        def add_row(q, _):
            row = b.op("arith.index_cast", b.loop_index(0), to=tensor("i32").element)
            return b.op("arith.addi", b.op("arith.extsi", q, to=row.type.element), row)

        with b.region() as body:
            q, empty = b.numbers("i8", ROWS, COLUMNS), b.empty(tensor("i32", ROWS, COLUMNS))
            results = b.transposed(b.generic([q], empty, [[0, 1]] * 2, add_row))
        result = rewrite(body.function("main", results))
        check_bits(self, result)
        self.assertEqual(result.reasons("moved"), [])


unittest.main()
