"""Contractions and convolutions."""

import math
import re
from typing import Any, Iterator, Mapping, Sequence

from bench.eager import Formula
from bench.sweep.work import Size, Spell, Work
from bench.sweep.work import is_float, named, plain, shaped, zero_point
from support.builder import affine_map, array, join
from support.op_table import ops_that_fold

# The operands' type and the sum's.
_COMMON = [("f32", "f32"), ("bf16", "f32"), ("i8", "i32")]
_ALL = [*_COMMON, ("f16", "f32"), ("f16", "f16"), ("bf16", "bf16"), ("f64", "f64")]
_RARE = [("f8E4M3FN", "f32"), ("i16", "i32"), ("i32", "i32"), ("complex<f32>", "complex<f32>")]
_POINTS = "i32 = -3", "i32 = 7"


def spatial_of(layout: str) -> str:
    return "".join(letter for letter in layout if letter in "dhw")


def arranged(p: Any, x: Any, layout: str, wanted: str) -> Any:
    """A view with other axes. One that only a side names has an extent of 1."""
    added = [letter for letter in wanted if letter not in layout]
    dropped = [letter for letter in layout if letter not in wanted]
    letters = [*layout, *added]
    x = p.permute(x[(..., *[None] * len(added))], [letters.index(c) for c in [*wanted, *dropped]])
    return x[(..., *[0] * len(dropped))]


def _types(
    layouts: Sequence[str], extents: Sequence[Mapping[str, int]], source: str, target: str
) -> tuple[list[str], list[str]]:
    left, right, result = ([own[c] for c in layout] for layout, own in zip(layouts, extents))
    bounds = " in -1..1" if is_float(source) else " in -60..60"
    return [shaped(shape, source) + bounds for shape in (left, right)], [shaped(result, target)]


def _operands(p: Any, operands: Sequence[Any], is_quantised: bool) -> list[Any]:
    """With operands below 64, f32 holds these integer sums exactly."""
    left, right = map(p.widened, operands)
    return [left + 3, right - 7] if is_quantised else [left, right]


def _contraction(
    spellings: Mapping[str, Spell],
    equation: str,
    extents: Mapping[str, int],
    types: tuple[str, str],
) -> Work:
    layouts, (source, target) = re.split(",|->", equation), types
    is_quantised = any("quantized" in op for op in spellings)
    formulas: list[Formula] = [lambda p, *xs: p.einsum(equation, *_operands(p, xs, is_quantised))]
    if equation == "ik,kj->ij" and not is_quantised:
        formulas.append(narrow_product)
    terms = math.prod(extents[c] for c in set(layouts[0]) - set(layouts[2])) * is_float(source)
    return Work(*_types(layouts, [extents] * 3, source, target), spellings, formulas, terms)


def narrow_product(p: Any, x: Any, y: Any) -> Any:
    if not p.has_narrow_products():
        raise NotImplementedError
    return p._int_mm(x, y) if x.dtype == p.int8 else x @ y


def _with_maps(name: str, equation: str) -> Spell:
    layouts = re.split(",|->", equation)
    loops = list(dict.fromkeys(layouts[2] + layouts[0]))
    maps = join(affine_map(len(loops), [loops.index(c) for c in layout]) for layout in layouts)
    return named(f"{name} indexing_maps = [{maps}]", start=0)


