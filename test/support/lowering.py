"""Lowers the tensor dialects to the LLVM dialect with stock passes alone.

The canonicaliser and arith-expand are left out, as some of their rewrites change floating-point
results. Between two runs of mlir-opt, edits of the generic form bridge the gaps that remain.
"""

import platform
import re
from pathlib import Path

from support.tools import mlir_opt

_DECOMPOSITIONS = Path(__file__).with_name("decompose.mlir")

_TO_SCALAR_OPS = """
    symbol-dce,
    func.func({decompose} tosa-to-scf, tosa-to-linalg-named, tosa-to-linalg,
              tosa-to-arith{{include-apply-rescale}}, tosa-to-tensor, lower-quant-ops),
    transform-preload-library{{transform-library-paths={decompositions}}},
    transform-interpreter,
    linalg-generalize-named-ops,
    convert-elementwise-to-linalg,
    convert-complex-to-standard,
    math-expand-ops{{ops=rsqrt}},
    {soft_float}
    math-extend-to-supported-types"""

_TO_LLVM = """
    reconcile-unrealized-casts,
    convert-shape-to-std,
    convert-elementwise-to-linalg,
    one-shot-bufferize{{bufferize-function-boundaries allow-return-allocs-from-loops
                       function-boundary-type-conversion=identity-layout-map}},
    {deallocate}
    convert-bufferization-to-memref,
    scf-forall-to-for,
    convert-linalg-to-loops,
    expand-strided-metadata,
    lower-affine,
    convert-math-to-funcs{{min-width-of-fpowi-exponent=64}},
    {soft_float}
    convert-scf-to-cf,
    convert-math-to-llvm{{approximate-log1p=false}},
    convert-math-to-libm,
    convert-vector-to-llvm,
    finalize-memref-to-llvm,
    convert-to-llvm,
    reconcile-unrealized-casts"""

# LLVM has no floats below 16 bits, and its bf16 depends on the CPU: these go through APFloat.
# So do math.isinf and math.isnormal, which have no other lowering.
_NEEDS_SOFT_FLOAT = re.compile(r"bf16|f[468]E\d|math\.is(normal|inf)")

_LIBM = """
    func.func private @fmodf(f32, f32) -> f32
    func.func private @fmod(f64, f64) -> f64
"""

# The C library's last bit is its own, so these are computed in a wider type.
_WIDENED = """acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 fpowi log
    log10 log1p log2 powf sin sinh tan tanh""".split()
_LONG_DOUBLE = "f80" if platform.machine() == "x86_64" else "f128"


def _run_passes(text: str, passes: str) -> str:
    pipeline = f"--pass-pipeline=builtin.module({' '.join(passes.split())})"
    flags = "--mlir-print-op-generic", "--verify-each=false"
    return _mend_casts(mlir_opt(text, pipeline, *flags))


def _make_signless(text: str) -> str:
    """Nothing bufferizes the casts between a signless integer and the types that it stores."""
    text = re.sub(r"!quant\.uniform<[iu](\d+)(?:<[^>]*>)?:[^>]*>", r"i\1", text)
    text = re.sub(r"(?<=[ <(x])[su]i(?=\d+\b)", "i", text)
    text = text.replace('"quant.scast"', '"builtin.unrealized_conversion_cast"')
    return text.replace('"tensor.bitcast"', '"arith.bitcast"')


def _keep_precision(text: str) -> str:
    """Stock passes would skip roundings to narrow floats."""
    text = text.replace("\n})", _LIBM + "})")
    return text.replace(" <{fastmath = #arith.fastmath<contract>}>", "")


