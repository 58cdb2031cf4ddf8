"""Checks the rules of docs/architecture.md that a compiler cannot: the order of the layers, that
only passes/ops asks an op's name, and that no type name is defined twice.

    python3 test/lint/layers.py [ROOT]
"""

import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Iterator

# A file may include those of its own layer and of the layers before it. The longest prefix decides.
LAYERS = [
    "capi/include/",
    "capi/bridge/",
    "capi/core/",
    "capi/parameters/",
    "dialect/table/",
    "dialect/ts/",
    "passes/eval/",
    "passes/eval/kernels/",
    "passes/eval/tiles/",
    "passes/eval/lazy/",
    "passes/eval/scalar/",
    "passes/ops/",
    "passes/analysis/",
    "passes/plan/",
    "passes/transforms/",
    "passes/driver/",
]
# These may ask the names of the ops of their own dialects.
OWN_DIALECTS = {
    "dialect/": {"ts"},
    "passes/transforms/lower_ts/": {"ts"},
    # The attributes that it copies are named like ops of the LLVM dialect.
    "passes/transforms/gpu/": {"gpu", "llvm"},
}
DIALECTS = (
    "affine|arith|async|bufferization|builtin|cf|complex|func|gpu|index|linalg|llvm|math|memref"
    "|ml_program|quant|scf|stablehlo|tensor|torch|tosa|ts|ub|util|vector"
)
OP_NAME = re.compile(rf'"({DIALECTS})\.[\w.]*"')
ASKS = r"opIs\w*|refEquals|refStartsWith|strn?cmp|strstr|strcasestr|memcmp|collectOps"
# A name that is compared at once, or that stands in a list. Building an op by its name is fine.
MATCH = re.compile(rf"\b(?:{ASKS})\((?:[^;{{}}()]|\((?:[^()]|\([^()]*\))*\))*$|[{{]\s*$|==\s*$")
TYPE_NAME = re.compile(r"^\} (\w+);|^struct (\w+) \{|^typedef (?:enum|struct) \{.*\} (\w+);", re.M)


def layer_of(path: str) -> int | None:
    prefixes = [prefix for prefix in LAYERS if path.startswith(prefix)]
    return LAYERS.index(max(prefixes, key=len)) if prefixes else None


def pass_of(path: str) -> str | None:
    return path.split("/")[2] if path.startswith("passes/transforms/") else None


def include_faults(path: str, text: str) -> Iterator[tuple[int, str]]:
    own = layer_of(path)
    if own is None:
        yield 0, "lies in no layer"
        return
    for found in re.finditer(r'#include "(.*)"', text):
        other = layer_of(found[1])
        if other is not None and other > own:
            yield found.start(), f"includes {found[1]}, which is of a later layer"
        elif pass_of(path) and pass_of(found[1]) not in (None, pass_of(path)):
            yield found.start(), f"includes {found[1]}, which is of another pass"


def name_faults(path: str, text: str) -> Iterator[tuple[int, str]]:
    own = next((names for prefix, names in OWN_DIALECTS.items() if path.startswith(prefix)), set())
    for found in OP_NAME.finditer(text) if not path.startswith("passes/ops/") else ():
        before = text[max(found.start() - 300, 0) : found.start()]
        if found[1] not in own and MATCH.search(before):
            yield found.start(), f"matches the op name {found[0]}; ask the op's row"


def faults(root: Path) -> Iterator[str]:
    definitions = defaultdict(list)
    for folder in "capi", "dialect", "passes":
        for file in sorted((root / folder).rglob("*.[ch]*")):
            path, text = file.relative_to(root).as_posix(), file.read_text()
            for offset, fault in *include_faults(path, text), *name_faults(path, text):
                yield f"{path}:{text.count(chr(10), 0, offset) + 1}: {fault}"
            for names in TYPE_NAME.findall(text):
                definitions["".join(names)].append(path)
    for name, paths in definitions.items():
        if len(paths) > 1:
            yield f"{paths[0]}:1: defines {name}, as does {', '.join(paths[1:])}"


if __name__ == "__main__":
    if found := list(faults(Path(sys.argv[1] if len(sys.argv) > 1 else "."))):
        sys.exit("\n".join(found))
