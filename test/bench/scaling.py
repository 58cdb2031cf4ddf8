"""Times `prerun` on long chains, beside `--canonicalize`, where all folds or nothing does; and on
modules whose cost could grow faster than their size, at two sizes."""

import argparse

from bench.growth import print_growth
from bench.pass_times import pass_milliseconds
from support.models import model_names, model_path
from support.tools import prerun_opt

_VECTOR = "tensor<4xf32>"
# Per dialect: a sum, a maximum (which absorb cannot merge), and what follows either name.
_LINKS = {
    "arith": ("arith.addf", "arith.maximumf", f"{{}}, %w : {_VECTOR}"),
    "TOSA": ("tosa.add", "tosa.maximum", f"{{}}, %w : ({_VECTOR}, {_VECTOR}) -> {_VECTOR}"),
    "linalg": (
        "linalg.add",
        "linalg.max",
        f"ins({{}}, %w : {_VECTOR}, {_VECTOR}) outs(%w : {_VECTOR}) -> {_VECTOR}",
    ),
}


def _chain(link: str, first: str, ops: int) -> str:
    names = [first, *(f"%v{n}" for n in range(ops))]
    body = "\n".join(f"{to} = {link.format(at)}" for at, to in zip(names, names[1:]))
    return f"""func.func @main(%x: {_VECTOR}) -> {_VECTOR} {{
      %w = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : {_VECTOR}
      {body}
      return {names[-1]} : {_VECTOR}
    }}"""


def _fastest(module: str, runs: int) -> tuple[float, float]:
    passes = ("--prerun", "prerun"), ("--canonicalize", "Canonicalizer")
    ours, stock = (
        min(pass_milliseconds(module, flag)[name] for _ in range(runs)) for flag, name in passes
    )
    return ours, stock


def run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("./dev bench scaling", description=__doc__)
    parser.add_argument("--ops", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    parser.add_argument("--only", choices=["chains", "growth"])
    options = parser.parse_args(arguments)
    if options.only != "chains":
        print_growth(options.runs)
    if options.only == "growth":
        return

    print("| Module | Ops | `prerun`, ms | `--canonicalize`, ms |\n|---|--:|--:|--:|")
    for first, outcome in ("%w", "all folds"), ("%x", "nothing folds"):
        for dialect, (total, maximum, form) in _LINKS.items():
            link = f"{total if first == '%w' else maximum} {form}"
            for ops in options.ops:
                runs = options.runs if ops <= 100_000 else 1
                ours, stock = _fastest(_chain(link, first, ops), runs)
                print(f"| {dialect}, {outcome} | {ops:,} | {ours:.0f} | {stock:.0f} |", flush=True)

    folded = [prerun_opt(model_path(name).read_text(), "--prerun") for name in model_names()]
    if folded:
        ours, stock = map(sum, zip(*(_fastest(module, options.runs) for module in folded)))
        print(f"| {len(folded)} real models, already folded | | {ours:.0f} | {stock:.0f} |")
