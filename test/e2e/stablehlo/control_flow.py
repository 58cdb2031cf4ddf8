# RUN: %python %s
"""Work on weights behind jax.lax.scan, fori_loop and cond is done once, with XLA's own answers."""

import jax
import jax.numpy as jnp
import numpy as np
import prerun

numbers = np.random.default_rng(0)
W, S = (numbers.integers(-3, 4, shape).astype("int32") for shape in ((3, 96, 96), (3, 96)))


def layer(x, weights):
    return x @ (weights[0].T * weights[1]) % 7, None


def scanned(x):
    return jax.lax.scan(layer, x, (W, S))[0]


def backwards(x):
    return jax.lax.scan(layer, x, (W, S), reverse=True)[0]


def repeated(x):
    return jax.lax.fori_loop(0, x[0, 0], lambda _, y: y @ jnp.transpose(W[0]) % 7, x)


def past_the_end(x):
    """The offset is clamped."""
    index = x[0, 0] + 5
    return x @ jax.lax.dynamic_index_in_dim(W, index, 0, False, allow_negative_indices=False).T


def chosen(x):
    return jax.lax.cond(jnp.sum(S) > 1000, lambda: x @ W[0], lambda: x @ jnp.transpose(W[1]))


x = numbers.integers(1, 5, (2, 96)).astype("int32")
for function in scanned, backwards, repeated, past_the_end, chosen:
    for shape in x.shape, jax.export.symbolic_shape("batch, 96"):
        exported = jax.export.export(jax.jit(function))(jax.ShapeDtypeStruct(shape, x.dtype))
        result = prerun.optimize(exported)
        text = result.module.mlir_module()
        assert "stablehlo.transpose" not in text, (function, shape, str(result.report))
        assert "stablehlo.case" not in text
        assert len(text) < len(exported.mlir_module()) * 1.1, (function, shape)
        assert np.array_equal(result.module.call(x), exported.call(x)), (function, shape)


def scanned_arguments(weights, x):
    return jax.lax.scan(layer, x, weights)[0]


for shape in x.shape, jax.export.symbolic_shape("batch, 96"):
    spec = jax.ShapeDtypeStruct(shape, x.dtype)
    exported = jax.export.export(jax.jit(scanned_arguments))((W, S), spec)
    result = prerun.optimize(exported, hoist=True)
    assert "stablehlo.transpose" in [op.op for op in result.report.ops if op.outcome == "hoisted"]
    assert np.array_equal(result.module.call(result.prepare((W, S)), x), exported.call((W, S), x))
