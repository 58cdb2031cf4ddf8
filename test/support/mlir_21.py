"""The tests and the oracle speak MLIR 22. This translates for a Prerun that was built for 21."""

import os
import re

IS_USED = os.environ.get("PRERUN_MLIR_MAJOR") == "21"

_LACKING = [
    r"math\.clampf|math\.sincos|complex\.powi|tosa\.div_ceil_shape|isExact",
    r"tosa\.gather.*xi64",
    # 21 lowers these to other values than the oracle's; see docs/installing.md.
    r"tosa\.arithmetic_right_shift.*round = true",
    r"tosa\.negate.*[x<]i\d",
    r"tosa\.reduce_sum.*bf16",
    # 21 prints it without its operands.
    r"tosa\.cond_if",
]
# TOSA's modes are strings in 21, and enums in 22.
_MODE = r"\b(nan_mode|rounding_mode|mode) = "
# Only in 22 does the body of a linalg.map have an argument for its destination.
_MAP = r"(linalg\.map ins\([^)]*\) outs\(%\S+ : tensor<(?:[\d?]+x)*([^)]*)>\)\s*\([^)]*)"


def lacks(text: str) -> bool:
    """Whether the text has an op, or a form of one, that cannot be checked on Prerun's MLIR."""
    return IS_USED and any(re.search(pattern, text) for pattern in _LACKING)


def from_22(text: str) -> str:
    if not IS_USED:
        return text
    text = re.sub(_MODE + r"(?:#tosa\.\w+<(\w+)>|([A-Z_]+))", r'\1 = "\2\3"', text)
    return re.sub(_MAP, lambda found: found[1].rpartition(",")[0], text)


def to_22(text: str) -> str:
    if not IS_USED:
        return text
    text = re.sub(_MODE + r'"([A-Z_]+)"', r"\1 = #tosa.\1<\2>", text)
    text = text.replace("#tosa.mode<", "#tosa.resize_mode<")
    return re.sub(_MAP, lambda found: f"{found[1]}, %out_at_{found.start()}: {found[2]}", text)
