"""IREE's CPU back end, with data tiling, which packs each weight once as the model loads."""

from pathlib import Path

from iree import runtime

from bench.runtimes import Call, Job, serve

_FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
    "--iree-opt-data-tiling",
]


def _index(path: Path) -> runtime.ParameterIndex:
    index = runtime.ParameterIndex()
    index.load(str(path))
    return index


def compile(job: Job) -> None:
    # These are large, and must not count towards the memory of a call.
    import prerun
    from iree.compiler import compile_file

    model = job.export / "turbine.mlir"
    if job.with_prerun:
        folded = job.folder / "folded.mlir"
        prerun.optimize(model, _index(job.export / "model.irpa"), export=job.weights, output=folded)
        model = folded
    compile_file(str(model), extra_args=_FLAGS, output_file=str(job.folder / "model.vmfb"))


def load(job: Job) -> Call:
    config = runtime.Config("local-sync")
    index = _index(job.weights if job.with_prerun else job.export / "model.irpa")
    instance = config.vm_instance
    *_, model = runtime.load_vm_modules(
        runtime.create_io_parameters_module(instance, index.create_provider(scope="model")),
        runtime.create_hal_module(instance, config.device),
        runtime.VmModule.mmap(instance, str(job.folder / "model.vmfb")),
        config=config,
    )
    return lambda inputs: model.main(*inputs).to_host()


serve(compile, load)
