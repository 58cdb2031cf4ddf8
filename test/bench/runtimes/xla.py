"""XLA's CPU back end, with the weights as arguments, as JAX passes them."""

import json
import re

import jax
import ml_dtypes
import numpy as np
import prerun
from jax.extend.backend import get_backend, get_compile_options

from bench.runtimes import Call, Job, serve
from support import safetensors

jax.config.update("jax_enable_x64", True)


def compile(job: Job) -> None:
    text = (job.export / "stablehlo.mlir").read_text()
    if job.with_prerun:
        text = prerun.optimize(
            text, parameters=job.checkpoint, export=job.weights, export_as="arguments"
        ).module
    backend = get_backend()
    program = backend.compile_and_load(text, backend.devices(), get_compile_options(1, 1))
    (job.folder / "model.xla").write_bytes(program.serialize())
    names = re.findall(r'prerun\.param = "(.*?)"', text)
    (job.folder / "names.json").write_text(json.dumps(names))


def load(job: Job) -> Call:
    backend = get_backend()
    compiled = (job.folder / "model.xla").read_bytes()
    program = backend.deserialize_executable(compiled, backend.devices(), None)
    stored, weights = safetensors.read(job.weights), []
    for name in json.loads((job.folder / "names.json").read_text()):
        tensor = stored[name]
        is_bf16 = tensor.element.name == "bf16"
        array = tensor.bits.view(ml_dtypes.bfloat16) if is_bf16 else tensor.numbers
        weights.append(jax.device_put(array))
    return lambda inputs: np.asarray(program.execute([*map(jax.device_put, inputs), *weights])[0])


serve(compile, load)
