"""Prerun's reader and writer of parameter files, through test-parameter_tool."""

import json
from pathlib import Path

from support.tools import BUILD, run_tool

_TOOL = BUILD / "bin" / "test-parameter_tool"

# dtype, shape and bytes
Entry = tuple[str, list[int], bytes]


def load(path: Path | str) -> dict[str, Entry]:
    """Narrow elements take a byte each. Of a long tensor, only the last 256 bytes come back."""
    lines = (line.split(" ") for line in run_tool([_TOOL, path]).splitlines())
    return {
        bytes.fromhex(name).decode(): (dtype, json.loads(shape), bytes.fromhex(data))
        for name, dtype, shape, data in lines
    }


def copy(source: Path | str, target: Path | str, shard_size: int | None = None) -> None:
    run_tool([_TOOL, source, target, *([str(shard_size)] if shard_size else [])])
