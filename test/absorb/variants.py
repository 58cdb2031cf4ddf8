# Seeded convolutions and matmuls in many layouts, each followed by random copies and arithmetic in
# a random style. Absorbing must remove that arithmetic, keep the answers, and be final.
# RUN: %python %s

import math
import sys
from dataclasses import dataclass

import numpy as np

from support.compare import differences, seeded_inputs
from support.generic_form import Module
from support.oracle import Call, run_calls
from support.tensors import Tensor
from support.tools import prerun_opt
from support.weight_work import weight_only_ops

SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 0
random = np.random.default_rng(SEED)


def pick(*choices):
    return choices[random.integers(len(choices))]


def tensor(shape):
    return f"tensor<{''.join(f'{extent}x' for extent in shape)}f32>"


def affine(rank, subscripts):
    loops = ", ".join(f"d{loop}" for loop in range(rank))
    spelled = ", ".join(f"d{s}" if isinstance(s, int) else s for s in subscripts)
    return f"affine_map<({loops}) -> ({spelled})>"


@dataclass
class Value:
    name: str
    shape: tuple

    @property
    def type(self):
        return tensor(self.shape)


def typed(*values):
    return f"{', '.join(v.name for v in values)} : {', '.join(v.type for v in values)}"


class Function:
    def __init__(self):
        self.lines = []

    def add(self, text, shape=()):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return Value(name, tuple(int(extent) for extent in shape))

    def constant(self, shape, numbers=None):
        if numbers is None:
            size = pick(shape, shape, shape, ())
            numbers = random.uniform(0.5, 1.5, size) * random.choice([-1, 1], size)
        dense = Tensor.of("f32", np.broadcast_to(numbers, shape)).dense()
        return self.add(f"arith.constant {dense} : {tensor(shape)}", shape)

    def empty(self, shape):
        return self.add(f"tensor.empty() : {tensor(shape)}", shape)

    def generic(self, inputs, maps, out, body, kinds=None):
        kinds = ", ".join(f'"{kind}"' for kind in kinds or ["parallel"] * len(out.shape))
        arguments = "".join(f"%a{i}: f32, " for i in range(len(inputs)))
        return self.add(
            f"linalg.generic {{indexing_maps = [{', '.join(maps)}], iterator_types = [{kinds}]}}"
            f" ins({typed(*inputs)}) outs({typed(out)}) {{\n^bb0({arguments}%out: f32):\n"
            f"{body}\n}} -> {out.type}",
            out.shape,
        )

    def tosa(self, name, operands, shape, extra=(), attributes=""):
        names = ", ".join([v.name for v in operands] + [name for name, _ in extra])
        types = ", ".join([v.type for v in operands] + [type for _, type in extra])
        return self.add(
            f"tosa.{name} {names} {{{attributes}}} : ({types}) -> {tensor(shape)}", shape
        )

    def tosa_zero(self, element):
        type, zero = f"tensor<1x{element}>", "0.0" if element == "f32" else "0"
        return (
            self.add(f'"tosa.const"() <{{values = dense<{zero}> : {type}}}> : () -> {type}').name,
            type,
        )

    def reshape(self, value, shape):
        if pick(True, False) or min(len(shape), len(value.shape)) < 2:
            rank = len(shape)
            sizes = self.add(
                f"tosa.const_shape {{values = dense<{list(shape)}> : tensor<{rank}xindex>}}"
                f" : () -> !tosa.shape<{rank}>"
            )
            return self.tosa("reshape", [value], shape, [(sizes.name, f"!tosa.shape<{rank}>")])
        if len(shape) < len(value.shape):
            groups = groups_of(value.shape, shape)
            text = f"tensor.collapse_shape {value.name} {groups} : {value.type}"
        elif len(shape) > len(value.shape):
            groups = groups_of(shape, value.shape)
            text = f"tensor.expand_shape {value.name} {groups} output_shape {list(shape)}"
            text += f" : {value.type}"
        else:
            return value
        return self.add(f"{text} into {tensor(shape)}", shape)

    def transpose(self, value, order):
        shape, rank = [value.shape[d] for d in order], len(order)
        style = pick("named", "tosa", "generic")
        if style == "tosa":
            perms = f"perms = array<i32: {', '.join(map(str, order))}>"
            return self.tosa("transpose", [value], shape, attributes=perms)
        out = self.empty(shape)
        if style == "named":
            text = f"linalg.transpose ins({typed(value)}) outs({typed(out)}) permutation = {order}"
            return self.add(text, shape)
        maps = [affine(rank, range(rank)), affine(rank, order)]
        return self.generic([value], maps, out, "linalg.yield %a0 : f32")

    def broadcast(self, shape, dimensions):
        small, rank = self.constant([shape[d] for d in dimensions]), len(shape)
        others = [d for d in range(rank) if d not in dimensions]
        out = self.empty(shape)
        if others and pick(True, False):
            text = f"linalg.broadcast ins({typed(small)}) outs({typed(out)}) dimensions = {others}"
            return self.add(text, shape)
        maps = [affine(rank, dimensions), affine(rank, range(rank))]
        return self.generic([small], maps, out, "linalg.yield %a0 : f32")

    def start(self, shape, channel):
        style = pick("zeros", "fill", "bias", "bias")
        if style == "zeros":
            return self.constant(shape, 0)
        if style == "bias":
            return self.broadcast(shape, channel)
        number = self.add(f"arith.constant {pick(0.0, 0.5)} : f32")
        out = self.empty(shape)
        return self.add(
            f"linalg.fill ins({number.name} : f32) outs({typed(out)}) -> {out.type}", shape
        )


