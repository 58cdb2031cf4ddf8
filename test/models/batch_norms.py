# With seeded weights, no batch norm outlives the convolution before it in any exporter's form, and
# the answers stay. Given `shared`, it checks the shared models instead of the small ones. Given
# names, it checks those models, and runs each of them.
# RUN: %python %s

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from support import safetensors
from support.compare import differences, seeded_inputs
from support.constants import CONSTANT_OPS, GLOBAL_LOADS
from support.generic_form import Module, arguments_of, set_arguments
from support.models import seed_model
from support.oracle import run
from support.tools import prerun_opt
from support.weight_work import weight_only_ops

# Per model: the convolutions that arithmetic follows, and whether it is quick to run.
SMALL = {"small_cnn_linalg": (3, True), "small_cnn_tosa": (3, True)}
SHARED = {
    "resblock_bn_linalg": (2, True),
    "resnet_generic_linalg": (15, True),
    "mobilenetv2_tf_linalg": (53, False),
    "mobilenetv3_small_tosa": (43, False),
    "resnet18_tosa": (20, False),
}
COPIES = "tensor.expand_shape", "tensor.collapse_shape", "tosa.reshape", "tosa.transpose"
ARITHMETIC = {f"arith.{name}f" for name in ("add", "sub", "mul", "div")}
ARITHMETIC |= {"tosa.add", "tosa.sub", "tosa.mul"}


def is_convolution(op):
    loops = op.properties.get("iterator_types", "")
    return "conv" in op.name or ("reduction" in loops and len(op.operands) == 3)


def count_batch_norms(module, entry):
    """The convolutions whose only reader does arithmetic with constants."""
    function = module.functions[entry]
    ops, users = function.blocks[0].ops, defaultdict(dict)
    constants = {op.result_name for op in ops if op.name in (*CONSTANT_OPS, *GLOBAL_LOADS)}
    constants |= {op.result_name for found in weight_only_ops(module).values() for op in found}
    constants |= {argument.name for argument in arguments_of(function) if argument.parameter}
    for op in ops:
        for operand in op.operands:
            users[operand][id(op)] = op
    count = 0
    for op in filter(is_convolution, ops):
        while len(users[op.result_name]) == 1:
            value = op.result_name
            (op,) = users[value].values()
            if op.name in COPIES:
                continue
            inputs = op.operands[:-1] if op.blocks else op.operands
            computes = not is_convolution(op) and {inner.name for inner in op.walk()} & ARITHMETIC
            count += bool(computes) and len(inputs) > 1 and set(inputs) - constants == {value}
            break
    return count


def with_names_in_a_file(module, entry, path):
    """The text of the module as an exporter leaves it, with no marks on its arguments."""
    module = module.clone()
    arguments = arguments_of(module.functions[entry])
    path.write_text("".join(f"{argument.parameter or '-'}\n" for argument in arguments))
    for argument in arguments:
        argument.attributes.pop("prerun.param", None)
    set_arguments(module.functions[entry], arguments)
    return module.text()


def check(name, folder, batch_norms, runs):
    model = seed_model(name, "argument", folder)
    original, entry = Module.read(model.path), model.entry
    assert batch_norms in (None, count := count_batch_norms(original, entry)), (name, count)
    text = with_names_in_a_file(original, entry, folder / "names.txt")
    options = f"parameters={model.parameters} param-names={folder / 'names.txt'}"
    exported = folder / "exported.safetensors"

    def prerun(*more):
        result = prerun_opt(text, f"--prerun={options} export={exported} {' '.join(more)}")
        again = f"--prerun=parameters={exported} export={folder}/again.safetensors {' '.join(more)}"
        assert prerun_opt(result, again) == result, f"a second run changes {name}"
        module = Module.parse(result)
        left = weight_only_ops(module)
        assert not left["other"] + left["in_body"], [
            op.name for op in left["other"] + left["in_body"]
        ]
        return module

    absorbed = prerun()
    assert count_batch_norms(absorbed, entry) == 0, f"a batch norm survives in {name}"
    if not runs:
        return
    inputs = seeded_inputs(original.functions[entry])
    expected = run(original, entry, inputs, safetensors.read(model.parameters))
    actual = run(absorbed, entry, inputs, safetensors.read(exported))
    faults = differences(expected, actual, tolerance=1e-4)
    assert not faults, f"{name}: {faults}"
    error = max(
        abs(a.numbers - e.numbers).max() / abs(e.numbers).max() for a, e in zip(actual, expected)
    )
    exact = prerun("exact=true")
    faults = differences(expected, run(exact, entry, inputs, safetensors.read(exported)))
    assert not faults, f"{name}, exact: {faults}"
    print(f"{name}: within {error:.1e} of the largest result, and the same bits with exact=true")


named = {name: (None, True) for name in sys.argv[1:]}
for name, facts in (SHARED if sys.argv[1:] == ["shared"] else named or SMALL).items():
    with tempfile.TemporaryDirectory() as folder:
        check(name, Path(folder), *facts)
