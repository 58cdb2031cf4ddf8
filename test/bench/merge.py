"""Merges a rank-16 LoRA adapter into every linear layer of a real checkpoint.

First as whole jobs: Prerun takes the exported model and the two folders, under default options, and
PEFT loads, merges and saves. Then the sums W + s B A alone, on the same weights, in every tool.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Iterator, Mapping

import numpy as np

from bench import workloads
from bench.cases import adapter_merge
from bench.catalogue import Workload
from bench.checkpoints import in_own_process
from bench.commands import INTERFACES, Command, empty_job
from bench.contenders import CONTENDERS, PEERS
from bench.stopwatch import process_usage
from bench.tables import print_table
from support import safetensors
from support.tensors import Tensor
from support.tools import BUILD

_TITLES = {"smollm2": "SmolLM2-135M, bf16", "distilgpt2": "distilgpt2, f32"}
_PEFT_SCRIPT = Path(__file__).parent / "runtimes" / "peft_merge.py"
# How far Prerun's merged weight may be from PEFT's, as a part of the update. Both are norms.
_TOLERANCE = {"bf16": 0.1, "f32": 1e-4}


def _layers(export: Path) -> dict[str, list[Tensor]]:
    """By each adapted weight's name: it, and the two factors of its update."""
    base = safetensors.read(export / "base" / "model.safetensors")
    adapter = safetensors.read(export / "adapter" / "adapter_model.safetensors")
    config = json.loads((export / "adapter" / "adapter_config.json").read_text())
    layers = {}
    for key in sorted(key for key in adapter if ".lora_A." in key):
        factors = [adapter[key.replace("lora_A", "lora_B")], adapter[key]]
        if config["fan_in_fan_out"]:
            factors = [Tensor(x.element, x.bits.T) for x in reversed(factors)]
        name = key.removeprefix("base_model.model.").replace(".lora_A", "")
        layers[name] = [base[name], *factors]
    return layers


def _check(layers: Mapping[str, list[Tensor]], theirs: Path, ours: Path) -> None:
    """Prerun renames a merged weight and may transpose it, so it is found by its values."""
    merged, exported = safetensors.read(theirs), safetensors.read(ours).values()
    views = [
        Tensor(x.element, bits) for x in exported for bits in (x.bits.squeeze(), x.bits.squeeze().T)
    ]

    def distance(x: Tensor, y: Tensor, part: slice = slice(None)) -> float:
        first, second = (each.element.decode(each.bits[part, part]) for each in (x, y))
        return float(np.linalg.norm(first - second))

    for name, (old, *_) in layers.items():
        alike = (view for view in views if view.type == old.type)
        nearest = min(alike, key=lambda view: distance(view, merged[name], slice(8)))
        error = distance(nearest, merged[name]) / distance(old, merged[name])
        if not error < _TOLERANCE[old.element.name]:
            raise SystemExit(f"{name} differs from PEFT's by {error:.1e} of its update")


def _whole_jobs(name: str, export: Path, runs: int) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours"), Path(scratch, "theirs")

        def best(command: Command, outputs: Path) -> tuple[float, float]:
            found = []
            for _ in range(runs):
                shutil.rmtree(outputs, ignore_errors=True)
                outputs.mkdir()
                found.append(process_usage(command))
            return min(found)

        def cells(whole: tuple[float, float], start: tuple[float, float]) -> list[str]:
            return [
                f"{whole[0] * 1e3:,.0f}",
                f"{start[0] * 1e3:,.0f}",
                f"{whole[1]:,.0f}",
                f"{start[1]:,.0f}",
            ]

        peft: Command = [sys.executable, _PEFT_SCRIPT, export / "base", export / "adapter"]
        imports, peer = best(peft, theirs), best([*peft, theirs], theirs)
        yield [_TITLES[name], "PEFT", *cells(peer, imports), "", "", "", ""]
        exported = ours / "model.safetensors"
        options = {"parameters": f"{export / 'base'},{export / 'adapter'}", "export": str(exported)}
        for tool, interface in INTERFACES.items():
            start = best(empty_job(interface, Path(scratch, "empty.mlir")), ours)
            whole = best(interface(export / "model.mlir", ours / "model", options), ours)
            _check(_layers(export), theirs / "model.safetensors", exported)
            net = [(peer[n] - imports[n]) / (whole[n] - start[n]) for n in (0, 1)]
            ratios = [f"{peer[0] / whole[0]:.1f}x", f"{net[0]:.1f}x"]
            ratios += [f"{whole[1] / peer[1]:.2f}", f"{1 / net[1]:.2f}"]
            yield [_TITLES[name], tool, *cells(whole, start), *ratios]


def _sums(export: Path) -> Workload:
    layers = _layers(export).values()
    cases = [adapter_merge(w.type, b.element.name, b.shape[1]) for w, b, _ in layers]
    tensors = [tensor for layer in layers for tensor in layer]
    tolerance = 1e-5 if tensors[0].element.size == 4 else 1e-2
    return Workload(cases, tolerance=tolerance, seed=lambda _, position: tensors[position])


def run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("./dev bench merge", description=__doc__)
    parser.add_argument("--only", action="append", choices=_TITLES, help="may be repeated")
    parser.add_argument("--without", action="append", choices=PEERS, default=[])
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    parser.add_argument(
        "--exports", type=Path, default=BUILD / "adapters", help="kept between runs"
    )
    options = parser.parse_args(arguments)

    exports = {name: options.exports.resolve() / name for name in options.only or _TITLES}
    if missing := [name for name, folder in exports.items() if not folder.exists()]:
        print(f"Exporting {', '.join(missing)} to {options.exports}", file=sys.stderr)
        in_own_process("adapter", options.exports.resolve(), *missing)
    head = ["Whole job, ms", "Start-up, ms", "Peak MiB", "Start-up, MiB"]
    head += ["Lead", "Lead, less start-up", "Share of memory", "Share, less start-up"]
    print_table(
        ["Model", "Tool", *(f"{title}:" for title in head)],
        (
            row
            for name, folder in exports.items()
            for row in _whole_jobs(name, folder, options.runs)
        ),
    )
    tools = [tool for tool in CONTENDERS if tool not in options.without]
    rows = {
        _TITLES[name]: workloads.measure(_sums(folder), tools, options.runs, compile_limit=120)
        for name, folder in exports.items()
    }
    workloads.print_rows(rows, tools)