def groups_of(fine, coarse):
    groups, d = [], 0
    for extent in coarse:
        groups.append([d])
        while math.prod(fine[i] for i in groups[-1]) < extent:
            groups[-1].append(groups[-1][-1] + 1)
        d = groups[-1][-1] + 1
    groups[-1] += range(d, len(fine))
    return groups


# The op, its operands' shapes, its result's, the channel's dimensions, and which is the filter.
NAMED = [
    ("conv_2d_nchw_fchw", (2, 3, 4, 4), (4, 3, 2, 2), (2, 4, 3, 3), [1], 1),
    ("conv_2d_nhwc_hwcf", (1, 4, 4, 3), (2, 2, 3, 3), (1, 3, 3, 3), [3], 1),
    ("conv_2d_nhwc_fhwc", (1, 4, 4, 2), (4, 2, 2, 2), (1, 3, 3, 4), [3], 1),
    ("conv_1d_ncw_fcw", (1, 3, 5), (4, 3, 2), (1, 4, 4), [1], 1),
    ("conv_3d_ndhwc_dhwcf", (1, 3, 3, 3, 2), (2, 2, 2, 2, 2), (1, 2, 2, 2, 2), [4], 1),
    ("conv_2d_ngchw_gfchw", (1, 2, 3, 3, 3), (2, 2, 3, 2, 2), (1, 2, 2, 2, 2), [1, 2], 1),
    ("conv_2d_ngchw_fgchw", (1, 2, 2, 3, 3), (3, 2, 2, 2, 2), (1, 2, 3, 2, 2), [1, 2], 1),
    ("conv_2d_nhwgc_gfhwc", (1, 3, 3, 2, 2), (2, 3, 2, 2, 2), (1, 2, 2, 2, 3), [3, 4], 1),
    ("depthwise_conv_2d_nchw_chw", (1, 4, 3, 3), (4, 2, 2), (1, 4, 2, 2), [1], 1),
    ("depthwise_conv_2d_nhwc_hwc", (2, 3, 3, 2), (2, 2, 2), (2, 2, 2, 2), [3], 1),
    ("depthwise_conv_2d_nhwc_hwcm", (1, 3, 3, 3), (2, 2, 3, 2), (1, 2, 2, 3, 2), [3, 4], 1),
    ("matmul", (4, 4), (4, 4), (4, 4), [1], 1),
    ("matmul", (3, 2), (4, 3), (4, 2), [0], 0),
    ("batch_matmul", (2, 3, 4), (2, 4, 6), (2, 3, 6), [2], 1),
    ("batch_matmul", (2, 2, 2), (2, 2, 2), (2, 2, 2), [0], 1),
    ("matvec", (3,), (4, 3), (4,), [0], 0),
]
WINDOW = "acc_type = f32, dilation = array<i64: 1, 1>, stride = array<i64: 1, 1>"
PADDED = WINDOW + ", pad = array<i64: 1, 0, 1, 0>"
VOLUME = PADDED.replace("1, 1>", "1, 1, 1>").replace("1, 0, 1, 0", "0, 0, 0, 0, 0, 0")
TRANSPOSED = "acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>"
TOSA = [
    ("conv2d", (1, 3, 3, 4), (4, 2, 2, 4), (1, 3, 3, 4), PADDED),
    ("depthwise_conv2d", (1, 3, 3, 3), (2, 2, 3, 2), (1, 3, 3, 6), PADDED),
    ("depthwise_conv2d", (2, 2, 2, 2), (2, 2, 2, 1), (2, 2, 2, 2), PADDED),
    ("conv3d", (1, 3, 3, 3, 2), (2, 2, 2, 2, 2), (1, 2, 2, 2, 2), VOLUME),
    ("transpose_conv2d", (1, 2, 2, 3), (3, 2, 2, 3), (1, 4, 4, 3), TRANSPOSED),
    ("matmul", (1, 4, 4), (1, 4, 4), (1, 4, 4), ""),
]


