# RUN: %python %s
"""Prerun's MLIR and those of the front ends work in one process, whichever is loaded first."""

import subprocess
import sys

SUM = """func.func @main() -> i32 {
  %0 = arith.constant 2 : i32
  %1 = arith.addi %0, %0 : i32
  return %1 : i32
}"""
CHECK = """
import importlib, sys

def check(package):
    if package == "prerun":
        return importlib.import_module(package).optimize(sys.argv[1]).module
    ir, passes = (importlib.import_module(f"{package}.{name}") for name in ("ir", "passmanager"))
    if package == "jaxlib.mlir":
        context = importlib.import_module("jax._src.interpreters.mlir").make_ir_context()
    else:
        context = ir.Context()
    module = ir.Module.parse(sys.argv[1], context)
    passes.PassManager.parse("builtin.module(canonicalize)", context).run(module.operation)
    return str(module)

for package in 2 * sys.argv[2:]:
    assert "constant 4" in check(package), package
"""

FRONT_ENDS = ["jaxlib.mlir", "torch_mlir", "iree.compiler"]
for order in ["prerun", *FRONT_ENDS], [*FRONT_ENDS, "prerun"], [*FRONT_ENDS[::-1], "prerun"]:
    subprocess.run([sys.executable, "-c", CHECK, SUM, *order], check=True)
