"""All the sweep's work, and the modules that hold it."""

import re
from typing import Callable, Iterator

from bench.sweep import control, copies, elementwise, products, reductions
from bench.sweep.work import SMALL, Size, Spell, Work
from support.builder import Builder, global_text, load_text
from support.op_table import ops_that_fold
from support.tensors import Type

FAMILIES: dict[str, Callable[[Size], Iterator[Work]]] = {
    "elementwise": elementwise.elementwise,
    "casts": elementwise.casts,
    "copies": copies.copies,
    "gathers": copies.gathers,
    "reductions": reductions.reductions,
    "pools": reductions.pools,
    "products": products.products,
    "convolutions": products.convolutions,
    "control": control.control,
}


def weights_of(work: Work, count: int) -> dict[str, Type]:
    types = work.input_types
    return {f"w{copy}_{n}": type for copy in range(count) for n, type in enumerate(types)}


def model_of(work: Work, spell: Spell, count: int) -> str:
    """Does the work `count` times, each on weights of its own."""
    b, weights, types = Builder(), weights_of(work, count), work.result_types
    loads = [b.emit(load_text(name, type), type) for name, type in weights.items()]
    arity = len(work.inputs)
    results = [y for n in range(count) for y in spell(b, loads[n * arity :][:arity], types)]
    text = "".join(f"{global_text(name, type)}\n" for name, type in weights.items())
    text += b.current.function("main", results)
    return text + control.CALLEES * ("func.call" in text)


def ops_without_a_row() -> list[str]:
    """A terminator, a constant or a callee's op has the row of the op that it serves."""
    spelled = {
        op: (work, spell)
        for works in FAMILIES.values()
        for work in works(SMALL)
        for op, spell in work.spellings.items()
    }
    text = "".join(model_of(work, spell, 1) for work, spell in spelled.values())
    return sorted(set(ops_that_fold()) - set(re.findall(r"[a-z]+\.[\w.]+", text)))
