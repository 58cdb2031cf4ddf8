# REQUIRES: shared
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""`check=true` passes on real exports, and fails if one element of the first filter is 5% off."""

from pathlib import Path

from support.models import seed_model
from support.planted_fault import check_with_fault

for name in "resnet18_linalg", "mobilenetv3_small_tosa":
    model = seed_model(name, "global", Path(name))
    assert check_with_fault(model.path, model.parameters, 0) == ""
    errors = check_with_fault(model.path, model.parameters, 0.05)
    assert "check failed: result 0" in errors and "rounding explains only" in errors, errors
