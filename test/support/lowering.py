"""Lowers the tensor dialects to the LLVM dialect with stock passes alone.

The canonicaliser is left out, as some of its rewrites change floating-point results.
"""

import re
from pathlib import Path

from support.tools import mlir_opt

_DECOMPOSITIONS = Path(__file__).with_name("decompose.mlir")

_TO_LINALG = """
    symbol-dce,
    func.func({decompose} tosa-to-scf, tosa-to-linalg-named, tosa-to-linalg,
              tosa-to-arith{{include-apply-rescale}}, tosa-to-tensor, lower-quant-ops)"""

_TO_LLVM = """
    reconcile-unrealized-casts,
    transform-preload-library{{transform-library-paths={decompositions}}},
    transform-interpreter,
    convert-shape-to-std,
    convert-elementwise-to-linalg,
    one-shot-bufferize{{bufferize-function-boundaries allow-return-allocs-from-loops
                       function-boundary-type-conversion=identity-layout-map}},
    convert-bufferization-to-memref,
    scf-forall-to-for,
    convert-linalg-to-loops,
    expand-strided-metadata,
    lower-affine,
    convert-complex-to-standard,
    convert-math-to-funcs{{min-width-of-fpowi-exponent=64}},
    math-expand-ops{{ops=rsqrt,clampf}},
    {soft_float}
    arith-expand,
    convert-scf-to-cf,
    convert-math-to-libm,
    convert-math-to-llvm,
    convert-vector-to-llvm,
    finalize-memref-to-llvm,
    convert-to-llvm,
    reconcile-unrealized-casts"""

# LLVM has no floats below 16 bits, and its bf16 depends on the CPU: these go through APFloat.
_NEEDS_SOFT_FLOAT = re.compile(r"bf16|f[468]E\d")
_SOFT_FLOAT = """
    math-extend-to-supported-types, convert-math-to-apfloat, convert-arith-to-apfloat,"""


def _run_passes(text: str, passes: str) -> str:
    pipeline = f"--pass-pipeline=builtin.module({' '.join(passes.split())})"
    return mlir_opt(text, pipeline, "--mlir-print-op-generic", "--verify-each=false")


def _make_signless(text: str) -> str:
    """Nothing bufferizes the casts between a signless integer and the types that it stores."""
    text = re.sub(r"!quant\.uniform<[iu](\d+)(?:<[^>]*>)?:[^>]*>", r"i\1", text)
    text = re.sub(r"(?<=[ <(x])[su]i(?=\d+\b)", "i", text)
    text = text.replace('"quant.scast"', '"builtin.unrealized_conversion_cast"')
    return text.replace('"tensor.bitcast"', '"arith.bitcast"')


def _mend_casts(text: str) -> str:
    """The APFloat conversions widen every value to i64 and back, even that of an f64."""
    pattern = r'"llvm\.(?:zext|trunc)"(\(\S+\)).* : \(i64\) -> i64'
    return re.sub(pattern, r'"llvm.bitcast"\1 : (i64) -> i64', text)


def lower_to_llvm(text: str) -> str:
    # The other decompositions are not needed, and may change the sign of a zero.
    decompose = "tosa-optional-decompositions," * ("tosa.transpose_conv2d" in text)
    text = _run_passes(text, _TO_LINALG.format(decompose=decompose))
    soft_float = _SOFT_FLOAT if _NEEDS_SOFT_FLOAT.search(text) else ""
    passes = _TO_LLVM.format(decompositions=_DECOMPOSITIONS, soft_float=soft_float)
    return _mend_casts(_run_passes(_make_signless(text), passes))
