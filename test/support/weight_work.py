"""Finds the ops of a module that depend only on its weights, without asking Prerun.

    python -m support.weight_work MODULE.mlir

prints how many there are of each kind:

    fill       repeats one value
    view       reshapes or slices, or unwraps a tensor of rank 0
    broadcast  copies a tensor into a larger one
    other      anything else, which is the work that folding should remove
    in_body    scalar ops of a run-time linalg.generic that read only its constant operands
"""

import sys
from collections import Counter
from typing import Iterable

from support.constants import CONSTANT_OPS, GLOBAL_LOADS
from support.generic_form import Block, Module, Op, arguments_of, unquote
from support.tensors import DYNAMIC, Type

KINDS = "fill", "view", "broadcast", "other", "in_body"

_PURE_DIALECTS = "affine arith complex index linalg math quant scf tensor tosa".split()
_ROOTS = {*CONSTANT_OPS, "tosa.const_shape"}
_TERMINATORS = "yield", "condition", "in_parallel", "parallel_insert_slice"
_VIEWS = {
    *(f"tensor.{name}" for name in ("cast", "collapse_shape", "expand_shape", "extract_slice")),
    *("tensor.reshape", "tosa.identity", "tosa.reshape", "tosa.slice"),
}


def weight_only_ops(module: Module, functions: Iterable[str] | None = None) -> dict[str, list[Op]]:
    """The ops of each kind. By default in every function but @NAME_pre_run, which runs once."""
    per_call = [name for name in module.functions if not name.endswith("_pre_run")]
    dataflow = _Dataflow(module, per_call)
    for name in per_call if functions is None else functions:
        function = dataflow.functions[name]
        dataflow.constants = {
            argument.name
            for argument in arguments_of(function)
            if argument.parameter or "prerun.const" in argument.attributes
        }
        dataflow.visit_regions(function)
    return dataflow.found


class _Dataflow:
    def __init__(self, module: Module, per_call: list[str]):
        self.functions = module.functions
        self.found: dict[str, list[Op]] = {kind: [] for kind in KINDS}
        self.constants: set[str] = set()
        hoisted = self._stored_by(set(self.functions) - set(per_call)) - self._stored_by(per_call)
        self.constant_globals = {
            name
            for name, op in module.globals.items()
            if "is_mutable" not in op.properties or name in hoisted
        }

    def _stored_by(self, functions: Iterable[str]) -> set[str]:
        ops = (op for name in functions for op in self.functions[name].walk())
        return {unquote(op.properties["global"]) for op in ops if op.name.endswith("global_store")}

    def visit_regions(self, parent: Op) -> None:
        for op in (op for block in parent.blocks for op in block.ops):
            if self._is_root(op):
                self.constants.update(op.results)
            elif op.name.endswith(_TERMINATORS):
                continue
            elif self._is_pure(op) and self.constants.issuperset(_inputs(op)):
                self.constants.update(op.results)
                # An empty tensor is no work, though what follows from it may be.
                if op.name != "tensor.empty":
                    self.found[_kind(op)].append(op)
            else:
                self.visit_regions(op)
                if op.name == "linalg.generic":
                    self._visit_body(op)

    def _visit_body(self, generic: Op) -> None:
        body = generic.blocks[0]
        inputs = list(zip(generic.operands, body.arguments))[: -len(generic.results)]
        known = {argument for operand, argument in inputs if operand in self.constants}
        for op in body.ops[:-1]:
            reads = set(_inputs(op)) - self.constants
            if reads and reads <= known and self._is_pure(op):
                known.update(op.results)
                self.found["in_body"].append(op)

    def _is_root(self, op: Op) -> bool:
        if op.name in GLOBAL_LOADS:
            return unquote(op.properties["global"]) in self.constant_globals
        return op.name in _ROOTS

    def _is_pure(self, op: Op, callers: tuple[str, ...] = ()) -> bool:
        if op.name == "linalg.index":
            return False
        for inner in op.walk():
            if inner.name == "func.call":
                callee = unquote(inner.properties["callee"])
                if callee not in self.functions or callee in callers:
                    return False
                body = (op for block in self.functions[callee].blocks for op in block.ops[:-1])
                if not all(self._is_pure(op, (*callers, callee)) for op in body):
                    return False
            elif not (self._is_root(inner) or inner.name == "cf.assert" or _is_arithmetic(inner)):
                return False
        return True


def _is_arithmetic(op: Op) -> bool:
    touches_memory = any(type.startswith("memref") for type in op.operand_types)
    has_effects = op.name.startswith(("tosa.variable", "tosa.custom"))
    return op.name.split(".")[0] in _PURE_DIALECTS and not touches_memory and not has_effects


def _count(type: str) -> int:
    """The number of elements, or DYNAMIC."""
    parsed = Type.parse(type)
    return parsed.count if parsed and DYNAMIC not in parsed.extents else DYNAMIC


def _uses(blocks: list[Block]) -> set[str]:
    return {use for b in blocks for op in b.ops for inner in op.walk() for use in inner.operands}


def _inputs(op: Op) -> set[str]:
    """The values whose data an op reads, those that its regions capture included."""
    used = _uses(op.blocks)
    operands = list(zip(op.operands, op.operand_types))
    if op.name == "tensor.dim" and _count(op.operand_types[0]) != DYNAMIC:
        operands = operands[1:]
    elif op.name.startswith("linalg.") and op.blocks:
        arguments = dict(enumerate(op.blocks[0].arguments))
        operands = [
            (operand, type)
            for position, (operand, type) in enumerate(operands)
            if arguments.get(position) in used or _count(type) == DYNAMIC
        ]
    for inner in op.walk():
        used -= {*inner.results, *(name for block in inner.blocks for name in block.arguments)}
    return used | {operand for operand, _ in operands}


def _kind(op: Op) -> str:
    if op.name in _VIEWS or (op.name == "tensor.extract" and len(op.operands) == 1):
        return "view"
    if op.name == "tensor.splat":
        return "fill"
    is_copy = op.name.startswith("linalg.") and op.blocks and len(op.blocks[0].ops) == 1
    if op.name != "tosa.tile" and not is_copy:
        return "other"
    read = _inputs(op)
    sources = [type for operand, type in zip(op.operands, op.operand_types) if operand in read]
    if not any(type.startswith("tensor") for type in sources):
        return "fill"
    return "broadcast" if _count(op.result_types[0]) > _count(sources[0]) else "other"


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for kind, ops in weight_only_ops(Module.read(sys.argv[1])).items():
        names = Counter(op.name for op in ops)
        print(f"{kind}: {len(ops)}", *(f"{name}={n}" for name, n in sorted(names.items())))


if __name__ == "__main__":
    main()
