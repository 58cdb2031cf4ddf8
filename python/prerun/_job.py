"""One call of `optimize`, as the C library sees it: a context, its modules and its diagnostics."""

import os
import threading
from collections.abc import Callable, Sequence
from ctypes import byref
from typing import Any, NamedTuple, NoReturn, TypeVar

from . import _native as c
from ._errors import Error
from ._report import Report

T = TypeVar("T")


class Blob(NamedTuple):
    """A constant's bytes, which go beside a module's text. Only a resource has a name."""

    name: str
    #: A NumPy array of bytes.
    data: Any


class Job:
    def __init__(self) -> None:
        self.errors: list[str] = []
        self.warnings: list[str] = []
        self._library = c.library()
        self._modules: list[int] = []
        self._on_diagnostic = c.OnDiagnostic(self._note)
        self._lock, self._is_cancelled = threading.Lock(), False
        #: Starts the names that the job adds while a module crosses, and no name of a model's.
        self.prefix = f"job_{os.urandom(8).hex()}_"
        self._handle = self._library.prerunJobCreate(self._on_diagnostic, self.prefix.encode())
        self.location = self._library.prerunJobGetLocation(self._handle)

    def _note(self, severity: int, text: bytes) -> None:
        kind = self.errors if severity == c.SEVERITY_ERROR else self.warnings
        kind.append(text.decode(errors="backslashreplace"))

    def take_error(self) -> Error:
        errors, self.errors = self.errors, []
        return Error("\n".join(errors) or "the run was cancelled", errors)

    def fail(self) -> NoReturn:
        raise self.take_error()

    def cancel(self) -> None:
        self._is_cancelled = True
        with self._lock:
            if self._handle:
                self._library.prerunJobCancel(self._handle)

    def _close(self) -> None:
        with self._lock:
            handle, self._handle = self._handle, None
        for module in self._modules:
            self._library.prerunJobDestroyModule(module)
        self._library.prerunJobDestroy(handle)

    def complete(self, work: Callable[[], T]) -> T:
        """Runs `work` on another thread, so that this one can take Ctrl-C, and ends the job."""
        results: list[T] = []
        failures: list[BaseException] = []
        is_done = threading.Event()

        def main() -> None:
            try:
                results.append(work())
            except BaseException as failure:
                failures.append(failure)
            self._close()
            is_done.set()

        try:
            threading.Thread(target=main, name="prerun", daemon=False).start()
            # The kernel may give the signal to another thread, which does not end the wait.
            while not is_done.wait(0.05):
                pass
        except BaseException:
            self.cancel()
            # A parser cannot be stopped. It is left to end by itself, and nothing is written.
            is_done.wait(0.5)
            raise
        if failures:
            raise failures.pop()
        return results.pop()

    def own(self, module: int | None) -> int:
        """Takes what a parser gave, and destroys it with the job."""
        if not module:
            self.fail()
        self._modules.append(module)
        return module

    def parse(self, source: bytes, blobs: Sequence[Blob] = ()) -> int | None:
        entries = (c.Blob * len(blobs))()
        # An entry copies its name's struct, and does not keep the text.
        names = [c.StringRef.of(c.encode(blob.name)) for blob in blobs]
        for entry, name, (_, data) in zip(entries, names, blobs):
            entry.name, entry.owner = name, data
            entry.data, entry.size = data.ctypes.data, data.nbytes
        return self._library.prerunJobParse(
            self._handle, c.StringRef.of(source), entries, len(blobs)
        )

    def parse_file(self, path: str) -> int | None:
        return self._library.prerunJobParseFile(self._handle, os.fsencode(path))

    def unknown_ops(self, module: int) -> list[str]:
        names: list[str] = []
        on_name = c.OnText(lambda name: names.append(c.decode(bytes(name))))
        self._library.prerunJobListUnknownOps(module, on_name)
        return names

    def knows(self, op: str, attribute: str) -> bool:
        names = [c.StringRef.of(c.encode(name)) for name in (op, attribute)]
        return bool(self._library.prerunJobKnows(self._handle, *names))

    def print(self, module: int, form: int) -> bytes:
        return _receive(lambda allocate: self._library.prerunJobPrint(module, form, allocate))

    def has_packed_booleans(self, module: int) -> bool:
        return bool(self._library.prerunJobHasPackedBooleans(module))

    def write_output(self, module: int, form: int) -> None:
        """The commit then needs no contents."""
        if not self._library.prerunJobWriteOutput(self._handle, module, form):
            self.fail()

    def print_with_blobs(self, module: int, with_stripped: bool) -> tuple[bytes, list[Blob]]:
        """The blobs are views, which end with the job. That of a stripped resource is empty."""
        import numpy as np

        blobs: list[Blob] = []

        def on_blob(pointer: Any) -> None:
            blob = pointer.contents
            data = np.frombuffer(c.view(blob.data, blob.size) if blob.size else b"", np.uint8)
            blobs.append(Blob(c.decode(bytes(blob.name)), data))

        text = _receive(
            lambda allocate: self._library.prerunJobPrintWithBlobs(
                self._handle, module, with_stripped, c.OnBlob(on_blob), allocate
            )
        )
        return text, blobs

    def run(
        self,
        module: int,
        options: dict[str, str],
        stores: tuple[int | None, int | None],
        lowerings: dict[str, Callable[[int], int | None]],
        paths: tuple[str, str],
        on_report: Callable[[Report], None] | None,
    ) -> None:
        """`stores` are the one to read and the one to export to. `paths` are the model's and the
        output's. A lowering returns a new module, or None for ops that it cannot lower."""
        failures: list[BaseException] = []

        def guarded(function: Callable[[int], Any]) -> Callable[[int, int], Any]:
            # An exception cannot pass through C.
            def call(handle: int, _: int) -> Any:
                try:
                    return None if self._is_cancelled else function(handle)
                except BaseException as failure:
                    failures.append(failure)
                    self.cancel()

            return call

        def read_report(report: int) -> None:
            assert on_report
            on_report(Report._read(report))

        # Dialects that share a callback are lowered together.
        callbacks = {lower: c.Lower(guarded(lower)) for lower in lowerings.values()}
        config = c.PassConfig(
            (c.PassOption * len(options))(
                *[c.PassOption(c.encode(k), c.encode(v)) for k, v in options.items()]
            ),
            len(options),
            *stores,
            c.OnReport(guarded(read_report)) if on_report else c.OnReport(0),
            None,
            (c.Lowering * len(lowerings))(
                *[c.Lowering(c.encode(name), callbacks[lower]) for name, lower in lowerings.items()]
            ),
            len(lowerings),
        )
        has_run = self._library.prerunJobRun(
            self._handle, module, byref(config), *map(os.fsencode, paths)
        )
        if failures:
            raise failures.pop()
        if not has_run:
            self.fail()
        self.errors.clear()

    def commit(self, contents: bytes) -> None:
        if not self._library.prerunJobCommit(self._handle, c.StringRef.of(contents)):
            self.fail()


def _receive(call: Callable[[Any], bool]) -> bytes:
    made: list[bytes] = []

    def allocate(size: int) -> int | None:
        try:
            made.append(c.uninitialised_bytes(size))
        except MemoryError:
            return None
        return c.StringRef.of(made[0]).data

    if not call(c.Allocate(allocate)):
        raise MemoryError("there is no memory to print the module")
    return made.pop()
