"""Elementwise ops and casts."""

import itertools
import math
from typing import Any, Iterator, Sequence

from bench.eager import Formula
from bench.sweep.work import FLOATS, INTEGERS, Size, Spell, Work
from bench.sweep.work import call, is_float, named, on_each_element, on_indices, plain, same
from bench.sweep.work import single, zero_point
from support.builder import Builder, Value, parse_type
from support.elements import ELEMENTS
from support.tensors import Type

_F8 = "f8E4M3FN", "f8E5M2"
_COMPLEX = "complex<f32>"
_POSITIVE, _UNIT, _AMOUNT = "T in 0.25..4", "T in -0.9..0.9", "T in 0..7"
_DIVISOR = "T in 1..127"


def _operator(name: str) -> Formula:
    return lambda p, x, *others: getattr(x, f"__{name}__")(*others)


def _round_away(p: Any, x: Any) -> Any:
    whole = p.trunc(x)
    return whole + p.trunc((x - whole) * 2)


def _special(name: str) -> Formula:
    """NumPy's users take these from SciPy."""

    def formula(p: Any, x: Any) -> Any:
        from scipy import special

        return getattr(p.special if p.title == "PyTorch" else special, name)(x)

    return formula


def _divide(p: Any, x: Any, y: Any) -> Any:
    return p.div(x, y, rounding_mode="trunc")


def _leading_zeros(p: Any, x: Any) -> Any:
    return 8 * x.itemsize - p.frexp(x)[1]


def _high_product(p: Any, x: Any, y: Any) -> Any:
    sign = "u" * ("uint" in str(x.dtype))
    wide = p.cast(x, f"{sign}i{16 * x.itemsize}") * y
    return wide, wide >> 8 * x.itemsize


def _carry(p: Any, x: Any, y: Any) -> Any:
    total = x + y
    return total, total < x


def _view(element: str) -> Formula:
    return lambda p, x: x.view(p.dtypes[element])


def _clip(low: float, high: float) -> Formula:
    return lambda p, x: p.clip(x, low, high)


# A row: the ops, their operands, and the formulas. T is the element type, and a result has it
# unless an arrow says otherwise. An op may have attributes in braces.
_Table = Sequence[tuple[Any, ...]]
_BINARY = "T, T"

