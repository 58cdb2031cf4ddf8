"""Draws the `workloads` suite's times: a line for each workload, and on it a mark for each tool."""

from pathlib import Path
from typing import Mapping

from bench.contenders import ENCODER, FLOOR, OURS

# Each tool's marker and colour. Prerun comes last, so that nothing hides it.
_STYLES = {
    "PyTorch": ("s", "#d55e00"),
    "NumPy": ("D", "#0072b2"),
    "ONNX Runtime": ("^", "#e69f00"),
    ENCODER: ("v", "#cc79a7"),
    "IREE const-eval": ("x", "#777777"),
    FLOOR: ("|", "black"),
    OURS: ("o", "#0b6e4f"),
}


def draw_chart(times: Mapping[str, Mapping[str, float]], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.2 + 0.26 * len(times)), layout="constrained")
    axes = figure.subplots()
    for tool, (marker, colour) in _STYLES.items():
        points = [(row[tool] * 1e3, y) for y, row in enumerate(times.values()) if tool in row]
        if points:
            size, label = (70 if tool in (OURS, FLOOR) else 28), tool.replace(OURS, "Prerun")
            axes.scatter(*zip(*points), size, colour, marker=marker, label=label, zorder=3)
    axes.set_yticks(range(len(times)), list(times))
    axes.set(xscale="log", ylim=(len(times) - 0.4, -0.6))
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.set_xlabel("milliseconds from file to file, less start-up (log scale; left is faster)")
    axes.grid(color="#e4e4e4")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=4, frameon=False, reverse=True)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": OURS}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
