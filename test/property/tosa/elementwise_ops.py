"""Cases of the ops that compute each element from those in the same place."""

from dataclasses import replace

import numpy as np

from property.programs.data import F32, F64, I1, I8, I16, I32, I64
from property.tosa.case import I48, Case, Operand, limits, named
from property.tosa.draw import (
    AS_F32,
    EIGHT_BIT_FLOATS,
    FLOATS,
    INTEGERS,
    UNSIGNED,
    Draw,
    Family,
    exactly,
    has_top_bit,
    widened,
)
from support.elements import Element
from support.tensors import Type

# The specification's bounds, or for the other functions the one step that Prerun promises.
_ULPS = {"ceil": 0, "floor": 0, "reciprocal": 0.5, "rsqrt": 2, "tanh": 4, "erf": 5}


def _pair(d: Draw, element: Element) -> tuple[list[Operand], Type]:
    shape = d.shape()
    operands = [d.tensor(element, each) for each in (shape, d.broadcastable(shape))]
    return d.random.sample(operands, 2), Type(element, shape)


def _float_function(d: Draw, name: str) -> Case:
    x = d.tensor(d.any_float(), d.shape())
    case = Case(name, [x], [x.type], stand_ins=AS_F32, keeps_sign_of_zero=True)
    if name == "sigmoid":
        ulps = 4 * (1 + np.nan_to_num(abs(x.numbers), posinf=0))
        may_stay = x.element.specials != "ieee" and bool((x.numbers < -4).any())
        return replace(case, ulps=ulps, keeps_sign_of_zero=False, may_stay=may_stay)
    return replace(case, ulps=_ULPS.get(name, 1))


def _power(d: Draw, name: str) -> Case:
    (x, y), type = _pair(d, d.any_float())
    x = replace(x, numbers=abs(x.numbers)) if d.chance(0.8) else x
    base, exponent = x.numbers, y.numbers
    holds = ((base > 0) | (base == 0) & (exponent > 0)) & np.isfinite(base) & np.isfinite(exponent)
    return Case(name, [x, y], [type], stand_ins=AS_F32, ulps=1, is_undefined=not holds.all())


def _number(d: Draw) -> Element:
    return d.pick([d.any_float(), d.pick([I32, I32, I64, I8, I16, *UNSIGNED])])


def _arithmetic(d: Draw, name: str) -> Case:
    element = d.pick([I32, I32, I64]) if name == "intdiv" else _number(d)
    operands, type = _pair(d, element)
    compares = name.startswith(("equal", "greater"))
    picks = name.endswith("mum")
    return Case(
        name,
        operands,
        [replace(type, element=I1) if compares else type],
        d.nan_mode() * picks,
        stand_ins=widened(element),
        keeps_sign_of_zero=not picks,
        may_stay=element in UNSIGNED and (compares or picks),
        is_undefined=name == "intdiv" and not operands[1].numbers.all(),
    )


def _sign_change(d: Draw, name: str) -> Case:
    x = d.tensor(_number(d), d.shape())
    case = Case(name, [x], [x.type], stand_ins=widened(x.element), keeps_sign_of_zero=True)
    if name == "abs":
        return replace(case, may_stay=x.element in UNSIGNED)
    return replace(
        case,
        operands=[x, d.zero_point(x.element), d.zero_point(x.element)],
        stand_ins={} if x.element in INTEGERS else case.stand_ins,
        may_stay=x.element in [*UNSIGNED, I64],
    )


def _multiply(d: Draw, name: str) -> Case:
    element = d.pick([d.any_float(), I32, I32, I8, I16, d.pick(UNSIGNED)])
    operands, type = _pair(d, element)
    shift = d.pick([0, 1, 31, 32, 63, d.between(1, 63)]) if element == I32 else 0
    return Case(
        name,
        [*operands, exactly(I8, [shift])],
        [type if element.is_float else replace(type, element=I32)],
        stand_ins={} if element in INTEGERS else widened(element),
        keeps_sign_of_zero=True,
        may_stay=has_top_bit(*operands),
    )


def _bitwise(d: Draw, name: str) -> Case:
    element = I1 if name.startswith("logical") else I32 if name == "clz" else d.pick(INTEGERS)
    operands, type = _pair(d, element)
    if name.endswith(("not", "clz")):
        return Case(name, operands[:1], [operands[0].type])
    return Case(name, operands, [type])


def _shift(d: Draw, name: str) -> Case:
    is_arithmetic = name.startswith("arithmetic")
    x = d.tensor(d.pick([*INTEGERS, *UNSIGNED[:1] * is_arithmetic]), d.shape())
    low, high = 0, x.element.width - 1
    if x.element in INTEGERS and d.chance(0.1):
        low, high = -1, high + 1
    return Case(
        name,
        [x, d.integers(x.element, d.broadcastable(x.type.extents), low, high)],
        [x.type],
        f"round = {d.pick(['true', 'false'])}" * is_arithmetic,
        stand_ins=dict.fromkeys(UNSIGNED, I32),
        may_stay=x.element in UNSIGNED,
    )


