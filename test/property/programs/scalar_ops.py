"""The ops of arith, math, index, complex and affine.

An op takes its first operand from `source`, so one recipe serves scalars, tensors and the bodies
of structured ops. Operands that would make a result undefined are replaced by ops in the program.
"""

from dataclasses import replace
from typing import Callable, Sequence

from property.programs import data
from property.programs.chooser import Chooser, require
from property.programs.data import (
    COMPLEX,
    E8M0,
    F32,
    FLOATS,
    I1,
    I32,
    I64,
    INDEX,
    INTEGERS,
    WIDE_FLOATS,
)
from support.builder import Value, join
from support.elements import ELEMENTS, Element
from support.tensors import Type

Source = Callable[[Sequence[Element]], Value]
Recipe = Callable[[Chooser, Source], Value]

_INTEGERS_AND_INDEX = [*INTEGERS, INDEX]
# An op that would make a NaN has no defined result in a type that lacks one.
_FLOATS_WITH_NAN = [element for element in FLOATS if data.has_nan(element)]
_INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge".split()
_FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split()
# For a formula of several transcendentals, each of which may be one step off.
COMPOUND_ULPS = 8
# How far upstream's formula for a complex function may be from the value that the op folds to.
_COMPLEX_ULPS = 1024


def _name(b: Chooser, dialect: str, names: str) -> str:
    return f"{dialect}.{b.pick(names.split())}"


def compare(b: Chooser, predicate: str, x: Value, y: Value | float) -> Value:
    other = y if isinstance(y, Value) else b.exactly(x.type, y)
    op = "arith.cmpi" if x.type.element.is_integer else "arith.cmpf"
    return b.emit(f"{op} {predicate}, {x}, {other} : {x.type}", replace(x.type, element=I1))


def unless(b: Chooser, condition: Value, x: Value, substitute: float) -> Value:
    return b.op("arith.select", condition, b.exactly(x.type, substitute), x)


def without_nan(b: Chooser, x: Value) -> Value:
    return unless(b, compare(b, "uno", x, x), x, -1) if data.has_nan(x.type.element) else x


def divisor_for(b: Chooser, x: Value, is_signed: bool) -> Value:
    require(x.type.element != I1 or not is_signed)
    divisor = b.value(x.type)
    bad = compare(b, "eq", divisor, 0)
    if is_signed:
        is_least = compare(b, "eq", x, -(1 << x.type.element.width - 1))
        bad = b.op("arith.ori", bad, b.op("arith.andi", is_least, compare(b, "eq", divisor, -1)))
    return unless(b, bad, divisor, 1)


def _shift_amount(b: Chooser, type: Type) -> Value:
    return b.op("arith.andi", b.value(type), b.exactly(type, type.element.width - 1))


def position_below(b: Chooser, extent: int) -> Value:
    """An index below `extent`, computed from an earlier value."""
    require(extent)
    return b.op("arith.remui", convert(b, b.scalar(_INTEGERS_AND_INDEX), INDEX), b.index(extent))


# Conversions


def in_range_of(b: Chooser, x: Value, integer: Element, is_signed: bool) -> Value:
    """Zero in place of the floats that the integer type cannot hold."""
    most = data.largest(x.type.element)
    end = 2.0 ** (integer.width - is_signed)
    low = compare(b, "ult", x, -min(end, most)) if is_signed else compare(b, "ule", x, -1)
    high = compare(b, "uge", x, end) if end <= most else compare(b, "ugt", x, most)
    return unless(b, b.op("arith.ori", low, high), x, 0)


def _convert_float(b: Chooser, x: Value, to: Element) -> Value:
    if to.width == x.type.element.width:
        x = b.op("arith.extf", x, to=F32)
    if to.width > x.type.element.width:
        return b.op("arith.extf", x, to=to)
    if not data.has_nan(to) and data.has_nan(x.type.element):
        # Such a type has no infinity either.
        is_finite = b.op("math.isfinite", x, to=I1)
        x = b.op("arith.select", is_finite, x, b.exactly(x.type, -1))
    return b.op("arith.truncf", x, to=to)