_ARITHMETIC: _Table = [
    ("arith.addf linalg.add tosa.add", _BINARY, call("add")),
    ("arith.subf linalg.sub tosa.sub linalg.map linalg.elementwise", _BINARY, call("subtract")),
    ("arith.mulf linalg.mul tosa.mul", _BINARY, call("multiply")),
    ("arith.divf linalg.div", f"T, {_POSITIVE}", call("divide")),
    ("arith.maximumf linalg.max tosa.maximum", _BINARY, call("maximum")),
    ("arith.minimumf linalg.min tosa.minimum", _BINARY, call("minimum")),
    ("arith.negf linalg.negf tosa.negate", "T", call("negative")),
    ("math.absf linalg.abs tosa.abs", "T", call("abs")),
]
_FLOAT: _Table = [
    ("arith.remf", f"T, {_POSITIVE}", call("fmod")),
    ("arith.maxnumf", _BINARY, call("fmax")),
    ("arith.minnumf", _BINARY, call("fmin")),
    ("arith.cmpf{predicate=2} tosa.greater", "T, T -> i1", call("greater")),
    ("tosa.greater_equal", "T, T -> i1", call("greater_equal")),
    ("tosa.equal", "T, T -> i1", _operator("eq")),
    ("arith.select linalg.select tosa.select", "i1, T, T", call("where")),
    *((f"math.{f} linalg.{f} tosa.{f}", "T", call(f)) for f in "ceil floor exp tanh".split()),
    ("math.log linalg.log tosa.log", _POSITIVE, call("log")),
    ("math.erf linalg.erf tosa.erf", "T", _special("erf")),
    ("math.erfc", "T", _special("erfc")),
    ("tosa.sigmoid", "T", _special("expit")),
    *((f"math.{f} tosa.{f}", "T", call(f)) for f in ("sin", "cos")),
    ("math.sincos", "T -> T, T", lambda p, x: (p.sin(x), p.cos(x))),
    *((f"math.{f}", "T", call(f)) for f in "asinh atan cosh exp2 expm1 sinh tan trunc".split()),
    *((f"math.{f}", _UNIT, call(f)) for f in ("acos", "asin", "atanh")),
    *((f"math.{f}", _POSITIVE, call(f)) for f in ("log10", "log1p", "log2")),
    ("math.acosh", "T in 1..9", call("acosh")),
    ("math.cbrt", _POSITIVE, call("cbrt"), lambda p, x: p.copysign(p.abs(x) ** (1 / 3), x)),
    ("math.sqrt linalg.sqrt", _POSITIVE, call("sqrt")),
    ("math.rsqrt linalg.rsqrt tosa.rsqrt", _POSITIVE, call("rsqrt"), lambda p, x: 1 / p.sqrt(x)),
    ("linalg.reciprocal tosa.reciprocal", _POSITIVE, call("reciprocal")),
    ("linalg.square", "T", call("square")),
    ("math.round linalg.round", "T", _round_away),
    ("math.roundeven", "T", call("round")),
    *((f"math.{f}", _BINARY, call(f)) for f in ("atan2", "copysign")),
    ("math.powf linalg.powf tosa.pow", f"{_POSITIVE}, T", call("pow")),
    ("math.fpowi", f"{_POSITIVE}, i32 in -3..4", call("pow")),
    ("math.fma", "T, T, T", lambda p, x, y, z: p.addcmul(z, x, y), lambda p, x, y, z: x * y + z),
    ("math.clampf", "T, T in -2..-1, T in 1..2", call("clip")),
    ("tosa.clamp{min_val=-1.0:T,max_val=2.0:T}", "T", _clip(-1, 2)),
    *((f"math.{f}", "T -> i1", call(f)) for f in ("isfinite", "isinf", "isnan")),
    (
        "math.isnormal",
        "T -> i1",
        lambda p, x: p.isfinite(x) & (p.abs(x) >= p.finfo(x.dtype).smallest_normal),
    ),
]
_SIGNED: _Table = [
    ("arith.addi index.add linalg.add tosa.add", _BINARY, call("add")),
    ("arith.subi index.sub linalg.sub tosa.sub", _BINARY, call("subtract")),
    ("arith.muli index.mul linalg.mul", _BINARY, call("multiply")),
    ("arith.andi index.and tosa.bitwise_and", _BINARY, call("bitwise_and")),
    ("arith.ori index.or tosa.bitwise_or", _BINARY, call("bitwise_or")),
    ("arith.xori index.xor tosa.bitwise_xor", _BINARY, call("bitwise_xor")),
    ("tosa.bitwise_not", "T", call("bitwise_not")),
    ("arith.maxsi index.maxs linalg.max tosa.maximum", _BINARY, call("maximum")),
    ("arith.minsi index.mins linalg.min tosa.minimum", _BINARY, call("minimum")),
    ("arith.divsi index.divs linalg.div", f"T, {_DIVISOR}", _divide),
    ("arith.floordivsi index.floordivs", f"T, {_DIVISOR}", call("floor_divide")),
    ("arith.ceildivsi index.ceildivs", f"T, {_DIVISOR}", lambda p, x, y: -(-x // y)),
    ("arith.remsi index.rems", f"T, {_DIVISOR}", call("fmod")),
    ("arith.shli index.shl tosa.logical_left_shift", f"T, {_AMOUNT}", _operator("lshift")),
    (
        "arith.shrsi index.shrs tosa.arithmetic_right_shift{round=false}",
        f"T, {_AMOUNT}",
        _operator("rshift"),
    ),
    (
        "arith.cmpi{predicate=4} index.cmp{pred=#index<cmp_predicate~sgt>} tosa.greater",
        "T, T -> i1",
        call("greater"),
    ),
    ("arith.select", "i1, T, T", call("where")),
    ("math.absi tosa.abs", "T", call("abs")),
    ("tosa.negate", "T", call("negative")),
    ("tosa.clamp{min_val=-9:T,max_val=20:T}", "T", _clip(-9, 20)),
    ("math.ipowi", f"T in 1..9, {_AMOUNT}", call("pow")),
]
_UNSIGNED: _Table = [
    ("arith.maxui index.maxu", _BINARY, call("maximum")),
    ("arith.minui index.minu", _BINARY, call("minimum")),
    ("arith.divui index.divu linalg.div_unsigned", f"T, {_DIVISOR}", call("floor_divide")),
    (
        "arith.ceildivui index.ceildivu",
        f"T in 1..127, {_DIVISOR}",
        lambda p, x, y: (x - 1) // y + 1,
    ),
    ("arith.remui index.remu", f"T, {_DIVISOR}", call("remainder")),
    ("arith.shrui index.shru tosa.logical_right_shift", f"T, {_AMOUNT}", _operator("rshift")),
    ("arith.addui_extended", "T, T -> T, i1", _carry),
    ("math.ctpop", "T", call("bitwise_count")),
    ("math.cttz", "T", lambda p, x: p.bitwise_count(~x & (x - 1))),
    ("math.ctlz tosa.clz", "T", _leading_zeros),
]
_BOOLEAN: _Table = [
    *(
        (f"arith.{f}i tosa.logical_{f}", _BINARY, call(f"logical_{f}"))
        for f in "and or xor".split()
    ),
    ("tosa.logical_not", "T", call("logical_not")),
]
_COMPLEXES: _Table = [
    *(
        (f"complex.{f}", "T", call(f))
        for f in "conj cos exp expm1 log log1p sin sqrt tan tanh".split()
    ),
    ("complex.neg", "T", call("negative")),
    ("complex.rsqrt", "T", call("rsqrt"), lambda p, z: 1 / p.sqrt(z)),
    ("complex.sign", "T", call("sgn"), call("sign")),
    *((f"complex.{f}", "T -> f32", call(f)) for f in ("abs", "angle")),
    ("complex.re", "T -> f32", call("real")),
    ("complex.im", "T -> f32", call("imag")),
    ("complex.add linalg.add", _BINARY, call("add")),
    ("complex.sub linalg.sub", _BINARY, call("subtract")),
    ("complex.mul linalg.mul", _BINARY, call("multiply")),
    ("complex.div linalg.div", _BINARY, call("divide")),
    ("complex.pow", "T in 0.5..2, T in -1..1", call("pow")),
    ("complex.powi", "T in 0.5..2, i32 in 1..4", call("pow")),
    (
        "complex.atan2",
        "T in 0.1..0.4, T in 1..2",
        lambda p, y, x: -1j * p.log((x + 1j * y) / p.sqrt(x * x + y * y)),
    ),
    ("complex.eq", "T, T -> i1", _operator("eq")),
    ("complex.neq", "T, T -> i1", _operator("ne")),
    ("complex.create", "f32, f32 -> T", call("complex"), lambda p, x, y: x + 1j * y),
    ("complex.bitcast", "i64 -> T", _view(_COMPLEX)),
]
_I32: _Table = [
    ("tosa.intdiv", f"T, {_DIVISOR}", _divide),
    ("tosa.mul", "T in -999..999, T in -999..999", call("multiply")),
    ("tosa.mul", "i8, i8", lambda p, x, y: p.cast(x, "i32") * y),
]
_BOUNDS = "{map=affine_map<(i,j)->(i*3,j)>}"
_AFFINE: _Table = [
    ("affine.apply{map=affine_map<(i,j)->(i*3+j)>}", _BINARY, lambda p, i, j: i * 3 + j),
    (f"affine.min{_BOUNDS}", _BINARY, lambda p, i, j: p.minimum(i * 3, j)),
    (f"affine.max{_BOUNDS}", _BINARY, lambda p, i, j: p.maximum(i * 3, j)),
    (
        "affine.linearize_index{static_basis=array<i64:9>,operandSegmentSizes=array<i32:2,0>}",
        f"{_AMOUNT}, {_AMOUNT}",
        lambda p, i, j: i * 9 + j,
    ),
    (
        "affine.delinearize_index{static_basis=array<i64:9>}",
        "T in 0..9999 -> T, T",
        call("divmod", 9),
        lambda p, i: (i // 9, i % 9),
    ),
]


def _spelling(op: str, element: str) -> tuple[str, Spell]:
    name, _, rest = op.partition("{")
    attributes = rest[:-1].replace(":T", f":{element}").replace("~", " ")
    dialect, _, short = name.partition(".")
    literals = {"tosa.mul": [zero_point("i8")], "tosa.negate": [zero_point(element)] * 2}
    spell = plain(name, *literals.get(name, []), attributes=attributes)
    if name == "linalg.map":
        return name, named("map { arith.subf }", tail=" ")
    if name == "linalg.elementwise":
        return name, named("elementwise kind = #linalg.elementwise_kind<sub>")
    if dialect == "linalg":
        return name, named(short)
    if dialect in ("index", "affine"):
        return name, on_indices(spell)
    return name, on_each_element(spell) if dialect == "complex" else spell


def _takes(op: str, element: str) -> bool:
    dialect = op.partition(".")[0]
    return not (dialect == "index" and element != "i64" or dialect == "tosa" and element in _F8)


def _works(
    size: Size, table: _Table, elements: Sequence[str], is_unsigned: bool = False
) -> Iterator[Work]:
    for element, (ops, signature, *formulas) in itertools.product(elements, table):
        operands, _, results = signature.partition(" -> ")
        inputs, outputs = (
            [f"{size.matrix}x{spec.replace('T', element)}" for spec in specs.split(", ")]
            for specs in (operands, results or "T")
        )
        spellings = dict(_spelling(op, element) for op in ops.split() if _takes(op, element))
        yield Work(inputs, outputs, spellings, formulas, is_unsigned=is_unsigned)


def _index_literals(size: Size) -> Work:
    def body(b: Builder, type: Type, i: Value) -> Value:
        flag = b.emit("index.bool.constant true", parse_type("i1"))
        scale, offset = b.emit("index.constant 3", type), b.emit("index.sizeof", type)
        return b.op("arith.select", flag, b.op("index.add", b.op("index.mul", i, scale), offset), i)

    specs = [f"{size.matrix}xi64"]
    return Work(specs, specs, {"index.sizeof": on_indices(single(body))}, [lambda p, i: i * 3 + 64])


def _complex_literal(size: Size) -> Work:
    def body(b: Builder, type: Type, z: Value) -> Value:
        return b.op("complex.add", z, b.exactly(type, [1, 2], "complex.constant"))

    specs, spellings = [f"{size.matrix}x{_COMPLEX}"], on_each_element(single(body))
    return Work(specs, specs, {"complex.constant": spellings}, [call("add", 1 + 2j)])


def elementwise(size: Size) -> Iterator[Work]:
    yield from _works(size, _ARITHMETIC, [*FLOATS, _F8[0]])
    yield from _works(size, _FLOAT, FLOATS)
    yield from _works(size, _SIGNED, INTEGERS)
    yield from _works(size, _UNSIGNED, INTEGERS, is_unsigned=True)
    for name, is_unsigned in ("mulsi", False), ("mului", True):
        extended = [(f"arith.{name}_extended", "T, T -> T, T", _high_product)]
        yield from _works(size, extended, INTEGERS[:-1], is_unsigned)
    for table, element in (_BOOLEAN, "i1"), (_COMPLEXES, _COMPLEX), (_I32, "i32"), (_AFFINE, "i64"):
        yield from _works(size, table, [element])
    yield from (_index_literals(size), _complex_literal(size))


def _quantised(size: Size) -> Iterator[Work]:
    floats, bytes = f"{size.matrix}xf32", f"{size.matrix}xi8"
    typed = parse_type(f"tensor<{size.matrix}x!quant.uniform<i8:f32, 0.25:-3>>")

    def through(first: str, second: str) -> Spell:
        return single(lambda b, type, x: b.op(second, b.op(first, x, to=typed), to=type))

    def quantise(b: Builder, type: Type, x: Value) -> Value:
        """Only whole steps have one right result."""
        return through("quant.qcast", "quant.scast")(b, [b.op("math.floor", x)], [type])[0]

    dequantise = {"quant.dcast": through("quant.scast", "quant.dcast")}
    yield Work([bytes], [floats], dequantise, [lambda p, x: (p.cast(x, "f32") + 3) * 0.25])
    rounded = [lambda p, x: p.clip(p.floor(x) * 4 - 3, -128, 127)]
    yield Work([floats], [bytes], {"quant.qcast": single(quantise)}, rounded)

    scales, narrow = f"{size.matrix}xf8E8M0FNU in 0.25..4", f"{size.matrix}x{_F8[0]}"
    for name, source, target, function in [
        ("arith.scaling_extf", narrow, floats, "multiply"),
        ("arith.scaling_truncf", floats, narrow, "divide"),
    ]:
        widened = [lambda p, *xs, f=function: getattr(p, f)(*map(p.widened, xs))]
        yield Work([source, scales], [target], {name: plain(name)}, widened)

    def scaled(p: Any, x: Any) -> Any:
        return (p.cast(x, "i64") * 1518500250 + (1 << 34)) >> 35

    rounding = "rounding_mode = #tosa.rounding_mode<SINGLE_ROUND>"
    flags = "per_channel = false, input_unsigned = false, output_unsigned = false, scale32 = true"
    sums, factors = f"{size.matrix}xi32", ["i32 = 1518500250", "i8 = 35"]
    spell = on_each_element(plain("tosa.apply_scale", *factors, attributes=rounding))
    yield Work([sums], [sums], {"tosa.apply_scale": spell}, [scaled])
    for source in "i8", "i32":
        literals = [*(f"1x{factor}" for factor in factors), zero_point(source), zero_point("i8")]
        spell = plain("tosa.rescale", *literals, attributes=f"{rounding}, {flags}")
        formulas = [lambda p, x: p.clip(scaled(p, x), -128, 127)]
        yield Work([f"{size.matrix}x{source}"], [bytes], {"tosa.rescale": spell}, formulas)
    look_up = [lambda p, x, table: p.take(table, p.cast(x, "i64") + 128)]
    yield Work([bytes, "256xi8"], [bytes], {"tosa.table": plain("tosa.table")}, look_up)


def _conversions(source: str, target: str) -> Iterator[tuple[list[str], Formula, bool]]:
    """The ops that convert between two types, their formula, and whether they are unsigned."""
    before, after = ELEMENTS[source].width, ELEMENTS[target].width
    if is_float(source) and is_float(target):
        if before != after:
            yield [f"arith.{'extf' if before < after else 'truncf'}", "tosa.cast"], same, False
    elif source in _F8 or target in _F8:
        return
    elif is_float(source):
        yield ["arith.fptosi"], same, False
        yield ["arith.fptoui"], same, True
        limit = math.ldexp(1, after - 1)
        if source == "f32" and after < 32:
            yield ["tosa.cast"], lambda p, x: p.clip(p.round(x), -limit, limit - 1), False
    elif is_float(target):
        yield ["arith.sitofp", "tosa.cast"], same, False
        yield ["arith.uitofp"], same, True
    elif before < after:
        yield ["arith.extsi", "tosa.cast"], same, False
        yield ["arith.extui"], same, True
    elif before > after:
        yield ["arith.trunci", "tosa.cast"], same, False


def casts(size: Size) -> Iterator[Work]:
    for source, target in itertools.permutations([*FLOATS, *_F8, *INTEGERS], 2):
        bounds = " in 0..120" * (is_float(source) != is_float(target))
        inputs, results = [f"{size.matrix}x{source}{bounds}"], [f"{size.matrix}x{target}"]
        for ops, formula, is_unsigned in _conversions(source, target):
            spellings = {op: plain(op) for op in ops}
            if ops[0] == "arith.truncf":
                spellings["linalg.copy"] = named("copy")
            yield Work(inputs, results, spellings, [formula], is_unsigned=is_unsigned)
    yield from _works(size, [("arith.extui tosa.cast", "i1 -> T", same)], ["i8", "i32"])
    yield from _works(size, [("tosa.cast", "T in 0..2 -> i1", same)], ["i8", "i32"])
    for source, target in ("bf16", "i16"), ("f32", "i32"), ("f64", "i64"):
        yield from _works(
            size, [("arith.bitcast tensor.bitcast", f"T -> {target}", _view(target))], [source]
        )
    narrow, wide = [f"{size.matrix}xi32"], [f"{size.matrix}xi64"]
    for ops in ["arith.index_cast", "index.casts"], ["arith.index_castui", "index.castu"]:
        spellings = {op: on_indices(plain(op)) for op in ops}
        yield Work(narrow, wide, spellings, [same], is_unsigned="index.castu" in ops)
    yield from _quantised(size)
