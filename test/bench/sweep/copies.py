"""Ops that move elements, or make them from their positions."""

from typing import Any, Iterator

from bench.eager import Formula
from bench.sweep.work import WIDTHS, Size, Spell, Work
from bench.sweep.work import call, named, plain, same, shaped, single, zero_point
from support.builder import INDEX, Builder, Value, array, join, tensor
from support.tensors import DYNAMIC, Type


def _written(text: str) -> Spell:
    """{0} and {1} are the inputs, {t} the result's type and {e} an empty tensor of it."""

    def build(b: Builder, type: Type, *xs: Value) -> Value:
        return b.emit(text.format(*xs, t=type, e=b.empty(type) if "{e}" in text else ""), type)

    return single(build)


def _transposes(size: Size, e: str) -> Iterator[Work]:
    rows, columns = size.rows, size.columns
    filter = size.pick((8, 16, 3, 3), (512, 448, 3, 3))
    for shape, order in [
        ((rows, columns), (1, 0)),
        ((rows * columns // 4, 4), (1, 0)),
        ((rows // 8, 8, columns), (1, 0, 2)),
        (filter, (2, 3, 1, 0)),
        (filter, (0, 2, 3, 1)),
    ]:
        remark = f"[{join(order)}]"
        spellings = {
            f"linalg.transpose {remark}": named("transpose", tail=f"permutation = {remark}"),
            f"tosa.transpose {remark}": plain(
                "tosa.transpose", attributes=array("perms", order, "i32")
            ),
        }
        result = shaped([shape[axis] for axis in order], e)
        yield Work([shaped(shape, e)], [result], spellings, [call("permute", order)])
    tiles, split = (rows // 16, columns // 8, 8, 16), (rows // 16, 16, columns // 8, 8)
    tiling = "{0} inner_dims_pos = [1, 0] inner_tiles = [8, 16] into {e} : {0.type} -> {t}"
    matrix, packed = [f"{size.matrix}x{e}"], [shaped(tiles, e)]
    pack = [lambda p, x: p.permute(x.reshape(split), (0, 2, 3, 1))]
    yield Work(matrix, packed, {"linalg.pack": _written(f"linalg.pack {tiling}")}, pack)
    unpack = [call("permute", (0, 3, 1, 2))]
    yield Work(packed, matrix, {"linalg.unpack": _written(f"linalg.unpack {tiling}")}, unpack)


def _reshapes(size: Size, e: str) -> Iterator[Work]:
    count, matrix = size.rows * size.columns, [f"{size.matrix}x{e}"]
    split = size.rows, 4, size.columns // 4

    def reshape(b: Builder, type: Type, x: Value) -> Value:
        """To the extents that the tensor itself is asked for."""
        rank = b.op("tensor.rank", x, to=INDEX)
        columns = b.op("tensor.dim", x, b.op("index.sub", rank, b.index(1)), to=INDEX)
        count = b.op("index.mul", b.index(size.rows), columns)
        shape = b.op("tensor.from_elements", count, to=tensor("index", 1))
        return b.op("tensor.reshape", x, shape, to=type)

    def cast(b: Builder, type: Type, x: Value) -> Value:
        return b.op(
            "tensor.cast", b.op("tensor.cast", x, to=x.type_with(DYNAMIC, DYNAMIC)), to=type
        )

    spellings = {
        "tensor.collapse_shape": single(lambda b, t, x: b.collapse(x, [[0, 1]], [count])),
        "tensor.reshape": single(reshape),
        "tosa.reshape": plain("tosa.reshape", f"[{count}]"),
    }
    yield Work(matrix, [f"{count}x{e}"], spellings, [same])
    spellings = {"tensor.expand_shape": single(lambda b, t, x: b.expand(x, [[0], [1, 2]], split))}
    yield Work(matrix, [shaped(split, e)], spellings, [same])
    spellings = {
        "linalg.copy": named("copy"),
        "tensor.cast": single(cast),
        "tosa.identity": plain("tosa.identity"),
    }
    yield Work(matrix, matrix, spellings, [same])


def _assign(window: Any) -> Formula:
    def formula(p: Any, part: Any, whole: Any) -> Any:
        result = p.clone(whole)
        result[window] = part
        return result

    return formula


def _pad(p: Any, x: Any) -> Any:
    return p.nn.functional.pad(x, (1, 1, 1, 1)) if p.title == "PyTorch" else p.pad(x, 1)


def _pieces(size: Size, e: str) -> Iterator[Work]:
    rows, columns, half = size.rows, size.columns, size.columns // 2
    matrix, part = f"{size.matrix}x{e}", f"{rows}x{half}x{e}"
    for step, window in (1, slice(half)), (2, slice(None, None, 2)):
        bounds = f"[0, 0] [{rows}, {half}] [1, {step}]"
        cut = _written(f"tensor.extract_slice {{0}}{bounds} : {{0.type}} to {{t}}")
        spellings = {f"tensor.extract_slice step {step}": cut}
        if step == 1:
            spellings["tosa.slice"] = plain("tosa.slice", "[0, 0]", f"[{rows}, {half}]")
        yield Work([matrix], [part], spellings, [lambda p, x, window=window: x[:, window]])
        put = _written(f"tensor.insert_slice {{0}} into {{1}}{bounds} : {{0.type}} into {{t}}")
        spellings = {f"tensor.insert_slice step {step}": put}
        yield Work([part, matrix], [matrix], spellings, [_assign((slice(None), window))])
    count = rows * columns
    for shape, axis in ((rows // 2, columns), 0), ((rows, half), 1), ((count // 2, 1), 1):
        spellings = {
            f"tensor.concat axis {axis}": plain("tensor.concat", attributes=f"dim = {axis}"),
            f"tosa.concat axis {axis}": plain("tosa.concat", attributes=f"axis = {axis} : i32"),
        }
        result = shaped([extent << (n == axis) for n, extent in enumerate(shape)], e)
        joined = [lambda p, *xs, axis=axis: p.concatenate(xs, axis)]
        yield Work([shaped(shape, e)] * 2, [result], spellings, joined)
    for axis in 0, 1:
        spell = plain("tosa.reverse", attributes=f"axis = {axis} : i32")
        yield Work(
            [matrix], [matrix], {f"tosa.reverse axis {axis}": spell}, [call("flip", (axis,))]
        )
    spellings = {
        "tensor.pad": single(
            lambda b, t, x: b.pad(x, [1, 1], [1, 1], b.exactly(Type(t.element), 0), t)
        ),
        "tosa.pad": plain("tosa.pad", "[1, 1, 1, 1]", zero_point(e)),
    }
    yield Work([matrix], [f"{rows + 2}x{columns + 2}x{e}"], spellings, [_pad])
    tile = {"tosa.tile": plain("tosa.tile", "[2, 2]")}
    yield Work([f"{rows // 2}x{half}x{e}"], [matrix], tile, [call("tile", (2, 2))])
    for axis, extent, index in (0, columns, (None, ...)), (1, rows, (..., None)):
        spell = named("broadcast", tail=f"dimensions = [{axis}]")
        formulas = [lambda p, x, index=index: p.broadcast_to(x[index], (rows, columns))]
        yield Work([f"{extent}x{e}"], [matrix], {f"linalg.broadcast axis {axis}": spell}, formulas)

    def insert(b: Builder, type: Type, part: Value, whole: Value) -> Value:
        at = b.index(1), b.index(2)
        return b.op("tensor.insert", b.extract(part), whole, *at, to=type)

    yield Work([f"x{e}", matrix], [matrix], {"tensor.insert": single(insert)}, [_assign((1, 2))])

    def above(fill: Any) -> Spell:
        """A splat alone is never stored."""
        return single(
            lambda b, t, x: b.concat(0, fill(b, x.type, b.exactly(Type(t.element), 1)), x)
        )

    spellings = {
        "linalg.fill": above(lambda b, type, one: b.filled(type, one)),
        "tensor.splat": above(lambda b, type, one: b.op("tensor.splat", one, to=type)),
        "tosa.const": above(lambda b, type, _: b.exactly(type, 1, "tosa.const")),
    }
    stacked = [lambda p, x: p.concatenate([p.ones_like(x), x])]
    yield Work([f"{rows // 2}x{columns}x{e}"], [matrix], spellings, stacked)


def _scatter(p: Any, whole: Any, indices: Any, part: Any) -> Any:
    return _assign(indices.reshape(-1))(p, part.reshape(-1, whole.shape[-1]), whole[0])


def _indexed(size: Size, e: str) -> Iterator[Work]:
    count = size.rows * size.columns
    for rows, width in (size.rows, size.columns), (count, 1):
        table, half = f"1x{rows}x{width}x{e}", rows // 2

        def flat(b: Builder, x: Value) -> Value:
            return b.collapse(x, [[0, 1], [2]], x.shape[1:])

        def gather(b: Builder, type: Type, x: Value, indices: Value) -> Value:
            points = b.expand(indices, [[0], [1, 2]], [*indices.shape, 1])
            dims = array("gather_dims", [0])
            return b.op("tensor.gather", flat(b, x), points, to=type, attributes=dims)

        def extract(b: Builder, type: Type, x: Value, indices: Value) -> Value:
            def body(row: Value, _: Value) -> Value:
                at = b.op("arith.index_cast", row, to=INDEX)
                return b.extract(x, b.loop_index(0), at, b.loop_index(2))

            return b.generic([indices], b.empty(type), [[0, 1], [0, 1, 2]], body)

        def scatter(b: Builder, type: Type, x: Value, indices: Value, part: Value) -> Value:
            points, whole = b.expand(indices, [[0], [1, 2]], [*indices.shape, 1]), flat(b, x)
            dims = array("scatter_dims", [0]) + ", unique"
            done = b.op("tensor.scatter", part, whole, points, to=whole.type, attributes=dims)
            return b.expand(done, [[0, 1], [2]], type.extents)

        spellings = {
            "tosa.gather": plain("tosa.gather"),
            "tensor.gather": single(gather),
            "tensor.extract": single(extract),
        }
        formulas = [
            lambda p, x, i: p.index_select(x[0], 0, i[0]),
            lambda p, x, i: p.index_select(x[0].squeeze(), 0, i[0]),
        ]
        inputs = [table, f"1x{rows}xi32 in 0..{rows}"]
        yield Work(inputs, [table], spellings, formulas[: 1 + (width == 1)])
        spellings = {"tosa.scatter": plain("tosa.scatter"), "tensor.scatter": single(scatter)}
        inputs = [table, f"1x{half}xi32 in distinct", f"1x{half}x{width}x{e}"]
        yield Work(inputs, [table], spellings, [_scatter])


def _generated(size: Size) -> Iterator[Work]:
    def generate(b: Builder, type: Type, x: Value) -> Value:
        with b.region([INDEX] * 2) as body:
            row, column = body.arguments
            is_kept = b.op("arith.cmpi", row, column, to=flag, attributes="predicate = 5")
            zero = b.exactly(Type(type.element), 0)
            kept = b.op("arith.select", is_kept, b.extract(x, row, column), zero)
        return b.emit(
            f"tensor.generate {body.text(f'tensor.yield {kept.typed}', True)} : {type}", type
        )

    def random(p: Any, x: Any) -> Any:
        rows, columns = (p.arange(extent, dtype=p.int32) for extent in x.shape)
        first = (rows[:, None] + 42) * 1103515245 + 12345
        second = p.cast((columns + first) * 1103515245 + 12345, "f64")
        return (second + 2147483647.0) * (4 * 2.3283064e-10) - 1

    flag, matrix = Type(tensor("i1").element), [f"{size.matrix}xf32"]
    yield Work(matrix, matrix, {"tensor.generate": single(generate)}, [call("tril")])
    fill = named("fill_rng_2d", "f64 = -1.0", "f64 = 3.0", "i32 = 42")
    yield Work(matrix, matrix, {"linalg.fill_rng_2d": lambda b, _, ts: fill(b, [], ts)}, [random])


def _resizes(size: Size) -> Iterator[Work]:
    """Each doubles an image's height and width."""

    def interpolate(mode: str) -> Formula:
        def formula(p: Any, x: Any) -> Any:
            resized = p.nn.functional.interpolate(x.permute(0, 3, 1, 2), None, 2, mode)
            return resized.permute(0, 2, 3, 1)

        return formula

    def repeat(p: Any, x: Any) -> Any:
        return p.broadcast_to(x[0, :, None, :, None], (side, 2, side, 2, channels))

    side, channels = size.pick((8, 4), (128, 32))
    modes: list[tuple[str, tuple[str, ...], list[Formula]]] = [
        ("NEAREST_NEIGHBOR", ("f16", "f32", "i8"), [repeat, interpolate("nearest")]),
        ("BILINEAR", ("f16", "f32"), [interpolate("bilinear")]),
    ]
    for mode, elements, formulas in modes:
        attributes = f"mode = #tosa.resize_mode<{mode}>"
        spell = plain("tosa.resize", "[4, 2, 4, 2]", "[-1, -1]", "[1, 1]", attributes=attributes)
        for e in elements:
            before, after = (shaped([1, n, n, channels], e) for n in (side, 2 * side))
            yield Work([before], [after], {f"tosa.resize {mode.lower()}": spell}, formulas)


def copies(size: Size) -> Iterator[Work]:
    for element in WIDTHS:
        for works in _transposes, _reshapes, _pieces:
            yield from works(size, element)


def gathers(size: Size) -> Iterator[Work]:
    for element in WIDTHS:
        yield from _indexed(size, element)
    yield from _generated(size)
    yield from _resizes(size)
