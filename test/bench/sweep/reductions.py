"""Reductions along each axis and over one long row, and pools."""

import functools
import itertools
import re
from typing import Any, Iterator

from bench.eager import Formula
from bench.sweep.products import arranged, spatial_of
from bench.sweep.work import FLOATS, INTEGERS, Size, Work
from bench.sweep.work import call, is_float, named, plain, shaped, zero_point
from support.builder import array
from support.op_table import ops_that_fold


def _in_own_type(name: str, axis: int) -> Formula:
    return lambda p, x: getattr(p, name)(x, axis, dtype=x.dtype)


def _softmax(axis: int) -> Formula:
    def formula(p: Any, x: Any) -> Any:
        if p.title == "PyTorch":
            return p.softmax(x, axis)
        powers = p.exp(x - x.max(axis, keepdims=True))
        return powers / powers.sum(axis, keepdims=True)

    return formula


def _reductions(shape: tuple[int, int], axis: int, e: str) -> Iterator[Work]:
    kept, along, remark = shape[1 - axis], f"axis = {axis} : i32", f"axis {axis}"
    matrix, result = shaped(shape, e), shaped([1 if n == axis else kept for n in (0, 1)], e)
    terms = shape[axis] * is_float(e)
    if e == "i1":
        # Only a row that is the same throughout makes every tool read all of it.
        kinds = [("all", "andi", 1, "1..2", "all"), ("any", "ori", 0, "0..1", "any")]
    elif is_float(e):
        kinds = [
            ("sum", "addf", 0, "-1..1", "sum"),
            ("product", "mulf", 1, "0.999..1.001", "prod"),
            ("max", "maximumf", -9, "", "amax"),
            ("min", "minimumf", 9, "", "amin"),
        ]
    else:
        kinds = [
            ("sum", "addi", 0, "-1..2", "sum"),
            ("product", "muli", 1, "1..2", "prod"),
            ("max", "maxsi", -99, "-99..99", "amax"),
            ("min", "minsi", 99, "-99..99", "amin"),
        ]
    for kind, scalar, start, bounds, function in kinds:
        inputs, is_sum = [matrix + f" in {bounds}" * bool(bounds)], kind in ("sum", "product")
        formulas = [_in_own_type(function, axis) if is_sum else call(function, axis)]
        reduce = named(f"reduce {{ arith.{scalar} }}", start=start, tail=f"dimensions = [{axis}]")

        def expanded(b: Any, xs: Any, types: Any, reduce: Any = reduce) -> Any:
            (reduced,) = reduce(b, xs, [xs[0].type_with(kept)])
            return [b.expand(reduced, [[0, 1]], types[0].extents)]

        spellings = {f"linalg.reduce {kind}, {remark}": expanded}
        # TOSA's narrow sums overflow.
        if not (kind == "sum" and e in ("i8", "i16")):
            tosa = f"tosa.reduce_{kind}"
            spellings[f"{tosa} {remark}"] = plain(tosa, attributes=along)  # type: ignore
        yield Work(inputs, [result], spellings, formulas, terms * is_sum)
    if e != "i1":
        argmax = {f"tosa.argmax {remark}": plain("tosa.argmax", attributes=along)}
        formulas = [call("argmax", axis), lambda p, x: p.max(x, axis).indices]
        yield Work([matrix], [f"{kept}xi32"], argmax, formulas)
    # The sum of a long row stops growing in a narrow type.
    if e in ("f32", "f64") or is_float(e) and kept > 1:
        softmax = {f"linalg.softmax {remark}": named(f"softmax dimension({axis})")}
        yield Work([matrix], [matrix], softmax, [_softmax(axis)], terms)


