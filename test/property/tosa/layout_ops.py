"""Cases of the ops that move elements, of those on shapes, and of control flow."""

import math
from dataclasses import replace

import numpy as np

from property.programs.data import F32, I1, I32
from property.tosa.case import EXTENT, Case, Operand
from property.tosa.draw import (
    AS_F32,
    INTEGERS,
    UNSIGNED,
    Draw,
    Family,
    array,
    exactly,
    extents,
)
from support.builder import constant_text
from support.tensors import Type


def _any_tensor(d: Draw, rank: int | None = None) -> Operand:
    return d.tensor(d.pick([d.any_float(), d.pick([I1, *INTEGERS, *UNSIGNED])]), d.shape(rank))


def _moved(name: str, operands: list[Operand], type: Type, attributes: str = "") -> Case:
    stand_ins = AS_F32 | dict.fromkeys(UNSIGNED, I32)
    return Case(name, operands, [type], attributes, "", stand_ins, 0, keeps_sign_of_zero=True)


def _layout(d: Draw, name: str) -> Case:
    x = _any_tensor(d)
    shape, others, attributes = [*x.type.extents], [], ""
    axis = d.between(0, len(shape) - 1)
    if name == "reverse":
        attributes = f"axis = {axis} : i32"
    elif name == "transpose":
        order = d.random.sample(range(len(shape)), len(shape))
        shape, attributes = [shape[n] for n in order], array("perms", order, "i32")
    elif name == "reshape":
        shape = [math.prod(shape[axis:]), 1, *shape[:axis]]
        others = [extents(shape)]
    elif name == "slice":
        starts = [d.between(0, extent - 1) for extent in shape]
        shape = [d.between(1, extent - start) for extent, start in zip(shape, starts)]
        others = [extents(starts), extents(shape)]
    elif name == "tile":
        multiples = d.shape(len(shape))
        shape, others = [a * b for a, b in zip(shape, multiples)], [extents(multiples)]
    elif name == "pad":
        pads = [d.between(0, 2) for _ in shape * 2]
        shape = [sum(each) for each in zip(shape, pads[::2], pads[1::2])]
        others = [extents(pads), d.tensor(x.element, [1])]
    elif name == "concat":
        more = d.between(1, 3)
        others = [d.tensor(x.element, [*shape[:axis], more, *shape[axis + 1 :]])]
        shape[axis] += more
        attributes = f"axis = {axis} : i32"
    return _moved(name, [x, *others], Type(x.element, tuple(shape)), attributes)


def _select(d: Draw, name: str) -> Case:
    x = _any_tensor(d)
    condition, y = (d.tensor(each, d.broadcastable(x.type.extents)) for each in (I1, x.element))
    return _moved(name, [condition, x, y], x.type)


def _gather_or_scatter(d: Draw, name: str) -> Case:
    x = d.tensor(d.pick([d.any_float(), d.pick([*INTEGERS, *UNSIGNED])]), d.shape(3))
    batch, rows, channels = x.type.extents
    count, stray = d.between(1, rows), d.chance(0.1)
    indices = d.integers(I32, (batch, count), -stray, rows - 1 + stray)
    if name == "gather":
        return _moved(name, [x, indices], Type(x.element, (batch, count, channels)))
    if d.chance(0.6):
        indices = exactly(I32, [d.random.sample(range(rows), count) for _ in range(batch)])
    return _moved(name, [x, indices, d.tensor(x.element, (batch, count, channels))], x.type)


def _on_shapes(d: Draw, name: str) -> Case:
    rank, low = d.between(1, 3), d.pick([1, 1, 0, -3])
    high = 30 if name == "exp2_shape" else d.pick([9, 9, 1 << 40, (1 << 63) - 1])
    x, y = (d.integers(EXTENT, [rank], low, high) for _ in range(2))
    if name == "concat_shape":
        return Case(name, [x, y], [Type(EXTENT, (2 * rank,))])
    if name == "slice_shape":
        start = d.between(0, rank - 1)
        size = d.between(1, rank - start)
        operands = [x, exactly(I32, [start]), exactly(I32, [size])]
        return Case(name, operands, [Type(EXTENT, (size,))])
    if name == "dim":
        x = d.tensor(F32, d.shape(rank))
        return Case(name, [x], [Type(EXTENT, (1,))], f"axis = {d.between(0, rank - 1)} : i32")
    case = Case(name, [x] if name.startswith(("exp2", "log2")) else [x, y], [x.type])
    if name.startswith(("div", "mod")):
        return replace(case, is_undefined=bool(((x.numbers < 0) | (y.numbers < 1)).any()))
    return replace(case, may_stay=name == "mul_shape" and high > 1 << 31)


def _control_flow(d: Draw, name: str) -> Case:
    """Only a branch that is taken, or a trip that is made, can overflow."""
    x = d.tensor(I32, d.shape())
    type, flag = x.type, Type(I1, ())
    binary = f"({type}, {type}) -> {type}"
    if name == "cond_if":
        branches = [
            f"{{ ^bb0(%a: {type}): %b = tosa.{op} %a, %a : {binary}  tosa.yield %b : {type} }}"
            for op in ("add", "sub")
        ]
        return Case(name, [d.tensor(I1, ()), x], [type], regions=f"({', '.join(branches)})")
    trips = exactly(I32, np.array(d.between(0, 3)))
    counter = trips.type
    pair, head = f"({counter}, {counter})", f"^bb0(%n: {counter}, %a: {type}):"
    one = f"%one = {constant_text('tosa.const', counter, 'dense<1>')}"
    regions = f"""({{ {head} {one}
    %more = tosa.greater_equal %n, %one : {pair} -> {flag}
    tosa.yield %more : {flag}
  }}, {{ {head} {one}
    %left = tosa.sub %n, %one : {pair} -> {counter}
    %b = tosa.add %a, %a : {binary}
    tosa.yield %left, %b : {counter}, {type}
  }})"""
    return Case(name, [trips, x], [counter, type], regions=regions)


FAMILIES: list[Family] = [
    (_layout, "identity reverse transpose reshape slice tile pad concat", 1),
    (_select, "select", 1),
    (_gather_or_scatter, "gather scatter", 2),
    (_on_shapes, "add_shape sub_shape mul_shape div_ceil_shape div_floor_shape mod_shape", 1),
    (_on_shapes, "max_shape min_shape exp2_shape log2_ceil_shape log2_floor_shape", 1),
    (_on_shapes, "concat_shape slice_shape dim", 1),
    (_control_flow, "cond_if while_loop", 1),
]
