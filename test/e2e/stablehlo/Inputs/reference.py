"""Runs StableHLO in its reference interpreter and in XLA."""

import jax
import numpy as np
from jax._src.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import stablehlo

jax.config.update("jax_enable_x64", True)
stablehlo.register_stablehlo_passes()


def _with_wide_results(text):
    """NumPy lacks the narrow types and the bindings the complex ones, so @main returns the real and
    the imaginary part of each result, converted exactly to the widest type of its kind."""
    module = ir.Module.parse(text)
    passes = passmanager.PassManager.parse("builtin.module(func.func(chlo-legalize-to-stablehlo))")
    passes.run(module.operation)
    main = ir.SymbolTable(module.operation)["main"]
    block = main.regions[0].blocks[0]
    old_return, parts = block.operations[len(block.operations) - 1], []
    with ir.InsertionPoint(old_return):
        for value in old_return.operands:
            is_complex = isinstance(value.type.element_type, ir.ComplexType)
            for part in (stablehlo.real(value), stablehlo.imag(value)) if is_complex else [value]:
                wide = {"i": "i64", "u": "ui64"}.get(str(part.type.element_type)[0], "f64")
                wide = ir.RankedTensorType.get(part.type.shape, ir.Type.parse(wide))
                parts.append(stablehlo.convert(wide, part))
        ir.Operation.create("func.return", operands=parts)
    old_return.erase()
    kinds = [isinstance(own.element_type, ir.ComplexType) for own in main.type.results]
    signature = ir.FunctionType.get([], [part.type for part in parts])
    main.attributes["function_type"] = ir.TypeAttr.get(signature)
    if "res_attrs" in main.attributes:
        del main.attributes["res_attrs"]
    return module, kinds


def _join_parts(parts, are_complex):
    parts = iter(parts)
    return [
        np.stack([next(parts), next(parts)], -1).view(complex)[..., 0] if is_complex else next(parts)
        for is_complex in are_complex
    ]


def interpret(text):
    """The results of a @main without arguments."""
    with make_ir_context(), ir.Location.unknown():
        module, are_complex = _with_wide_results(text)
        parts = [
            np.array(part) if all(part.type.shape) else np.zeros(part.type.shape)
            for part in map(ir.DenseElementsAttr, stablehlo.eval_module(module, []))
        ]
    return _join_parts(parts, are_complex)


def run_in_xla(text):
    device = jax.devices("cpu")[0]
    with make_ir_context(), ir.Location.unknown():
        module, are_complex = _with_wide_results(text)
        parts = device.client.compile_and_load(str(module), [device]).execute([])
    return _join_parts(map(np.asarray, parts), are_complex)


def agree(got, wanted, tolerance=0.0, floor=0.0):
    """Without a tolerance they must be the same, signs of zeros too, but for a NaN's payload."""
    if got.shape != wanted.shape:
        return False
    if wanted.dtype.kind in "iu":
        return np.array_equal(got, wanted)
    with np.errstate(all="ignore"):
        same = (got == wanted) | (np.isnan(got) & np.isnan(wanted))
        if not tolerance and wanted.dtype.kind == "f":
            same &= (np.signbit(got) == np.signbit(wanted)) | np.isnan(wanted)
        close = np.isfinite(wanted) & (abs(got - wanted) <= tolerance * (abs(wanted) + floor))
    return bool(np.all(same | (close if tolerance else False)))
