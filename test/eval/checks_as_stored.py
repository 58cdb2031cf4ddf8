# RUN: %python %s
"""A large result is checked only as it is stored. One bad element still keeps its op."""

import numpy as np

from support.builder import Builder
from support.op_cases import Case, outcomes
from support.tensors import Tensor

COUNT, TOP = 40_000, 2**31 - 1
NUMBERS = np.arange(COUNT) % 97 + 1


def rows(name, element, bad, function, reason="poison", result=None):
    """`bad` has the operands at the one place where the op is undefined."""
    for is_good in True, False:
        b, operands = Builder(), [NUMBERS.astype(type(x)) for x in bad]
        for numbers, x in zip(operands, bad):
            numbers[-9] = numbers[-9] if is_good else x
        tensors = [Tensor.of(element, numbers) for numbers in operands]
        values = [b.constant(each.type, each, "tosa.const") for each in tensors]
        made = b.op(name, *values, to=result and Tensor.of(result, NUMBERS).type)
        expected = function(*operands) if is_good else reason
        yield Case(f"{name} {is_good}", b.current.lines, [made]), expected


table = [
    *rows("tosa.add", "i32", [TOP, 1], np.add),
    *rows("tosa.sub", "i32", [-TOP, 2], np.subtract),
    *rows("tosa.abs", "i32", [-TOP - 1], np.abs),
    *rows("tosa.cast", "f32", [np.nan], np.rint, result="i32"),
    *rows("arith.divsi", "i32", [1, 0], np.floor_divide, "division"),
]
for (case, expected), outcome in zip(table, outcomes([case for case, _ in table])):
    found = outcome if isinstance(outcome, str) else outcome[0].numbers
    assert np.array_equal(found, expected), (case.label, found)
