# RUN: rm -rf %t && mkdir %t
# RUN: cd %t && %python %s
"""XLA runs an export, and the two functions that hoisting gives, with the original's answers."""

import unittest

import jax
import jax.numpy as jnp
import numpy as np
from Inputs import models

import prerun

jax.config.update("jax_num_cpu_devices", 2)
GENERATOR = np.random.default_rng(0)
X = GENERATOR.standard_normal((3, 32), np.float32)


def make_weights():
    shapes = {"kernel": (48, 32), "a": (32, 4), "b": (4, 48), "plain": (48, 32), "gain": (32,)}
    return {name: GENERATOR.standard_normal(shape, np.float32) for name, shape in shapes.items()}


@jax.jit
def adapted(x, kernel, a, b):
    return x @ (kernel.T + a @ b).astype(jnp.bfloat16)


def apply(w, x):
    hidden = adapted(x, w["kernel"], w["a"], w["b"]) @ w["plain"]
    return jax.lax.fori_loop(0, 2, lambda _, h: h * jnp.exp(w["gain"]), hidden)


def exports(function, *weights):
    for batch in 3, *jax.export.symbolic_shape("n"):
        spec = jax.ShapeDtypeStruct((batch, 32), np.float32)
        yield jax.export.export(jax.jit(function))(*weights, spec)


WEIGHTS = make_weights()


class Arguments(unittest.TestCase):
    def check(self, result, prepared, weights=WEIGHTS):
        restored = jax.export.deserialize(result.module.serialize())
        wanted = jax.jit(apply)(weights, X)
        np.testing.assert_allclose(
            restored.call(prepared, X), wanted, atol=0.01 * abs(wanted).max()
        )

    def test_export(self):
        for exported in exports(apply, WEIGHTS):
            for export in True, "out.safetensors":
                result = prerun.optimize(exported, WEIGHTS, export=export)
                self.assertEqual(len(result.parameters), 2)
                self.assertIsNone(result.prepare)
                self.check(result, result.parameters)
            self.check(prerun.optimize(result.module), result.parameters)
            self.check(prerun.optimize(result.module, "out.safetensors", export=False), {})

    def test_export_of_constants(self):
        for exported in exports(lambda x: apply(WEIGHTS, x)):
            result = prerun.optimize(exported, export=True)
            self.assertEqual(len(result.parameters), 2)
            self.check(result, result.parameters)

    def test_hoisting(self):
        for exported in exports(apply, WEIGHTS):
            result = prerun.optimize(exported, hoist=True)
            self.assertGreaterEqual(result.report.counts["hoisted"], 4, result.report)
            self.assertNotIn("stablehlo.transpose", models.weight_work(result.module))
            for weights in WEIGHTS, make_weights():
                prepared = result.prepare(weights)
                self.assertTrue(any(array is weights["plain"] for array in prepared.values()))
                self.check(result, prepared, weights)

    def test_some_weights_at_run_time(self):
        base = {name: WEIGHTS[name] for name in ("kernel", "plain", "gain")}
        for exported in exports(apply, WEIGHTS):
            result = prerun.optimize(exported, base, hoist=True)
            self.assertTrue(result.report.counts["hoisted"] and result.report.counts["folded"])
            weights = make_weights() | base
            self.check(result, result.prepare(weights | dict.fromkeys(base)), weights)

    def test_several_platforms(self):
        exported = jax.export.export(jax.jit(apply), platforms=("cpu", "cuda"))(WEIGHTS, X)
        result = prerun.optimize(exported, hoist=True)
        self.check(result, result.prepare(WEIGHTS))

    def test_sharded_weight(self):
        mesh = jax.sharding.Mesh(np.array(jax.devices()), ("d",))
        whole, spread = (jax.NamedSharding(mesh, jax.P(*axes)) for axes in ((), ("d",)))
        shardings = dict.fromkeys(WEIGHTS, whole) | {"kernel": spread}
        exported = jax.export.export(jax.jit(apply, in_shardings=(shardings, whole)))(WEIGHTS, X)
        result = prerun.optimize(exported, hoist=True)
        self.assertIn(
            ("stablehlo.transpose", "sharded"), [(o.op, o.reason) for o in result.report.ops]
        )
        self.assertIn(spread, result.module.in_shardings_jax(mesh))
        restored = jax.export.deserialize(result.module.serialize())
        wanted = jax.jit(apply)(WEIGHTS, X)
        for weights in WEIGHTS, jax.device_put(WEIGHTS, shardings):
            answer = restored.call(result.prepare(weights), jax.device_put(X, whole))
            np.testing.assert_allclose(answer, wanted, atol=0.01 * abs(wanted).max())

    def test_one_row_in_half_precision(self):
        def layers(w, x):
            x = (x @ w["narrow"].T) @ w["wide"].T.astype(x.dtype)
            return x @ (w["scaled"].T * w["scale"])

        for dtype in jnp.bfloat16, jnp.float16:
            narrow, wide, scaled = GENERATOR.standard_normal((3, 256, 256), np.float32)
            weights = {"narrow": narrow.astype(dtype), "wide": wide}
            weights |= {"scaled": scaled.astype(dtype), "scale": scaled[0].astype(dtype)}
            x = GENERATOR.standard_normal((1, 256)).astype(dtype)
            exported = jax.export.export(jax.jit(layers))(weights, x)
            folded = prerun.optimize(exported, weights, export=True)
            hoisted = prerun.optimize(exported, hoist=True)
            for result, prepared in (folded, folded.parameters), (
                hoisted,
                hoisted.prepare(weights),
            ):
                self.assertEqual({array.dtype for array in prepared.values()}, {x.dtype})
                call = jax.jit(result.module.call).lower(prepared, x).compile()
                np.testing.assert_array_equal(call(prepared, x), exported.call(weights, x))
                # No weight is copied to f32.
                self.assertLess(call.memory_analysis().temp_size_in_bytes, wide.nbytes)

    def test_nothing_to_hoist(self):
        exported = jax.export.export(jax.jit(lambda w, x: x * w))(X, X)
        result = prerun.optimize(exported, const_args=[0])
        np.testing.assert_array_equal(result.module.call(result.prepare(X), X), X * X)


unittest.main()
