"""The kinds of model that `optimize` takes. Each goes into a job, and comes back as it was."""

import contextlib
import os
import re
import stat
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from . import _native as c
from . import frontends
from ._errors import Error
from ._job import Job
from ._options import is_path, path_text
from .frontends.base import FrontEnd, Transfer

BYTECODE_MAGIC = b"ML\xefR"
# How MLIR says that it lacks a dialect, in text and in bytecode.
_UNKNOWN_DIALECT = re.compile(r"(?:custom op '|[Dd]ialect [`'])(\w+)[.']")


class Model:
    """A model in a job. `transfer` is None if no front end is involved."""

    path = ""
    module: int
    transfer: Transfer | None = None

    def lowerings(self) -> dict[str, Callable[[int], int | None]]:
        transfer = self.transfer
        return (
            dict.fromkeys(transfer.front_end.lowered_dialects, transfer.lower) if transfer else {}
        )

    def finish(self, wants_file: str) -> tuple[Any, bytes]:
        """The model as the kind that went in, and what to write if a file is wanted."""
        raise NotImplementedError


class SourceModel(Model):
    """Text or bytecode, in memory or in a file."""

    def __init__(self, job: Job, model: Any) -> None:
        self._job = job
        self._is_str = not isinstance(model, (bytes, bytearray, memoryview))
        if isinstance(model, os.PathLike) or isinstance(model, str) and _names_a_file(model):
            self.path = path_text(model)
            with _read(self.path) as source:
                self._load(source)
        else:
            self._load(c.encode(model) if self._is_str else bytes(model))

    def _load(self, source: Any) -> None:
        self._is_bytecode = source[:4] == BYTECODE_MAGIC
        self._has_locations = not self._is_bytecode and source.find(b" loc(") >= 0
        job = self._job
        module = job.parse(source) if isinstance(source, bytes) else job.parse_file(self.path)
        self._is_generic = bool(module)
        if module:
            self.module = job.own(module)
            dialects = {name.partition(".")[0] for name in job.unknown_ops(module)}
            if front_end := frontends.for_dialects(dialects):
                self.transfer = Transfer(job, front_end, front_end.new_context())
            self._like = b""
        else:
            self._load_with_front_end(source[:], job.take_error())

    def _load_with_front_end(self, source: bytes, error: Error) -> None:
        """Another dialect's syntax, or that of a newer MLIR, needs the parser of a front end."""
        if "nested more than" in str(error):
            raise error
        dialects = set(_UNKNOWN_DIALECT.findall(str(error)))
        failures = []
        for front_end in frontends.for_source(source, dialects):
            try:
                parsed = front_end.parse(source, front_end.new_context())
            except (front_end.ir.MLIRError, ValueError, RuntimeError) as failure:
                failures.append(front_end.error(failure, self.path))
                continue
            self.transfer = Transfer(self._job, front_end, parsed.context)
            self.module = self._job.own(self.transfer.send(parsed.operation))
            self._like = source[:64]
            return
        raise failures[0] if failures and frontends.claims(dialects) else error

    def finish(self, wants_file: str) -> tuple[Any, bytes]:
        as_text = self._is_str and not self._is_bytecode
        if self.transfer:
            module = self.transfer.receive(self.module)
            printed = self.transfer.front_end.serialize(
                module, self._is_bytecode, self._like, self._is_generic, self._has_locations
            )
        else:
            text = c.TEXT_WITH_LOCATIONS if self._has_locations else c.TEXT
            printed = self._job.print(self.module, c.BYTECODE if self._is_bytecode else text)
        return c.decode(printed) if as_text else printed, printed


class FrontEndModel(Model):
    """A front end's own object, which is left as it is."""

    def __init__(
        self, job: Job, front_end: FrontEnd, model: Any, names: Sequence[str | None] | None
    ) -> None:
        self._model, self._names = model, names
        operation = front_end.unwrap(model)
        self.transfer = Transfer(job, front_end, operation.context)
        self.module = job.own(self.transfer.send(operation))

    def finish(self, wants_file: str) -> tuple[Any, bytes]:
        assert self.transfer
        front_end, module = self.transfer.front_end, self.transfer.receive(self.module)
        wrapped = front_end.wrap(module, self._model, self._names)
        is_bytecode = wants_file.endswith(".mlirbc")
        return wrapped, front_end.serialize(module, is_bytecode) if wants_file else b""


def _names_a_file(text: str) -> bool:
    """Text of one line is a path if it has none of the syntax of an op, or if the file exists."""
    is_line = 0 < len(text) < 4096 and not re.search(r"[\n\0]", text)
    return is_line and bool(not re.search(r'[{}"%]|^\s*(//|$)', text) or os.path.exists(text))


@contextlib.contextmanager
def _read(path: str) -> Iterator[Any]:
    """A mapping of the file, or the bytes of a pipe."""
    import mmap

    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode) and status.st_size:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapping:
                yield mapping
        else:
            yield file.read()


def _is_source(model: Any) -> bool:
    return is_path(model) or isinstance(model, (bytes, bytearray, memoryview))


def load(job: Job, model: Any, names: Sequence[str | None] | None) -> Model:
    """`names` is the option `param_names`."""
    if _is_source(model):
        return SourceModel(job, model)
    return FrontEndModel(job, frontends.for_object(model), model, names)


def name_arguments(model: Any, known: Collection[str]) -> list[str | None] | None:
    """A front end's object may know which of its arguments are weights, and their names."""
    return None if _is_source(model) else frontends.for_object(model).name_arguments(model, known)
