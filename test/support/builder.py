"""Writes MLIR as text, for every test that generates its input.

    b = Builder()
    with b.region([tensor("f32", 3, 2)]) as body:
        weight = b.exactly(tensor("f32", 2, 3), [1, 2, 3])
        y = b.op("arith.mulf", body.arguments[0], b.transpose(weight, [1, 0]))
    print(body.function("main", [y]))

Nothing here is random. A generator makes the choices, and spells a rare op itself with `emit`.
"""

import contextlib
from dataclasses import dataclass, field, replace
from typing import Any, Callable, Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np

from support.elements import ELEMENTS, Element
from support.tensors import DYNAMIC, Tensor, Type

INDEX = Type(ELEMENTS["index"])

# The results of an indexing map: the number of a loop, or an expression in d0, d1 and so on.
Subscripts = Sequence[int | str]


def tensor(element: Element | str, *shape: int) -> Type:
    element = ELEMENTS[element] if isinstance(element, str) else element
    return Type(element, tuple(map(int, shape)))


def parse_type(text: str) -> Type:
    """A type that the tests cannot hold values of, such as `tensor<*xf32>`, is only its text."""
    return Type.parse(text) or Type(Element(text, 0))


def tosa_shape_type(rank: int) -> Type:
    return parse_type(f"!tosa.shape<{rank}>")


@dataclass(frozen=True)
class Value:
    name: str
    type: Type

    def __str__(self) -> str:
        return self.name

    @property
    def typed(self) -> str:
        return f"{self.name} : {self.type}"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.type.extents

    def type_with(self, *shape: int) -> Type:
        return tensor(self.type.element, *shape)


def join(values: Iterable[object]) -> str:
    return ", ".join(map(str, values))


def types_of(values: Sequence[Value]) -> str:
    return join(value.type for value in values)


def typed_list(values: Sequence[Value]) -> str:
    return f"{join(values)} : {types_of(values)}" if values else ""


def array(name: str, numbers: Iterable[int], element: str = "i64") -> str:
    return f"{name} = array<{element}: {join(numbers)}>"


def affine_map(loops: int, subscripts: Subscripts) -> str:
    results = join(each if isinstance(each, str) else f"d{each}" for each in subscripts)
    return f"affine_map<({join(f'd{n}' for n in range(loops))}) -> ({results})>"


def constant_text(op: str, type: Type, data: Tensor | str) -> str:
    """As a string, `data` is a scalar's literal or a tensor's attribute."""
    if isinstance(data, Tensor):
        data = data.literal() if type.shape is None else data.dense()
    if op == "complex.constant":
        halves = (f"{half} : {type.element.part}" for half in data.strip("()").split(","))
        return f"{op} [{join(halves)}] : {type}"
    if op == "tosa.const":
        return f'"tosa.const"() {{values = {data} : {type}}} : () -> {type}'
    is_untyped = op.startswith("index.") or str(type) == "i1"
    return f"{op} {data}" if is_untyped else f"{op} {data} : {type}"


def global_text(name: str, type: Type, data: Tensor | None = None) -> str:
    """Without `data`, the global is extern."""
    contents = f"{data.dense()} : {type}" if data else f"#ml_program.extern<{type}>"
    return f"ml_program.global private @{name}({contents}) : {type}"


def load_text(name: str, type: Type) -> str:
    return f"ml_program.global_load_const @{name} : {type}"


def _braced(lines: Iterable[str], label: str = "") -> str:
    inner = "".join(f"  {line}\n" for text in lines for line in text.split("\n"))
    return f"{{\n{label}{inner}}}"


def function_text(
    name: str,
    arguments: Sequence[Value],
    lines: Sequence[str],
    results: Sequence[Value],
    marks: Mapping[Value, str] = {},
    is_private: bool = False,
) -> str:
    """`marks` are the attributes of arguments. The signature takes one line."""
    signature = join(
        f"{each}: {each.type}" + (f" {{{marks[each]}}}" if each in marks else "")
        for each in arguments
    )
    head = f"func.func {'private ' * is_private}@{name}({signature}) -> ({types_of(results)})"
    return f"{head} {_braced([*lines, f'return {typed_list(results)}'])}\n"


@dataclass
class Statement:
    results: list[Value]
    # With the names of the results.
    text: str


@dataclass
class Region:
    arguments: list[Value]
    statements: list[Statement] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        return [statement.text for statement in self.statements]

    @property
    def signature(self) -> str:
        return join(f"{argument}: {argument.type}" for argument in self.arguments)

    def text(self, terminator: str, labelled: bool = False) -> str:
        """With its braces. An op that names the arguments itself needs no label."""
        return _braced([*self.lines, terminator], f"^bb0({self.signature}):\n" * labelled)

    def function(self, name: str, results: Sequence[Value]) -> str:
        return function_text(name, self.arguments, self.lines, results)


