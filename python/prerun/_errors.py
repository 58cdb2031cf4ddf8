"""The package's exceptions and its warning."""

from collections.abc import Iterable


class Error(Exception):
    """A model, an option or a file was refused. No file has changed."""

    def __init__(self, message: str, diagnostics: Iterable[str] = ()) -> None:
        super().__init__(message)
        #: The errors, each with its location and notes.
        self.diagnostics = list(diagnostics) or [message]


class MissingFrontEndError(Error, ImportError):
    """The model needs a package that is not installed."""


class PrerunWarning(UserWarning):
    """A warning of the compiler's."""
