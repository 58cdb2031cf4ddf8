"""Does a model's weight-only work once, instead of on every call."""

from ._arrays import Array
from ._errors import Error, MissingFrontEndError, PrerunWarning
from ._optimize import Result, optimize
from ._report import Report, ReportEntry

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


def __getattr__(name: str) -> str:
    if name != "__version__":
        raise AttributeError(f"module 'prerun' has no attribute {name!r}")
    from ._native import library

    return str(library().prerunPythonGetVersion().decode())
