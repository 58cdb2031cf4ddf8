"""What a row of the sweep is made of, and the common ways to spell an op."""

from dataclasses import dataclass
from typing import Any, Callable, Mapping, Sequence

from bench.eager import Formula
from support.builder import Builder, Value, generic_text, parse_type, tensor
from support.op_cases import define, type_of
from support.tensors import Type

FLOATS = "f16", "bf16", "f32", "f64"
INTEGERS = "i8", "i16", "i32", "i64"
# An op that only moves elements sees nothing of a type but its width.
WIDTHS = "i8", "bf16", "f32", "i64"

# Takes a builder, the inputs and the results' types, and gives the results.
Spell = Callable[[Builder, Sequence[Value], Sequence[Type]], Sequence[Value]]


@dataclass(frozen=True)
class Size:
    name: str
    # A matrix. Other shapes are chosen to have about as many elements.
    rows: int
    columns: int
    # How many independent copies of the op a module has.
    copies: int

    @property
    def matrix(self) -> str:
        return f"{self.rows}x{self.columns}"

    def pick(self, small: Any, large: Any) -> Any:
        return small if self.copies > 1 else large


SMALL, LARGE = Size("small", 32, 32, 50), Size("large", 1024, 2048, 1)


@dataclass(frozen=True)
class Work:
    """One computation, and each op that means it. Types are written as in support/op_cases.py."""

    inputs: Sequence[str]
    results: Sequence[str]
    # By the op's name, which a remark may follow.
    spellings: Mapping[str, Spell]
    # The fastest counts. A library may lack what one needs.
    formulas: Sequence[Formula]
    # How many floats a sum or product takes in an order that the definition fixes.
    ordered_terms: int = 0
    # Whether the peers read the integers as unsigned.
    is_unsigned: bool = False

    @property
    def input_types(self) -> list[Type]:
        return [parse_type(type_of(spec.partition(" ")[0])) for spec in self.inputs]

    @property
    def result_types(self) -> list[Type]:
        return [parse_type(type_of(spec)) for spec in self.results]

    @property
    def signature(self) -> str:
        inputs = dict.fromkeys(spec.partition(" ")[0] for spec in self.inputs)
        return f"{', '.join(inputs)} → {self.results[0]}".strip()


def is_float(element: str) -> bool:
    return not element.startswith("i")


def shaped(shape: Sequence[int], element: str) -> str:
    return f"{'x'.join(map(str, shape))}x{element}"


def zero_point(element: str) -> str:
    return f"1x{element} = {'0.0' if is_float(element) else 0}"


def call(name: str, *arguments: Any) -> Formula:
    """The library's function of that name, on the inputs and then the arguments."""
    return lambda p, *inputs: getattr(p, name)(*inputs, *arguments)


def same(p: Any, x: Any) -> Any:
    return x


def constants(b: Builder, specs: Sequence[str]) -> list[Value]:
    return [define(b, spec, spec) for spec in specs]


def plain(name: str, *literals: str, attributes: str = "") -> Spell:
    """An op without regions. The `literals` follow the inputs."""
    return lambda b, xs, types: b.op_all(name, [*xs, *constants(b, literals)], types, attributes)


def named(head: str, *literals: str, start: float | None = None, tail: str = "") -> Spell:
    """A named linalg op, whose result starts empty or as the given number."""

    def spell(b: Builder, xs: Sequence[Value], types: Sequence[Type]) -> list[Value]:
        output = b.empty(types[0]) if start is None else b.exactly(types[0], start)
        return [b.linalg(head, [*xs, *constants(b, literals)], output, tail)]

    return spell


def single(build: Callable[..., Value]) -> Spell:
    """`build` takes the builder, the one result's type, and the inputs."""
    return lambda b, xs, types: [build(b, types[0], *xs)]


def on_each_element(scalar: Spell) -> Spell:
    """A linalg.generic around ops that take only scalars."""

    def spell(b: Builder, xs: Sequence[Value], types: Sequence[Type]) -> list[Value]:
        outputs = [b.empty(type) for type in types]
        with b.region([Type(each.type.element) for each in [*xs, *outputs]]) as body:
            results = scalar(b, body.arguments[: len(xs)], [Type(t.element) for t in types])
        maps = [range(len(types[0].extents))] * len(body.arguments)
        return b.emit_all(generic_text(xs, outputs, maps, (), body, results), types)

    return spell


def on_indices(scalar: Spell) -> Spell:
    """As `on_each_element`, with each i64 as an index, which no file can hold."""
    index, wide = (Type(tensor(name).element) for name in ("index", "i64"))

    def spell(b: Builder, xs: Sequence[Value], types: Sequence[Type]) -> list[Value]:
        indices = [b.op("index.casts", x, to=index) if x.type == wide else x for x in xs]
        results = scalar(b, indices, [index if type == wide else type for type in types])
        return [b.op("index.casts", y, to=wide) if y.type == index else y for y in results]

    return on_each_element(spell)
