"""Does a model's weight-only work once, instead of on every call."""

from typing import TYPE_CHECKING, Any

from ._errors import Error, MissingFrontEndError, PrerunWarning
from ._native import library as _library
from ._optimize import Result, optimize
from ._report import Report, ReportEntry

if TYPE_CHECKING:
    from ._arrays import Array

    __version__: str

__all__ = [
    "Array",
    "Error",
    "MissingFrontEndError",
    "PrerunWarning",
    "Report",
    "ReportEntry",
    "Result",
    "optimize",
]


def __getattr__(name: str) -> Any:
    """NumPy and the C library are loaded only when they are needed."""
    if name == "Array":
        from ._arrays import Array

        return Array
    if name == "__version__":
        return _library().prerunPythonGetVersion().decode()
    raise AttributeError(f"module 'prerun' has no attribute {name!r}")
