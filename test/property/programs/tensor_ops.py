"""The ops of the tensor dialect."""

import math
from dataclasses import replace
from typing import Sequence

import numpy as np

from property.programs import data, scalar_ops
from property.programs.chooser import Chooser, Shape, require
from property.programs.data import INDEX
from support.builder import Value, join
from support.tensors import DYNAMIC, Type

_RANKED = range(1, 7)


def _mixed(b: Chooser, numbers: Sequence[int]) -> str:
    """A list in which some numbers are operands."""
    return f"[{join([b.index(number) if b.chance(0.15) else number for number in numbers])}]"


def _some_dynamic(b: Chooser, type: Type) -> Type:
    return replace(type, shape=tuple(DYNAMIC if b.chance(0.5) else e for e in type.extents))


def _dynamic_sizes(b: Chooser, static: Type, dynamic: Type) -> str:
    return join([b.index(s) for s, d in zip(static.extents, dynamic.extents) if d == DYNAMIC])


def _cast(b: Chooser, x: Value, type: Type) -> Value:
    return x if x.type == type else b.op("tensor.cast", x, to=type)


def _window(b: Chooser, shape: Shape) -> tuple[list[int], list[int], list[int]]:
    """The offsets, sizes and strides of a slice."""
    require(all(shape))
    strides = [b.pick([1, 1, 1, 2, 3]) for _ in shape]
    offsets = [b.between(0, extent // 3) if b.chance(0.6) else 0 for extent in shape]
    most = [(e - 1 - offset) // stride + 1 for e, offset, stride in zip(shape, offsets, strides)]
    return offsets, [b.pick([n, n, n, b.between(1, n), 1]) for n in most], strides


def _less_some_units(b: Chooser, sizes: Sequence[int]) -> Shape:
    return tuple(size for size in sizes if size != 1) if b.chance(0.4) else tuple(sizes)


def _extract_slice(b: Chooser) -> None:
    x = b.tensor(ranks=_RANKED)
    offsets, sizes, strides = _window(b, x.type.extents)
    head = f"tensor.extract_slice {x}{_mixed(b, offsets)}"
    if b.chance(0.15):
        dynamic = replace(x.type, shape=(DYNAMIC,) * len(sizes))
        text = f"{head} [{join([b.index(size) for size in sizes])}] {strides}"
        _cast(
            b, b.emit(f"{text} : {x.type} to {dynamic}", dynamic), replace(x.type, shape=(*sizes,))
        )
    else:
        type = replace(x.type, shape=_less_some_units(b, sizes))
        b.emit(f"{head} {sizes} {_mixed(b, strides)} : {x.type} to {type}", type)


def _insert_slice(b: Chooser) -> None:
    into = b.tensor(ranks=_RANKED)
    offsets, sizes, strides = _window(b, into.type.extents)
    x = b.value(replace(into.type, shape=_less_some_units(b, sizes)))
    window = f"{_mixed(b, offsets)} {sizes} {_mixed(b, strides)}"
    b.emit(f"tensor.insert_slice {x} into {into}{window} : {x.type} into {into.type}", into.type)


def _position(b: Chooser, x: Value) -> list[Value]:
    return [scalar_ops.position_below(b, extent) for extent in x.type.extents]


def extract(b: Chooser) -> Value:
    x = b.tensor(data.NUMBERS, may_be_empty=False)
    return b.op("tensor.extract", x, *_position(b, x), to=Type(x.type.element))


def _insert(b: Chooser) -> None:
    x = b.tensor(data.NUMBERS, may_be_empty=False)
    b.op("tensor.insert", b.value(Type(x.type.element)), x, *_position(b, x), to=x.type)


def _collapse(b: Chooser) -> None:
    x = b.tensor(ranks=_RANKED)
    groups = [[0]]
    for axis in range(1, len(x.type.extents)):
        groups.append([axis]) if b.chance(0.4) else groups[-1].append(axis)
    groups = [] if x.type.count == 1 and b.chance(0.5) else groups
    shape = tuple(math.prod(x.type.extents[axis] for axis in group) for group in groups)
    b.collapse(x, groups, shape)


def factors(b: Chooser, count: int, parts: int) -> list[int]:
    found = []
    for _ in range(parts - 1):
        found.append(b.pick([n for n in range(1, 40) if count % n == 0]))
        count //= found[-1]
    return b.random.sample([*found, count], parts)


def _expand(b: Chooser) -> None:
    x = b.tensor(ranks=range(4))
    shape: list[int] = [] if x.type.extents else [1] * b.between(1, 2)
    groups = []
    for extent in x.type.extents:
        parts = factors(b, extent, b.between(1, 2))
        groups.append([*range(len(shape), len(shape) + len(parts))])
        shape += parts
    b.expand(x, groups, shape)


def _reshape(b: Chooser) -> None:
    x = b.tensor()
    shape = factors(b, x.type.count, b.between(1, 4))
    operand = b.exactly(Type(b.pick([INDEX, data.I32, data.I64]), (len(shape),)), shape)
    static = replace(x.type, shape=tuple(shape))
    type = _some_dynamic(b, static)

    def reshape(extents: Value) -> str:
        return f"tensor.reshape {x}({extents}) : ({x.type}, {extents.type}) -> {type}"

    reference = None
    if operand.type.element == data.I32:
        # Upstream lowers only extents of 64 bits.
        wide = Value("%wide", replace(operand.type, element=data.I64))
        reference = f"""scf.execute_region -> {type} {{
            %wide = arith.extsi {operand.typed} to {wide.type}
            %reshaped = {reshape(wide)}
            scf.yield %reshaped : {type}
          }}"""
    _cast(b, b.emit_with_reference(reshape(operand), type, reference), static)


def _through_dynamic(b: Chooser) -> None:
    x = b.tensor(ranks=_RANKED)
    dynamic = _cast(b, x, _some_dynamic(b, x.type))
    b.op("tensor.dim", dynamic, b.index(b.between(0, len(x.type.extents) - 1)))
    if b.chance(0.3):
        b.op("tensor.rank", dynamic, to=Type(INDEX))
    if x.type.element in data.FLOATS:
        dynamic = b.op("arith.addf", dynamic, _cast(b, b.value(x.type), dynamic.type))
    _cast(b, dynamic, x.type)


def _bitcast(b: Chooser) -> None:
    options = [each for each in data.ALL if each.is_integer and each != INDEX]
    x = b.tensor(options)
    b.op("tensor.bitcast", x, to=b.pick([e for e in options if e.width == x.type.element.width]))


def concatenated(b: Chooser, x: Value, may_be_empty: bool) -> tuple[list[Value], int, Type]:
    """The operands, the axis and the type of a concatenation."""
    axis = b.between(0, len(x.type.extents) - 1)

    def with_extent(extent: int) -> Type:
        shape = x.type.extents
        return replace(x.type, shape=b.fits([*shape[:axis], extent, *shape[axis + 1 :]]))

    own = x.type.extents[axis]
    extents = [b.pick([own, b.between(not may_be_empty, own + 1)]) for _ in range(b.between(0, 3))]
    type = with_extent(own + sum(extents))
    operands = [x, *(b.value(with_extent(extent)) for extent in extents)]
    b.random.shuffle(operands)
    return operands, axis, type


def _concat(b: Chooser) -> None:
    operands, axis, type = concatenated(b, b.tensor(ranks=_RANKED), may_be_empty=True)
    b.op("tensor.concat", *operands, to=type, attributes=f"dim = {axis} : i64")


def _indexed_region(b: Chooser, type: Type, may_vary: bool = True) -> str:
    """A region that computes an element from its position."""
    outer = b.value(Type(type.element))
    with b.region([Type(INDEX)] * len(type.extents)) as body:
        for _ in range(b.between(0, 3) * may_vary):
            b.attempt([scalar_ops.on_scalars, extract])
        result = scalar_ops.convert(b, b.scalar(), type.element) if may_vary else outer
    return body.text(f"tensor.yield {result.typed}", labelled=True)


def _pad(b: Chooser) -> None:
    x = b.tensor(data.NUMBERS, _RANKED)
    low, high = ([b.pick([0, 0, 1, 2, 5]) for _ in x.type.extents] for _ in range(2))
    type = replace(x.type, shape=b.fits([sum(each) for each in zip(low, x.type.extents, high)]))
    head = f"tensor.pad {x} {'nofold ' * b.chance(0.2)}low{_mixed(b, low)} high{_mixed(b, high)}"
    b.emit(f"{head} {_indexed_region(b, type, b.chance(0.3))} : {x.type} to {type}", type)


def _generate(b: Chooser) -> None:
    static = Type(b.element(data.NUMBERS), b.shape(b.between(1, 3)))
    type = _some_dynamic(b, static) if b.chance(0.3) else static
    text = f"tensor.generate {_dynamic_sizes(b, static, type)} {_indexed_region(b, type)} : {type}"
    _cast(b, b.emit(text, type), static)


def _splat(b: Chooser) -> None:
    x = b.scalar([*data.INTEGERS, INDEX, *data.FLOATS])
    static = Type(x.type.element, b.shape())
    type = _some_dynamic(b, static) if b.chance(0.3) else static
    sizes = _dynamic_sizes(b, static, type)
    _cast(b, b.emit(f"tensor.splat {x}{f'[{sizes}]' * bool(sizes)} : {type}", type), static)


def _from_elements(b: Chooser) -> None:
    x = b.scalar()
    type = Type(x.type.element, b.pick([(), (1,), (3,), (2, 2), (2, 1, 3)]))
    b.op("tensor.from_elements", x, *(b.value(x.type) for _ in range(type.count - 1)), to=type)


def _coordinates(b: Chooser, x: Value) -> tuple[list[int], Value, Shape, Type]:
    """For a gather or a scatter: its axes, distinct coordinates, their batch, and the slices."""
    shape = x.type.extents
    axes = b.subset(len(shape)) or [0]
    extents = [shape[axis] for axis in axes]
    batch = b.pick([(1,), (b.between(1, min(math.prod(extents), 300)),), (2, 3)])
    require(math.prod(batch) <= math.prod(extents))
    flat = b.data_random.choice(math.prod(extents), batch, replace=False)
    numbers = np.stack(np.unravel_index(flat, extents), -1)
    coordinates = b.exactly(Type(b.pick([INDEX, data.I32, data.I64]), numbers.shape), numbers)
    rest = [1 if axis in axes else extent for axis, extent in enumerate(shape)]
    rest = [e for axis, e in enumerate(rest) if axis not in axes] if b.chance(0.5) else rest
    return axes, coordinates, batch, replace(x.type, shape=b.fits([*batch, *rest]))


def _locate(x: Value, axes: list[int], coordinates: Value, batch: Shape, slices: Type) -> str:
    """From the position %iN in the slices, ops that define the position %atN in `x`."""
    rank = len(x.type.extents)
    kept = [a for a in range(rank) if a not in axes or len(slices.extents) == len(batch) + rank]
    lines, element = [], coordinates.type.element
    for axis in range(rank):
        if axis not in axes:
            own = f"%i{len(batch) + kept.index(axis)}"
            lines.append(f"%at{axis} = index.maxu {own}, {own}")
            continue
        where = join([*(f"%i{n}" for n in range(len(batch))), f"%k{axis}"])
        name = f"%at{axis}" if element == INDEX else f"%raw{axis}"
        lines.append(f"%k{axis} = index.constant {axes.index(axis)}")
        lines.append(f"{name} = tensor.extract {coordinates}[{where}] : {coordinates.type}")
        lines += [f"%at{axis} = index.casts {name} : {element} to index"] * (element != INDEX)
    return "\n".join(lines)


def _numbered(prefix: str, count: int, suffix: str = "") -> str:
    return join([f"%{prefix}{n}{suffix}" for n in range(count)])


def _gather(b: Chooser) -> None:
    x = b.tensor(data.NUMBERS, range(1, 5), may_be_empty=False)
    axes, coordinates, batch, type = _coordinates(b, x)
    reference = f"""tensor.generate {{
        ^bb0({_numbered("i", len(type.extents), ": index")}):
        {_locate(x, axes, coordinates, batch, type)}
        %element = tensor.extract {x}[{_numbered("at", len(x.type.extents))}] : {x.type}
        tensor.yield %element : {type.element}
      }} : {type}"""
    text = f"tensor.gather {x}[{coordinates}] gather_dims({axes}) {'unique' * b.chance(0.5)}"
    b.emit_with_reference(f"{text} : ({x.type}, {coordinates.type}) -> {type}", type, reference)


def _scatter(b: Chooser) -> None:
    x = b.tensor(data.NUMBERS, range(1, 5), may_be_empty=False)
    axes, coordinates, batch, type = _coordinates(b, x)
    slices, rank = b.value(type), len(type.extents)
    reference = f"""scf.execute_region -> {x.type} {{
        %zero = index.constant 0
        %one = index.constant 1
        %count = index.constant {type.count}
        %whole = scf.for %flat = %zero to %count step %one iter_args(%old = {x}) -> {x.type} {{
          {_numbered("i", rank)} = affine.delinearize_index %flat into ({join(type.extents)})
            : {join(["index"] * rank)}
          {_locate(x, axes, coordinates, batch, type)}
          %element = tensor.extract {slices}[{_numbered("i", rank)}] : {type}
          %new = tensor.insert %element into %old[{_numbered("at", len(x.type.extents))}] : {x.type}
          scf.yield %new : {x.type}
        }}
        scf.yield %whole : {x.type}
      }}"""
    text = f"tensor.scatter {slices} into {x}[{coordinates}] scatter_dims({axes}) unique"
    b.emit_with_reference(
        f"{text} : ({type}, {x.type}, {coordinates.type}) -> {x.type}", x.type, reference
    )


def _transpose(b: Chooser) -> None:
    x = b.tensor(ranks=_RANKED)
    b.transpose(x, b.permutation(len(x.type.extents)))


def view(b: Chooser) -> None:
    b.attempt(
        [_extract_slice, _extract_slice, _collapse, _expand, _reshape, _transpose, _transpose]
    )


def any_op(b: Chooser) -> None:
    makers = [_generate, _splat, _from_elements, _gather, _scatter, _bitcast, _through_dynamic]
    b.attempt([*makers, extract, _insert, *[_insert_slice, _concat, _pad] * 2])
