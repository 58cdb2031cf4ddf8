"""Small checkpoints, and models that return their parameters."""

import json
import os
import subprocess
import tempfile
import unittest
from collections.abc import Mapping
from pathlib import Path

from support import mlir_21, safetensors
from support.constants import Constants
from support.generic_form import Module, quote
from support.tensors import Tensor
from support.tools import PRERUN_OPT

Values = Mapping[str, float | Tensor]


def save(path: str, values: Values, metadata: Mapping[str, str] = {}) -> None:
    """A number stands for a tensor<2xf32> that holds it twice."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    safetensors.write(
        path,
        {
            name: value if isinstance(value, Tensor) else Tensor.of("f32", [value, value])
            for name, value in values.items()
        },
    )
    if metadata:
        whole = Path(path).read_bytes()
        end = 8 + int.from_bytes(whole[:8], "little")
        header = json.dumps({"__metadata__": metadata, **json.loads(whole[8:end])}).encode()
        header += b" " * (-len(header) % 8)
        Path(path).write_bytes(len(header).to_bytes(8, "little") + header + whole[end:])


def model_of(names: list[str] | Mapping[str, str]) -> str:
    """Returns each parameter, which is a tensor<2xf32> unless `names` gives its type."""
    types = names if isinstance(names, Mapping) else dict.fromkeys(names, "tensor<2xf32>")
    arguments = ", ".join(
        f"%p{i}: {type} {{prerun.param = {quote(name)}}}"
        for i, (name, type) in enumerate(types.items())
    )
    results, listed = ", ".join(f"%p{i}" for i in range(len(types))), ", ".join(types.values())
    return f"func.func @main({arguments}) -> ({listed}) {{\n return {results} : {listed}\n}}"


class CheckpointTest(unittest.TestCase):
    """Each test runs in a folder of its own."""

    def setUp(self) -> None:
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(tempfile.mkdtemp(dir="."))

    def run_prerun(
        self, model: str, options: str, *flags: str, name: str = "prerun"
    ) -> subprocess.CompletedProcess[str]:
        Path("model.mlir").write_text(mlir_21.from_22(model))
        command = [str(PRERUN_OPT), f"--{name}={options}", "model.mlir", *flags]
        return subprocess.run(command, capture_output=True, text=True, timeout=120)

    def output(self, model: str, options: str, *flags: str, name: str = "prerun") -> str:
        done = self.run_prerun(model, options, *flags, name=name)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def error(self, model: str, options: str, *flags: str) -> str:
        done = self.run_prerun(model, options, *flags)
        self.assertEqual(done.returncode, 1, done.stderr)
        return done.stderr

    def results(self, model: str, options: str, name: str = "prerun") -> list[Tensor]:
        """What @main returns, with any export read from out.safetensors."""
        module = Module.parse(self.output(model, options, name=name))
        exported = safetensors.read("out.safetensors") if "export=" in options else {}
        ops, constants = module.functions["main"].blocks[0].ops, Constants(module, exported)
        known = {op.result_name: constants.value(op) for op in ops if op.result_types}
        values = [known[value] for value in ops[-1].operands]
        self.assertNotIn(None, values)
        return [value for value in values if value is not None]

    def numbers(self, names: list[str], options: str) -> list[float]:
        """The number in each parameter."""
        return [float(each.numbers[0]) for each in self.results(model_of(names), options)]
