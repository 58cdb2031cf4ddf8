# RUN: %python %s
"""Random weight work keeps to the budget, and a second run finds nothing to add."""

import math
import random
import re
import sys

import numpy as np

from support.builder import Builder, tensor
from support.tools import prerun_opt

SEPARATOR = "// -----\n"


def grow(f, rng, values):
    """No op gives back its input, or a splat. A second run would see that, and the first cannot."""
    x = rng.choice(values)
    rows = x.shape[0]
    kind = rng.randrange(6)
    if kind == 0 and rows > 2:
        return f.slice(x, [0, 0], [rng.randint(2, rows - 1), 16])
    if kind == 1 and rows < 200:
        return f.concat(0, x, rng.choice(values))
    if kind == 2:
        return f.op("arith.addf", x, rng.choice([y for y in values if y.shape == x.shape]))
    return f.op(rng.choice(["math.sqrt", "math.sin", "math.tanh"]), x)


def model(seed):
    f, rng, numbers = Builder(), random.Random(seed), np.random.default_rng(seed)
    shapes = [(rng.choice([8, 16, 40]), 16) for _ in range(rng.randint(1, 6))]
    values = [f.exactly(tensor("f32", *shape), numbers.random(shape) / 8) for shape in shapes]
    for _ in range(rng.randint(2, 24)):
        values.append(grow(f, rng, values))
    text = "\n".join(f.current.lines)
    # Every value is used, so that the input's constants are what it reads.
    results = [x for x in values if rng.random() < 0.3 or len(re.findall(rf"{x}\b", text)) == 1]
    return f.current.function("main", results) + "\n"


def stored_bytes(module):
    constants = set(re.findall(r"arith.constant (.*) : tensor<(\w+)xf32>", module))
    return sum(4 * math.prod(map(int, shape.split("x"))) for _, shape in constants)


count = int(sys.argv[1]) if len(sys.argv) > 1 else 100
for budget in 0, 1000, 3000:
    flags = f"--prerun-fold=max-growth={budget}", "--split-input-file"
    models = [model(budget + seed) for seed in range(count)]
    once = prerun_opt(SEPARATOR.join(models), *flags)
    twice = prerun_opt(once, *flags)
    rows = list(zip(models, once.split(SEPARATOR), twice.split(SEPARATOR), strict=True))
    grown = [i for i, (a, b, _) in enumerate(rows) if stored_bytes(b) > stored_bytes(a) + budget]
    # MLIR numbers a resource whose name an earlier part of the file has taken.
    changed = [i for i, (_, b, c) in enumerate(rows) if b.count(" = ") != c.count(" = ")]
    assert not grown and not changed, (budget, grown, changed)
    assert not budget or "prerun.growth" in once
