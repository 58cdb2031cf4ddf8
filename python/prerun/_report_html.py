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


def _place(op: dict[str, Any]) -> str:
    name = f"{_code(op['name'])} " if "name" in op else ""
    weights = f"on {', '.join(map(_code, op['weights']))} " if op.get("weights") else ""
    return f"{name}{weights}at {_code(op['location'])}"


def _group_row(key: tuple[str, ...], ops: list[dict[str, Any]]) -> str:
    outcome, why, option, hint, op = key
    places = list(map(_place, ops[:_MOST_LISTED])) + [""] * (len(ops) - _MOST_LISTED)
    size = sum(one["bytes"] for one in ops)
    details = _details(escape(why) or "where", places)
    advice = (f"{_code(option)} " if option else "") + escape(hint)
    cells = escape(outcome), _code(op), str(len(ops)), _size(size) if size else "-"
    return _row("td", *cells, details + advice)


def _table(heading: str, rows: list[str]) -> str:
    return f"<table><thead>{heading}</thead><tbody>{''.join(rows)}</tbody></table>"


def _gain_row(of: str, name: str, amounts: list[int], are_bounds: list[bool]) -> str:
    before, after = amounts
    texts = [_size(n) if "bytes" in name or "size" in name else f"{n:,}" for n in amounts]
    cells = ["≥ " * is_bound + text for is_bound, text in zip(are_bounds, texts)]
    has_change = before and before != after and not any(are_bounds)
    return _row("td", of, name, *cells, f"{after / before - 1:+.2%}" if has_change else "")


def _gains(report: dict[str, Any]) -> str:
    rows = []
    for call in report["calls"]:
        costs = call["before"], call["after"]
        for key in "ops", "arithmetic", "bytes_read", "bytes_written":
            doubts = ["unknown_control_flow"] + ["dynamic_shapes", "unknown_ops"] * (key != "ops")
            of = f"one call of {_code('@' + call['function'])}" if key == "ops" else ""
            bounds = [any(cost[doubt] for doubt in doubts) for cost in costs]
            rows.append(_gain_row(of, key.replace("_", " "), [c[key] for c in costs], bounds))
    sizes = [report["model_bytes_before"], report["model_bytes_after"]]
    rows.append(_gain_row("the model", "size", sizes, [False, False]))
    return _table(_row("th", "", "", "before", "after", "change"), rows)


def _check_line(check: dict[str, Any]) -> str:
    result = f" result {check['result']}" if "result" in check else ""
    return (
        f"{_code('@' + check['name'])}{result} differs by at most {check['difference']:.2g}"
        f" (bound {check['bound']:.2g}, values up to {check['magnitude']:.2g})"
    )


def _answers(report: dict[str, Any]) -> str:
    lines: list[str] = [escape(note) for note in report["notes"]]
    lines += ["<b>bit-exact:</b> the answers do not change"] * report["bit_exact"]
    for one in report["inexact"]:
        noun = ("parameter" if one["kind"] == "narrowed" else "op") + "s" * (one["count"] != 1)
        lines.append(f"<b>not bit-exact:</b> {one['count']} {noun} {escape(one['why'])}")
    lines += ["<b>dry run:</b> nothing was changed or written"] * report["dry_run"]
    lines += [f"assumed: {escape(text)}" for text in report["assumptions"]]
    html = f"<p>{'<br>'.join(lines)}</p>"
    if checks := sorted(report["checks"], key=lambda check: -check["difference"]):
        summary = f"check passed; the largest difference is {checks[0]['difference']:.2g}"
        html += _details(summary, list(map(_check_line, checks)))
    return html


def _totals(report: dict[str, Any]) -> str:
    verbs = "stored", "freed", "exported", "hoisted"
    parts = [f"{v} {_size(report[f'{v}_bytes'])}" for v in verbs if report[f"{v}_bytes"]]
    if report["splats"]:
        parts.append(f"splats, which take no space: {report['splats']}")
    return f"<p>{', '.join(parts)}</p>" if parts else ""


def _parameter_line(parameter: dict[str, str]) -> str:
    facts = [f"{key.replace('_', ' ')} {_code(text)}" for key, text in parameter.items()]
    return ", ".join(facts)


def to_html(report: dict[str, Any]) -> str:
    groups = defaultdict(list)
    for op in report["ops"]:
        key = tuple(op.get(name, "") for name in ("outcome", "why", "option", "hint", "op"))
        groups[key].append(op)
    outcomes = list(report["counts"])
    rows = [
        _group_row(key, groups[key]) for key in sorted(groups, key=lambda k: outcomes.index(k[0]))
    ]
    counts = [f"{n} {name}" for name, n in report["counts"].items() if n or name == "folded"]
    seconds = report["seconds"]
    time = f"{seconds:.2f} s" if seconds >= 1 else f"{1e3 * seconds:.1f} ms"
    html = f"<p><b>Prerun:</b> {', '.join(counts)}, in {time}</p>"
    html += _gains(report) + _answers(report)
    if rows:
        html += _table(_row("th", "outcome", "op", "count", "results", "why"), rows)
    html += _totals(report)
    if parameters := report["parameters"]:
        summary = f"parameters that were renamed, converted or left: {len(parameters)}"
        html += _details(summary, list(map(_parameter_line, parameters)))
    return f"<div>{html}</div>"
