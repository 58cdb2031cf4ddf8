"""Draws the `workloads` suite's times as bars, with the floor as a tick."""

from pathlib import Path
from typing import Mapping

from bench.contenders import FLOOR, OURS

_COLOURS = {OURS: "#0b6e4f", "NumPy": "#8fa3b8", "ONNX Runtime": "#d9a441"}
_LONGEST_MS = 350


def draw_chart(times: Mapping[str, Mapping[str, float | str]], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 0.8 + 0.45 * len(times)), layout="constrained")
    axes = figure.subplots()
    for offset, (tool, colour) in enumerate(_COLOURS.items()):
        timed = [
            (position + 0.28 * (offset - 1), seconds * 1e3)
            for position, row in enumerate(times.values())
            if isinstance(seconds := row.get(tool), float)
        ]
        widths = [min(ms, _LONGEST_MS) for _, ms in timed]
        bars = axes.barh([y for y, _ in timed], widths, 0.26, color=colour, label=tool)
        axes.bar_label(bars, [f"{ms:.0f}" for _, ms in timed], padding=2, fontsize=7)
    floors = [float(row[FLOOR]) * 1e3 for row in times.values()]
    positions = [position - 0.28 for position in range(len(times))]
    axes.scatter(floors, positions, marker="|", s=60, color="black", label=FLOOR, zorder=3)
    axes.set_yticks(range(len(times)), list(times))
    axes.set(xlim=(0, 1.08 * _LONGEST_MS), ylim=(len(times) - 0.5, -0.6))
    axes.set_xlabel(f"milliseconds, file to file (bars stop at {_LONGEST_MS})")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": OURS}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