def convert(b: Chooser, x: Value, to: Element) -> Value:
    """Any chain of casts that has a defined result."""
    source, is_signed = x.type.element, b.chance(0.6)
    if source == to:
        return x
    if source.is_complex or to.is_complex:
        require(x.type.shape is None)
        if source.is_complex:
            return convert(b, b.op(_name(b, "complex", "re im"), x, to=source.part), to)
        return b.op("complex.create", convert(b, x, to.part), b.value(Type(to.part)), to=to)
    if INDEX in (source, to):
        if source.is_float or to.is_float:
            return convert(b, convert(b, x, b.pick([I32, I64])), to)
        in_index_dialect = x.type.shape is None and b.chance(0.4)
        names = ("index.castu", "index.casts")
        names = names if in_index_dialect else ("arith.index_castui", "arith.index_cast")
        return b.op(names[is_signed], x, to=to)
    if source.is_float and to.is_float:
        return _convert_float(b, x, to)
    if source.is_float:
        return b.op(f"arith.fpto{'us'[is_signed]}i", in_range_of(b, x, to, is_signed), to=to)
    if to.is_float:
        return b.op(f"arith.{'us'[is_signed]}itofp", x, to=to)
    return b.op(
        f"arith.ext{'us'[is_signed]}i" if to.width > source.width else "arith.trunci", x, to=to
    )


def _cast(b: Chooser, source: Source) -> Value:
    x = source(data.NUMBERS)
    return convert(b, x, b.element([each for each in data.NUMBERS if each != x.type.element]))


def _rounded_cast(b: Chooser, source: Source) -> Value:
    x = source([F32, data.F64])
    to = b.pick([each for each in (data.F16, F32) if each.width < x.type.element.width])
    return b.emit(
        f"arith.truncf {x} to_nearest_even : {x.type} to {replace(x.type, element=to)}",
        replace(x.type, element=to),
    )


def _bitcast(b: Chooser, source: Source) -> Value:
    x = source([*INTEGERS, *FLOATS])
    width = x.type.element.width
    to = b.pick([e for e in [*INTEGERS, *FLOATS] if e.width == width and e != x.type.element])
    # A NaN's bits are left open, and a signalling one must not get into the pool.
    result = b.op("arith.bitcast", without_nan(b, x), to=to)
    b.pool.remove(result)
    return without_nan(b, result)


def _scale(b: Chooser, source: Source) -> Value:
    """The casts of the type that holds only powers of two."""
    x = source([F32, data.BF16, data.F64])
    # APFloat extends its NaN to infinity.
    exponents = b.data_random.integers(-127, 128, x.type.extents)
    scale = b.exactly(replace(x.type, element=E8M0), 2.0**exponents)
    return b.op("arith.mulf", x, b.op("arith.extf", scale, to=x.type.element))


# Integers


def _integer_binary(b: Chooser, source: Source) -> Value:
    x = source(_INTEGERS_AND_INDEX)
    names = "addi subi muli andi ori xori maxsi minsi maxui minui"
    return b.op(_name(b, "arith", names), x, b.value(x.type))


def _integer_division(b: Chooser, source: Source) -> Value:
    x = source(_INTEGERS_AND_INDEX)
    name = _name(b, "arith", "divsi divui remsi remui ceildivsi ceildivui floordivsi")
    return b.op(name, x, divisor_for(b, x, name.endswith("si")))


def _shift(b: Chooser, source: Source) -> Value:
    x = source(_INTEGERS_AND_INDEX)
    return b.op(_name(b, "arith", "shli shrsi shrui"), x, _shift_amount(b, x.type))


def _extended(b: Chooser, source: Source) -> Value:
    x = source(INTEGERS)
    name = _name(b, "arith", "addui_extended mulsi_extended mului_extended")
    second = replace(x.type, element=I1) if "add" in name else x.type
    # Upstream's conversion to linalg wants the results of an op on tensors to have one type.
    require(x.type.shape is None or second == x.type)
    return b.pick(b.op_all(name, [x, b.value(x.type)], [x.type, second]))


def _integer_math(b: Chooser, source: Source) -> Value:
    return b.op(_name(b, "math", "absi ctlz cttz ctpop"), source(INTEGERS))


