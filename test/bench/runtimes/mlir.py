"""The pipeline of examples/real-model. Without Prerun, weights are `packed` on each call or read
`in_place`."""

from pathlib import Path

import numpy as np
from call import call

from bench.runtimes import Call, Job, serve
from support.tools import PRERUN_OPT, ROOT, run_tool, stock_tool


def compile(job: Job) -> None:
    model, prepared = job.export / "linalg.mlir", job.folder / "prepared.mlir"
    if job.with_prerun:
        options = f'parameters="{job.checkpoint}" export="{job.weights}"'
        run_tool([PRERUN_OPT, f"--prerun={options}", model, "-o", prepared])
    elif job.variant == "in_place":
        script = f'transform-library-paths="{Path(__file__).with_name("in_place.mlir")}"'
        passes = f"--transform-preload-library={script}", "--transform-interpreter"
        run_tool([stock_tool("mlir-opt"), model, *passes, "-o", prepared])
    else:
        prepared = model
    run_tool(
        [ROOT / "examples/real-model/compile.sh", prepared, job.weights, job.folder / "model.so"],
        environment={"WITHOUT_PRERUN": "" if job.with_prerun else "1"},
    )


def load(job: Job) -> Call:
    like = [np.load(job.expected)]
    return lambda inputs: call(str(job.folder / "model.so"), "main", inputs, like)[0]


serve(compile, load)