def _transforms(size: Size) -> Iterator[Work]:
    batch, side = size.pick((16, 8), (64, 32))
    whole, half = (shaped([batch, side, n], "f32") for n in (side, side // 2 + 1))

    def parts(z: Any) -> Any:
        return z.real, z.imag

    spell = plain("tosa.fft2d", attributes="inverse = false")
    formulas: list[Formula] = [lambda p, x, y: parts(p.fft.fft2(x + 1j * y))]
    yield Work([whole] * 2, [whole] * 2, {"tosa.fft2d": spell}, formulas, side * side)
    formulas = [lambda p, x: parts(p.fft.rfft2(x))]
    yield Work([whole], [half] * 2, {"tosa.rfft2d": plain("tosa.rfft2d")}, formulas, side * side)


def reductions(size: Size) -> Iterator[Work]:
    rows, columns = size.rows, size.columns
    shapes = [((rows, columns), 0), ((rows, columns), 1)]
    shapes += size.pick([], [((1, rows * columns), 1), ((rows * columns // 8, 8), 1)])
    for (shape, axis), element in itertools.product(shapes, [*FLOATS, *INTEGERS, "i1"]):
        yield from _reductions(shape, axis, element)
    yield from _transforms(size)


def _pool_formulas(layout: str, kind: str) -> list[Formula]:
    """Windows are 3 wide and 2 apart."""
    spatial = spatial_of(layout)

    def built_in(p: Any, x: Any) -> Any:
        x, rank = arranged(p, x, layout, f"nc{spatial}"), len(spatial)
        if kind in ("sum", "avg"):
            pooled = getattr(p.nn.functional, f"avg_pool{rank}d")(x, 3, 2)
            pooled = pooled * 3**rank if kind == "sum" else pooled
        else:
            pool = getattr(p.nn.functional, f"max_pool{rank}d")
            flip = p.negative if x.is_floating_point() else p.bitwise_not
            pooled = pool(x, 3, 2) if kind == "max" else flip(pool(flip(x), 3, 2))
        return arranged(p, pooled, f"nc{spatial}", layout)

    def shifted(p: Any, x: Any) -> Any:
        combine = {"max": p.maximum, "min": p.minimum}.get(kind, p.add)
        for axis in map(layout.index, spatial):
            before, end = (slice(None),) * axis, x.shape[axis] - 2
            x = functools.reduce(combine, (x[(*before, slice(n, end + n, 2))] for n in range(3)))
        return x / 3 ** len(spatial) if kind == "avg" else x

    return [built_in, shifted]


def _pool_types(size: Size, layout: str, element: str) -> tuple[list[str], list[str]]:
    rank = len(spatial_of(layout))
    side = size.pick([64, 8, 4], [16384, 64, 16])[rank - 1] // (1 + (rank == 1))
    extents = dict(n=1, c=size.pick(16, 128 if rank < 3 else 64))
    before, after = ([extents.get(c, n) for c in layout] for n in (2 * side + 1, side))
    return [shaped(before, element) + " in 0..99"], [shaped(after, element)]


def pools(size: Size) -> Iterator[Work]:
    for op in ops_that_fold():
        if not (match := re.fullmatch(r"linalg\.pooling_([a-z]+)_([a-z]+)(_unsigned)?", op)):
            continue
        layout, kind, is_unsigned = match[1], match[2], bool(match[3])
        rank = len(spatial_of(layout))
        strides = f"{{strides = dense<2> : tensor<{rank}xi64>}}"
        pool = named(f"{op[7:]} {strides}", start=100 * (kind == "min"))

        def spell(b: Any, xs: Any, types: Any, pool: Any = pool, rank: int = rank) -> Any:
            return pool(b, [*xs, b.empty(xs[0].type_with(*[3] * rank))], types)

        for element in ["i8"] if is_unsigned else ["bf16", "f32", "i8" if kind != "sum" else "i32"]:
            terms = 3**rank * (kind == "sum" and is_float(element))
            formulas = _pool_formulas(layout, kind)[element == "i32" :]
            yield Work(
                *_pool_types(size, layout, element), {op: spell}, formulas, terms, is_unsigned
            )
    window = ", ".join([array("kernel", [3, 3]), array("stride", [2, 2]), array("pad", [0] * 4)])
    for element in "f16", "bf16", "f32", "i8":
        types = _pool_types(size, "nhwc", element)
        spellings = {"tosa.max_pool2d": plain("tosa.max_pool2d", attributes=window)}
        yield Work(*types, spellings, _pool_formulas("nhwc", "max"))
        if is_float(element):
            points, attributes = [zero_point(element)] * 2, f"{window}, acc_type = f32"
            spellings = {
                "tosa.avg_pool2d": plain("tosa.avg_pool2d", *points, attributes=attributes)
            }
            yield Work(*types, spellings, _pool_formulas("nhwc", "avg"), 9)
