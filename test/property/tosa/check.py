"""Folds cases, and judges what comes out by the reference model and the specification's bounds."""

from typing import Sequence

import numpy as np

from property.programs.data import I64, largest
from property.tosa import reference
from property.tosa.case import I48, Case, limits, precision
from support.builder import Builder
from support.constants import Constants
from support.elements import Element
from support.generic_form import Op
from support.op_cases import fold
from support.tensors import Type, parse_constant

# None where the op stayed.
Folded = list[np.ndarray] | None


def as_function(name: str, case: Case) -> str:
    """An i48 result is widened, since the tests' helpers cannot read one."""
    b = Builder()
    results = case.build(b)
    if results[0].type.element == I48:
        results[0] = b.op("tosa.cast", results[0], to=I64)
    return b.current.function(name, results)


def _numbers(constants: Constants, op: Op) -> np.ndarray | None:
    if op.name == "tosa.const_shape":
        type = Type.parse(op.properties["values"].rpartition(" : ")[2])
        tensor = type and parse_constant(type, op.properties["values"], {})
    else:
        tensor = constants.value(op)
    return tensor.numbers if tensor else None


def _returned(constants: Constants, function: Op) -> Folded:
    *ops, end = function.blocks[0].ops
    values = {op.result_name: n for op in ops if (n := _numbers(constants, op)) is not None}
    return [values[name] for name in end.operands] if values.keys() >= set(end.operands) else None


def fold_all(cases: Sequence[Case]) -> list[Folded]:
    module = fold("".join(as_function(f"f{n}", case) for n, case in enumerate(cases)))
    constants, functions = Constants(module), module.functions
    return [_returned(constants, functions[f"f{n}"]) for n in range(len(cases))]


def _floats_agree(
    case: Case, element: Element, exact: np.ndarray, got: np.ndarray, magnitude: np.ndarray
) -> np.ndarray:
    least_normal, top = 2.0 ** (1 - element.bias), largest(element)
    ulp = np.ldexp(1.0, np.frexp(np.maximum(abs(exact), least_normal))[1] - precision(element))
    bound = case.ulps * ulp + case.slack + case.share * magnitude
    agrees = (got == exact) | (np.isnan(got) & np.isnan(exact))
    agrees |= np.isfinite(exact) & (abs(got - exact) <= bound)
    overflow = np.copysign(np.inf if element.specials == "ieee" else np.nan, exact)
    agrees |= (abs(exact) + bound > top) & ((got == overflow) | np.isnan(got) & np.isnan(overflow))
    # A sum that may overflow on the way has no bound.
    agrees |= (magnitude * (1 + case.share) > top) & ~np.isnan(exact)
    if case.keeps_sign_of_zero:
        has_signed_zero = element.specials != "nan for -0"
        return agrees & ((got != 0) | (np.signbit(got) == np.signbit(exact) & has_signed_zero))
    return agrees | (abs(exact) < least_normal) & (got == 0)


def _is_defined(case: Case, answer: list[np.ndarray]) -> bool:
    """A stand-in type may hold a result that overflows the real one."""
    for type, numbers in zip(case.results, answer):
        if type.element.is_integer and type.element in case.stand_ins:
            low, high = limits(type.element)
            if not low <= numbers.min() <= numbers.max() <= high:
                return False
    return not case.is_undefined


def _fault(case: Case, got: Folded, answer: reference.Answer, magnitude: np.ndarray) -> str | None:
    if answer is None or not _is_defined(case, answer):
        return "an unpredictable result was folded" if got else None
    if not got:
        return "it was not folded"
    for type, exact, numbers in zip(case.results, answer, got):
        agrees = numbers == exact
        if type.element.is_float:
            with np.errstate(all="ignore"):
                agrees = _floats_agree(case, type.element, exact, numbers.astype(float), magnitude)
        if not agrees.all():
            at = tuple(np.argwhere(~agrees)[0])
            return f"element {list(at)} is {numbers[at]}, not {exact[at]}"
    return None


def faults(cases: Sequence[Case], folded: Sequence[Folded]) -> dict[int, str]:
    """By position. The cases that stayed run alone, since most are unpredictable."""
    done = [n for n, got in enumerate(folded) if got]
    answers = dict(zip(done, reference.answers([cases[n] for n in done])))
    for n, case in enumerate(cases):
        if not folded[n] and not case.may_stay and not case.is_undefined:
            (answers[n],) = reference.answers([case])
    sums = [n for n in done if cases[n].share]
    magnitudes = dict(zip(sums, reference.answers([cases[n].on_magnitudes() for n in sums])))
    found = {
        n: _fault(cases[n], folded[n], answer, (magnitudes.get(n) or [np.zeros(())])[0])
        for n, answer in answers.items()
    }
    return {n: fault for n, fault in found.items() if fault}
