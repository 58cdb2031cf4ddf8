"""A parameter store. It needs no NumPy, which takes longer to import than many a run."""

import weakref

from . import _native as c
from ._job import Job


class Store:
    """A PrerunParameterStore, which lives as long as an array that views it. Each file or mapping
    overrides those before it."""

    def __init__(self) -> None:
        self.handle: int = c.library().prerunParameterStoreCreate()
        # At exit, the libraries whose arrays it holds may be gone.
        weakref.finalize(self, c.library().prerunParameterStoreDestroy, self.handle).atexit = False

    def add_file(self, job: Job, path: str) -> None:
        name = c.StringRef.of(c.encode(path))
        if not c.library().prerunPythonAddFile(self.handle, name, job.location):
            job.fail()

    def begin_mapping(self) -> None:
        c.library().prerunPythonBeginMapping(self.handle)

    def names(self) -> list[str]:
        count = c.library().prerunParameterStoreGetNumParameters(self.handle)
        get_name = c.library().prerunParameterStoreGetName
        return [c.decode(bytes(get_name(self.handle, index))) for index in range(count)]
