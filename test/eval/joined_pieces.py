# RUN: %python %s
"""Insertions that continue each other become one piece, and others that look alike do not."""

import itertools

import numpy as np

from support.builder import Builder, tensor
from support.op_cases import Case, outcomes
from support.tensors import Tensor

RANDOM = np.random.default_rng(0)
HEIGHT, WIDTH = 12, 1800


def window(value, part, offsets, steps):
    return f"{value}{[*map(int, offsets)]} {[*part]} {[*map(int, steps)]}"


def slices(offsets, part, steps):
    return tuple(slice(o, o + (n - 1) * s + 1, s) for o, n, s in zip(offsets, part, steps))


def row(number):
    """Fills a tensor tile by tile. Now and then, something about a tile is out of step."""
    b, part = Builder(), [int(RANDOM.choice([1, 2, 3])), int(RANDOM.choice([300, 900]))]
    sources = [Tensor.of("i8", RANDOM.integers(-99, 99, (HEIGHT, WIDTH))) for _ in range(2)]
    values, type = [b.constant(each.type, each) for each in sources], tensor("i8", *part)
    result, expected = b.exactly(sources[0].type, 7), np.full((HEIGHT, WIDTH), 7, np.int8)
    if number % 3 == 0:
        result = b.empty(result.type)
    places = [*itertools.product(range(0, HEIGHT, part[0]), range(0, WIDTH, part[1]))]
    if number % 2:
        places.sort(key=lambda place: place[1])
    moves = RANDOM.choice(["along", "backward", "nowhere"], 2, p=[0.6, 0.2, 0.2])
    for place in places:
        slip = RANDOM.integers(6) if RANDOM.random() < 0.1 * (number % 3) else None
        origin = [
            {"along": at, "backward": whole - n - at, "nowhere": 0}[move]
            for at, n, whole, move in zip(place, part, (HEIGHT, WIDTH), moves)
        ]
        source, addend, steps, gaps = int(slip == 0), 1 + (slip == 1), [1, 1], [1, 1]
        if slip == 2:
            origin[1] = RANDOM.integers(WIDTH - part[1])
        if slip == 3:
            origin, steps = [0, 0], [2, 2]
        if slip == 4:
            place, gaps = [min(place[0], 6), 0], [2, 2]
        if slip == 5:
            continue
        x = values[source]
        x = b.emit(
            f"tensor.extract_slice {window(x, part, origin, steps)} : {x.type} to {type}", type
        )
        x = b.op("arith.addi", x, b.exactly(type, addend))
        head = f"tensor.insert_slice {x} into {window(result, part, place, gaps)}"
        result = b.emit(f"{head} : {type} into {result.type}", result.type)
        taken = sources[source].numbers[slices(origin, part, steps)]
        expected[slices(place, part, gaps)] = taken + addend
    return Case(f"case {number}", b.current.lines, [result]), expected


rows = [*map(row, range(48))]
for (case, expected), outcome in zip(rows, outcomes([case for case, _ in rows])):
    assert np.array_equal(outcome[0].numbers, expected), case.label
