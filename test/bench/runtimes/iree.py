"""IREE's CPU back end, with data tiling, which packs each weight once as the model loads."""

import re

from iree import runtime

from bench.runtimes import Call, Job, serve
from bench.runtimes.mlir import fold
from support.tools import mlir_opt

_FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
    "--iree-opt-data-tiling",
]


def compile(job: Job) -> None:
    # The compiler is large, and must not count towards the memory of a call.
    from iree.compiler import compile_str

    text = re.sub(
        r'ml_program\.global private (@"?([^"(]+)"?)\(#ml_program\.extern.*\) :',
        r'util.global private \1 = #flow.parameter.named<"model"::"\2"> :',
        mlir_opt(fold(job).read_text()),
    ).replace("ml_program.global_load_const", "util.global.load")
    compile_str(text, extra_args=_FLAGS, output_file=str(job.folder / "model.vmfb"))


def load(job: Job) -> Call:
    config, index = runtime.Config("local-sync"), runtime.ParameterIndex()
    index.load(str(job.weights))
    instance = config.vm_instance
    *_, model = runtime.load_vm_modules(
        runtime.create_io_parameters_module(instance, index.create_provider(scope="model")),
        runtime.create_hal_module(instance, config.device),
        runtime.VmModule.mmap(instance, str(job.folder / "model.vmfb")),
        config=config,
    )
    return lambda inputs: model.main(*inputs).to_host()


serve(compile, load)
