"""The command `prerun`."""

import argparse
import functools
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

import prerun

from ._optimize import optimize_files
from ._options import known_options


_DESCRIPTION = """\
Prerun does a model's weight-only work once: transposes, casts, batch norms and adapters that the
model would repeat on every call.

examples:
  # Fold the weights that are in the model, and say what was done.
  prerun model.mlir --report - -o folded.mlir

  # Take the weights from a checkpoint, and write the new ones to a file of their own.
  prerun model.mlir --parameters FOLDER --export folded.safetensors -o folded.mlir"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "prerun",
        usage="%(prog)s MODEL [-o FILE] [OPTION ...]",
        description=_DESCRIPTION,
        formatter_class=functools.partial(
            argparse.RawDescriptionHelpFormatter, max_help_position=29, width=100
        ),
        allow_abbrev=False,
    )
    parser.add_argument(
        "model", metavar="MODEL", help="MLIR as text or bytecode, or - for standard input"
    )
    parser.add_argument(
        "-o",
        "--output",
        default="-",
        metavar="FILE",
        help="Standard output by default; a .mlirbc file gets the smaller, faster bytecode",
    )
    parser.add_argument("--version", action="version", version=f"prerun {prerun.__version__}")
    options = parser.add_argument_group("options of the pass")
    for name, (description, is_flag) in known_options().items():
        text = description.replace("%", "%%")
        if is_flag:
            options.add_argument(f"--{name}", action="store_const", const="true", help=text)
        else:
            options.add_argument(f"--{name}", action="append", metavar="VALUE", help=text)
    return parser


def _spell_flags(arguments: Sequence[str]) -> list[str]:
    """The pass's own `exact=true` and `exact=false` work here too."""
    flags = [f"--{name}" for name, option in known_options().items() if option.is_flag]
    spellings = {f"{flag}=true": [flag] for flag in flags}
    spellings.update({f"{flag}=false": [] for flag in flags})
    return [word for argument in arguments for word in spellings.get(argument, [argument])]


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = vars(
        parser.parse_args(_spell_flags(sys.argv[1:] if arguments is None else arguments))
    )
    for name in "export", "report", "param_names":
        if len(options[name] or ()) > 1:
            parser.error(f"--{name.replace('_', '-')} is given twice")
        options[name] = options[name] and options[name][0]
    model, output = options.pop("model"), options.pop("output")
    warnings.formatwarning = lambda message, *_, **__: f"{message}\n"
    try:
        optimize_files(sys.stdin.buffer.read() if model == "-" else Path(model), output, options)
    except (prerun.Error, OSError) as error:
        print(error if "error: " in str(error) else f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        # A shell stops its script only if the command dies of the signal.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.kill(os.getpid(), signal.SIGINT)
    return 0
