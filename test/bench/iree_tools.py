"""Compiles and runs with IREE's CPU back end."""

import sysconfig
from pathlib import Path
from typing import Any, Sequence

import numpy as np
from iree import runtime

from support.tensors import Tensor, Type
from support.tools import run_tool

# Data tiling packs each operand of a product for the CPU's vector kernels.
FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
    "--iree-opt-data-tiling",
]
# The program itself, without the Python script that starts it.
COMPILER = Path(sysconfig.get_path("platlib"), "iree/compiler/_mlir_libs/iree-compile")


def compile(model: Path, flags: Sequence[str], output: Path, limit: float) -> None:
    run_tool([COMPILER, model, *FLAGS, *flags, "-o", output], timeout=limit)


def read_index(path: Path) -> Any:
    index = runtime.ParameterIndex()
    index.load(str(path))
    return index


def data(entry: Any) -> bytes:
    """Of an index's entry."""
    if entry.is_splat:
        return entry.splat_pattern * (entry.length // len(entry.splat_pattern))
    return bytes(entry.file_view)


def _modules(config: Any, path: Path, scopes: dict[str, Any]) -> list[Any]:
    providers = [index.create_provider(scope=scope) for scope, index in scopes.items()]
    return [
        runtime.create_io_parameters_module(config.vm_instance, *providers),
        runtime.create_hal_module(config.vm_instance, config.device),
        runtime.VmModule.mmap(config.vm_instance, str(path)),
    ]


def load_module(config: Any, path: Path, **scopes: Any) -> Any:
    """Each scope of parameters is given as an index."""
    return runtime.load_vm_modules(*_modules(config, path, scopes), config=config)[-1]


class Encoder:
    """Makes the calls of `iree-encode-parameters`, which IREE's wheels lack, on all threads."""

    def __init__(self, program: Path, main: Path) -> None:
        self.program, self.main, self.config = program, main, runtime.Config("local-task")
        listed = self._call(
            "parameter_indices", runtime.VmVariantList(0), {"model": runtime.ParameterIndex()}
        )
        entries = listed.get_as_list(0).get_as_list(0).get_as_list(1)
        rows = [entries.get_as_list(n) for n in range(len(entries))]
        self.sizes = {
            bytes(row.get_as_object(1, runtime.VmBuffer)).decode(): row.get_variant(3)
            for row in rows
        }

    def _call(self, name: str, arguments: Any, scopes: dict[str, Any]) -> Any:
        modules = _modules(self.config, self.program, scopes)
        # The work may outlast the call.
        self.context = runtime.VmContext(self.config.vm_instance, modules)
        results = runtime.VmVariantList(1)
        self.context.invoke(modules[-1].lookup_function(f"__encode_{name}_all"), arguments, results)
        return results

    def _scopes(self, weights: Path, output: Path) -> dict[str, Any]:
        """The encoded parameters lie end to end in `output`."""
        encoded, offset = runtime.ParameterIndex(), 0
        output.touch()
        with open(output, "r+b") as file:
            handle = runtime.FileHandle.wrap_fd(file.fileno(), writable=True)
            for key, size in self.sizes.items():
                encoded.add_from_file_handle(key, handle, size, offset=offset)
                offset += size
            file.truncate(offset)
        return {"model": read_index(weights), "encoded": encoded}

    def encode(self, weights: Path, output: Path) -> None:
        done = runtime.HalFence.create_at(self.config.device.create_semaphore(0), 1)
        arguments = runtime.VmVariantList(3)
        arguments.push_list(runtime.VmVariantList(0))
        arguments.push_ref(runtime.HalFence(0))
        arguments.push_ref(done)
        self._call("parameters", arguments, self._scopes(weights, output))
        done.wait()

    def results(self, weights: Path, output: Path, types: Sequence[Type]) -> list[Tensor]:
        """What the main module returns, as only it knows where in `output` each value lies."""
        modules = _modules(self.config, self.main, self._scopes(weights, output))
        context = runtime.VmContext(self.config.vm_instance, modules)
        results = runtime.VmVariantList(1)
        context.invoke(modules[-1].lookup_function("main"), runtime.VmVariantList(0), results)
        views = [results.get_as_object(n, runtime.HalBufferView) for n in range(len(types))]
        return [
            Tensor.from_bytes(type, view.map().asarray([type.size], np.dtype(np.uint8)).copy())
            for type, view in zip(types, views)
        ]


def compile_with_encoder(model: Path, limit: float) -> Encoder | None:
    """None if IREE finds nothing to encode."""
    source, program, main = map(model.with_name, ["encoder.mlirbc", "encoder.vmfb", "main.vmfb"])
    flags = [
        f"--iree-parameter-encoder-output-file={source}",
        "--iree-parameter-encoder-mode=overlay",
    ]
    compile(model, flags, main, limit)
    if not source.exists():
        return None
    compile(source, [], program, limit)
    return Encoder(program, main)
