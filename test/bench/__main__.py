"""Runs the benchmark suites: the modules of this folder that define `run(arguments)`.

    ./dev bench                       every suite
    ./dev bench SUITE [ARGUMENT...]   one suite
"""

import importlib
import os
import sys
from pathlib import Path

from support.tools import BUILD


def cache_bytecode() -> None:
    """Here and in child processes. Without it, PyTorch takes seconds longer to start."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    sys.pycache_prefix = os.environ.setdefault("PYTHONPYCACHEPREFIX", str(BUILD / "pycache"))


def find_suites() -> list[str]:
    """Without importing them, since some load large libraries."""
    folder = Path(__file__).parent
    modules = {path.stem: path for path in folder.glob("*.py")}
    modules |= {path.parent.name: path for path in folder.glob("*/__init__.py")}
    return sorted(name for name, path in modules.items() if "\ndef run(" in path.read_text())


def main(arguments: list[str]) -> None:
    cache_bytecode()
    suites = find_suites()
    if not arguments:
        for name in suites:
            print(f"\n== {name}", flush=True)
            importlib.import_module(f"bench.{name}").run([])
    elif arguments[0] in suites:
        importlib.import_module(f"bench.{arguments[0]}").run(arguments[1:])
    else:
        sys.exit(f"{__doc__}\nsuites: {', '.join(suites)}")


main(sys.argv[1:])
