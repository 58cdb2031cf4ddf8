# RUN: %python %s
"""Ops that random programs do not reach: what must stay, dynamic shapes, CHLO and shardings."""

import os

os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=2"

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402
import prerun  # noqa: E402
from Inputs import reference  # noqa: E402


def program(op, result, *constants):
    """`op` is in generic form, up to its types. The constants are %0, %1 and so on."""
    lines = [f"%{i} = stablehlo.constant {own}" for i, own in enumerate(constants)]
    types = ", ".join(own.rpartition(" : ")[2] for own in constants)
    lines += [f"%r = {op} : ({types}) -> {result}", f"return %r : {result}"]
    return f"func.func @main() -> {result} {{\n" + "\n".join(lines) + "\n}"


def stays(reason, *parts):
    entry = prerun.optimize(program(*parts)).report.ops[-1]
    assert (entry.outcome, entry.reason) == ("stayed", reason), (parts, entry)


def folds(*parts, tolerance=0.0):
    result = prerun.optimize(program(*parts))
    assert result.report.counts["folded"] and not result.report.counts["stayed"], result.report
    (got,), (wanted,) = map(reference.interpret, (result.module, program(*parts)))
    assert reference.agree(got, wanted, tolerance), (parts, got, wanted)


def region(name, element):
    scalar = f"tensor<{element}>"
    line = f"%c = stablehlo.{name} %a, %b : {scalar}"
    return f"({{ ^bb0(%a: {scalar}, %b: {scalar}): {line} stablehlo.return %c : {scalar} }})"


def total(name, element):
    return f'"stablehlo.reduce"(%0, %1) {region(name, element)} {{dimensions = array<i64: 0>}}'


I2, F2, F22, F = "tensor<2xi32>", "tensor<2xf32>", "tensor<2x2xf32>", "tensor<f32>"
INTEGERS, FLOATS = f"dense<[-2147483648, 7]> : {I2}", f"dense<[0.5, -3.0]> : {F2}"
MATRIX, ZERO = f"dense<[[1.0, 2.0], [3.0, 4.0]]> : {F22}", f"dense<0.0> : {F}"
DOT = "#stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>"
DOT = f'"stablehlo.dot_general"(%0, %1) {{dot_dimension_numbers = {DOT}'
ALGORITHM = """#stablehlo.dot_algorithm<lhs_precision_type = bf16, rhs_precision_type = bf16,
    accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1,
    num_primitive_operations = 1, allow_imprecise_accumulation = false>"""

for name in "divide", "remainder":
    for divisors in "[1, 0]", "[-1, 1]":
        stays("division", f'"stablehlo.{name}"(%0, %1)', I2, INTEGERS, f"dense<{divisors}> : {I2}")
stays("poison", '"stablehlo.convert"(%0)', I2, f"dense<[1.0, 3.0e9]> : {F2}")
stays("unspecified", total("subtract", "f32"), F, FLOATS, ZERO)
stays("unspecified", total("add", "f32"), F, FLOATS, f"dense<1.0> : {F}")
# Rounded at each step, these add up to 1. XLA gives 1 + 2^-7.
TERMS, NARROW = "dense<[1.0, 0.00390625, 0.00390625]> : tensor<3xbf16>", "tensor<bf16>"
ONES = "dense<1.0> : tensor<3xbf16>"
stays("unspecified", total("add", "bf16"), NARROW, TERMS, f"dense<0.0> : {NARROW}")
stays("unspecified", total("multiply", "bf16"), NARROW, TERMS, f"dense<1.0> : {NARROW}")
stays("unspecified", DOT + "}", NARROW, TERMS, ONES)
assert "dense<1.0078125>" in prerun.optimize(program(DOT + "}", F, TERMS, ONES)).module
folds(total("add", "bf16"), NARROW, "dense<[1.0, 0.3]> : tensor<2xbf16>", f"dense<0.0> : {NARROW}")
stays("unspecified", f"{DOT}, algorithm = {ALGORITHM}}}", F, FLOATS, FLOATS)
stays("faulty-conversion", '"stablehlo.reshape"(%0)', "tensor<ui8>", "dense<1> : tensor<ui8>")
stays("barrier", '"stablehlo.optimization_barrier"(%0)', F2, FLOATS)
stays("effect", '"stablehlo.custom_call"(%0) {call_target_name = "f"}', F2, FLOATS)
UNIFORM = '"stablehlo.rng"(%0, %1, %2) {rng_distribution = #stablehlo<rng_distribution UNIFORM>}'
stays("effect", UNIFORM, F2, ZERO, f"dense<1.0> : {F}", "dense<2> : tensor<1xi64>")
stays("no-conversion", '"stablehlo.cholesky"(%0)', F22, MATRIX)

