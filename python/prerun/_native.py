"""The C library, as ctypes sees it. A handle, which is a struct of one pointer, is a c_void_p."""

import ctypes
import functools
import os
from ctypes import CFUNCTYPE, POINTER, Structure, c_bool, c_char_p, c_int, c_int64
from ctypes import c_size_t, c_ssize_t, c_void_p, py_object
from typing import Any

MAX_RANK = 16
SEVERITY_ERROR = 0
TEXT, TEXT_WITH_LOCATIONS, BYTECODE = range(3)
REPORT_TABLE, REPORT_JSON = range(2)
_READ_ONLY = 0x100
_memory_view: Any = ctypes.PYFUNCTYPE(py_object, c_void_p, c_ssize_t, c_int)(
    ("PyMemoryView_FromMemory", ctypes.pythonapi)
)
_new_bytes: Any = ctypes.PYFUNCTYPE(py_object, c_void_p, c_ssize_t)(
    ("PyBytes_FromStringAndSize", ctypes.pythonapi)
)


def uninitialised_bytes(size: int) -> bytes:
    """For the library to fill before anything reads them."""
    return _new_bytes(None, size)


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def view(address: int, size: int) -> memoryview:
    """Memory that the library owns."""
    return _memory_view(address, size, _READ_ONLY)


class StringRef(Structure):
    _fields_ = [("data", c_void_p), ("length", c_size_t)]

    @classmethod
    def of(cls, data: bytes) -> "StringRef":
        made = cls(ctypes.cast(c_char_p(data), c_void_p), len(data))
        made.keeps = data
        return made

    def __bytes__(self) -> bytes:
        # ctypes.string_at stops at 2 GiB.
        return bytes(view(self.data, self.length)) if self.length else b""


class Tensor(Structure):
    _fields_ = [
        ("data_type", c_int),
        ("rank", c_int),
        ("shape", c_int64 * MAX_RANK),
        ("strides", c_int64 * MAX_RANK),
        ("data", c_void_p),
    ]


class Blob(Structure):
    _fields_ = [("name", StringRef), ("data", c_void_p), ("size", c_size_t), ("owner", py_object)]


OnDiagnostic = CFUNCTYPE(None, c_int, c_char_p)
OnText = CFUNCTYPE(None, StringRef)
Allocate = CFUNCTYPE(c_void_p, c_size_t)
OnPiece = CFUNCTYPE(None, StringRef, c_void_p)
OnBlob = CFUNCTYPE(None, POINTER(Blob))
OnReport = CFUNCTYPE(None, c_void_p, c_void_p)
Lower = CFUNCTYPE(c_void_p, c_void_p, c_void_p)


class PassOption(Structure):
    _fields_ = [("name", c_char_p), ("value", c_char_p)]


class Lowering(Structure):
    _fields_ = [("dialect", c_char_p), ("lower", Lower), ("user_data", c_void_p)]


class PassConfig(Structure):
    _fields_ = [
        ("options", POINTER(PassOption)),
        ("num_options", c_ssize_t),
        ("parameters", c_void_p),
        ("exported", c_void_p),
        ("on_report", OnReport),
        ("user_data", c_void_p),
        ("lowerings", POINTER(Lowering)),
        ("num_lowerings", c_ssize_t),
        ("is_cancelled", c_void_p),
    ]


_Handle = c_void_p
# Each function's result, and then its parameters.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "prerunDataTypeGetName": (StringRef, c_int),
    "prerunJobCancel": (None, _Handle),
    "prerunJobCommit": (c_bool, _Handle, StringRef),
    "prerunJobCreate": (_Handle, OnDiagnostic, c_char_p),
    "prerunJobDestroy": (None, _Handle),
    "prerunJobDestroyModule": (None, _Handle),
    "prerunJobGetLocation": (_Handle, _Handle),
    "prerunJobHasPackedBooleans": (c_bool, _Handle),
    "prerunJobKnows": (c_bool, _Handle, StringRef, StringRef),
    "prerunJobListUnknownOps": (None, _Handle, OnText),
    "prerunJobParse": (_Handle, _Handle, StringRef, POINTER(Blob), c_ssize_t),
    "prerunJobParseFile": (_Handle, _Handle, c_char_p),
    "prerunJobPrint": (c_bool, _Handle, c_int, Allocate),
    "prerunJobPrintWithBlobs": (c_bool, _Handle, _Handle, c_bool, OnBlob, Allocate),
    "prerunJobRun": (c_bool, _Handle, _Handle, POINTER(PassConfig), c_char_p, c_char_p),
    "prerunJobWriteOutput": (c_bool, _Handle, _Handle, c_int),
    "prerunParameterStoreCreate": (_Handle,),
    "prerunParameterStoreDestroy": (None, _Handle),
    "prerunParameterStoreGetName": (StringRef, _Handle, c_ssize_t),
    "prerunParameterStoreGetNumParameters": (c_ssize_t, _Handle),
    "prerunParameterStoreLookup": (c_bool, _Handle, StringRef, POINTER(Tensor)),
    "prerunPythonAddArray": (c_bool, _Handle, StringRef, POINTER(Tensor), py_object, _Handle),
    "prerunPythonAddCapsule": (c_bool, _Handle, StringRef, py_object, _Handle),
    "prerunPythonAddFile": (c_bool, _Handle, StringRef, _Handle),
    "prerunPythonBeginMapping": (None, _Handle),
    "prerunPythonGetMlirVersion": (c_int,),
    "prerunPythonGetOption": (c_bool, c_ssize_t, *[POINTER(c_char_p)] * 2, POINTER(c_bool)),
    "prerunPythonGetVersion": (c_char_p,),
    "prerunPythonMakeCapsule": (py_object, POINTER(Tensor), py_object, c_bool, c_bool),
    "prerunReportPrint": (None, _Handle, c_int, OnPiece, c_void_p),
}
# These use Python's objects, and so keep the GIL.
_WITH_GIL = {"prerunPythonAddArray", "prerunPythonAddCapsule", "prerunPythonMakeCapsule"}


def _find_library() -> str:
    """In a wheel, it lies in the package. A checkout has it in its build folder."""
    name, package = "libprerun_python.so", os.path.dirname(os.path.realpath(__file__))
    build = os.environ.get("PRERUN_BUILD") or os.path.join(package, "..", "..", "build")
    for folder in package, os.path.join(build, "lib"):
        if os.path.exists(path := os.path.join(folder, name)):
            return path
    raise ImportError(f"prerun lacks {name}: install the wheel, or run ./dev build in the checkout")


@functools.cache
def library() -> Any:
    # Other MLIRs may be in the process, and neither side must bind to the other's symbols.
    loaded = ctypes.CDLL(_find_library(), os.RTLD_LOCAL)
    for name, signature in _SIGNATURES.items():
        prototype: Any = ctypes.PYFUNCTYPE if name in _WITH_GIL else CFUNCTYPE
        setattr(loaded, name, prototype(*signature)((name, loaded)))
    return loaded
