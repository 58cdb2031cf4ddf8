# REQUIRES: mlir-22
# RUN: %python %s
"""docs/supported-ops.md lists every op of its dialects once, and under the status that it has."""

import importlib
import re
from pathlib import Path

from support.constants import CONSTANT_OPS
from support.generic_form import Module
from support.op_cases import fold, module_of
from support.op_table import ops_that_fold, ops_that_stay
from support.tools import stock_tool

HERE = Path(__file__).parent
TABLES = "complex_functions", "linalg_named", "scalar_ops", "tosa_elementwise", "tosa_tensors"
FILES = "beyond_the_runner control_flow linalg_generic quant_casts tensor_ops tosa_in_mlir_22"
# What a module that has folded is made of.
RESULTS = {*CONSTANT_OPS, "tosa.const_shape", "tensor.cast", "func.func", "func.return"}


def registered_ops(dialects):
    definition = re.compile(r'getOperationName\(\) \{\s*return ::llvm::StringLiteral\("(.+?)"')
    headers = (stock_tool("mlir-opt").resolve().parents[1] / "include/mlir/Dialect").glob(
        "*/IR/*.h.inc"
    )
    names = {name for header in headers for name in definition.findall(header.read_text())}
    return {name for name in names if name.split(".")[0] in dialects}


def ops_of(module):
    return {op.name for op in module.root.walk()}


said_to_fold, said_to_stay = ops_that_fold(), ops_that_stay()
listed = said_to_fold + said_to_stay
registered = registered_ops({name.split(".")[0] for name in said_to_fold})
assert len(listed) == len(set(listed)), "an op is listed twice"
assert set(listed) == registered, set(listed) ^ registered

modules = [(HERE / f"{name}.mlir").read_text() for name in FILES.split()]
modules += [module_of(batch) for name in TABLES for batch in importlib.import_module(name).BATCHES]
folded = set()
for text in modules:
    folded |= ops_of(Module.parse(text)) - (ops_of(fold(text)) - RESULTS)
assert folded & registered == set(said_to_fold), (folded & registered) ^ set(said_to_fold)

stayed = ops_of(fold((HERE / "Inputs/unsupported_ops.mlir").read_text()))
assert stayed >= set(said_to_stay), set(said_to_stay) - stayed
