"""Compiles and runs a module with IREE's own tools, as its users do."""

import subprocess
import sys
from pathlib import Path

import numpy as np

TOOLS = Path(sys.executable).parent
FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
]


def run(path, parameters, inputs):
    """The first result of @main. Each of `parameters` is SCOPE=FILE."""
    compiled, answer = path.with_suffix(".vmfb"), path.with_suffix(".npy")
    subprocess.run([TOOLS / "iree-compile", *FLAGS, path, "-o", compiled], check=True)
    command = [TOOLS / "iree-run-module", f"--module={compiled}", "--function=main"]
    command += [f"--parameters={file}" for file in parameters]
    for index, array in enumerate(inputs):
        np.save(file := path.with_suffix(f".{index}.npy"), np.asarray(array))
        command.append(f"--input=@{file}")
    subprocess.run([*command, f"--output=@{answer}"], check=True)
    return np.load(answer)