SHAPE = "dense<[2, 2]> : tensor<2xi64>"
folds('"stablehlo.dynamic_iota"(%0) {iota_dimension = 1}', F22, SHAPE)
folds('"stablehlo.dynamic_reshape"(%0, %1)', F22, "dense<[1., 2., 3., 4.]> : tensor<4xf32>", SHAPE)
BROADCAST = '"stablehlo.dynamic_broadcast_in_dim"(%0, %1) {broadcast_dimensions = array<i64: 0>}'
folds(BROADCAST, F22, FLOATS, SHAPE)
folds('"stablehlo.get_dimension_size"(%0) {dimension = 1}', "tensor<i32>", MATRIX)
ORDER = """"stablehlo.compare"(%0, %1) {comparison_direction = #stablehlo<comparison_direction LT>,
    compare_type = #stablehlo<comparison_type TOTALORDER>}"""
ZEROS = f"dense<[-0.0, 1.0]> : {F2}", f"dense<[0.0, 0x7FC00000]> : {F2}"
# The interpreter ignores the total order that the specification asks for.
assert "dense<true>" in prerun.optimize(program(ORDER, "tensor<2xi1>", *ZEROS)).module
for name in "erf", "erfc", "asinh", "lgamma", "square":
    folds(f'"chlo.{name}"(%0)', F2, f"dense<[0.5, 3.25]> : {F2}", tolerance=1e-6)
folds('"chlo.broadcast_multiply"(%0, %1)', F22, MATRIX, FLOATS)


def masks(x):
    """Scatter, sort, a loop and top_k, as JAX writes them."""
    table = jnp.zeros(8).at[jnp.array([1, 5])].set(2.0).at[jnp.array([1, 1])].add(1.0)
    table = jax.lax.fori_loop(0, 3, lambda i, t: t * 2 + i, table)
    return x * jnp.sort(table) + jax.lax.top_k(table, 2)[0].sum() + jnp.argmax(table)


x = np.arange(8.0)
result = prerun.optimize(jax.export.export(jax.jit(masks))(x))
assert not result.report.counts["stayed"], result.report
np.testing.assert_array_equal(result.module.call(x), masks(x))

for update, is_exact in ("add", False), ("set", True):
    scatter = jax.jit(lambda: getattr(jnp.ones(4).at[jnp.array([1, 2])], update)(0.1))
    assert prerun.optimize(jax.export.export(scatter)()).report.bit_exact == is_exact


def recurrence(weights, x):
    def step(state, row):
        return jnp.tanh(state @ (2 * weights["w"].T) + row), None

    return jax.lax.scan(step, x[0], x)[0]


# A loop carries the weights that its body reads, here inside the function for symbolic sizes.
weights, steps = {"w": np.arange(256.0).reshape(16, 16) / 999}, np.ones((5, 16))
spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 16"), steps.dtype)
result = prerun.optimize(jax.export.export(jax.jit(recurrence))(weights, spec), parameters=weights)
assert "stablehlo.transpose" not in result.module.mlir_module(), result.report
np.testing.assert_allclose(result.module.call(result.parameters, steps), recurrence(weights, steps))

# A sharded weight stays sharded, and the work on it stays with it.
mesh = jax.sharding.Mesh(jax.devices("cpu"), ["rows"])
rows, whole = (jax.NamedSharding(mesh, jax.P(*axes)) for axes in (["rows"], []))
weights = {"spread": np.arange(8.0), "copied": np.arange(8.0)}
scale = jax.jit(
    lambda w, x: x * (w["spread"] + 1) + jnp.exp(w["copied"]),
    in_shardings=({"spread": rows, "copied": whole}, whole),
)
result = prerun.optimize(jax.export.export(scale)(weights, x), parameters=weights)
outcomes = {entry.op: entry.outcome for entry in result.report.ops}
assert outcomes["stablehlo.exponential"] == "folded" and outcomes["stablehlo.add"] == "stayed"
got = result.module.call(result.parameters, jax.device_put(x, whole))
np.testing.assert_allclose(got, scale(weights, x), rtol=1e-12)
