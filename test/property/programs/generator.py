"""Makes a whole program from a seed, with the control flow and calls that nest the other ops."""

from dataclasses import replace
from typing import Callable, Sequence

import numpy as np

from property.programs import data, linalg_ops, quant_ops, scalar_ops, tensor_ops, tosa_ops
from property.programs.chooser import Chooser, Unsuitable, require
from property.programs.data import I1, I32, INDEX
from property.programs.program import Program, uses_of
from support.builder import Value, function_text, join, typed_list, types_of
from support.tensors import Type

Family = Callable[[Chooser], object]

# The ranges of a loop's start, end and step.
_LOOP_BOUNDS = (-2, 2), (-1, 7), (1, 3)


def _carried(b: Chooser) -> list[Value]:
    require(len(b.regions) < 3)
    count = b.between(1, 2)
    return [b.tensor(data.NUMBERS) if b.chance(0.6) else b.scalar() for _ in range(count)]


def _work(b: Chooser, like: Sequence[Value]) -> list[Value]:
    """Some ops of any family, and then values of the given types that depend on `like`."""
    for _ in range(b.between(0, 2)):
        b.attempt(_ALL)
    results = []
    for x in like:
        if x.type.shape is None:
            results.append(linalg_ops.combine(b, b.scalar(), x))
        elif x.type.element.is_complex or b.chance(0.3):
            # Bufferization overlooks that two results are one tensor, and overwrites both.
            chosen = b.value(x.type)
            results.append(b.fresh(x.type) if chosen in results else chosen)
        else:
            results.append(linalg_ops.combine(b, b.value(x.type), x))
    return results


def _branch(b: Chooser, like: Sequence[Value]) -> str:
    with b.region() as branch:
        results = _work(b, like)
    return branch.text(f"scf.yield {typed_list(results)}")


def _emit_like(b: Chooser, text: str, like: Sequence[Value]) -> None:
    b.emit_all(text, [value.type for value in like])


def _if(b: Chooser) -> None:
    like = _carried(b)
    head = f"scf.if {b.scalar([I1])} -> ({types_of(like)})"
    _emit_like(b, f"{head} {_branch(b, like)} else {_branch(b, like)}", like)


def _switch(b: Chooser) -> None:
    like = _carried(b)
    head = f"scf.index_switch {scalar_ops.position_below(b, 4)} -> {types_of(like)}"
    cases = "".join(f"\ncase {number} {_branch(b, like)}" for number in b.subset(3))
    _emit_like(b, f"{head}{cases}\ndefault {_branch(b, like)}", like)


def _execute_region(b: Chooser) -> None:
    like = _carried(b)
    _emit_like(b, f"scf.execute_region -> ({types_of(like)}) {_branch(b, like)}", like)


def _bindings(arguments: Sequence[Value], values: Sequence[Value]) -> str:
    return join([f"{argument} = {value}" for argument, value in zip(arguments, values)])


def _for(b: Chooser) -> None:
    like, counter = _carried(b), Type(b.pick([INDEX, INDEX, I32, data.I8]))
    low, high, step = (b.integers(counter, *ends) for ends in _LOOP_BOUNDS)
    with b.region([counter, *(value.type for value in like)]) as body:
        results = _work(b, body.arguments[1:])
    head = f"scf.for {body.arguments[0]} = {low} to {high} step {step}"
    head += f" iter_args({_bindings(body.arguments[1:], like)}) -> ({types_of(like)})"
    head += f" : {counter}" * (counter.element != INDEX)
    _emit_like(b, f"{head} {body.text(f'scf.yield {typed_list(results)}')}", like)


def _while(b: Chooser) -> None:
    like = [b.integers(Type(I32), 0, 20), *_carried(b)]
    types = [value.type for value in like]
    with b.region(types) as test:
        more = scalar_ops.compare(b, "sgt", test.arguments[0], 0)
    with b.region(types) as body:
        halved = b.op("arith.shrui", body.arguments[0], b.exactly(Type(I32), 1))
        results = [halved, *_work(b, body.arguments[1:])]
    _emit_like(
        b,
        f"scf.while ({_bindings(test.arguments, like)}) : ({join(types)}) -> ({join(types)}) "
        f"{test.text(f'scf.condition({more}) {typed_list(test.arguments)}')} do "
        f"{body.text(f'scf.yield {typed_list(results)}', labelled=True)}",
        like,
    )


