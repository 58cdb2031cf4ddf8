# With their weights as arguments, hoisted models give the same answers bit for bit, whether or not
# @NAME_pre_run is called first. Given names, it checks those models instead of the small ones.
# RUN: %python %s

import sys
import tempfile
from pathlib import Path

from support import safetensors
from support.compare import differences, seeded_inputs
from support.generic_form import Module, arguments_of
from support.models import seed_model
from support.oracle import Call, run, run_calls
from support.tensors import Tensor
from support.tools import prerun_opt

for name in sys.argv[1:] or ("small_cnn_tosa", "small_transformer"):
    with tempfile.TemporaryDirectory() as folder:
        model = seed_model(name, "argument", Path(folder))
        before, weights = Module.read(model.path), safetensors.read(model.parameters)
        after = Module.parse(prerun_opt(model.path.read_text(), "--prerun=exact"))
        function = before.functions[model.entry]
        inputs = seeded_inputs(function)
        expected = run(before, model.entry, inputs, weights)

        call, pre_run = Call(model.entry, inputs), f"{model.entry}_pre_run"
        right = [weights[each.parameter] for each in arguments_of(function) if each.parameter]
        zeros = [Tensor(weight.element, 0 * weight.bits) for weight in right]
        calls = [call, Call(pre_run, zeros), call, Call(pre_run, right), call]
        first, _, wrong, _, renewed = run_calls(after, calls, weights)
        assert not differences(expected, first), name
        assert differences(expected, wrong), f"{name} does not use what was hoisted"
        assert not differences(expected, renewed), name
