"""Checks that the functions of two modules give the same results under mlir-runner.

    python -m support.compare BEFORE.mlir AFTER.mlir

Every public function of BEFORE is called on seeded inputs. Results must agree bit for bit, except
that any NaN matches any other.
"""

import argparse
import sys
from typing import Mapping, Sequence

import numpy as np

from support import safetensors
from support.generic_form import Module, Op, arguments_of
from support.oracle import Call, run_calls, supported_type
from support.tensors import DYNAMIC, Tensor, Type
from support.tools import ToolError
from support.weight_work import weight_only_ops


def _steps_apart(first: Tensor, second: Tensor) -> np.ndarray:
    """The distance in units in the last place, with -0 one step below +0."""
    sign = np.uint64(1 << (first.element.width - 1))
    ranks = [
        np.where(bits & sign, ~bits & np.uint64(first.element.mask), bits | sign)
        for bits in (first.bits.astype(np.uint64), second.bits.astype(np.uint64))
    ]
    return np.maximum(*ranks) - np.minimum(*ranks)


def difference(expected: Tensor, actual: Tensor, ulps: int = 0, tolerance: float = 0) -> str | None:
    """Describes how two values differ, if they do.

    Floats may be `ulps` steps apart, or `tolerance` times the largest finite expected magnitude.
    """
    if expected.type != actual.type:
        return f"expected a {expected.type}, got a {actual.type}"
    wrong = np.asarray(expected.bits != actual.bits)
    if wrong.any() and not expected.element.is_integer:
        with np.errstate(all="ignore"):
            wanted, got = expected.numbers.astype(np.float64), actual.numbers.astype(np.float64)
            close = _steps_apart(expected, actual) <= ulps
            if tolerance:
                largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
                close |= np.abs(wanted - got) <= tolerance * largest
        either, both = np.isnan(wanted) | np.isnan(got), np.isnan(wanted) & np.isnan(got)
        wrong = np.where(either, ~both, ~close)
    if not wrong.any():
        return None
    at = np.unravel_index(np.argmax(wrong), wrong.shape)
    index = list(map(int, at))
    first, second = (f"{x.numbers[at]} (0x{int(x.bits[at]):X})" for x in (expected, actual))
    return f"{wrong.sum()} of {wrong.size} differ; at {index} expected {first}, got {second}"


def differences(
    expected: Sequence[Tensor], actual: Sequence[Tensor], ulps: int = 0, tolerance: float = 0
) -> list[str]:
    """As `difference`, for the results of two calls."""
    pairs = enumerate(zip(expected, actual, strict=True))
    return [
        f"result {n}: {how}" for n, pair in pairs if (how := difference(*pair, ulps, tolerance))
    ]


def seeded_inputs(function: Op, seed: int = 0) -> list[Tensor]:
    """Floats lie in -1..1, integers are 0 or 1 as they may be indices, and open extents are 2."""
    random = np.random.default_rng(seed)
    inputs = []
    for argument in arguments_of(function):
        if argument.parameter:
            continue
        type = supported_type(argument.type)
        extents = tuple(2 if extent == DYNAMIC else extent for extent in type.extents)
        shape = Type(type.element, extents).bits_shape
        is_integer = type.element.is_integer
        numbers = random.integers(0, 2, shape) if is_integer else random.uniform(-1, 1, shape)
        inputs.append(Tensor.of(type.element, numbers))
    return inputs


def _read_parameters(path: str | None) -> Mapping[str, Tensor]:
    return safetensors.read(path) if path else {}


def _faults(options: argparse.Namespace) -> list[str]:
    before, after = Module.read(options.before), Module.read(options.after)
    names = options.function or list(before.public_functions)
    if not names:
        return [f"{options.before} has no public function"]
    if missing := [name for name in names if name not in after.functions]:
        return [f"{options.after} lacks @{name}" for name in missing]
    # The second module may know extents that the first does not.
    calls = [Call(name, seeded_inputs(after.functions[name], options.seed)) for name in names]
    expected = run_calls(before, calls, _read_parameters(options.parameters))
    actual = run_calls(after, calls, _read_parameters(options.exported or options.parameters))
    faults = [
        f"@{name}, {how}"
        for name, wanted, got in zip(names, expected, actual)
        for how in differences(wanted, got, options.ulps, options.tolerance)
    ]
    if options.folded:
        left = weight_only_ops(after, names)["other"]
        faults += [f"{op.name} -> {', '.join(op.result_types)} was not folded" for op in left]
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before")
    parser.add_argument("after")
    parser.add_argument("--function", action="append", help="call only this one; may be repeated")
    parser.add_argument("--parameters", metavar="FILE", help="values for externs and arguments")
    parser.add_argument("--exported", metavar="FILE", help="the same, for AFTER alone")
    parser.add_argument("--ulps", type=int, default=0, help="how far apart floats may be")
    parser.add_argument("--tolerance", type=float, default=0, help="relative to the largest result")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--folded",
        action="store_true",
        help="also require that AFTER has no weight-only op but fills, views and broadcasts",
    )
    try:
        faults = _faults(parser.parse_args())
    except (ToolError, ValueError) as error:
        faults = [str(error)]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
