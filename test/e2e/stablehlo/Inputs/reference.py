"""Runs StableHLO in its reference interpreter and in XLA."""

import jax
import numpy as np
from jax._src.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import stablehlo

jax.config.update("jax_enable_x64", True)
stablehlo.register_stablehlo_passes()


def operations(root):
    found = [root.operation]
    for op in found:
        found += [o.operation for r in op.regions for b in r.blocks for o in b.operations]
    return found


def _with_wide_results(text):
    """NumPy lacks the narrow types, so @main converts its results, exactly, to the widest ones."""
    module = ir.Module.parse(text)
    passmanager.PassManager.parse("builtin.module(func.func(chlo-legalize-to-stablehlo))").run(
        module.operation
    )
    main = ir.SymbolTable(module.operation)["main"]
    exit = main.regions[0].blocks[0].operations[len(main.regions[0].blocks[0].operations) - 1]
    with ir.InsertionPoint(exit):
        for i, value in enumerate(exit.operands):
            name = str(value.type.element_type)
            wide = {"c": "complex<f64>", "i": "i64", "u": "ui64"}.get(name[0], "f64")
            wide = ir.RankedTensorType.get(value.type.shape, ir.Type.parse(wide))
            exit.operands[i] = stablehlo.convert(wide, value)
    signature = ir.FunctionType.get([], [value.type for value in exit.operands])
    main.attributes["function_type"] = ir.TypeAttr.get(signature)
    return module


def _to_array(attribute):
    if isinstance(attribute.type.element_type, ir.ComplexType):
        text = ir.Module.create()
        text.operation.attributes["a.a"] = attribute
        digits = text.operation.get_asm(large_elements_limit=None).split("dense<")[1].split(">")[0]
        if digits.startswith('"'):
            return np.frombuffer(bytes.fromhex(digits[3:-1]), np.complex128).reshape(
                attribute.type.shape
            )
        parts = digits.translate(str.maketrans("[](),", "     ")).split()
        parts = [
            np.uint64(int(part, 16)).view(np.float64) if "x" in part else float(part)
            for part in parts
        ]
        return np.resize(np.array(parts, np.float64).view(np.complex128), attribute.type.shape)
    return np.array(attribute) if np.prod(attribute.type.shape) else np.zeros(attribute.type.shape)


def interpret(text):
    """The results of a @main without arguments."""
    with make_ir_context(), ir.Location.unknown():
        results = stablehlo.eval_module(_with_wide_results(text), [])
        return [_to_array(ir.DenseElementsAttr(result)) for result in results]


def run_in_xla(text):
    with make_ir_context(), ir.Location.unknown():
        source = str(_with_wide_results(text))
    device = jax.devices("cpu")[0]
    return [np.asarray(x) for x in device.client.compile_and_load(source, [device]).execute([])]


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
