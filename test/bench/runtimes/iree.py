"""IREE's CPU back end, with data tiling, which packs each weight once as the model loads."""

from iree import runtime

from bench.iree_tools import FLAGS, load_module, read_index
from bench.runtimes import Call, Job, serve


def compile(job: Job) -> None:
    # These are large, and must not count towards the memory of a call.
    import prerun
    from iree.compiler import compile_file

    model = job.export / "turbine.mlir"
    if job.with_prerun:
        folded = job.folder / "folded.mlir"
        prerun.optimize(
            model, read_index(job.export / "model.irpa"), export=job.weights, output=folded
        )
        model = folded
    compile_file(str(model), extra_args=FLAGS, output_file=str(job.folder / "model.vmfb"))


def load(job: Job) -> Call:
    config = runtime.Config("local-sync")
    index = read_index(job.weights if job.with_prerun else job.export / "model.irpa")
    model = load_module(config, job.folder / "model.vmfb", model=index)
    return lambda inputs: model.main(*inputs).to_host()


serve(compile, load)