def _integer_power(b: Chooser, source: Source) -> Value:
    x = source(INTEGERS[1:])
    # Zero to a negative power divides by zero.
    return b.op("math.ipowi", unless(b, compare(b, "eq", x, 0), x, -1), b.value(x.type))


def _comparison(b: Chooser, source: Source) -> Value:
    x = source([*_INTEGERS_AND_INDEX, *FLOATS])
    predicates = _INTEGER_PREDICATES if x.type.element.is_integer else _FLOAT_PREDICATES
    return compare(b, b.pick(predicates), x, b.value(x.type))


def _select(b: Chooser, source: Source) -> Value:
    x = source(data.NUMBERS)
    condition = Type(I1, x.type.shape if b.chance(0.8) else None)
    return b.op("arith.select", b.value(condition), x, b.value(x.type))


def _index(b: Chooser, source: Source) -> Value:
    x = source([INDEX])
    require(x.type.shape is None)
    names = "add sub mul and or xor maxs maxu mins minu cmp sizeof shl shrs shru"
    name = _name(b, "index", names + " divs divu rems remu ceildivs ceildivu floordivs")
    if name == "index.sizeof":
        return b.emit(name, x.type)
    if name == "index.cmp":
        return b.emit(f"{name} {b.pick(_INTEGER_PREDICATES)}({x}, {b.value(x.type)})", Type(I1))
    if "div" in name or "rem" in name:
        return b.op(name, x, divisor_for(b, x, name.endswith("s")))
    return b.op(name, x, _shift_amount(b, x.type) if "sh" in name else b.value(x.type))


def _affine_expression(b: Chooser, depth: int) -> str:
    if not depth:
        return b.pick(["d0", "d1", "d0", str(b.between(-9, 9))])
    inner = _affine_expression(b, depth - 1)
    if b.chance(0.4):
        return f"({inner} + {_affine_expression(b, depth - 1)} * {b.between(-3, 3)})"
    return f"({inner} {b.pick(['floordiv', 'ceildiv', 'mod', '*'])} {b.between(1, 7)})"


def _affine(b: Chooser, source: Source) -> Value:
    x = source([INDEX])
    require(x.type.shape is None)
    # Overflow is undefined in an affine map.
    operands = [b.op("arith.remsi", each, b.index(100_003)) for each in (x, b.value(x.type))]
    name = _name(b, "affine", "apply min max")
    count = 1 if name == "affine.apply" else b.between(1, 3)
    results = join([_affine_expression(b, b.between(0, 3)) for _ in range(count)])
    return b.emit(f"{name} affine_map<(d0, d1) -> ({results})>({join(operands)})", x.type)


# Floats


def _float_binary(b: Chooser, source: Source) -> Value:
    x = source(FLOATS)
    names = "addf subf mulf addf mulf maximumf minimumf"
    names += " divf divf remf" * data.has_nan(x.type.element)
    return b.op(_name(b, "arith", names), x, b.value(x.type))


def _number_extreme(b: Chooser, source: Source) -> Value:
    x = source(FLOATS)
    result = b.op(_name(b, "arith", "maxnumf minnumf"), x, b.value(x.type))
    # Either of two zeros may be chosen; adding +0 makes them the same.
    b.pool.remove(result)
    return b.op("arith.addf", result, b.exactly(x.type, 0))


def _float_unary(b: Chooser, source: Source) -> Value:
    x = source(FLOATS)
    names = "absf ceil floor round roundeven trunc" + " sqrt rsqrt" * data.has_nan(x.type.element)
    return b.op("arith.negf" if b.chance(0.15) else _name(b, "math", names), x)


def _classification(b: Chooser, source: Source) -> Value:
    return b.op(_name(b, "math", "isnan isinf isfinite isnormal"), source(WIDE_FLOATS), to=I1)


def _copysign(b: Chooser, source: Source) -> Value:
    x = source(FLOATS)
    return b.op("math.copysign", x, without_nan(b, b.value(x.type)))


def _fma(b: Chooser, source: Source) -> Value:
    x = source(WIDE_FLOATS)
    return b.op("math.fma", x, b.value(x.type), b.value(x.type))


