"""Bodies of reductions along the last axis.

Each takes a `Step`, the element, and the carried values, and gives their next values.
"""

from dataclasses import dataclass
from typing import Callable, Sequence

from support.builder import Builder, Value, generic_text, parse_type, tensor
from support.tensors import Type

I1, I32, F32, F64 = map(parse_type, ["i1", "i32", "f32", "f64"])


@dataclass
class Step:
    b: Builder
    axis: int

    def op(self, name: str, *operands: Value) -> Value:
        """`name` lacks its dialect, and the f or i that the operands' type decides."""
        is_integer = operands[-1].type.element.is_integer
        integers = {"maximum": "maxsi", "minimum": "minsi", "maxnum": "maxui", "minnum": "minui"}
        spelled = integers.get(name, name + "i") if is_integer else name + "f"
        return self.b.op(f"arith.{spelled}", *operands)

    def test(self, predicate: str, x: Value, y: Value) -> Value:
        """A float's predicate, which for integers is the nearest one."""
        if not x.type.element.is_integer:
            return self.b.emit(f"arith.cmpf {predicate}, {x}, {y.typed}", I1)
        others = {"oeq": "eq", "une": "ne", "ord": "eq", "uno": "ne"}
        spelled = others.get(predicate, predicate.replace("o", "s"))
        return self.b.emit(f"arith.cmpi {spelled}, {x}, {y.typed}", I1)

    def choose(self, condition: Value, *pairs: tuple[Value, Value]) -> list[Value]:
        return [self.b.op("arith.select", condition, *pair) for pair in pairs]

    def index(self) -> Value:
        return self.b.op("arith.index_cast", self.b.loop_index(self.axis), to=I32)

    def number(self, like: Value, number: float) -> Value:
        return self.b.exactly(like.type, number)


def selecting(predicate: str, is_swapped: bool = False):
    def body(s, x, best, at):
        if is_swapped:
            return s.choose(s.test(predicate, best, x), (best, x), (at, s.index()))
        return s.choose(s.test(predicate, x, best), (x, best), (s.index(), at))

    return body


def tosa_argmax(s, x, best, at):
    wins = s.op("and", s.test("ugt", x, best), s.test("ord", best, best))
    return s.choose(wins, (x, best), (s.index(), at))


def torch_form(extreme: str, predicate: str):
    def body(s, x, best, at):
        return [s.op(extreme, x, best), *s.choose(s.test(predicate, x, best), (s.index(), at))]

    return body


def jax_form(predicate: str, tie: str, carry_is_first: bool):
    def body(s, x, best, at):
        pairs = [(best, at), (x, s.index())]
        (a, i), (b, j) = pairs if carry_is_first else reversed(pairs)
        wins = s.op("or", s.test(predicate, a, b), s.test("une", a, a))
        ties = s.op("and", s.test("oeq", a, b), s.test(tie, i, j))
        return [*s.choose(wins, (a, b)), *s.choose(s.op("or", wins, ties), (i, j))]

    return body


def magnitude(s, x):
    return s.b.op("math.absi" if x.type.element.is_integer else "math.absf", x)


def greatest_magnitude(s, x, best):
    return s.choose(s.test("ogt", magnitude(s, x), magnitude(s, best)), (x, best))


def count_records(s, x, best, count):
    """Looks like an argmax, but every step matters."""
    more = s.op("add", count, s.number(count, 1))
    return s.choose(s.test("ogt", x, best), (x, best), (more, count))


def sum_positive(s, x, total):
    return s.choose(s.test("ogt", x, s.number(x, 0)), (s.op("add", total, x), total))


def hash_signs(s, x, last, hash):
    rises = s.b.op("arith.extui", s.test("olt", last, x), to=I32)
    mixed = s.op("xor", hash, s.op("shrs", hash, s.number(hash, 7)))
    return [x, s.op("add", s.op("mul", mixed, s.number(hash, 31)), rises)]


