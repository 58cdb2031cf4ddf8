"""The documented route from an exported model to its answers, for the tests in test/e2e."""

import subprocess
import time
from pathlib import Path
from typing import Any, Sequence

from call import call
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

from support.generic_form import Module
from support.tensors import relative_error
from support.weight_work import weight_only_ops

Arrays = Sequence[NDArray[Any]]
_COMPILE = Path(__file__).parents[2] / "examples" / "real-model" / "compile.sh"


def download(name: str) -> str:
    return str(snapshot_download(name, allow_patterns=["*.json", "*.txt", "*.safetensors"]))


class CompiledModel:
    """Runs Prerun on the module at `path`, checks that no weight work is left, and compiles it."""

    def __init__(self, path: Path, options: str = "") -> None:
        self.name = path.stem
        folded, export = path.with_suffix(".folded.mlir"), path.with_suffix(".safetensors")
        self.library = str(path.with_suffix(".so").resolve())
        prerun = f'--prerun={options} export="{export}" report=-'
        subprocess.run(["prerun-opt", prerun, path, "-o", folded], check=True)
        left = weight_only_ops(Module.read(folded))
        work = [op.name for op in left["other"] + left["in_body"]]
        assert not work, f"{self.name} still does weight work: {work}"
        start = time.perf_counter()
        subprocess.run([_COMPILE, folded, export, self.library], check=True)
        print(f"{self.name}: compiled in {time.perf_counter() - start:.1f} s")

    def run(self, inputs: Arrays, like: Arrays, function: str = "main") -> Arrays:
        start = time.perf_counter()
        outputs: Arrays = call(self.library, function, inputs, like)
        print(f"{self.name}: @{function} took {time.perf_counter() - start:.2f} s")
        assert [y.shape for y in outputs] == [y.shape for y in like]
        return outputs

    def check(self, inputs: Arrays, expected: Arrays, tolerance: float = 1e-4) -> None:
        for actual, wanted in zip(self.run(inputs, expected), expected):
            error = relative_error(actual, wanted)
            print(f"{self.name}: error {error:.1e}")
            assert error <= tolerance