def _clamp(d: Draw, name: str) -> Case:
    element = d.pick([d.any_float(), d.pick([I8, I16, *UNSIGNED])])
    x = d.tensor(element, d.shape())
    if element.is_float:
        bounds = [d.between(-3, 3) for _ in range(2)]
    else:
        anywhere = d.integers(element, [2], *limits(element))
        bounds = d.pick([anywhere, d.tensor(element, [2])]).numbers.tolist()
    return Case(
        name,
        [x],
        [x.type],
        f"min_val = {min(bounds)}$. : $T, max_val = {max(bounds)}$. : $T, {d.nan_mode()}",
        stand_ins=AS_F32 | dict.fromkeys(UNSIGNED, F32),
        may_stay=has_top_bit(exactly(element, bounds)),
    )


def _cast(d: Draw, name: str) -> Case:
    """The reference model has each of these casts, or else the one through its stand-in."""
    any_integer, any_float = d.pick(INTEGERS), d.pick(FLOATS)
    source, target = d.pick(
        [
            d.random.sample([I1, *INTEGERS], 2),
            (any_integer, any_float),
            (any_float, any_integer),
            (any_float, any_integer),
            (d.pick(named("f64 f8E5M2 f8E4M3 f8E4M3FN")), any_integer),
            d.random.sample([F32, d.pick(FLOATS[1:])], 2),
            d.random.sample([any_float, d.pick(EIGHT_BIT_FLOATS)], 2),
            (d.pick(UNSIGNED), any_float),
            (UNSIGNED[0], I32),
        ]
    )
    x = d.tensor(source, d.shape())
    to_integer = source.is_float and target.is_integer
    stand_ins = {UNSIGNED[0]: I16, UNSIGNED[1]: I32, F64: F32} | (AS_F32 if to_integer else {})
    return Case(
        name,
        [x],
        [replace(x.type, element=target)],
        stand_ins=stand_ins,
        keeps_sign_of_zero=True,
        may_stay=(to_integer and source.specials != "ieee")
        or (target == I32 and source != I1 and has_top_bit(x)),
        is_undefined=to_integer and bool(np.isnan(x.numbers).any()),
    )


def _rescale(d: Draw, name: str) -> Case:
    source, target = d.pick([*INTEGERS, I48]), d.pick(INTEGERS)
    x = d.tensor(source, d.shape())
    is_wide, per_channel = source != I48 and d.chance(0.7), d.chance(0.4)
    unsigned = d.pick(["", "input", "output"]) if max(source.width, target.width) < 32 else ""
    scale, count = I32 if is_wide else I16, [x.type.extents[-1] if per_channel else 1]
    top = limits(scale)[1]
    multipliers = d.integers(scale, count, *d.pick([(top // 2, top)] * 8 + [(0, 9), (-2, 2)]))
    usual = scale.width - 6, scale.width + 12
    shifts = d.integers(I8, count, *d.pick([usual] * 5 + [(2, 62), (2, 16), (0, 3), (61, 64)]))
    points = [
        exactly(I16, [d.pick([0, -32768])])
        if (each, side) == (I16, unsigned)
        else d.zero_point(each)
        for each, side in ((source, "input"), (target, "output"))
    ]
    flags = {"scale32": is_wide, "per_channel": per_channel}
    flags |= {f"{side}_unsigned": side == unsigned for side in ("input", "output")}
    attributes = "".join(f"{key} = {str(flag).lower()}, " for key, flag in flags.items())
    mode = "DOUBLE_ROUND" if is_wide and d.chance(0.5) else "SINGLE_ROUND"
    attributes += f"rounding_mode = #tosa.rounding_mode<{mode}>"
    operands = [x, multipliers, shifts, *points]
    return Case(name, operands, [replace(x.type, element=target)], attributes)


def _table(d: Draw, name: str) -> Case:
    x = d.tensor(d.pick([I8, I16]), d.shape())
    table = d.tensor(x.element, [256 if x.element == I8 else 513])
    return Case(name, [x, table], [replace(x.type, element=I8 if x.element == I8 else I32)])


FAMILIES: list[Family] = [
    (_float_function, "ceil cos erf exp floor log reciprocal rsqrt sigmoid sin tanh", 1),
    (_power, "pow", 2),
    (_arithmetic, "add sub intdiv maximum minimum equal greater greater_equal", 2),
    (_sign_change, "abs negate", 2),
    (_multiply, "mul", 4),
    (_bitwise, "bitwise_and bitwise_or bitwise_xor bitwise_not clz", 1),
    (_bitwise, "logical_and logical_or logical_xor logical_not", 1),
    (_shift, "arithmetic_right_shift logical_left_shift logical_right_shift", 1),
    (_clamp, "clamp", 3),
    (_cast, "cast", 8),
    (_rescale, "rescale", 8),
    (_table, "table", 2),
]
