"""The kinds of model that `optimize` takes. Each goes into a job, and comes back as it was."""

import contextlib
import math
import mmap
import os
import re
import stat
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from . import _native as c
from . import frontends
from ._errors import Error
from ._job import Job
from ._options import is_path, path_text

if TYPE_CHECKING:
    from .frontends.base import FrontEnd, Transfer

BYTECODE_MAGIC = b"ML\xefR"
_BOOLEAN_TYPE = re.compile(rb'"> : (?:tensor|vector)<([\dx]+)xi1>')
# How MLIR says that it lacks a dialect.
_UNKNOWN_DIALECT = re.compile(r"(?:custom op '|[Dd]ialect [`'])(\w+)[.']")


class Model:
    """A model in a job. `transfer` is None if no front end is involved."""

    path = ""
    module: int
    transfer: "Transfer | None" = None
    #: `finish` sets it, as `FrontEnd.make_prepare` tells.
    prepare: Callable[..., Any] | None = None

    def lowerings(self) -> dict[str, Callable[[int], int | None]]:
        transfer = self.transfer
        return (
            dict.fromkeys(transfer.front_end.lowered_dialects, transfer.lower) if transfer else {}
        )

    def finish(self, output: str) -> tuple[Any, bytes]:
        """The model as the kind that went in, and what to write to `output`."""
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
        if isinstance(source, mmap.mmap):
            # The search has made the whole file resident, and the parser maps it again.
            source.madvise(mmap.MADV_DONTNEED)
        self._is_generic, self._like = False, b""
        if self._is_bytecode and not _is_our_bytecode(source):
            # Bytecode holds an op's properties in a layout that only its writer knows.
            start = source.rfind(b"builtin\0")
            names = source[start : start + 512].decode(errors="replace").split("\0")
            if self._load_with_front_end(source, set(names)):
                return
        job = self._job
        module = job.parse(source) if isinstance(source, bytes) else job.parse_file(self.path)
        if module:
            self.module, self._is_generic = job.own(module), True
            dialects = {name.partition(".")[0] for name in job.unknown_ops(module)}
            if front_end := frontends.for_dialects(dialects):
                self.transfer = front_end.connect(job, front_end.new_context())
            return
        error = job.take_error()
        # An error without a location is no matter of syntax, and may crash a front end.
        may_be_theirs = not self._is_bytecode and not error.diagnostics[-1].startswith("error")
        dialects = set(_UNKNOWN_DIALECT.findall(str(error)))
        if not (may_be_theirs and self._load_with_front_end(source, dialects)):
            raise error

    def _load_with_front_end(self, source: Any, dialects: set[str]) -> bool:
        """If the source has a front end's own dialect, that front end's error is the one."""
        errors = []
        for front_end in frontends.for_source(dialects):
            try:
                parsed = front_end.parse(source[:], front_end.new_context())
            except (front_end.ir.MLIRError, ValueError, RuntimeError) as failure:
                errors.append(front_end.error(failure, self.path))
                continue
            self.transfer = front_end.connect(self._job, parsed.context)
            self.module = self._job.own(self.transfer.send(parsed.operation))
            self._like = source[:64]
            return True
        if frontends.claims(dialects):
            raise errors[0]
        return False

    def contents(self, output: str) -> bytes:
        """As `finish`, but prints only what goes to `output`, and if it can, straight there."""
        as_bytecode = _wants_bytecode(output, self._is_bytecode)
        if not self.transfer and (as_bytecode or not self._job.has_packed_booleans(self.module)):
            self._job.write_output(self.module, c.BYTECODE if as_bytecode else self._text_form)
            return b""
        module = self.transfer.receive(self.module) if self.transfer else None
        return self._print(module, as_bytecode)

    def finish(self, output: str) -> tuple[Any, bytes]:
        as_bytecode = _wants_bytecode(output, self._is_bytecode)
        module = self.transfer.receive(self.module) if self.transfer else None
        printed = {form: self._print(module, form) for form in {as_bytecode, self._is_bytecode}}
        own = printed[self._is_bytecode]
        return (
            c.decode(own) if self._is_str and not self._is_bytecode else own,
            printed[as_bytecode],
        )

    def _print(self, received: Any, as_bytecode: bool) -> bytes:
        if self.transfer:
            with _refusals():
                like = self._like if as_bytecode else b""
                return self.transfer.front_end.serialize(
                    received, as_bytecode, like, self._is_generic, self._has_locations
                )
        if as_bytecode:
            return self._job.print(self.module, c.BYTECODE)
        return _spell_out_booleans(self._job.print(self.module, self._text_form))

    @property
    def _text_form(self) -> int:
        return c.TEXT_WITH_LOCATIONS if self._has_locations else c.TEXT


class FrontEndModel(Model):
    """A front end's own object, which is left as it is."""

    def __init__(
        self, job: Job, front_end: "FrontEnd", model: Any, names: Sequence[str | None] | None
    ) -> None:
        self._model, self._names = model, names
        operation = front_end.unwrap(model)
        self.transfer = front_end.connect(job, operation.context)
        self.module = job.own(self.transfer.send(operation))

    def finish(self, output: str) -> tuple[Any, bytes]:
        assert self.transfer
        front_end, module = self.transfer.front_end, self.transfer.receive(self.module)
        with _refusals():
            self.prepare = front_end.make_prepare(module, self._model)
            wrapped = front_end.wrap(module, self._model, self._names)
            as_bytecode = _wants_bytecode(output, False)
            return wrapped, front_end.serialize(module, as_bytecode) if output else b""


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except RuntimeError as failure:
        raise Error(f"the front end refuses the optimised module: {failure}") from None


def _wants_bytecode(output: str, otherwise: bool) -> bool:
    return {".mlirbc": True, ".mlir": False}.get(os.path.splitext(output)[1], otherwise)


def _is_our_bytecode(source: Any) -> bool:
    """Its producer follows the magic number and the version. A tool may name itself there."""
    found = re.match(rb"MLIR(\d+)|StableHLO_v", source[5:32])
    return not found or int(found[1] or 0) == c.library().prerunPythonGetMlirVersion()


def _spell_out_booleans(text: bytes) -> bytes:
    """In hex, this MLIR packs eight i1 to a byte, and newer ones do not. Any reads a list."""
    pieces, done = [], 0
    for found in _BOOLEAN_TYPE.finditer(text) if b"xi1>" in text else ():
        start = text.rfind(b'"', 0, found.start())
        if not text.endswith(b'dense<"0x', 0, start + 3):
            continue
        packed = bytes.fromhex(text[start + 3 : found.start()].decode())
        shape = [int(extent) for extent in found[1].split(b"x")]
        bits = format(int.from_bytes(packed, "little"), f"0{8 * len(packed)}b")[::-1]
        items: Sequence[str] = bits[: math.prod(shape)]
        for extent in reversed(shape):
            starts = range(0, len(items), extent)
            items = [f"[{','.join(items[first : first + extent])}]" for first in starts]
        pieces += [text[done:start], items[0].encode()]
        done = found.start() + 1
    return b"".join([*pieces, text[done:]])


def _names_a_file(text: str) -> bool:
    """Text of one line is a path if it has none of the syntax of an op, or if the file exists."""
    is_line = 0 < len(text) < 4096 and not re.search(r"[\n\0]", text)
    return is_line and bool(not re.search(r'[{}"%]|^\s*(//|$)', text) or os.path.exists(text))


@contextlib.contextmanager
def _read(path: str) -> Iterator[Any]:
    """A mapping of the file, or the bytes of a pipe."""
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
