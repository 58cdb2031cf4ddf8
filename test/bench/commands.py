"""The command that runs a whole job through each of Prerun's interfaces."""

import sys
from pathlib import Path
from typing import Callable, Mapping

from support.tools import BUILD, PRERUN_OPT, ROOT, stock_tool

Command = list[str | Path]
# Takes the model, the output and the pass's options.
Interface = Callable[[Path, Path, Mapping[str, str]], Command]


def _spelled(options: Mapping[str, str]) -> str:
    return " ".join(f"{name}={value}" for name, value in options.items())


def _prerun_opt(model: Path, output: Path, options: Mapping[str, str]) -> Command:
    return [PRERUN_OPT, f"--prerun={_spelled(options)}", model, "--emit-bytecode", "-o", output]


def _plugin(model: Path, output: Path, options: Mapping[str, str]) -> Command:
    load = f"--load-pass-plugin={BUILD / 'lib' / 'libprerun.so'}"
    passes = f"builtin.module(prerun{{{_spelled(options)}}})"
    return [stock_tool("mlir-opt"), load, "-p", passes, model, "--emit-bytecode", "-o", output]


def _python(model: Path, output: Path, options: Mapping[str, str]) -> Command:
    keywords: dict[str, object] = {name.replace("-", "_"): v for name, v in options.items()}
    if "parameters" in options:
        keywords["parameters"] = options["parameters"].split(",")
    program = f"""import sys; sys.path.insert(0, {str(ROOT / "python")!r}); import prerun
prerun.optimize({str(model)!r}, output={str(output)!r}, **{keywords!r})"""
    return [sys.executable, "-c", program]


INTERFACES: dict[str, Interface] = {"prerun-opt": _prerun_opt, "plugin": _plugin, "Python": _python}


def empty_job(interface: Interface, model: Path) -> Command:
    """Only starts and stops. It writes `model`, and a file beside it."""
    model.write_text("module {}")
    return interface(model, model.with_suffix(".out"), {})
