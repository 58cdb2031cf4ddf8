"""Checks that an exported JAX model keeps its answers, and loses its work on weights."""

import jax
import numpy as np
import prerun
from jax._src.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir
from prerun.frontends.base import nested_operations

BROADCASTS = {"stablehlo.broadcast_in_dim", "stablehlo.dynamic_broadcast_in_dim"}


def weight_work(exported):
    """The names of the ops that depend only on constants or weights, in any function. This is
    found from the IR alone, and does not trust the report."""
    with make_ir_context():
        module = ir.Module.parse(exported.mlir_module())
        dialects = {op.name.partition(".")[0] for op in nested_operations(module.operation)}
        assert dialects <= {"builtin", "func", "stablehlo", "chlo", "sdy"}, dialects
        functions, found = ir.SymbolTable(module.operation), set()

        def visit(function, are_constant):
            block = function.regions[0].blocks[0]
            constants = {value for value, flag in zip(block.arguments, are_constant) if flag}
            for op in block.operations:
                flags = [operand in constants for operand in op.operands]
                if op.operation.name == "func.call":
                    visit(functions[op.attributes["callee"].value], flags)
                if op.results and all(flags):
                    constants.update(op.results)
                    found.add(op.operation.name)

        main = functions["main"]
        marks = main.attributes["arg_attrs"] if "arg_attrs" in main.attributes else []
        visit(main, ["prerun.param" in mark for mark in marks])
    return found - {"stablehlo.constant"}


def check(apply, weights, make_input, tolerance):
    """Tries the weights as constants and as arguments, each with a fixed and a symbolic batch."""
    x = make_input(3)
    wanted = np.asarray(jax.jit(apply)(weights, x), np.float32)
    for batch in 3, *jax.export.symbolic_shape("batch"):
        spec = jax.ShapeDtypeStruct((batch, *x.shape[1:]), x.dtype)
        closed = jax.export.export(jax.jit(lambda x: apply(weights, x)))(spec)
        assert weight_work(closed) - BROADCASTS
        opened = jax.export.export(jax.jit(apply))(weights, spec)
        for result, has_arguments in (
            (prerun.optimize(closed), False),
            (prerun.optimize(opened, parameters=weights), True),
        ):
            assert weight_work(result.module) <= BROADCASTS, result.report
            restored = jax.export.deserialize(result.module.serialize())
            got = restored.call(*[result.parameters] * has_arguments, x)
            np.testing.assert_allclose(
                np.asarray(got, np.float32), wanted, rtol=0, atol=tolerance * abs(wanted).max()
            )


def randomised(weights):
    """Flax starts biases and statistics at 0 and 1, which would hide a wrong fold."""
    generator = np.random.default_rng(0)
    return jax.tree.map(
        lambda w: np.asarray(w) + generator.uniform(0, 0.1, w.shape).astype(np.float32), weights
    )