def generic_text(
    inputs: Sequence[Value],
    outputs: Sequence[Value],
    maps: Sequence[Subscripts],
    reductions: Collection[int],
    body: Region,
    results: Sequence[Value],
) -> str:
    """A linalg.generic, with a loop for each axis of its result and each of the `reductions`."""
    loops = len(maps[-1]) + len(reductions)
    kinds = join('"reduction"' if n in reductions else '"parallel"' for n in range(loops))
    spelled = join(affine_map(loops, subscripts) for subscripts in maps)
    ins = f"ins({typed_list(inputs)}) " if inputs else ""
    return (
        f"linalg.generic {{indexing_maps = [{spelled}], iterator_types = [{kinds}]}}\n"
        f"    {ins}outs({typed_list(outputs)}) "
        f"{body.text(f'linalg.yield {typed_list(results)}', True)} -> ({types_of(outputs)})"
    )


class Builder:
    """Appends ops to the innermost open region. No two of its values have one name."""

    def __init__(self) -> None:
        self.regions = [Region([])]
        self._name_count = 0

    @property
    def current(self) -> Region:
        return self.regions[-1]

    def name(self) -> str:
        self._name_count += 1
        return f"%v{self._name_count - 1}"

    @contextlib.contextmanager
    def region(self, types: Sequence[Type] = ()) -> Iterator[Region]:
        """Its arguments have the given types."""
        self.regions.append(Region([Value(self.name(), type) for type in types]))
        try:
            yield self.current
        finally:
            self.regions.pop()

    # Any op

    def emit_all(self, text: str, types: Sequence[Type]) -> list[Value]:
        results = [Value(self.name(), type) for type in types]
        head = f"{join(results)} = " if results else ""
        self.current.statements.append(Statement(results, head + text))
        return results

    def emit(self, text: str, type: Type) -> Value:
        return self.emit_all(text, [type])[0]

    def op_all(
        self,
        name: str,
        operands: Sequence[Value],
        types: Sequence[Type],
        attributes: str = "",
        *,
        regions: str = "",
    ) -> list[Value]:
        """An op in generic form."""
        parts = f'"{name}"({join(operands)})', regions, attributes and f"{{{attributes}}}"
        signature = f"({types_of(operands)}) -> ({join(types)})"
        return self.emit_all(f"{' '.join(filter(None, parts))} : {signature}", types)

    def op(
        self, name: str, *operands: Value, to: Element | Type | None = None, attributes: str = ""
    ) -> Value:
        """An op with one result, by default of its last operand's type."""
        if not isinstance(to, Type):
            to = replace(operands[-1].type, element=to or operands[-1].type.element)
        return self.op_all(name, operands, [to], attributes)[0]

    # Constants

    def constant(self, type: Type, data: Tensor, op: str = "arith.constant") -> Value:
        return self.emit(constant_text(op, type, data), type)

    def exactly(self, type: Type, numbers: Any, op: str = "arith.constant") -> Value:
        """A constant with the given numbers, which are broadcast."""
        bits = np.broadcast_to(type.element.encode(numbers), type.bits_shape)
        return self.constant(type, Tensor(type.element, bits), op)

    def index(self, number: int) -> Value:
        return self.exactly(INDEX, number)

    # The tensor dialect. `sizes` are the values of a result's dynamic extents.

    def empty(self, type: Type, sizes: Sequence[Value] = ()) -> Value:
        return self.emit(f"tensor.empty({join(sizes)}) : {type}", type)

    def collapse(self, x: Value, groups: list[list[int]], shape: Sequence[int]) -> Value:
        type = x.type_with(*shape)
        return self.emit(f"tensor.collapse_shape {x} {groups} : {x.type} into {type}", type)

    def expand(self, x: Value, groups: list[list[int]], shape: Sequence[int | Value]) -> Value:
        type = x.type_with(*_extents(shape))
        head = f"tensor.expand_shape {x} {groups} output_shape [{join(shape)}]"
        return self.emit(f"{head} : {x.type} into {type}", type)

    def slice(
        self, x: Value, offsets: Sequence[int | Value], shape: Sequence[int | Value]
    ) -> Value:
        type = x.type_with(*_extents(shape))
        window = f"[{join(offsets)}] [{join(shape)}] {[1] * len(shape)}"
        return self.emit(f"tensor.extract_slice {x}{window} : {x.type} to {type}", type)

    def concat(self, axis: int, *parts: Value) -> Value:
        shape, extents = list(parts[0].shape), [part.shape[axis] for part in parts]
        shape[axis] = DYNAMIC if DYNAMIC in extents else sum(extents)
        type = parts[0].type_with(*shape)
        return self.op("tensor.concat", *parts, to=type, attributes=f"dim = {axis}")

    def pad(
        self, x: Value, low: Sequence[int | Value], high: Sequence[int], number: Value, type: Type
    ) -> Value:
        with self.region([INDEX] * len(low)) as body:
            padding = body.text(f"tensor.yield {number.typed}", labelled=True)
        head = f"tensor.pad {x} low[{join(low)}] high[{join(high)}]"
        return self.emit(f"{head} {padding} : {x.type} to {type}", type)

    def extract(self, x: Value, *indices: Value) -> Value:
        return self.op("tensor.extract", x, *indices, to=Type(x.type.element))

    # The linalg dialect

    def linalg(self, head: str, inputs: Sequence[Value], output: Value, tail: str = "") -> Value:
        """A named op. `head` may go on with attributes; `tail` takes the result type's place."""
        operands = f"ins({typed_list(inputs)}) outs({output.typed})"
        return self.emit(f"linalg.{head} {operands} {tail or f'-> {output.type}'}", output.type)

    def filled(self, type: Type, number: Value | float, sizes: Sequence[Value] = ()) -> Value:
        scalar = number if isinstance(number, Value) else self.exactly(Type(type.element), number)
        return self.linalg("fill", [scalar], self.empty(type, sizes))

    def transpose(self, x: Value, order: Sequence[int], output: Value | None = None) -> Value:
        output = output or self.empty(x.type_with(*(x.shape[axis] for axis in order)))
        return self.linalg("transpose", [x], output, f"permutation = [{join(order)}]")

    def broadcast(self, x: Value, output: Value, added_axes: Sequence[int]) -> Value:
        return self.linalg("broadcast", [x], output, f"dimensions = [{join(added_axes)}]")

    def generic(
        self,
        inputs: Sequence[Value],
        output: Value,
        maps: Sequence[Subscripts],
        body: Callable[..., Value],
        reductions: Collection[int] = (),
    ) -> Value:
        """Each operand, the output last, has one of the `maps` and gives `body` an element."""
        with self.region([Type(each.type.element) for each in [*inputs, output]]) as region:
            result = body(*region.arguments)
        text = generic_text(inputs, [output], maps, reductions, region, [result])
        return self.emit(text, output.type)

    def loop_index(self, loop: int) -> Value:
        return self.emit(f"linalg.index {loop} : index", INDEX)

    # TOSA

    def tosa_zero(self, element: Element | str) -> Value:
        """For a zero point or a shift."""
        return self.exactly(tensor(element, 1), 0, "tosa.const")

    def tosa_shape(self, extents: Sequence[int]) -> Value:
        literal = f"[{join(extents)}]" if extents else ""
        values = f"values = dense<{literal}> : {tensor('index', len(extents))}"
        return self.op("tosa.const_shape", to=tosa_shape_type(len(extents)), attributes=values)

    def tosa_binary(self, name: str, x: Value, y: Value) -> Value:
        """An elementwise op, which broadcasts extents of 1."""
        shift = [self.tosa_zero("i8")] if name == "mul" else []
        type = x.type_with(*np.broadcast_shapes(x.shape, y.shape))
        return self.op(f"tosa.{name}", x, y, *shift, to=type)

    def tosa_product(
        self, name: str, operands: Sequence[Value], shape: Sequence[int], attributes: str = ""
    ) -> Value:
        """A convolution or a matmul, with zero points of 0."""
        zero, type = self.tosa_zero(operands[0].type.element), operands[0].type_with(*shape)
        return self.op(f"tosa.{name}", *operands, zero, zero, to=type, attributes=attributes)

    def tosa_reshape(self, x: Value, shape: Sequence[int]) -> Value:
        return self.op("tosa.reshape", x, self.tosa_shape(shape), to=x.type_with(*shape))

    def tosa_transpose(self, x: Value, order: Sequence[int]) -> Value:
        type = x.type_with(*(x.shape[axis] for axis in order))
        return self.op("tosa.transpose", x, to=type, attributes=array("perms", order, "i32"))

    # Control flow. Each region yields the one value that its function gives.

    def block(self, body: Callable[[], Value]) -> str:
        with self.region() as region:
            result = body()
        return region.text(f"scf.yield {result.typed}")

    def branch(
        self, condition: Value, type: Type, then: Callable[[], Value], other: Callable[[], Value]
    ) -> Value:
        arms = f"{self.block(then)} else {self.block(other)}"
        return self.emit(f"scf.if {condition} -> {type} {arms}", type)

    def loop(
        self, bounds: str, first: Value, body: Callable[[Value], Value], dialect: str = "scf"
    ) -> Value:
        """A `for` that carries a value. `bounds` are as in `%c0 to %n step %c1`."""
        with self.region([INDEX, first.type]) as region:
            counter, carried = region.arguments
            result = body(carried)
        head = f"{dialect}.for {counter} = {bounds} iter_args({carried} = {first}) -> {first.type}"
        return self.emit(f"{head} {region.text(f'{dialect}.yield {result.typed}')}", first.type)

    def call(self, name: str, operands: Sequence[Value], types: Sequence[Type]) -> list[Value]:
        return self.op_all("func.call", operands, types, f"callee = @{name}")


def _extents(shape: Sequence[int | Value]) -> list[int]:
    return [DYNAMIC if isinstance(extent, Value) else extent for extent in shape]
