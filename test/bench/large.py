"""Folds models of many gigabytes from file to file, with the heap capped by `ulimit -d`."""

import argparse
import json
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np

from support import safetensors
from support.generic_form import Module, arguments_of
from support.models import RUN_TIME_ARGUMENTS, model_names, model_path
from support.oracle import supported_type
from support.tensors import Tensor, Type
from support.tools import PRERUN_OPT, run_tool

_MODELS = "deepseek_r1_1p5b_tosa", "llama2_7b_linalg"
_HEAP_KIB = 512 * 1024
# The weights cycle through a seeded order of this many distinct floats, so that each value tells
# its position. It is a prime.
_PERIOD = 8_388_593
_ONE = 0x3F800000


def _write_weights(path: Path, types: dict[str, Type], order: np.ndarray) -> None:
    cycle = (order + _ONE).astype(np.uint32).tobytes()
    with open(path, "wb") as file:
        file.write(safetensors.header(types))
        whole, rest = divmod(sum(type.size for type in types.values()), len(cycle))
        for part in whole * [cycle] + [cycle[:rest]]:
            file.write(part)


def _is_view_of_weights(tensor: Tensor, positions: np.ndarray) -> bool:
    """Whether sampled elements come from positions that are linear in their indices."""
    bits, random = tensor.bits.squeeze(), np.random.default_rng(0)
    origin, *neighbours = positions[[bits[0, 0] - _ONE, bits[1, 0] - _ONE, bits[0, 1] - _ONE]]
    rows, columns = (random.integers(0, extent, 16) for extent in bits.shape)
    expected = origin + rows * (neighbours[0] - origin) + columns * (neighbours[1] - origin)
    return bool((positions[bits[rows, columns] - _ONE] == expected % _PERIOD).all())


def _measure(name: str, folder: Path) -> str:
    (function,) = Module.read(model_path(name)).public_functions.values()
    types = {
        f"weight.{n}": supported_type(argument.type)
        for n, argument in enumerate(arguments_of(function))
        if n not in RUN_TIME_ARGUMENTS[name]
    }
    size = sum(type.size for type in types.values())
    if shutil.disk_usage(folder).free < 2.1 * size:
        return f"{size / 1e9:.1f} GB | no room on the disk | | | |"
    count = len(types) + len(RUN_TIME_ARGUMENTS[name])
    names = (f"weight.{n}" if f"weight.{n}" in types else "-" for n in range(count))
    (folder / "names").write_text("\n".join(names))
    order = np.random.default_rng(0).permutation(_PERIOD)
    start = time.perf_counter()
    _write_weights(folder / "in", types, order)
    writing = time.perf_counter() - start

    files = {"parameters": "in", "param-names": "names", "export": "out", "report": "report.json"}
    options = " ".join(f"{option}={folder / file}" for option, file in files.items())
    capped = ["bash", "-c", f'ulimit -d {_HEAP_KIB} && exec "$@"', "bash"]

    def seconds(options: str) -> float:
        start = time.perf_counter()
        run_tool([*capped, PRERUN_OPT, f"--prerun={options}", model_path(name)], timeout=3600)
        return time.perf_counter() - start

    dry, folding = seconds(f"{options} dry-run"), seconds(options)

    positions = np.argsort(order)
    for key, tensor in safetensors.read(folder / "out").items():
        if tensor.type.size >= 1 << 20 and not _is_view_of_weights(tensor, positions):
            raise SystemExit(f"{name}: {key} is wrong")
    folded = json.loads((folder / "report.json").read_text())["counts"]["folded"]
    return f"{size / 1e9:.1f} GB | {folded} | {dry:.2f} s | {folding:.1f} s | {writing:.1f} s |"


def run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("./dev bench large", description=__doc__)
    parser.add_argument("--only", action="append", choices=_MODELS, help="may be repeated")
    options = parser.parse_args(arguments)
    print("| Model | Weights | Ops folded | Dry run | Fold | Writing the input |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in options.only or [name for name in _MODELS if name in model_names()]:
        with tempfile.TemporaryDirectory() as folder:
            print(f"| `{name}` | {_measure(name, Path(folder))}", flush=True)
