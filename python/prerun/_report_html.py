"""The report as a notebook shows it. Colours are left to the notebook, which may be dark."""

from collections import defaultdict
from html import escape
from typing import Any

_MOST_LISTED, _LONGEST_TEXT = 20, 160
_CELL = "padding:2px 10px;vertical-align:top;text-align:{}"
_ALIGNMENTS = "left", "left", "right", "right;white-space:nowrap", "left"


def _size(count: float) -> str:
    for unit in "B", "KiB", "MiB", "GiB", "TiB":
        if count < 1024:
            break
        count /= 1024
    return f"{count:.0f} B" if unit == "B" else f"{count:.1f} {unit}"


def _code(text: str) -> str:
    """Notebooks look for formulas between dollar signs, but not in code."""
    short = text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"
    return f'<code style="overflow-wrap:anywhere">{escape(short)}</code>'


def _details(summary: str, lines: list[str]) -> str:
    rest = len(lines) - _MOST_LISTED
    listed = "<br>".join(lines[:_MOST_LISTED] + [f"and {rest} more"] * (rest > 0))
    return f'<details><summary style="cursor:pointer">{summary}</summary>{listed}</details>'


def _row(tag: str, *cells: str) -> str:
    styles = map(_CELL.format, _ALIGNMENTS)
    return "<tr>{}</tr>".format(
        "".join(f'<{tag} style="{style}">{cell}</{tag}>' for style, cell in zip(styles, cells))
    )


def _group_row(outcome: str, why: str, op: str, ops: list[dict[str, Any]]) -> str:
    places = [
        (f"{_code(one['name'])} at " if "name" in one else "") + _code(one["location"])
        for one in ops[:_MOST_LISTED]
    ] + [""] * (len(ops) - _MOST_LISTED)
    size = _size(sum(one["bytes"] for one in ops))
    details = _details(escape(why) or "where", places)
    return _row("td", escape(outcome), _code(op), str(len(ops)), size, details)


def _totals(report: dict[str, Any]) -> str:
    parts = [f"stored {_size(report['stored_bytes'])}, freed {_size(report['freed_bytes'])}"]
    for verb in "exported", "hoisted":
        if report[f"{verb}_bytes"]:
            parts.append(f"{verb} {_size(report[f'{verb}_bytes'])}")
    return ", ".join(parts)


def _parameter_line(parameter: dict[str, str]) -> str:
    facts = [f"{key.replace('_', ' ')} {_code(text)}" for key, text in parameter.items()]
    return ", ".join(facts)


def to_html(report: dict[str, Any]) -> str:
    groups = defaultdict(list)
    for op in report["ops"]:
        groups[op["outcome"], op.get("why", ""), op["op"]].append(op)
    outcomes = list(report["counts"])
    rows = [
        _group_row(*key, groups[key]) for key in sorted(groups, key=lambda k: outcomes.index(k[0]))
    ]
    counts = [f"{n} {name}" for name, n in report["counts"].items() if n or name == "folded"]
    seconds = report["seconds"]
    time = f"{seconds:.2f} s" if seconds >= 1 else f"{1e3 * seconds:.1f} ms"
    html = f"<p><b>Prerun:</b> {', '.join(counts)}, in {time}; {_totals(report)}</p>"
    if rows:
        heading = _row("th", "outcome", "op", "count", "results", "why")
        html += f"<table><thead>{heading}</thead><tbody>{''.join(rows)}</tbody></table>"
    if parameters := report.get("parameters"):
        summary = f"parameters that were renamed, converted or left: {len(parameters)}"
        html += _details(summary, list(map(_parameter_line, parameters)))
    return f"<div>{html}</div>"
