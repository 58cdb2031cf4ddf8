"""What a run folded, what it left, and why."""

import functools
import json
from typing import Any, NamedTuple

from . import _native as c


class ReportEntry(NamedTuple):
    """One op. `inputs` are the positions of the entries whose results it uses.

    One that stayed has the `weights` that it depends on, the `option` that would take it, if any,
    and a `hint`. `inexact` says how it may have changed the last bits of an answer.
    """

    op: str
    location: str
    outcome: str
    bytes: int
    inputs: list[int]
    reason: str | None = None
    why: str | None = None
    name: str | None = None
    weights: list[str] | None = None
    option: str | None = None
    hint: str | None = None
    inexact: str | None = None


class Report:
    """Has each key of the JSON report, such as `counts`, as an attribute and as an item."""

    calls: list[dict[str, Any]]
    model_bytes_before: int
    model_bytes_after: int
    notes: list[str]
    bit_exact: bool
    inexact: list[dict[str, Any]]
    checks: list[dict[str, Any]]
    dry_run: bool
    assumptions: list[str]
    counts: dict[str, int]
    constants: int
    splats: int
    stored_bytes: int
    freed_bytes: int
    exported_tensors: int
    exported_bytes: int
    hoisted_globals: int
    hoisted_bytes: int
    needed_growth_bytes: int
    parameters: list[dict[str, str]]
    seconds: float
    stage_seconds: dict[str, float]

    def __init__(self, table: str, json_text: str) -> None:
        self._table, self._json = table, json_text

    @classmethod
    def _read(cls, handle: int) -> "Report":
        def text(form: int) -> str:
            pieces: list[bytes] = []
            on_piece = c.OnPiece(lambda piece, _: pieces.append(bytes(piece)))
            c.library().prerunReportPrint(handle, form, on_piece, None)
            return b"".join(pieces).decode(errors="backslashreplace")

        return cls(text(c.REPORT_TABLE), text(c.REPORT_JSON))

    def to_dict(self) -> dict[str, Any]:
        """A new copy of the JSON report."""
        return dict(json.loads(self._json))

    @functools.cached_property
    def _data(self) -> dict[str, Any]:
        return self.to_dict()

    @functools.cached_property
    def ops(self) -> list[ReportEntry]:
        return [
            ReportEntry(**{key: op[key] for key in ReportEntry._fields if key in op})
            for op in self._data["ops"]
        ]

    def __getitem__(self, key: str) -> Any:
        return self._data[key]

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key not in self._data:
            raise AttributeError(f"a report has no {key!r}")
        return self._data[key]

    def __repr__(self) -> str:
        return self._table.rstrip("\n")

    def _repr_html_(self) -> str:
        from ._report_html import to_html

        return to_html(self._data)