def _clamp(b: Chooser, source: Source) -> Value:
    x = source(FLOATS)
    bounds = b.value(x.type), b.value(x.type)
    # It is poison if the lower bound is above the upper.
    return b.op("math.clampf", x, b.op("arith.minimumf", *bounds), b.op("arith.maximumf", *bounds))


def _transcendental(b: Chooser, source: Source) -> Value:
    x = source(_FLOATS_WITH_NAN)
    if b.chance(0.2):
        return b.inexact(b.op(_name(b, "math", "atan2 powf"), x, b.value(x.type)), 1)
    names = """acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 log log10
        log1p log2 sin sinh tan tanh"""
    return b.inexact(b.op(_name(b, "math", names), x), 1)


def _sincos(b: Chooser, source: Source) -> Value:
    x = source(WIDE_FLOATS)
    return b.pick([b.inexact(each, 1) for each in b.op_all("math.sincos", [x], [x.type, x.type])])


def _float_power(b: Chooser, source: Source) -> Value:
    x = source([F32, data.F64])
    exponent = b.integers(replace(x.type, element=b.pick([I32, I64])), -9, 9)
    return b.inexact(b.op("math.fpowi", x, exponent, to=x.type), 1)


# Complex numbers


def _complex_operand(source: Source) -> Value:
    x = source(COMPLEX)
    require(x.type.shape is None)
    return x


def _complex_arithmetic(b: Chooser, source: Source) -> Value:
    x = _complex_operand(source)
    name = _name(b, "complex", "add sub mul div eq neq neg conj")
    if name in ("complex.neg", "complex.conj"):
        return b.op(name, x)
    return b.op(name, x, b.value(x.type), to=I1 if name.endswith("eq") else None)


def _complex_bitcast(b: Chooser, source: Source) -> Value:
    x = source([I64])
    require(x.type.shape is None)
    # Clearing an exponent bit of each half leaves no NaN.
    finite = b.op("arith.andi", x, b.exactly(x.type, ~0x0100000001000000))
    type = Type(ELEMENTS["complex<f32>"])
    reference = f"""scf.execute_region -> {type} {{
        %words = vector.broadcast {finite} : i64 to vector<1xi64>
        %halves = vector.bitcast %words : vector<1xi64> to vector<2xf32>
        %re = vector.extract %halves[0] : f32 from vector<2xf32>
        %im = vector.extract %halves[1] : f32 from vector<2xf32>
        %number = complex.create %re, %im : {type}
        scf.yield %number : {type}
      }}"""
    return b.emit_with_reference(f"complex.bitcast {finite} : i64 to {type}", type, reference)


def _complex_function(b: Chooser, source: Source) -> Value:
    x = _complex_operand(source)
    names = "abs angle atan2 cos exp expm1 log log1p pow powi rsqrt sign sin sqrt tan tanh"
    name = _name(b, "complex", names)
    operands = [x, b.value(x.type)] if name in ("complex.atan2", "complex.pow") else [x]
    operands += [b.integers(Type(I32), -4, 4)] if name == "complex.powi" else []
    to = x.type.element.part if name in ("complex.abs", "complex.angle") else x.type.element
    return b.inexact(
        b.op(name, *operands, to=to), _COMPLEX_ULPS if to.is_complex else COMPOUND_ULPS
    )


EXACT: list[Recipe] = [
    *[_cast, _float_binary] * 5,
    *[_integer_binary, _integer_division, _float_unary, _comparison, _index] * 2,
    *(_rounded_cast, _bitcast, _scale, _shift, _extended, _integer_math, _integer_power, _select),
    *(_affine, _number_extreme, _classification, _copysign, _fma, _clamp),
    *(_complex_arithmetic, _complex_arithmetic, _complex_bitcast),
]
INEXACT: list[Recipe] = [*[_transcendental] * 5, *[_complex_function] * 3, _sincos, _float_power]


def on_tensors(b: Chooser) -> None:
    b.attempt(INEXACT if b.is_outermost and b.chance(0.15) else EXACT, b.tensor)


def on_scalars(b: Chooser) -> None:
    b.attempt(INEXACT if b.is_outermost and b.chance(0.15) else EXACT, b.scalar)
