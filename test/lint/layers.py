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
    "capi/runtime/",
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
# Outside passes/ops, only these may look at an op's name, and only for their own dialects.
OWN_DIALECTS = {
    "dialect/": {"ts"},
    "passes/transforms/lower_ts/": {"ts"},
    "passes/transforms/gpu/": {"gpu", "nvvm"},
}
# These define the queries, or use a name as a key, and match none.
NAME_USERS = "capi/bridge/", "capi/core/ir.", "capi/core/op_"
NAME_QUERY = re.compile(
    r"\bopIs\(|(?<!REF_ARGS\()\b(?:opName|bridgeOpGetName)\(|\bcollectOps\([^;]*\"\)"
)
MATCHED_NAME = re.compile(r'\b(?:opIs|collectOps)\((?:[^;{}()"]|\([^;{}"]*\))*"(\w+)\.[\w.]*"')
TYPE_NAME = re.compile(
    r"^\} (\w+);|^struct (\w+) \{|^typedef (?!struct \w+ \w+;)[^(\n]*? \*?(\w+)(?: [A-Z_]+)?;", re.M
)


def layer_of(path: str) -> int | None:
    prefixes = [prefix for prefix in LAYERS if path.startswith(prefix)]
    is_loose = path.startswith("passes/transforms/") and path.count("/") == 2
    return LAYERS.index(max(prefixes, key=len)) if prefixes and not is_loose else None


def pass_of(path: str) -> str | None:
    return path.split("/")[2] if path.startswith("passes/transforms/") else None


def include_faults(path: str, text: str) -> Iterator[tuple[int, str]]:
    own = layer_of(path)
    if own is None:
        yield 0, "lies in no layer"
        return
    for found in re.finditer(r'#include ["<](.*)[">]', text):
        other = layer_of(found[1])
        if found[1].startswith("."):
            yield found.start(), f"includes {found[1]}, which is not a path from the root"
        elif other is not None and other > own:
            yield found.start(), f"includes {found[1]}, which is of a later layer"
        elif pass_of(path) and pass_of(found[1]) not in (None, pass_of(path)):
            yield found.start(), f"includes {found[1]}, which is of another pass"


def name_faults(path: str, text: str) -> Iterator[tuple[int, str]]:
    if path.startswith("passes/ops/"):
        return
    own = next((names for prefix, names in OWN_DIALECTS.items() if path.startswith(prefix)), None)
    if own is None and not path.startswith(NAME_USERS):
        for found in NAME_QUERY.finditer(text):
            yield found.start(), "asks an op's name; ask its row"
    for found in MATCHED_NAME.finditer(text) if own else ():
        if found[1] not in (own or ()):
            yield found.start(), f"matches an op of the {found[1]} dialect; ask its row"


def faults(root: Path) -> Iterator[str]:
    definitions = defaultdict(list)
    for folder in "capi", "dialect", "passes":
        for file in sorted((root / folder).rglob("*.[ch]*")):
            path, text = file.relative_to(root).as_posix(), file.read_text()
            for offset, fault in *include_faults(path, text), *name_faults(path, text):
                yield f"{path}:{text.count(chr(10), 0, offset) + 1}: {fault}"
            # A file may define a type in each branch of an #if.
            for names in dict.fromkeys(TYPE_NAME.findall(text)):
                definitions["".join(names)].append(path)
    for name, paths in definitions.items():
        if len(paths) > 1:
            yield f"{paths[0]}:1: defines {name}, as does {', '.join(paths[1:])}"


if __name__ == "__main__":
    if found := list(faults(Path(sys.argv[1] if len(sys.argv) > 1 else "."))):
        sys.exit("\n".join(found))
