"""The pipeline of examples/real-model. Without Prerun, weights are `packed` on each call or read
`in_place`."""

from pathlib import Path

import numpy as np
from call import call

from bench.runtimes import Call, Job, serve
from support.tools import PRERUN_OPT, ROOT, run_tool, stock_tool


def fold(job: Job) -> Path:
    """The model in linalg, after Prerun if the job has it."""
    model, folded = job.export / "linalg.mlir", job.folder / "folded.mlir"
    if not job.with_prerun:
        return model
    options = f'parameters="{job.checkpoint}" export="{job.weights}"'
    run_tool([PRERUN_OPT, f"--prerun={options}", model, "-o", folded])
    return folded


def compile(job: Job) -> None:
    model = fold(job)
    if job.variant == "in_place":
        script = f'transform-library-paths="{Path(__file__).with_name("in_place.mlir")}"'
        passes = f"--transform-preload-library={script}", "--transform-interpreter"
        run_tool([stock_tool("mlir-opt"), model, *passes, "-o", job.folder / "in_place.mlir"])
        model = job.folder / "in_place.mlir"
    run_tool(
        [ROOT / "examples/real-model/compile.sh", model, job.weights, job.folder / "model.so"],
        environment={"WITHOUT_PRERUN": "" if job.with_prerun else "1"},
    )


def load(job: Job) -> Call:
    like = [np.load(job.expected)]
    return lambda inputs: call(str(job.folder / "model.so"), "main", inputs, like)[0]


if __name__ == "__main__":
    serve(compile, load)