def every_op(s, x, value, count):
    """Has each op that a scalar loop does by itself, and one that it does not."""
    b, three = s.b, s.number(x, 3)
    if x.type.element.is_integer:
        shifted = [b.op(f"arith.{name}", value, three) for name in ("shli", "shrui", "shrsi")]
        extremes = [s.op(name, value, x) for name in ("maximum", "minimum", "maxnum", "minnum")]
        terms = [*shifted, *extremes, s.op("or", x, value), s.op("and", value, x)]
        step = b.op("arith.extsi", value, to=I32)
    else:
        wide = b.op("arith.extf", value, to=F64) if x.type != F64 else value
        wide = s.op("div", s.op("mul", wide, s.number(wide, 0.3)), s.number(wide, 7))
        terms = [b.op("arith.truncf", wide, to=x.type) if x.type != F64 else wide]
        terms += [s.op("div", s.op("mul", value, x), s.op("maximum", three, s.op("mul", x, x)))]
        step = b.op("arith.extui", s.test("uge", x, value), to=I32)
    for term in terms:
        x = s.op("sub", term, x)
    more = b.op("arith.extui", s.test("ult", value, x), to=I32)
    return [x, s.op("add", s.op("add", count, step), more)]


BODIES: dict[str, Callable[..., Sequence[Value]]] = {
    "first_max": selecting("ogt"),
    "last_min": selecting("ole"),
    "unordered_max": selecting("ugt"),
    "swapped_max": selecting("oge", True),
    "tosa_argmax": tosa_argmax,
    "torch_argmax": torch_form("maximum", "ogt"),
    "torch_argmin": torch_form("minnum", "olt"),
    "jax_argmax": jax_form("ogt", "olt", True),
    "jax_last_argmin": jax_form("olt", "ogt", False),
    "greatest_magnitude": greatest_magnitude,
    "count_records": count_records,
    "sum": lambda s, x, total: [s.op("add", total, x)],
    "difference": lambda s, x, total: [s.op("sub", total, x)],
    "product": lambda s, x, total: [s.op("mul", total, x)],
    "sum_positive": sum_positive,
    "max": lambda s, x, best: [s.op("maximum", x, best)],
    "absmax": lambda s, x, best: [s.op("maximum", magnitude(s, x), best)],
    "min_number": lambda s, x, least: [s.op("minnum", x, least)],
    "min_and_count": lambda s, x, least, n: [s.op("minimum", least, x), s.op("add", n, s.index())],
    "alternating_sum": lambda s, x, total: [s.op("sub", x, total)],
    "hash_signs": hash_signs,
    "every_op": every_op,
}


def reduce_with(b: Builder, name: str, x: Value, axis: int, first: float = 0) -> list[Value]:
    """The first carried value has the type of `x` and starts as `first`. Another is an i32."""
    body, rank = BODIES[name], len(x.shape)
    kept = [d for d in range(rank) if d != axis]
    elements = [x.type.element, I32.element][: body.__code__.co_argcount - 2]
    shape = [x.shape[d] for d in kept]
    outputs = [b.filled(tensor(e, *shape), n) for e, n in zip(elements, [first, 5])]
    with b.region([Type(each.type.element) for each in [x, *outputs]]) as region:
        results = body(Step(b, axis), *region.arguments)
    maps = [list(range(rank)), *[kept] * len(outputs)]
    text = generic_text([x], outputs, maps, [axis], region, results)
    return b.emit_all(text, [each.type for each in outputs])


def widened_extreme(b: Builder, name: str, x: Value, axis: int) -> Value:
    """An f32 extreme of a matrix of narrower floats."""
    output = b.filled(tensor("f32", x.shape[1 - axis]), 0.3)
    with b.region([Type(x.type.element), F32]) as region:
        element, best = region.arguments
        results = BODIES[name](Step(b, axis), b.op("arith.extf", element, to=F32), best)
    text = generic_text([x], [output], [[0, 1], [1 - axis]], [axis], region, results)
    return b.emit(text, output.type)


def running_sum(b: Builder, x: Value, axis: int) -> list[Value]:
    """Every partial sum of a matrix, and the totals."""
    outputs = [b.empty(x.type), b.filled(x.type_with(x.shape[1 - axis]), 3)]
    with b.region([Type(x.type.element)] * 3) as region:
        total = Step(b, axis).op("add", region.arguments[2], region.arguments[0])
    maps = [[0, 1], [0, 1], [1 - axis]]
    text = generic_text([x], outputs, maps, [axis], region, [total, total])
    return b.emit_all(text, [each.type for each in outputs])
