# RUN: %python %s
"""A transformer with f32 weights, bf16 compute and a LoRA term keeps no work on its weights."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from Inputs import models

WIDTH, RANK, LENGTH, WORDS = 64, 4, 16, 100


class LoraDense(nn.Module):
    features: int

    @nn.compact
    def __call__(self, x):
        start = nn.initializers.normal(0.1)
        kernel = self.param("kernel", start, (self.features, x.shape[-1]))
        a = self.param("a", start, (x.shape[-1], RANK))
        b = self.param("b", start, (RANK, self.features))
        return x @ (kernel.T + 2.0 * (a @ b)).astype(jnp.bfloat16)


class Block(nn.Module):
    @nn.compact
    def __call__(self, x):
        mask = jnp.tril(jnp.ones((LENGTH, LENGTH), bool))[None, None]
        attention = nn.MultiHeadDotProductAttention(4, dtype=jnp.bfloat16)
        x = x + attention(nn.LayerNorm(dtype=jnp.bfloat16)(x), mask=mask)
        hidden = nn.gelu(LoraDense(2 * WIDTH)(nn.LayerNorm(dtype=jnp.bfloat16)(x)))
        return x + nn.Dense(WIDTH, dtype=jnp.bfloat16)(hidden)


class Transformer(nn.Module):
    @nn.compact
    def __call__(self, tokens):
        embedding = nn.Embed(WORDS, WIDTH, dtype=jnp.bfloat16)
        angles = jnp.arange(LENGTH)[:, None] / 10000 ** (jnp.arange(WIDTH // 2) / (WIDTH // 2))
        positions = jnp.concatenate([jnp.sin(angles), jnp.cos(angles)], -1)
        x = embedding(tokens) + positions.astype(jnp.bfloat16)
        # A block under jit is a private function, which gets its weights as arguments.
        return embedding.attend(nn.jit(Block)()(Block()(x)))


def make_input(batch):
    return np.random.default_rng(1).integers(0, WORDS, (batch, LENGTH), np.int32)


weights = models.randomised(jax.jit(Transformer().init)(jax.random.key(0), make_input(1)))
models.check(Transformer().apply, weights, make_input, tolerance=0.03)
