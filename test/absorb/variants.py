# Seeded convolutions and matmuls in many layouts, each followed by random copies and arithmetic in
# a random style. Absorbing must remove that arithmetic, keep the answers, and be final.
# RUN: %python %s

import math
import sys

import numpy as np

from support.builder import Builder, Value, function_text, tensor
from support.compare import differences, seeded_inputs
from support.generic_form import Module
from support.oracle import Call, run_calls
from support.tools import prerun_opt
from support.weight_work import weight_only_ops

SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 0
random = np.random.default_rng(SEED)


def pick(*choices):
    return choices[random.integers(len(choices))]


def copy(x, _):
    return x


def weight(b, shape):
    size = pick(shape, shape, shape, ())
    numbers = random.uniform(0.5, 1.5, size) * random.choice([-1, 1], size)
    return b.exactly(tensor("f32", *shape), numbers)


def reshape(b, x, shape):
    if pick(True, False) or min(len(shape), len(x.shape)) < 2:
        return b.tosa_reshape(x, shape)
    if len(shape) < len(x.shape):
        return b.collapse(x, groups_of(x.shape, shape), shape)
    return b.expand(x, groups_of(shape, x.shape), shape) if len(shape) > len(x.shape) else x


def transpose(b, x, order):
    style = pick("named", "tosa", "generic")
    if style == "tosa":
        return b.tosa_transpose(x, order)
    if style == "named":
        return b.transpose(x, order)
    out = b.empty(x.type_with(*(x.shape[d] for d in order)))
    return b.generic([x], out, [range(len(order)), order], copy)


def broadcast(b, shape, dimensions):
    small, out = weight(b, [shape[d] for d in dimensions]), b.empty(tensor("f32", *shape))
    others = [d for d in range(len(shape)) if d not in dimensions]
    if others and pick(True, False):
        return b.broadcast(small, out, others)
    return b.generic([small], out, [dimensions, range(len(shape))], copy)


def start(b, shape, channel):
    style = pick("zeros", "fill", "bias", "bias")
    if style == "zeros":
        return b.exactly(tensor("f32", *shape), 0)
    if style == "bias":
        return broadcast(b, shape, channel)
    return b.filled(tensor("f32", *shape), pick(0.0, 0.5))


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


def named_producer(b, name, data, weights, shape, channel, side):
    x = Value("%x", tensor("f32", *data))
    repeats = name == "batch_matmul" and channel == [2] and pick(True, False)
    w = broadcast(b, weights, [1, 2]) if repeats else weight(b, weights)
    return x, b.linalg(name, (x, w) if side else (w, x), start(b, shape, channel)), channel


def tosa_producer(b, name, data, weights, shape, attributes):
    x = Value("%x", tensor("f32", *data))
    operands = [x, weight(b, weights)] + ([] if name == "matmul" else [weight(b, shape[-1:])])
    return x, b.tosa_product(name, operands, shape, attributes), [len(shape) - 1]


def generic_producer(b):
    """A strided convolution with its loops, and each operand's dimensions, in a random order."""
    channel, source, position, window = map(int, random.permutation(4))

    def shuffled(*dimensions):
        return zip(*(dimensions[i] for i in random.permutation(len(dimensions))))

    in_map, data = shuffled((source, 3), (f"d{position} * 2 + d{window}", 7))
    filter_map, weights = shuffled((channel, 3), (source, 3), (window, 3))
    out_map, shape = shuffled((channel, 3), (position, 3))
    x, axis = Value("%x", tensor("f32", *data)), [out_map.index(channel)]
    factors, addends = pick(1, -1), pick(1, -1)

    def body(element, factor, total):
        product = b.op("arith.mulf", *[element, factor][::factors])
        return b.op("arith.addf", *[total, product][::addends])

    inputs, maps = [x, weight(b, weights)], [in_map, filter_map, out_map]
    return x, b.generic(inputs, start(b, shape, axis), maps, body, [source, window]), axis


def add_copy(b, y, channel):
    """Returns the copy, and where it has the channel."""
    shape, first, kind = list(y.shape), channel[0], pick("transpose", "unit", "regroup")
    if kind == "transpose":
        order = [int(d) for d in random.permutation(len(shape)) if d not in channel]
        at = int(random.integers(len(order) + 1))
        order[at:at] = channel
        return transpose(b, y, order), list(range(at, at + len(channel)))
    if len(channel) == 2:
        shape[first : first + 2] = [shape[first] * shape[first + 1]]
        return reshape(b, y, shape), [first]
    if len(shape) >= 5:
        return y, channel
    if kind == "regroup" and shape[first] in (4, 6):
        shape[first : first + 1] = [2, shape[first] // 2]
        return reshape(b, y, shape), [first, first + 1]
    return reshape(b, y, [1] + shape), [first + 1]


def add_body(b, y, channel):
    """Several links in one linalg.generic, some with a term that is computed there."""
    inputs, links, maps = [y], [], [range(len(y.shape))]
    for _ in range(1, int(random.integers(2, 5))):
        maps.append(pick(channel, channel, []))
        inputs.append(weight(b, [y.shape[d] for d in maps[-1]]))
        op, is_root = pick("add", "sub", "mul", "div"), pick(True, False)
        links.append((op, is_root, op != "div" and pick(True, False)))

    def body(x, *terms):
        for term, (op, is_root, is_swapped) in zip(terms, links):
            term = b.op("math.sqrt", b.op("math.absf", term)) if is_root else term
            x = b.op(f"arith.{op}f", *([term, x] if is_swapped else [x, term]))
        return x

    return b.generic(inputs, pick(y, b.empty(y.type)), maps + maps[:1], body)


def add_link(b, y, channel):
    style, op = pick("body", "tosa", "arith", "named", "negate"), pick("add", "sub", "mul", "div")
    if style == "body":
        return add_body(b, y, channel)
    if style == "negate":
        return b.op("arith.negf", y)
    if style == "tosa":
        op = "mul" if op == "div" else op
        term = weight(b, [extent if d in channel else 1 for d, extent in enumerate(y.shape)])
    else:
        term = broadcast(b, y.shape, pick(channel, channel, []))
    pair = [term, y] if op != "div" and pick(True, False) else [y, term]
    if style == "tosa":
        return b.tosa_binary(op, *pair)
    if style == "arith":
        return b.op(f"arith.{op}f", *pair)
    return b.linalg(op, pair, b.empty(y.type))


def make_function(name, producer, is_shared):
    b = Builder()
    x, raw, channel = producer(b)
    y = raw
    for _ in range(random.integers(1, 5)):
        while pick(True, False, False):
            y, channel = add_copy(b, y, channel)
        y = add_link(b, y, channel)
    return function_text(name, [x], b.current.lines, [y, raw] if is_shared else [y])


def arithmetic_of(function):
    """The kinds of arithmetic on the per-call path, less the producer's own."""
    found = []
    for op in function.blocks[0].ops:
        inner = [inner.name for block in op.blocks for inner in block.ops] or [op.name]
        is_producer = "conv" in op.name or "mat" in op.name or "reduction" in str(op.properties)
        kinds = [name.split(".")[1][:3] for name in inner if not is_producer]
        found += [kind for kind in kinds if kind in ("add", "sub", "mul", "div", "neg", "sqr")]
    return found


producers = [lambda b, row=row: named_producer(b, *row) for row in NAMED]
producers += [lambda b, row=row: tosa_producer(b, *row) for row in TOSA]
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
