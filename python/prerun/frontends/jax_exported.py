"""The signature of a `jax.export.Exported` whose weights are arguments.

The weights leave it, and the prepared ones come first, as a dict:

    exported.call(weights, x)  ==  result.module.call(result.parameters, x)
"""

import dataclasses
from collections.abc import Collection, Sequence
from typing import Any

import jax
from jaxlib.mlir import ir

from .._arrays import numpy_type
from .._errors import Error

_PER_ARGUMENT = "_in_named_shardings", "in_shardings_hlo"


def _num_leading(exported: Any) -> int:
    """Before its arguments, @main takes the platform's index, and a token for each effect."""
    return (len(exported.platforms) > 1) + len(exported.ordered_effects)


def _positions(exported: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The arguments and keywords, with its flat position for each array."""
    return jax.tree.unflatten(exported.in_tree, range(len(exported.in_avals)))


def name_arguments(exported: Any, known: Collection[str]) -> list[str | None]:
    """An array's name is its path in its argument. The weights are the argument that has the most
    `known` names, or else the first. If it is one array, it takes the only known name."""
    arguments, keywords = _positions(exported)
    candidates = [
        {
            position: jax.tree_util.keystr(path, simple=True, separator=".")
            for path, position in jax.tree.leaves_with_path(argument)
        }
        for argument in (*arguments, *keywords.values())
    ]
    names = max([*candidates, {}], key=lambda own: sum(name in known for name in own.values()))
    if "" in names.values():
        if len(known) != 1:
            raise Error("the weights are no tree among the arguments: give param_names=")
        names = dict.fromkeys(names, *known)
    return [*[None] * _num_leading(exported), *map(names.get, exported.module_kept_var_idx)]


def _aval(shaped: Any) -> Any:
    """MLIR's f8E4M3FN is float8_e4m3fn, and so on."""
    name = str(shaped.element_type)
    name = {"i1": "bool", "complex<f32>": "complex64", "complex<f64>": "complex128"}.get(name, name)
    for short, long in ("bf", "bfloat"), ("ui", "uint"), ("i", "int"), ("f", "float"):
        if name.startswith(short):
            name = long + name.removeprefix(short).replace("E", "_e").lower()
            break
    return jax.core.ShapedArray(tuple(shaped.shape), numpy_type(name))


def _reorder_arguments(function: Any, order: Sequence[int]) -> None:
    block, attributes = function.regions[0].blocks[0], function.attributes
    for old in [block.arguments[index] for index in order]:
        old.replace_all_uses_with(block.add_argument(old.type, old.location))
    for _ in order:
        block.erase_argument(0)
    if "arg_attrs" in attributes:
        attributes["arg_attrs"] = ir.ArrayAttr.get([attributes["arg_attrs"][i] for i in order])
    signature = ir.FunctionType.get(list(block.arguments.types), function.type.results)
    attributes["function_type"] = ir.TypeAttr.get(signature)


def take_prepared_weights(exported: Any, module: Any, names: Sequence[str | None]) -> Any:
    """`names` has one entry for each argument that @main had. Changes the module to match."""
    leading, count = _num_leading(exported), len(exported.in_avals)
    weights = {i for i, name in zip(exported.module_kept_var_idx, names[leading:]) if name}
    inputs = [i for i in exported.module_kept_var_idx if i not in weights]

    # The prepared weights get the positions from `count` on.
    main = ir.SymbolTable(module.operation)["main"]
    marks = main.attributes["arg_attrs"] if "arg_attrs" in main.attributes else []
    marked = {i: own["prerun.param"].value for i, own in enumerate(marks) if "prerun.param" in own}
    others = [i for i in range(len(main.type.inputs)) if i not in marked]
    if len(others) != leading + len(inputs):
        raise Error("the optimised @main no longer takes the inputs of the Exported")
    places = dict(zip(inputs, others[leading:])) | {count + i: i for i in marked}

    def is_weights(argument: Any) -> bool:
        leaves = set(jax.tree.leaves(argument))
        return bool(leaves & weights) and leaves.isdisjoint(inputs)

    arguments, keywords = _positions(exported)
    remaining = jax.tree.map(
        lambda position: None if position in weights else position,
        (
            [argument for argument in arguments if not is_weights(argument)],
            {key: argument for key, argument in keywords.items() if not is_weights(argument)},
        ),
    )
    prepared = {name: count + i for i, name in marked.items()}
    positions, in_tree = jax.tree.flatten(((prepared, *remaining[0]), remaining[1]))
    avals = [
        exported.in_avals[i] if i < count else _aval(main.type.inputs[places[i]]) for i in positions
    ]
    with module.context:
        _reorder_arguments(main, others[:leading] + [places[i] for i in positions if i in places])
    per_argument = {
        field: tuple(old[i] if i < count else None for i in positions)
        for field in _PER_ARGUMENT
        if (old := getattr(exported, field, None)) is not None
    }
    kept = tuple(index for index, position in enumerate(positions) if position in places)
    return dataclasses.replace(
        exported, in_tree=in_tree, in_avals=tuple(avals), module_kept_var_idx=kept, **per_argument
    )
