"""Finds the front end that a model needs. An adapter is imported only then."""

import importlib
import importlib.util
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from .._errors import MissingFrontEndError

if TYPE_CHECKING:
    from .base import FrontEnd


class _Row(NamedTuple):
    #: The module of this package that has the adapter, as `ADAPTER`.
    adapter: str
    #: What pip installs, and what the adapter imports.
    requirement: str
    package: str
    #: The top-level packages whose objects it takes, and the dialects that it parses.
    makers: tuple[str, ...]
    dialects: frozenset[str]

    def is_installed(self) -> bool:
        try:
            return importlib.util.find_spec(self.package) is not None
        except (ImportError, ValueError):
            return False

    def load(self) -> "FrontEnd":
        try:
            return importlib.import_module(f".{self.adapter}", __name__).ADAPTER
        except ImportError as error:
            advice = f"pip install {self.requirement}"
            raise MissingFrontEndError(f"{self.package} is needed ({error}): {advice}") from error


_TORCH = frozenset({"torch", "torch_c", "tm_tensor"})
_IREE = frozenset({"util", "flow", "stream", "hal", "iree_linalg_ext", "iree_tensor_ext"})
_JAX = frozenset({"stablehlo", "chlo", "vhlo", "mhlo", "sdy"})
_ROWS = (
    _Row("jax", "jax", "jax", ("jax", "jaxlib"), _JAX),
    _Row("torch_mlir", "torch-mlir", "torch_mlir", ("torch_mlir",), _TORCH),
    _Row("iree", "iree-base-compiler", "iree.compiler", ("iree",), _IREE | _TORCH),
)


def claims(dialects: Collection[str]) -> bool:
    return any(row.dialects.intersection(dialects) for row in _ROWS)


def _rows_for(dialects: Collection[str]) -> list[_Row]:
    """The installed front ends that have some of the dialects, those with the most first."""
    rows = [row for row in _ROWS if row.dialects.intersection(dialects)]
    rows.sort(key=lambda row: -len(row.dialects.intersection(dialects)))
    installed = [row for row in rows if row.is_installed()]
    if rows and not installed:
        needed = " and ".join(sorted(rows[0].dialects.intersection(dialects)))
        advice = ", or ".join(f"pip install {row.requirement}" for row in rows)
        raise MissingFrontEndError(f"a model in {needed} needs its front end: {advice}")
    return installed


def for_dialects(dialects: Collection[str]) -> "FrontEnd | None":
    rows = _rows_for(dialects)
    return rows[0].load() if rows else None


def for_source(dialects: Collection[str]) -> Iterator["FrontEnd"]:
    """Those that may parse a source that this MLIR cannot, and that has `dialects`. If those are
    none of theirs, it may be of a newer MLIR, as torch-mlir and IREE have."""
    for row in _rows_for(dialects) or [row for row in _ROWS[1:] if row.is_installed()]:
        yield row.load()


def for_object(model: Any) -> "FrontEnd":
    makers = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    for row in _ROWS:
        if makers.intersection(row.makers) and row.load().takes(model):
            return row.load()
    raise TypeError(
        "optimize() takes MLIR as text, bytecode or a path, a jax.export.Exported, an ExportOutput "
        f"of iree-turbine, or a module of jaxlib, torch-mlir or IREE, not {type(model).__name__}"
    )
