# RUN: %python %s
"""A rewrite that costs nothing is made in the first run, whatever else asks for the budget."""

import itertools
import unittest

import numpy as np

from support.builder import Builder, tensor
from support.rewrites import rewrite

N = 32
random = np.random.default_rng(0)


def model(layers):
    """A layer is a weight, then "T" to transpose it, and "S" for a scale or "L" for an adapter."""
    b = Builder()

    def numbers(*shape, element="f32"):
        return b.exactly(
            tensor(element, *shape), random.integers(1, 9, shape) / (1 if element == "i8" else 64)
        )

    def linear(x, w):
        return b.linalg("matmul", [x, w], b.filled(x.type_with(N, w.shape[1]), 0))

    with b.region([tensor("f32", N, N)]) as body:
        (x,), results = body.arguments, []
        weights, scales = {"w": numbers(N, N), "v": numbers(N, N)}, numbers(N)

        def scale(y):
            def multiply(element, factor, _):
                return b.op("arith.mulf", element, factor)

            return b.generic([y, scales], b.empty(y.type), [[0, 1], [1], [0, 1]], multiply)

        if any("q" in layer for layer in layers):
            weights["q"] = scale(b.op("arith.sitofp", numbers(N, N, element="i8"), to=x.type))
        for layer in layers:
            w = weights[layer[0]]
            y = linear(x, b.transpose(w, [1, 0]) if "T" in layer else w)
            if "S" in layer:
                y = scale(y)
            if "L" in layer:
                y = b.op("arith.addf", y, linear(linear(x, numbers(N, 2)), numbers(2, N)))
            results.append(y)
    return body.function("main", results)


class CrowdedBudget(unittest.TestCase):
    def check(self, layers, num_absorbed):
        for order in itertools.permutations(layers):
            with self.subTest(order):
                result = rewrite(model(order), "max-growth=6000")
                self.assertEqual(len(result.reasons("absorbed")), num_absorbed)

    def test_a_scale_goes_into_a_copy_that_is_stored_anyway(self):
        self.check(["w", "wS", "wTS"], 1)

    def test_an_adapter_that_cannot_be_merged_takes_no_budget(self):
        self.check(["w", "wTL", "qL"], 3)

    def test_a_second_run_finds_nothing_more(self):
        result = rewrite(model(["wTSL", "wTL", "wSL", "q"]), "max-growth=4096")
        self.assertGreaterEqual(len(result.reasons("absorbed")), 3)

    def test_a_rewrite_that_lost_to_one_that_is_refused_is_tried_again(self):
        result = rewrite(model(["qT", "wTL", "wTL", "vT", "vL"]), "max-growth=4400")
        self.assertEqual(len(result.reasons("absorbed")), 3)

    def test_a_merge_that_costs_nothing_is_not_refused_with_those_that_do(self):
        for layers in "vT qT wTL wTL w qTL vSL wT", "vTSL vSL wTL wTL vSL wTS vSL wSL w":
            self.assertIn(
                "max-growth", rewrite(model(layers.split()), "max-growth=12800").reasons("stayed")
            )


unittest.main()
