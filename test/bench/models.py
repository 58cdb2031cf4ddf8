"""Counts what each shared model does per call, before and after Prerun, and times it."""

import argparse
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Mapping

from support import safetensors
from support.compare import differences, seeded_inputs
from support.constants import CONSTANT_OPS, GLOBAL_LOADS, Constants
from support.generic_form import Argument, Module, Op, arguments_of, quote, results_of
from support.generic_form import set_arguments, unquote
from support.models import RUN_TIME_ARGUMENTS, model_names, model_without_values, seed_model
from support.oracle import Call, run_calls, supported_type
from support.tensors import Tensor
from support.tools import prerun_opt
from support.weight_work import weight_only_ops

# Their weights take 7 and 27 GB, so they are neither given values nor run.
TOO_LARGE = "deepseek_r1_1p5b_tosa", "llama2_7b_linalg"
_NOT_WORK = {*CONSTANT_OPS, *GLOBAL_LOADS, "tosa.const_shape", "tensor.empty", "func.return"}


def count_ops(function: Op) -> int:
    return sum(op.name not in _NOT_WORK for op in function.blocks[0].ops)


def bytes_read(module: Module, function: Op) -> int:
    """Of the weights that the per-call path reads: a splat is nothing, and a slice its range."""
    users = defaultdict(list)
    for op in function.walk():
        for operand in op.operands if op.name != "func.call" else ():
            users[operand].append(op)
    weights = {arg.name: (arg.name, arg.type) for arg in arguments_of(function) if arg.parameter}
    constants = Constants(module)
    for op in function.walk():
        if op.name in GLOBAL_LOADS:
            weights[op.result_name] = op.properties["global"], op.result_types[0]
        elif op.name in CONSTANT_OPS and (data := constants.value(op)) and any(data.bits.strides):
            weights[op.result_name] = op.properties[CONSTANT_OPS[op.name]], op.result_types[0]
    sizes = {}
    for value, (key, type) in weights.items():
        is_sliced = all(op.name == "tensor.extract_slice" for op in users[value])
        parts = [op.result_types[0] for op in users[value]] if is_sliced else [type]
        sizes[key] = sum(supported_type(part).size for part in parts)
    return sum(sizes.values())


def pass_weights_as_arguments(module: Module, function: Op) -> None:
    """Stock passes cannot lower an extern global, and compile a large constant slowly."""
    arguments = arguments_of(function)
    body = function.blocks[0]
    loads = [op for op in body.ops if op.name == "ml_program.global_load_const"]
    body.ops = [op for op in body.ops if op not in loads]
    for op in loads:
        name = quote(unquote(op.properties["global"]))
        arguments.append(Argument(op.result_name, op.result_types[0], {"prerun.param": name}))
    for argument in arguments:
        argument.attributes["bufferization.writable"] = "false"
    set_arguments(function, arguments)


def timed_call(name: str, function: Op, values: list[str]) -> str:
    types = ", ".join(argument.type for argument in arguments_of(function))
    results = results_of(function)
    return f"""
      %{name}_start = func.call @clock() : () -> i64
      %{name}:{len(results)} = func.call @{name}({", ".join(values)})
          : ({types}) -> ({", ".join(results)})
      %{name}_end = func.call @clock() : () -> i64
      %{name}_took = arith.subi %{name}_end, %{name}_start : i64
      %{name}_least = arith.minsi %{name}_took, %{name}_so_far : i64"""


def race_of(before: Op, after: Op, pre_run: str | None, seconds: float) -> str:
    """A function that calls the two in turn, and gives the least time and last results of each."""
    shared: dict[str, tuple[str, str]] = {}
    values: dict[str, list[str]] = {"before": [], "after": []}
    for name, function in ("before", before), ("after", after):
        inputs = iter(range(len(arguments_of(function))))
        for argument in arguments_of(function):
            mark = f"prerun.param = {quote(argument.parameter)}, " if argument.parameter else ""
            head = f"{argument.type} {{{mark}bufferization.writable = false}}"
            key = mark or f"input {next(inputs)}"
            values[name].append(shared.setdefault(key, (f"%a{len(shared)}", head))[0])
    weights = [(v, a.type) for v, a in zip(values["after"], arguments_of(after)) if a.parameter]
    operands, operand_types = (", ".join(column) for column in zip(*weights))
    types = ", ".join(["i64", "i64", *results_of(before), *results_of(after)])
    outputs = ["%before_least", "%after_least"]
    outputs += [f"%{name}#{n}" for name in values for n in range(len(results_of(before)))]
    return f"""func.func private @clock() -> i64
    func.func @race({", ".join(f"{value}: {head}" for value, head in shared.values())})
        -> ({types}) {{
      {f"func.call @{pre_run}({operands}) : ({operand_types}) -> ()" if pre_run else ""}
      %never = arith.constant {2**62} : i64
      %budget = arith.constant {int(seconds * 1e6)} : i64
      %start = func.call @clock() : () -> i64
      %r:{len(outputs)} = scf.while (%before_so_far = %never, %after_so_far = %never)
          : (i64, i64) -> ({types}) {{
        {timed_call("before", before, values["before"])}
        {timed_call("after", after, values["after"])}
        %spent = arith.subi %after_end, %start : i64
        %again = arith.cmpi slt, %spent, %budget : i64
        scf.condition(%again) {", ".join(outputs)} : {types}
      }} do {{
      ^bb0({", ".join(f"%o{n}: {type}" for n, type in enumerate(types.split(", ")))}):
        scf.yield %o0, %o1 : i64, i64
      }}
      return {", ".join(f"%r#{n}" for n in range(len(outputs)))} : {types}
    }}"""


