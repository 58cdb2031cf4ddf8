"""Times copy-attributes-to-gpu beside gpu-kernel-outlining, as the number of kernels grows."""

import argparse
from typing import Callable

from bench.pass_times import pass_milliseconds

OUTLINE, COPY = "GpuKernelOutliningPass", "copy-attributes-to-gpu"
BUFFER = "memref<128xf32>"
LAUNCH = f"""
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one)
             threads(%x, %y, %z) in (%sx = %n, %sy = %one, %sz = %one) {{
    %v = memref.load %in[%x] : {BUFFER}
    memref.store %v, %out[%x] : {BUFFER}
    gpu.terminator
  }}"""


def host(number: int, body: str) -> str:
    buffer = f"{BUFFER} {{llvm.noalias, llvm.align = 16}}"
    return f"""func.func @host{number}(%n: index, %out: {buffer}, %in: {buffer}) attributes {{
    model.layer = {number}, nvvm.maxnreg = 32 : i32,
    gpu.known_block_size = array<i32: 128, 1, 1>}} {{
  %one = arith.constant 1 : index{body}
  return
}}
"""


def hosts_launching(launches_each: int) -> Callable[[int], str]:
    return lambda kernels: "".join(
        host(number, LAUNCH * launches_each) for number in range(kernels // launches_each)
    )


def shared_kernel(kernels: int) -> str:
    launch = f"""
  gpu.launch_func @m::@k blocks in (%one, %one, %one) threads in (%n, %one, %one)
      args(%in : {BUFFER}, %out : {BUFFER})"""
    return f"""module attributes {{gpu.container_module}} {{
gpu.module @m {{
  gpu.func @k(%in: {BUFFER}, %out: {BUFFER}) kernel {{
    %x = gpu.thread_id x
    %v = memref.load %in[%x] : {BUFFER}
    memref.store %v, %out[%x] : {BUFFER}
    gpu.return
  }}
}}
{"".join(host(number, launch) for number in range(kernels))}}}"""


MODULES: dict[str, Callable[[int], str]] = {
    "One kernel a host": hosts_launching(1),
    "100 kernels a host": hosts_launching(100),
    "One kernel, copied for each host": shared_kernel,
}


def run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="gpu_attributes", description=__doc__)
    parser.add_argument("--kernels", type=int, nargs="+", default=[1000, 3000, 10000])
    parser.add_argument("--runs", type=int, default=5, help="the fastest counts")
    options = parser.parse_args(arguments)

    print(f"| Module | Kernels | `gpu-kernel-outlining`, ms | `{COPY}`, ms | µs a kernel |")
    print("|---|--:|--:|--:|--:|")
    for name, build in MODULES.items():
        for kernels in options.kernels:
            module = build(kernels)
            passes = "--gpu-kernel-outlining", f"--{COPY}"
            runs = [pass_milliseconds(module, *passes) for _ in range(options.runs)]
            outline, copy = (min(times[each] for times in runs) for each in (OUTLINE, COPY))
            outlining = f"{outline:.1f}" if "gpu.launch " in module else "-"
            print(
                f"| {name} | {kernels:,} | {outlining} | {copy:.1f} | {1e3 * copy / kernels:.1f} |"
            )
