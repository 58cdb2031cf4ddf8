"""Runs the benchmark suites: the modules of this folder that define `run(arguments)`.

    ./dev bench                       every suite
    ./dev bench SUITE [ARGUMENT...]   one suite
"""

import importlib
import pkgutil
import sys
from pathlib import Path
from types import ModuleType


def find_suites() -> dict[str, ModuleType]:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    modules = {name: importlib.import_module(f"bench.{name}") for name in names if name[0] != "_"}
    return {name: module for name, module in modules.items() if hasattr(module, "run")}


def main(arguments: list[str]) -> None:
    suites = find_suites()
    if not arguments:
        for name, suite in suites.items():
            print(f"\n== {name}", flush=True)
            suite.run([])
    elif arguments[0] in suites:
        suites[arguments[0]].run(arguments[1:])
    else:
        sys.exit(f"{__doc__}\nsuites: {', '.join(suites)}")


main(sys.argv[1:])