def _forall(b: Chooser) -> None:
    require(len(b.regions) < 3)
    x = b.tensor(data.NUMBERS, range(1, 5), may_be_empty=False)
    rows, *rest = x.type.extents
    step = b.pick([n for n in range(1, rows + 1) if rows % n == 0 and rows // n <= 40])
    tile = replace(x.type, shape=(step, *rest))
    with b.region([Type(INDEX), x.type]) as body:
        row, shared = body.arguments
        # Reading what another iteration writes would be a race.
        b.pool.remove(shared)
        window = f"[{join([row, *[0] * len(rest)])}] {[step, *rest]} {[1] * (len(rest) + 1)}"
        own = b.emit(f"tensor.extract_slice {shared}{window} : {x.type} to {tile}", tile)
        (result,) = _work(b, [own])
    insert = f"tensor.parallel_insert_slice {result} into {shared}{window} : {tile} into {x.type}"
    head = f"scf.forall ({row}) = (0) to ({rows}) step ({step}) shared_outs({shared} = {x})"
    b.emit(f"{head} -> ({x.type}) {body.text(f'scf.forall.in_parallel {{ {insert} }}')}", x.type)


def _parallel(b: Chooser) -> None:
    """Its order is left open, so it reduces only with ops that give one answer in any order."""
    require(len(b.regions) < 3)
    first, count = b.scalar(data.INTEGERS), b.between(1, 2)
    bounds = [join([b.index(b.between(*ends)) for _ in range(count)]) for ends in _LOOP_BOUNDS]
    with b.region([Type(INDEX)] * count) as body:
        (part,) = _work(b, [first])
        with b.region([first.type] * 2, isolated=True) as reduction:
            total = b.op(f"arith.{b.pick(['addi', 'xori', 'maxsi'])}", *reduction.arguments)
    end = f"scf.reduce({part.typed}) {reduction.text(f'scf.reduce.return {total.typed}', True)}"
    head = f"scf.parallel ({join(body.arguments)}) = ({bounds[0]}) to ({bounds[1]})"
    b.emit(f"{head} step ({bounds[2]}) init ({first}) -> {first.type} {body.text(end)}", first.type)


def _call(b: Chooser) -> None:
    like = _carried(b)
    with b.region([value.type for value in like], isolated=True) as body:
        results = _work(b, body.arguments)
    name = f"{b.program.name}_{b.name()[1:]}"
    callee = function_text(name, body.arguments, body.lines, results, is_private=True)
    b.program.callees[f"@{name}"] = callee
    for operands in [like, [b.value(value.type) for value in like]][: b.between(1, 2)]:
        b.call(name, operands, [value.type for value in like])


def _control_flow(b: Chooser) -> None:
    b.attempt([*[_if, _for, _call] * 2, _switch, _execute_region, _while, _forall, _parallel])


def _undefined(b: Chooser) -> Value:
    """A value of which one element is undefined, wherever it falls among the tiles."""
    type = Type(b.element(data.INTEGERS[2:]), b.shape(may_be_empty=False))
    width = type.element.width

    def ones_but(number: float, type: Type = type) -> Value:
        numbers = np.ones(type.count)
        numbers[b.between(0, type.count - 1)] = number
        return b.exactly(type, numbers.reshape(type.extents))

    name = b.pick("divsi divui remsi remui ceildivsi floordivsi shli shrui fptosi addi".split())
    if name == "addi":
        flag = "overflowFlags = #arith.overflow<nsw>"
        return b.op("arith.addi", ones_but(-1), b.exactly(type, -(1 << width - 1)), attributes=flag)
    if name == "fptosi":
        number = b.pick([2.0 ** (width - 1), float("nan"), float("-inf")])
        return b.op("arith.fptosi", ones_but(number, replace(type, element=data.F32)), to=type)
    return b.op(f"arith.{name}", b.fresh(type), ones_but(width if name[:2] == "sh" else 0))


_CHAIN: list[Family] = [*[scalar_ops.on_tensors] * 3, *[tensor_ops.view] * 2, linalg_ops.broadcast]
_ALL: list[Family] = [
    *_CHAIN,
    *[linalg_ops.generic_op, linalg_ops.named_op, tosa_ops.any_op] * 3,
    *[tensor_ops.any_op, scalar_ops.on_scalars] * 2,
    quant_ops.any_op,
    _control_flow,
]
THEMES: dict[str, list[Family]] = {
    "all": _ALL,
    "chain": _CHAIN,
    "scalar": [scalar_ops.on_scalars],
    "tensor": [tensor_ops.any_op, tensor_ops.any_op, tensor_ops.view, scalar_ops.on_tensors],
    "generic": [*[linalg_ops.generic_op] * 3, tensor_ops.view],
    "named": [*[linalg_ops.named_op] * 4, tensor_ops.view],
    "tosa": [tosa_ops.any_op],
    "control": [_control_flow, _control_flow, scalar_ops.on_tensors],
}


def generate(seed: int) -> Program:
    b = Chooser(seed)
    program = b.program
    if b.chance(0.01):
        program.is_undefined = True
        return program.needed_for([_undefined(b)], program.name)
    theme = THEMES[b.pick(["all", "all", "chain", "generic", "tosa", *THEMES])]
    length = 3 if theme is THEMES["control"] else b.pick([6] * 19 + [30])
    while not program.results:
        for _ in range(b.between(1, length)):
            try:
                b.attempt(theme)
            except Unsuitable:
                continue
        program.results = _results(b)
    return program.needed_for(program.results, program.name)


def _results(b: Chooser) -> list[Value]:
    """The values that nothing uses, and a few that something does."""
    used = {name for statement in b.program.statements for name in uses_of(statement)}
    defined = [value for statement in b.program.statements for value in statement.results]
    b.program.checkable = [value for value in defined if value in b.program.ulps or value in b.pool]
    return [value for value in b.program.checkable if value.name not in used or b.chance(0.08)]
