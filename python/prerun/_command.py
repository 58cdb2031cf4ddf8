"""The command `prerun`."""

import argparse
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

import prerun

from ._optimize import optimize_files
from ._options import known_options


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("prerun", description=prerun.__doc__, allow_abbrev=False)
    parser.add_argument("model", help="MLIR as text or bytecode, or - for standard input")
    parser.add_argument(
        "-o", "--output", default="-", metavar="FILE", help="Standard output by default"
    )
    parser.add_argument("--version", action="version", version=f"prerun {prerun.__version__}")
    for name, (description, is_flag) in known_options().items():
        text = description.replace("%", "%%")
        if is_flag:
            parser.add_argument(f"--{name}", action="store_const", const="true", help=text)
        else:
            parser.add_argument(f"--{name}", action="append", metavar="VALUE", help=text)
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
