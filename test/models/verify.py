# Every shared model goes through and verifies as it stands, and a second run changes nothing.
# REQUIRES: shared
# RUN: %python %s

from support.models import model_names, model_path
from support.tools import prerun_opt

assert len(model_names()) >= 16
for name in model_names():
    once = prerun_opt(model_path(name).read_text(), "--prerun")
    assert prerun_opt(once, "--prerun") == once, f"a second run changes {name}"
