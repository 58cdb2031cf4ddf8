# RUN: %python %s
"""JAX's sorts, accumulating scatters and argmax fold at a weight's size, to NumPy's values."""

import jax
import jax.numpy as jnp
import numpy as np
import prerun
from Inputs import reference

jax.config.update("jax_enable_x64", True)
random = np.random.default_rng(0)
weight = np.round(random.normal(size=(200, 300)) * 40).astype(np.float32)
weight[3, 5:9], weight[4, 7] = np.nan, -0.0
small = random.integers(-9, 9, (2, 40, 50), np.int8)
places = random.integers(0, 99, 20_000, np.int32)
counts = random.integers(0, 99, (200, 300), np.int32)

CASES = {
    "sort": lambda: jnp.sort(weight, axis=0),
    "argsort": lambda: jnp.argsort(weight, axis=1, descending=True),
    "integers": lambda: jnp.argsort(small, axis=1),
    "short rows": lambda: jnp.argsort(weight.reshape(-1, 6), axis=1),
    "wide keys": lambda: jnp.argsort(jnp.asarray(small, jnp.int64) * 0x7FFF_FFF1, axis=2),
    "two keys": lambda: jnp.lexsort((small[0], small[1])),
    "histogram": lambda: jnp.zeros(99, jnp.int32).at[places].add(places),
    "row sums": lambda: jnp.ones((90, 300), jnp.int32).at[places[:200]].add(counts),
    "rows": lambda: jnp.zeros((250, 300), jnp.float32).at[np.arange(200)[::-1] + 60].set(weight),
    "few places": lambda: jnp.asarray(counts).at[places[:5] + 120, places[5:10] + 30].add(7),
    "row by row": lambda: jax.lax.fori_loop(
        1, 200, lambda i, x: x.at[i, 3:9].add(x[i - 1, 5:11]), jnp.asarray(counts)
    ),
    "argmax": lambda: jnp.argmax(weight, axis=1),
    "argmin": lambda: jnp.argmin(weight),
}
for name, function in CASES.items():
    text = jax.jit(function).lower().as_text()
    result = prerun.optimize(text, max_growth="inf")
    assert not result.report.counts["stayed"], name
    (got,) = reference.interpret(result.module)
    np.testing.assert_array_equal(got, function(), name)
