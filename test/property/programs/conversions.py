"""Compares folding with execution on every value of every cast from a type of 16 bits or fewer.

    python3 -m property.programs.conversions

Casts from f32 and f64 to those types are checked at and beside every point where rounding changes.
"""

import sys
from typing import Iterator

import numpy as np

from property.programs import data
from property.programs.check import check
from property.programs.program import Constant, Program
from support.builder import Builder, Value
from support.elements import Element
from support.tensors import Tensor

_FLOATS = [*data.FLOATS, data.E8M0]


def _every_value(element: Element) -> Tensor:
    return Tensor(element, np.arange(1 << element.width).astype(element.storage))


def _rounding_points(source: Element, target: Element) -> Tensor:
    values = np.unique(_every_value(target).numbers.astype(np.float64))
    values = values[np.isfinite(values)]
    past_the_end = 2 * values[-1] - values[-2]
    values = np.concatenate([[-past_the_end], values, [past_the_end]])
    midpoints = source.encode((values[1:] + values[:-1]) / 2)
    return Tensor(
        source, np.concatenate([midpoints - 1, midpoints, midpoints + 1, source.encode(values)])
    )


def _casts(source: Element, target: Element) -> list[str]:
    if source.is_float != target.is_float:
        return ["fptosi", "fptoui"] if source.is_float else ["sitofp", "uitofp"]
    if data.INDEX in (source, target):
        return ["index_cast", "index_castui"]
    if source.width > target.width:
        return ["truncf" if source.is_float else "trunci"]
    if source.width < target.width:
        return ["extf"] if source.is_float else ["extsi", "extui"]
    return []


def _is_defined(name: str, values: Tensor, target: Element) -> np.ndarray:
    numbers = (values.bits if name == "uitofp" else values.numbers).astype(np.float64)
    if values.element == data.I1 and name == "sitofp":
        numbers = -numbers
    if name.startswith("fpto"):
        end = 2.0 ** (target.width - (name == "fptosi"))
        return (np.trunc(numbers) >= (-end if name == "fptosi" else 0)) & (np.trunc(numbers) < end)
    if values.element == data.E8M0:
        # APFloat extends its NaN to infinity.
        return np.isfinite(numbers)
    if target == data.E8M0:
        # Upstream rounds to it in two ways, so only its own values fold.
        return np.isin(numbers, _every_value(target).numbers)
    return np.isfinite(numbers) | (target.is_integer or data.has_nan(target))


def _program(name: str, values: Tensor, target: Element) -> Program:
    with np.errstate(invalid="ignore"):
        values = Tensor(values.element, values.bits[_is_defined(name, values, target)])
    b, x = Builder(), Value("%x", values.type)
    result = b.op(f"arith.{name}", x, to=target)
    constant = Constant(x, values, "resource", "arith.constant")
    label = f"{name}_{values.element}_{target}"
    return Program(label, [constant], b.current.statements, {}, [result])


def _programs() -> Iterator[Program]:
    for small in [each for each in [*data.INTEGERS, *_FLOATS] if each.width <= 16]:
        for target in [*data.INTEGERS, *_FLOATS] + [data.INDEX] * small.is_integer:
            for name in _casts(small, target):
                yield _program(name, _every_value(small), target)
        for wide in (data.F32, data.F64) * small.is_float:
            yield _program("truncf", _rounding_points(wide, small), small)


def main() -> None:
    with np.errstate(invalid="ignore"):
        programs = [*_programs()]
    failures = check(programs)
    for failure in failures:
        print(f"{failure.program.name}: {failure.kind}: {failure.detail}")
    print(f"{len(programs)} casts, {len(failures)} failed")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
