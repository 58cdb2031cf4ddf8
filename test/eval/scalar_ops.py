# RUN: %python %s
"""Each op of arith, math, index and complex folds to what it computes, on scalars and tensors."""

from support.op_cases import check, op

LIBM = """acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 log log10 log1p
    log2 sin sinh tan tanh"""
ROUNDING = "absf ceil floor round roundeven rsqrt sqrt trunc"
SPECIAL = "8xf32 = [0x7FC00000, 0x7F800000, 0xFF800000, -0.0, 1.0e-40, 0.5, -2.5, 3.0]"


def integers():
    for shape, element in ("", "i32"), ("9x", "i4"), ("2x5x", "i8"), ("x", "i64"), ("?3x", "index"):
        type, flags = shape + element, f"{shape}i1"
        for name in "addi subi muli andi ori xori maxsi maxui minsi minui".split():
            yield op(f"arith.{name}", [type, type], type)
        for name in "divsi divui ceildivsi ceildivui floordivsi remsi remui".split():
            yield op(f"arith.{name}", [type, f"{type} in -7..-1"], type)
        for name in "shli", "shrsi", "shrui":
            yield op(f"arith.{name}", [type, f"{type} in 0..4"], type)
        yield op("arith.select", [flags, type, type], type)
        if element != "index":
            yield op("arith.addui_extended", [type, type], f"{type}, {flags}")
            for name in "mulsi_extended", "mului_extended":
                yield op(f"arith.{name}", [type, type], f"{type}, {type}")
            for name in "absi", "ctlz", "cttz", "ctpop":
                yield op(f"math.{name}", [type], type)
    yield op("math.ipowi", ["8xi32 in 1..9", "8xi32 in -2..20"], "8xi32")
    yield op("arith.select", ["i1", "3xf32", "3xf32"], "3xf32")
    for predicate in range(10):
        yield op("arith.cmpi", ["16xi8 in -2..2"] * 2, "16xi1", f"predicate = {predicate}")
    for name in "addi", "muli", "maxsi", "minui":
        yield op(f"arith.{name}", ["9xi1", "9xi1"], "9xi1")


def floats():
    for type in "f32", "5xf16", SPECIAL, "xf64":
        result = type.partition(" ")[0]
        for name in "addf subf mulf divf remf maximumf minimumf maxnumf minnumf".split():
            yield op(f"arith.{name}", [type, result], result)
        yield op("arith.negf", [type], result)
        # An f64 may differ from the oracle's in its last bit, so transcendentals.py checks those.
        is_settled = type != "xf64"
        for name in ROUNDING.split() + LIBM.split() * is_settled:
            yield op(f"math.{name}", [type], result)
        for name in ["copysign"] + ["atan2", "powf"] * is_settled:
            yield op(f"math.{name}", [type, result], result)
        yield op("math.fma", [type, result, result], result)
        yield op("math.clampf", [type, f"{result} in -2..0", f"{result} in 0..2"], result)
    yield op("math.sincos", ["f32"], "f32, f32")
    yield op("math.fpowi", ["8xf32", "8xi32 in -5..6"], "8xf32")
    for name in "isfinite", "isnan":
        yield op(f"math.{name}", [SPECIAL], "8xi1")
    for predicate in range(16):
        other = "8xf32 = [1.0, 0x7F800000, 0.0, 0.0, 0.0, 0x7FC00000, -3.0, 4.0]"
        yield op("arith.cmpf", [SPECIAL, other], "8xi1", f"predicate = {predicate}")


def casts():
    for name, source, target in [
        ("extsi", "i1", "i32"),
        ("extui", "i4", "i64"),
        ("trunci", "i64", "i1"),
        ("extf", "f16", "f64"),
        ("truncf", "f64", "f16"),
        ("sitofp", "i64", "f32"),
        ("uitofp", "i32", "f32"),
        ("fptosi", "f32", "i4"),
        ("fptoui", "f64 in 0..4e9", "i32"),
        ("index_cast", "i8", "index"),
        ("index_castui", "i8", "index"),
        ("index_cast", "index", "i16"),
        ("bitcast", "f32", "i32"),
    ]:
        for shape in "", "6x", "0x2x":
            yield op(f"arith.{name}", [shape + source], shape + target)


def indices():
    for name in "add sub mul and or xor maxs maxu mins minu".split():
        yield op(f"index.{name}", ["index", "index in -9..0"], "index")
    for name in "divs divu ceildivs ceildivu floordivs rems remu shl shrs shru".split():
        yield op(f"index.{name}", ["index = -1000", "index = 7"], "index")
    for name in "casts", "castu":
        yield op(f"index.{name}", ["i8 = -3"], "index")
        yield op(f"index.{name}", ["index"], "i16")
    for name in "eq ne slt sle sgt sge ult ule ugt uge".split():
        predicate = f"pred = #index<cmp_predicate {name}>"
        yield op("index.cmp", ["index = -1", "index = 1"], "i1", predicate)
    yield op("index.constant", [], "index", "value = -4 : index")
    yield op("index.bool.constant", [], "i1", "value = true")
    yield op("index.sizeof", [], "index")
    for name in "min", "max":
        bounds = "map = affine_map<(i)[n] -> (i floordiv 4, i ceildiv n, i mod n - 9)>"
        yield op(f"affine.{name}", ["index = -23", "index = 3"], "index", bounds)
    yield op("affine.apply", ["index = -5"], "index", "map = affine_map<(i) -> (i * 3 mod 4 + i)>")
    dynamic = -(1 << 63)
    for basis in f"2, {dynamic}, 5", f"{dynamic}, 5":
        static = f"static_basis = array<i64: {basis}>"
        for linear in 23, -7:
            operands = [f"index = {linear}", "index = 3"]
            yield op("affine.delinearize_index", operands, "index, index, index", static)
        segments = "operandSegmentSizes = array<i32: 3, 1>"
        operands = [f"index = {n}" for n in (1, 2, 4, 3)]
        yield op("affine.linearize_index", operands, "index", f"{static}, {segments}")


def complex_numbers():
    """The transcendental ones are in complex_functions.py."""
    for part in "f32", "f64":
        type = f"complex<{part}>"
        for name in "conj", "neg":
            yield op(f"complex.{name}", [type], type)
        for name in "add", "div", "mul", "sub":
            yield op(f"complex.{name}", [type, type], type)
        for name in "angle", "im", "re":
            yield op(f"complex.{name}", [type], part)
        for name in "eq", "neq":
            yield op(f"complex.{name}", [f"{type} = (1.0, -0.0)", f"{type} = (1.0, 0.0)"], "i1")
        yield op("complex.create", [part, part], type)
        yield op("complex.div", [type, f"{type} = (0.0, 0.0)"], type)


def soft_floats():
    """What runs only through APFloat, which mlir-runner then uses for the whole module."""
    for element in "bf16", "f8E4M3FN", "f8E5M2FNUZ", "f6E3M2FN", "f4E2M1FN":
        type = f"12x{element}"
        for name in "addf", "mulf", "maximumf":
            yield op(f"arith.{name}", [type, type], type)
        yield op("arith.negf", [type], type)
        yield op("arith.extf", [type], "12xf32")
        yield op("arith.truncf", ["12xf32"], type)
    for name in "isinf", "isnormal":
        yield op(f"math.{name}", [SPECIAL], "8xi1")


BATCHES = [[*integers(), *floats(), *casts(), *indices(), *complex_numbers()], [*soft_floats()]]

if __name__ == "__main__":
    check(BATCHES)