def _widen_functions(text: str) -> str:
    """fpowi is widened too, since repeated squaring multiplies its error by the exponent."""
    declarations: set[str] = set()

    def rewrite(op: re.Match[str]) -> str:
        number, name, operands, types, type = op.groups()
        if name not in _WIDENED:
            return op[0]
        wide = "f64" if type == "f32" else _LONG_DOUBLE
        names = [f"%wide{number}_{n}" for n in range(operands.count("%"))]
        lines = [
            f"{to} = arith.{'extf' if own == type else 'sitofp'} {operand} : {own} to {wide}"
            for to, operand, own in zip(names, operands.split(", "), types.split(", "))
        ]
        callee = f"@{'pow' if 'pow' in name else name}{'l' * (type == 'f64')}"
        signature = f"({', '.join([wide] * len(names))}) -> {wide}"
        declarations.add(f"\nfunc.func private {callee}{signature}")
        lines.append(f"%exact{number} = func.call {callee}({', '.join(names)}) : {signature}")
        return "\n".join([*lines, f"%{number} = arith.truncf %exact{number} : {wide} to {type}"])

    text = re.sub(r'%(\d+) = "math\.(\w+)"\((.*?)\).* : \((.*)\) -> (f32|f64)\b', rewrite, text)
    return text.replace("\n})", "".join(sorted(declarations)) + "\n})")


def _expand_clamps(text: str) -> str:
    """MLIR 22's own expansion swaps the bounds."""
    return re.sub(
        r'%(\d+) = "math\.clampf"\((\S+), (\S+), (\S+)\).* -> (\w+)',
        r"%capped\1 = arith.minimumf \2, \4 : \5\n%\1 = arith.maximumf %capped\1, \3 : \5",
        text,
    )


def _avoid_apfloat_faults(text: str) -> str:
    """Upstream's wrappers round fptosi to nearest, and take remf for the IEEE remainder."""

    def rewrite(op: re.Match[str]) -> str:
        number, name, operands, source, target = op.groups()
        wide = "f64" if source == "f64" else "f32"
        widen, narrow = ("bitcast", "bitcast") if source == wide else ("extf", "truncf")
        x, y, exact = (f"%{prefix}{number}" for prefix in ("x", "y", "exact"))
        lines = [
            f"{widened} = arith.{widen} {operand} : {source} to {wide}"
            for widened, operand in zip((x, y), operands.split(", "))
        ]
        if name == "remf":
            callee = "@fmodf" if wide == "f32" else "@fmod"
            lines.append(f"{exact} = func.call {callee}({x}, {y}) : ({wide}, {wide}) -> {wide}")
        else:
            lines.append(f"{exact} = math.trunc {x} : {wide}")
        last = narrow if name == "remf" else name
        return "\n".join([*lines, f"%{number} = arith.{last} {exact} : {wide} to {target}"])

    pattern = r'%(\d+) = "arith\.(fpto[su]i|remf)"\((.*?)\).* : \((\w+).*\) -> (\w+)'
    return re.sub(pattern, rewrite, text)


def _mend_casts(text: str) -> str:
    """The APFloat conversions widen every value to i64 and back, even that of an f64."""
    pattern = r'"(llvm|arith)\.(?:zext|extui|trunci?)"(\(\S+\)).* : \(i64\) -> i64'
    return re.sub(pattern, r'"\1.bitcast"\2 : (i64) -> i64', text)


def variant(text: str) -> tuple[bool, bool]:
    """Whether the module's TOSA is decomposed, and whether its floats go through APFloat."""
    # The other decompositions are not needed, and may change the sign of a zero.
    return "tosa.transpose_conv2d" in text, bool(_NEEDS_SOFT_FLOAT.search(text))


def lower_to_llvm(text: str, deallocate: bool = False) -> str:
    """Deallocation runs the canonicaliser."""
    is_decomposed, is_soft = variant(text)
    passes = _TO_SCALAR_OPS.format(
        decompose="tosa-optional-decompositions," * is_decomposed,
        decompositions=_DECOMPOSITIONS,
        soft_float="convert-math-to-apfloat," * is_soft,
    )
    text = _keep_precision(_make_signless(_run_passes(text, passes)))
    text = _expand_clamps(_widen_functions(text))
    text = _avoid_apfloat_faults(text) if is_soft else text
    return _run_passes(
        text,
        _TO_LLVM.format(
            deallocate="buffer-deallocation-pipeline," * deallocate,
            soft_float="convert-arith-to-apfloat," * is_soft,
        ),
    )
