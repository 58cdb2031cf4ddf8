# RUN: %python %s
"""A convolutional net with batch norms keeps no work on its weights."""

import flax.linen as nn
import jax
import numpy as np
from Inputs import models


class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        x = nn.relu(nn.BatchNorm(use_running_average=True)(nn.Conv(16, (3, 3))(x)))
        y = nn.BatchNorm(use_running_average=True)(nn.WeightNorm(nn.Conv(16, (3, 3)))(x))
        x = nn.avg_pool(nn.relu(x + y), (2, 2), (2, 2))
        x = nn.Conv(32, (3, 3), feature_group_count=4, use_bias=False)(x)
        return nn.Dense(10)(nn.BatchNorm(use_running_average=True)(x).mean((1, 2)))


def make_input(batch):
    return np.random.default_rng(1).normal(size=(batch, 8, 8, 3)).astype(np.float32)


weights = models.randomised(jax.jit(Net().init)(jax.random.key(0), make_input(1)))
models.check(Net().apply, weights, make_input, tolerance=1e-5)