def products(size: Size) -> Iterator[Work]:
    rows, columns = size.rows, size.columns
    square = size.pick(dict(i=32, j=32, k=32), dict(i=512, j=512, k=512))
    batched = size.pick(dict(b=4, i=16, j=16, k=16), dict(b=8, i=256, j=256, k=256))
    tiled = size.pick(dict(b=1, i=4, j=4, k=8), dict(b=1, i=64, j=64, k=128)) | dict(x=8, y=8, z=4)
    vector = dict(i=rows, j=rows, k=columns)
    matmul = named("matmul", start=0)
    for types in _ALL + _RARE:
        yield _contraction({"linalg.matmul": matmul}, "ik,kj->ij", square, types)
    for types in _ALL:
        low_rank = dict(i=rows, j=columns, k=16)
        yield _contraction({"linalg.matmul low rank": matmul}, "ik,kj->ij", low_rank, types)
        for name, equation, extents in [
            ("dot", "k,k->", dict(k=rows * columns)),
            ("matvec", "ik,k->i", vector),
            ("vecmat", "k,kj->j", vector),
            ("batch_matmul", "bik,bkj->bij", batched),
        ]:
            spellings = {f"linalg.{name}": named(name, start=0)}
            if name == "batch_matmul" and types != ("bf16", "bf16"):
                spellings["tosa.matmul"] = plain("tosa.matmul", *[zero_point(types[0])] * 2)
            if name != "dot" or is_float(types[0]):
                yield _contraction(spellings, equation, extents, types)
    for types in _COMMON:
        for name, equation, extents in [
            ("batch_matvec", "bik,bk->bi", vector | dict(b=4, i=rows // 4)),
            ("batch_vecmat", "bk,bkj->bj", vector | dict(b=4, j=rows // 4)),
            ("batch_reduce_matmul", "bik,bkj->ij", batched),
            ("mmt4d", "ikxz,jkyz->ijxy", tiled),
            ("batch_mmt4d", "bikxz,bjkyz->bijxy", tiled),
        ]:
            yield _contraction({f"linalg.{name}": named(name, start=0)}, equation, extents, types)
        for name, equation, extents in [
            ("matmul", "ik,jk->ij", square),
            ("matmul", "ki,kj->ij", square),
            ("contract", "ibk,jkb->ij", batched),
        ]:
            spellings = {f"linalg.{name} {equation}": _with_maps(name, equation)}
            yield _contraction(spellings, equation, extents, types)
    dot = {"linalg.dot": named("dot", start=0)}
    yield _contraction(dot, "k,k->", dict(k=rows * columns), ("i32", "i32"))
    for name, equation, extents in [
        ("quantized_matmul", "ik,kj->ij", square),
        ("quantized_batch_matmul", "bik,bkj->bij", batched),
    ]:
        spellings = {f"linalg.{name}": named(name, *_POINTS, start=0)}
        yield _contraction(spellings, equation, extents, ("i8", "i32"))


def _convolution(
    size: Size, op: str, spell: Spell, image: str, filter: str, types: tuple[str, str]
) -> Work:
    """Filters are 3 wide. A depthwise convolution is one with a group for each channel."""
    if "depthwise" in op:
        image, filter = (layout.replace("c", "g").replace("m", "f") for layout in (image, filter))
        result = image + "f" * ("f" in filter)
        channels = dict(g=size.pick(16, 256), f=2)
    else:
        result, width = image.replace("c", "f"), size.pick(16, 64)
        channels = dict(g=2, c=width, f=width)
    spatial, (source, target) = spatial_of(image), types
    rank = len(spatial)
    sides = size.pick([64, 8, 4], [4096, 56, 12])
    side = (sides if image != spatial else size.pick([1024, 32, 12], [1 << 20, 1024, 96]))[rank - 1]
    extents = [channels | dict.fromkeys(spatial, n) | dict(n=1) for n in (side + 2, 3, side)]

    def formula(p: Any, *operands: Any) -> Any:
        x, w = _operands(p, operands, op.endswith("_q"))
        x, w = arranged(p, x, image, f"ngc{spatial}"), arranged(p, w, filter, f"gfc{spatial}")
        convolve = getattr(p.nn.functional, f"conv{rank}d")
        y = convolve(x.flatten(1, 2), w.flatten(0, 1), groups=len(w))
        return arranged(p, y.unflatten(1, (len(w), -1)), f"ngf{spatial}", result)

    terms = 3**rank * (channels["c"] if "c" in image else 1) * is_float(source)
    specs = _types([image, filter, result], extents, source, target)
    return Work(*specs, {op: spell}, [formula], terms)


def _tosa_window(op: str, types: tuple[str, str], **window: Sequence[int]) -> Spell:
    source, target = types
    attributes = join(array(name, numbers) for name, numbers in window.items())
    attributes += f", acc_type = {'f32' if is_float(source) else 'i32'}"
    return plain(op, zero_point(target), *[zero_point(source)] * 2, attributes=attributes)


def _tosa_convolutions(size: Size, types: tuple[str, str]) -> Iterator[Work]:
    for name, image, filter in [
        ("conv2d", "nhwc", "fhwc"),
        ("conv3d", "ndhwc", "fdhwc"),
        ("depthwise_conv2d", "nhwc", "hwcm"),
    ]:
        op, ones = f"tosa.{name}", [1] * len(spatial_of(image))
        spell = _tosa_window(op, types, pad=[0, 0] * len(ones), stride=ones, dilation=ones)
        work = _convolution(size, op, spell, image, filter, types)
        if "depthwise" in op:
            *outer, channels, multiplier = work.result_types[0].extents
            results = [shaped([*outer, channels * multiplier], types[1])]
            work = Work(work.inputs, results, work.spellings, work.formulas, work.ordered_terms)
        yield work

    def transposed(p: Any, x: Any, w: Any) -> Any:
        x, w = p.widened(x).permute(0, 3, 1, 2), p.widened(w).permute(3, 0, 1, 2)
        return p.nn.functional.conv_transpose2d(x, w, stride=2).permute(0, 2, 3, 1)

    side, width = size.pick((4, 16), (48, 64))
    extents = [dict(n=1, c=width, f=width, h=n, w=n) for n in (side, 3, 2 * side + 1)]
    op = "tosa.transpose_conv2d"
    spellings = {op: _tosa_window(op, types, out_pad=[0] * 4, stride=[2, 2])}
    specs = _types(["nhwc", "fhwc", "nhwf"], extents, *types)
    yield Work(*specs, spellings, [transposed], 9 * width * is_float(types[0]))


def convolutions(size: Size) -> Iterator[Work]:
    for op in ops_that_fold():
        if match := re.fullmatch(r"linalg\.\w*conv_(\d)d(?:_([a-z]+)_([a-z]+))?(_q)?", op):
            bare = "dhw"[-int(match[1]) :]
            spell = named(op[7:], *_POINTS * bool(match[4]), start=0)
            every = _ALL if op.endswith(("nchw_fchw", "nhwc_hwcf")) else _COMMON
            for types in [("i8", "i32")] if match[4] else every:
                yield _convolution(size, op, spell, match[2] or bare, match[3] or bare, types)
    for types in ("f32", "f32"), ("f16", "f16"), ("bf16", "bf16"), ("i8", "i32"):
        yield from _tosa_convolutions(size, types)