def named_producer(f, name, data, weights, shape, channel, side):
    x = Value("%x", data)
    repeats = name == "batch_matmul" and channel == [2] and pick(True, False)
    w = f.broadcast(weights, [1, 2]) if repeats else f.constant(weights)
    operands, out = typed(*((x, w) if side else (w, x))), f.start(shape, channel)
    return (
        x,
        f.add(f"linalg.{name} ins({operands}) outs({typed(out)}) -> {out.type}", shape),
        channel,
    )


def tosa_producer(f, name, data, weights, shape, attributes):
    x = Value("%x", data)
    operands = [x, f.constant(weights)] + ([] if name == "matmul" else [f.constant(shape[-1:])])
    zero = f.tosa_zero("f32")
    return x, f.tosa(name, operands, shape, [zero, zero], attributes), [len(shape) - 1]


def generic_producer(f):
    """A strided convolution with its loops, and each operand's dimensions, in a random order."""
    channel, source, position, window = map(int, random.permutation(4))

    def shuffled(*dimensions):
        return zip(*(dimensions[i] for i in random.permutation(len(dimensions))))

    in_map, data = shuffled((source, 3), (f"d{position} * 2 + d{window}", 7))
    filter_map, weights = shuffled((channel, 3), (source, 3), (window, 3))
    out_map, shape = shuffled((channel, 3), (position, 3))
    x, axis = Value("%x", data), [out_map.index(channel)]
    body = f"""%p = arith.mulf {pick("%a0, %a1", "%a1, %a0")} : f32
        %s = arith.addf {pick("%out, %p", "%p, %out")} : f32
        linalg.yield %s : f32"""
    kinds = ["parallel" if loop in out_map else "reduction" for loop in range(4)]
    maps = [affine(4, map) for map in (in_map, filter_map, out_map)]
    return x, f.generic([x, f.constant(weights)], maps, f.start(shape, axis), body, kinds), axis


