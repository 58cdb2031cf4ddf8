"""The steps of the `checkpoints` suite. Each runs in a process of its own.

`export` writes a model in each runtime's form. Every other module compiles and calls it:

    python -m bench.runtimes.RUNTIME compile|call EXPORT FOLDER VARIANT
"""

import json
import os
import re
import resource
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

import numpy as np


@dataclass
class Model:
    title: str
    checkpoint: str
    # Of the difference from PyTorch's answer, as a part of its largest value.
    tolerance: float = 1e-4


MODELS = {
    "distilgpt2": Model("distilgpt2, 1 token", "distilbert/distilgpt2"),
    "minilm": Model("all-MiniLM-L6-v2, 16 tokens", "sentence-transformers/all-MiniLM-L6-v2"),
    "smollm2": Model("SmolLM2-135M in bf16, 1 token", "HuggingFaceTB/SmolLM2-135M-Instruct", 0.1),
    "resnet18": Model("ResNet-18", "timm/resnet18.a1_in1k"),
    "vit": Model("ViT-base", "google/vit-base-patch16-224"),
}


class Job:
    """`export` holds the exported model, and `folder` what is made from it."""

    def __init__(self, export: Path, folder: Path, variant: str) -> None:
        self.export, self.folder, self.variant = export, folder, variant
        self.expected, self.answer = export / "expected.npy", folder / "answer.npy"
        self.figures = folder / "figures.json"
        self.with_prerun = variant == "prerun"
        self.checkpoint = export / "model.safetensors"
        self.weights = folder / "folded.safetensors" if self.with_prerun else self.checkpoint


Call = Callable[[list[np.ndarray]], Any]


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _time_calls(job: Job, load: Callable[[Job], Call]) -> dict[str, float]:
    inputs = list(np.load(job.export / "inputs.npz").values())
    start = _cpu_seconds()
    call = load(job)
    answer = np.asarray(call(inputs))
    first = _cpu_seconds() - start
    times: list[float] = []
    while len(times) < 3 or sum(times) < 1:
        start = _cpu_seconds()
        np.asarray(call(inputs))
        times.append(_cpu_seconds() - start)
    np.save(job.answer, answer)
    # getrusage would count the process that started this one.
    (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return {
        "first": first * 1e3,
        "call": statistics.median(times) * 1e3,
        "memory": int(peak) / 1024,
    }


def serve(compile: Callable[[Job], None], load: Callable[[Job], Call]) -> None:
    step, export, folder, variant = sys.argv[1:]
    job = Job(Path(export), Path(folder), variant)
    # Runtimes size their thread pools by this.
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    if step == "compile":
        start = _cpu_seconds()
        compile(job)
        figures = {"compile": _cpu_seconds() - start}
    else:
        figures = _time_calls(job, load)
    job.figures.write_text(json.dumps(figures))
