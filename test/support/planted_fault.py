"""Plants a fault in one element of a model's weight, for `check=true` to find."""

from pathlib import Path

from support import mlir_21
from support.generic_form import Module, Op
from support.tensors import Type
from support.tools import BUILD, ToolError, run_tool


def _route_through_copy(module: Module) -> None:
    """Takes the first matrix or filter that the model computes with."""
    (function,) = module.public_functions.values()
    body = function.blocks[0]
    loads = {op.result_name: op for op in body.ops if op.name == "ml_program.global_load_const"}
    for user in body.ops:
        for load in (loads[name] for name in user.operands if name in loads):
            type = Type.parse(load.result_types[0])
            if type and sum(extent > 1 for extent in type.extents) > 1:
                copy = Op("acme.copy", load.result_name, load.result_types, ["%true_weight"])
                copy.operand_types, load.result_name = load.result_types, "%true_weight"
                body.ops.insert(body.ops.index(load) + 1, copy)
                return
    raise AssertionError("the model reads no matrix")


def check_with_fault(model: Path, parameters: Path, fault: float) -> str:
    """The check's errors. The model holds its weights in globals, and `fault` is relative."""
    module = Module.read(model)
    _route_through_copy(module)
    faulty, export = model.with_suffix(".faulty.mlir"), model.with_suffix(".out.safetensors")
    faulty.write_text(mlir_21.from_22(module.text()))
    export.unlink(missing_ok=True)
    errors = ""
    try:
        run_tool([BUILD / "bin" / "test-check_with_fault", faulty, parameters, export, str(fault)])
    except ToolError as error:
        errors = str(error)
    assert export.exists() == (not errors), errors
    return errors