def add_copy(f, y, channel):
    """Returns the copy, and where it has the channel."""
    shape, first, kind = list(y.shape), channel[0], pick("transpose", "unit", "regroup")
    if kind == "transpose":
        order = [int(d) for d in random.permutation(len(shape)) if d not in channel]
        at = int(random.integers(len(order) + 1))
        order[at:at] = channel
        return f.transpose(y, order), list(range(at, at + len(channel)))
    if len(channel) == 2:
        shape[first : first + 2] = [shape[first] * shape[first + 1]]
        return f.reshape(y, shape), [first]
    if len(shape) >= 5:
        return y, channel
    if kind == "regroup" and shape[first] in (4, 6):
        shape[first : first + 1] = [2, shape[first] // 2]
        return f.reshape(y, shape), [first, first + 1]
    return f.reshape(y, [1] + shape), [first + 1]


def add_body(f, y, channel):
    """Several links in one linalg.generic, some with a term that is computed there."""
    rank, inputs, lines, x = len(y.shape), [y], [], "%a0"
    maps = [affine(rank, range(rank))]
    for i in range(1, int(random.integers(2, 5))):
        dimensions = pick(channel, channel, [])
        inputs.append(f.constant([y.shape[d] for d in dimensions]))
        maps.append(affine(rank, dimensions))
        term, op = f"%a{i}", pick("add", "sub", "mul", "div")
        if pick(True, False):
            lines += [f"%abs{i} = math.absf {term} : f32", f"%t{i} = math.sqrt %abs{i} : f32"]
            term = f"%t{i}"
        pair = f"{term}, {x}" if op != "div" and pick(True, False) else f"{x}, {term}"
        lines.append(f"%x{i} = arith.{op}f {pair} : f32")
        x = f"%x{i}"
    body = "\n".join(lines + [f"linalg.yield {x} : f32"])
    return f.generic(inputs, maps + maps[:1], pick(y, f.empty(y.shape)), body)


def add_link(f, y, channel):
    style, op = pick("body", "tosa", "arith", "named", "negate"), pick("add", "sub", "mul", "div")
    if style == "body":
        return add_body(f, y, channel)
    if style == "negate":
        return f.add(f"arith.negf {typed(y)}", y.shape)
    if style == "tosa":
        op = "mul" if op == "div" else op
        term = f.constant([extent if d in channel else 1 for d, extent in enumerate(y.shape)])
    else:
        term = f.broadcast(y.shape, pick(channel, channel, []))
    pair = [term, y] if op != "div" and pick(True, False) else [y, term]
    if style == "tosa":
        return f.tosa(op, pair, y.shape, [f.tosa_zero("i8")] if op == "mul" else [])
    if style == "arith":
        return f.add(f"arith.{op}f {pair[0].name}, {pair[1].name} : {y.type}", y.shape)
    out = f.empty(y.shape)
    return f.add(f"linalg.{op} ins({typed(*pair)}) outs({typed(out)}) -> {y.type}", y.shape)


def make_function(name, producer, is_shared):
    f = Function()
    x, raw, channel = producer(f)
    y = raw
    for _ in range(random.integers(1, 5)):
        while pick(True, False, False):
            y, channel = add_copy(f, y, channel)
        y = add_link(f, y, channel)
    results = [y, raw] if is_shared else [y]
    types, body = ", ".join(value.type for value in results), "\n".join(f.lines)
    return (
        f"func.func @{name}(%x: {x.type}) -> ({types}) {{\n{body}\nreturn {typed(*results)}\n}}\n"
    )


def arithmetic_of(function):
    """The kinds of arithmetic on the per-call path, less the producer's own."""
    found = []
    for op in function.blocks[0].ops:
        inner = [inner.name for block in op.blocks for inner in block.ops] or [op.name]
        is_producer = "conv" in op.name or "mat" in op.name or "reduction" in str(op.properties)
        kinds = [name.split(".")[1][:3] for name in inner if not is_producer]
        found += [kind for kind in kinds if kind in ("add", "sub", "mul", "div", "neg", "sqr")]
    return found


producers = [lambda f, row=row: named_producer(f, *row) for row in NAMED]
producers += [lambda f, row=row: tosa_producer(f, *row) for row in TOSA]
producers += [generic_producer] * 3
names = {f"f{n}": n % 3 == 2 for n in range(3 * len(producers))}
sources = {
    name: make_function(name, producers[n // 3], is_shared)
    for n, (name, is_shared) in enumerate(names.items())
}
text = "".join(sources.values())
original = Module.parse(text)
calls = [Call(name, seeded_inputs(original.functions[name])) for name in names]
expected = run_calls(original, calls)


def check(flags, tolerance):
    result = prerun_opt(text, *flags)
    assert prerun_opt(result, *flags) == result, f"a second run of {flags} changes the module"
    module = Module.parse(result)
    for call, wanted, got in zip(calls, expected, run_calls(module, calls)):
        faults = differences(wanted, got, tolerance=tolerance)
        assert not faults, f"{flags}: {faults} in\n{sources[call.function]}"
    return module


exact = check(["--prerun=exact=true"], 0)
check(["--prerun-absorb"], 1e-5)
absorbed = check(["--prerun"], 1e-5)
assert not any(weight_only_ops(absorbed)[kind] for kind in ("other", "in_body"))
for name, is_shared in names.items():
    left = arithmetic_of(absorbed.functions[name])
    if is_shared:
        is_right = left == arithmetic_of(exact.functions[name])
    else:
        is_right = left in ([], ["add"], ["sub"]) if "tosa.matmul" in sources[name] else not left
    assert is_right, f"{left} is left of\n{sources[name]}"