def what_it_adds(after: Module, before: Module) -> list[str]:
    """The functions and hoisted globals of `after`, under names that `before` leaves free."""
    taken = before.functions
    for op in after.root.walk():
        for key in ("sym_name", "callee") if op.name.startswith("func.") else ():
            if (name := unquote(op.properties.get(key, ""))) in taken:
                op.properties[key] = "@" * (key == "callee") + quote(f"after.{name}")
    hoisted = [op for name, op in after.globals.items() if "_pre_run." in name]
    return [after.resolve("\n".join(op.lines())) for op in [*hoisted, *after.functions.values()]]


def time_calls(
    before: Module,
    after: Module,
    entry: str,
    weights: Mapping[str, Tensor],
    options: argparse.Namespace,
) -> tuple[float, float]:
    """CPU milliseconds a call. The answers must agree."""
    first, second = before.functions[entry], after.functions[entry]
    inputs = seeded_inputs(first)
    for name, module, function in ("before", before, first), ("after", after, second):
        pass_weights_as_arguments(module, function)
        function.properties["sym_name"] = quote(name)
    pre_run = f"{entry}_pre_run" if f"{entry}_pre_run" in after.functions else None
    additions = what_it_adds(after, before)
    race = Module.parse(before.text([*additions, race_of(first, second, pre_run, options.seconds)]))
    ((old, new, *results),) = run_calls(
        race, [Call("race", inputs)], weights, as_deployed=True, optimisation=options.O
    )
    half = len(results) // 2
    faults = differences(results[:half], results[half:], tolerance=1e-4)
    assert not faults, faults
    return int(old.numbers) / 1e3, int(new.numbers) / 1e3


def size_text(size: int) -> str:
    return f"{size / 2**20:,.2f}"


def measure(
    name: str, folds: bool, options: argparse.Namespace, folder: Path
) -> tuple[list[str], Counter[str]]:
    """A row of the table, and the weight-only ops that are not fills, views or broadcasts."""
    model = None if name in TOO_LARGE else seed_model(name, "argument", folder)
    before = Module.read(model.path) if model else model_without_values(name, "argument")
    ((entry, function),) = before.public_functions.items()
    exported = folder / "exported.safetensors"
    files = f"=parameters={model.parameters} export={exported}" if model and folds else ""
    after = Module.parse(prerun_opt(before.text(), f"--prerun{files}"))

    work = [weight_only_ops(module, [entry]) for module in (before, after)]
    row = [f"`{name}`", "folded" if folds else "hoisted"]
    row.append(f"{count_ops(function):,} → {count_ops(after.functions[entry]):,}")
    row.append(" → ".join(f"{len(each['other']) + len(each['in_body']):,}" for each in work))
    row.append(" → ".join(size_text(bytes_read(m, m.functions[entry])) for m in (before, after)))
    if model and model.parameters and options.seconds:
        weights = safetensors.read(model.parameters) | (safetensors.read(exported) if folds else {})
        old, new = time_calls(before, after, entry, weights, options)
        digits = 0 if new >= 100 else 1 if new >= 10 else 3
        row += [f"{old:,.{digits}f} → {new:,.{digits}f}", f"{old / new:.2f}"]
    else:
        row += ["-", "-"]
    return row, Counter(f"`{op.name}`" for op in work[1]["other"] + work[1]["in_body"])


def run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="models", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="MODEL", help="by default, all")
    parser.add_argument(
        "--seconds",
        type=float,
        default=1,
        help="CPU time after which to start no more calls; 0 only counts",
    )
    parser.add_argument("-O", type=int, choices=range(4), default=0, help="mlir-runner's level")
    options = parser.parse_args(arguments)
    if not model_names():
        print("There are no models; PRERUN_SHARED names the folder that holds models/.")
        return
    if unknown := set(options.names) - set(model_names()):
        parser.error(f"no model {', '.join(unknown)}; choose from {', '.join(model_names())}")

    print("| Model | Weights | Ops | Weight-only ops | MiB read | ms a call | Speed-up |")
    print("|---|---|--:|--:|--:|--:|--:|")
    kept = []
    for name in options.names or model_names():
        for folds in [True] * (name not in TOO_LARGE) + [False] * (name in RUN_TIME_ARGUMENTS):
            with tempfile.TemporaryDirectory() as folder:
                row, left = measure(name, folds, options, Path(folder))
            print(f"| {' | '.join(row)} |", flush=True)
            kept += [f"- {row[0]}, {row[1]}: {count} × {op}" for op, count in left.items()]
    print("\nWeight-only ops left, other than fills, views and broadcasts:\n")
    print("\n".join(kept) or "None.")
