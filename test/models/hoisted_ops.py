# With no weight known until run time, no model's per-call path keeps a weight-only op but fills,
# views and enlarging broadcasts, and a second run changes nothing. Given `shared`, it checks the
# shared models instead of the small ones.
# RUN: %python %s

import sys

from support.generic_form import Module
from support.models import RUN_TIME_ARGUMENTS, model_names, model_without_values
from support.small_models import SMALL_MODELS
from support.tools import prerun_opt
from support.weight_work import weight_only_ops

for name in model_names() if sys.argv[1:] == ["shared"] else SMALL_MODELS:
    model = model_without_values(name, "argument" if name in RUN_TIME_ARGUMENTS else "global")
    once = prerun_opt(model.text(), "--prerun=hoist=true")
    assert prerun_opt(once, "--prerun=hoist=true") == once, f"a second run changes {name}"
    left = weight_only_ops(Module.parse(once))
    assert not left["other"], (name, [op.name for op in left["other"]])
