"""Hides what a front end's newer MLIR has added to the upstream dialects.

Prerun's MLIR refuses an op that it lacks, and silently drops a property that it lacks, such as a
rounding mode. So such an op crosses under another name, which makes it one that Prerun leaves
alone. A property that cannot change a result crosses as a discardable attribute instead.
"""

import re
from typing import Any

from .._job import Job

_PREFIX = "newer_mlir."
# Promises about values, and the layout of a function's data.
_HARMLESS = {"nonNeg", "dlti", "sym_visibility"}
_ALWAYS_KNOWN = {"operandSegmentSizes", "resultSegmentSizes"}
# In generic form: the operands, and any properties, but not the attributes that follow those.
_UP_TO_PROPERTY = r"\([^)\n]*\) <\{(?:(?:(?!\}> \{).)*, )?"


class Disguise:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._known: dict[tuple[str, str], bool] = {}

    def _knows(self, op: str, attribute: str = "") -> bool:
        if (op, attribute) not in self._known:
            self._known[op, attribute] = self._job.knows(op, attribute)
        return self._known[op, attribute]

    def print(self, root: Any, operations: list[tuple[Any, list[Any]]]) -> bytes:
        """The generic form of `root`, given each of its ops with its attributes. Changes it."""
        patterns = set()
        for operation, attributes in operations:
            name = operation.name
            if not self._knows(name):
                patterns.add(rf'{re.escape(name)}"\(')
                continue
            for named in attributes:
                key = named.name
                if "." in key or key in _ALWAYS_KNOWN or self._knows(name, key):
                    continue
                if key in _HARMLESS or str(named.attr) == "false":
                    operation.attributes[_PREFIX + key] = named.attr
                    del operation.attributes[key]
                else:
                    patterns.add(rf'{re.escape(name)}"{_UP_TO_PROPERTY}{re.escape(key)}\b')
        text = root.get_asm(binary=True, print_generic_op_form=True, enable_debug_info=True)
        if not patterns:
            return text
        op_start = rf'(?m)^( *(?:%\S+ = )?")(?={"|".join(patterns)})'
        return re.sub(op_start.encode(), rb"\1" + _PREFIX.encode(), text)

    @staticmethod
    def restore_ops(text: bytes) -> bytes:
        return text.replace(f'"{_PREFIX}'.encode(), b'"')

    @staticmethod
    def restore_properties(operations: list[tuple[Any, list[Any]]]) -> None:
        for operation, attributes in operations:
            for named in attributes:
                if named.name.startswith(_PREFIX):
                    operation.attributes[named.name.removeprefix(_PREFIX)] = named.attr
                    del operation.attributes[named.name]
