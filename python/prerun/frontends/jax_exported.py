"""The signature of a `jax.export.Exported` whose weights are arguments.

The weights leave it, and the prepared ones come first, as a dict:

    exported.call(weights, x)  ==  result.module.call(result.parameters, x)

Where weights come only at run time, that dict is `result.prepare(weights)`.
"""

import dataclasses
from collections.abc import Callable, Collection, Sequence
from typing import Any

import jax
from jaxlib.mlir import ir, passmanager

from .._arrays import numpy_type
from .._errors import Error

_PER_ARGUMENT = "_in_named_shardings", "in_shardings_hlo"
_PER_RESULT = "_out_named_shardings", "out_shardings_hlo"
# On an argument of @main, while Prerun has the module: its flat position in the Exported.
_POSITION = "prerun_python.position"
_NAME, _CONSTANT, _PREPARED = "prerun.param", "prerun.const", "prerun.prepared"


def _num_leading(exported: Any) -> int:
    """Before its arguments, @main takes the platform's index, and a token for each effect."""
    return (len(exported.platforms) > 1) + len(exported.ordered_effects)


def _positions(exported: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The arguments and keywords, with its flat position for each array."""
    return jax.tree.unflatten(exported.in_tree, range(len(exported.in_avals)))


def _marks(function: Any) -> list[dict[str, Any]]:
    """The attributes of each argument."""
    if "arg_attrs" not in function.attributes:
        return [{} for _ in function.type.inputs]
    dictionaries = map(ir.DictAttr, function.attributes["arg_attrs"])
    return [{own[i].name: own[i].attr for i in range(len(own))} for own in dictionaries]


def _set_marks(function: Any, marks: Sequence[dict[str, Any]], without: Collection[str]) -> None:
    kept = [{name: own[name] for name in own if name not in without} for own in marks]
    function.attributes["arg_attrs"] = ir.ArrayAttr.get([ir.DictAttr.get(own) for own in kept])


def _function(module: Any, name: str = "main") -> Any:
    return ir.SymbolTable(module.operation)[name]


def _pre_run(module: Any) -> Any:
    """The function that hoisting made from @main, or None."""
    return next((op for op in module.body if "prerun.runs_once" in op.attributes), None)


def mark_positions(exported: Any, module: Any) -> None:
    """Lets the arguments be told apart once Prerun has moved some of them."""
    if earlier := _pre_run(module):
        earlier.operation.erase()
    with module.context:
        marks = _marks(_function(module))
        for own, position in zip(marks[_num_leading(exported) :], exported.module_kept_var_idx):
            own[_POSITION] = ir.IntegerAttr.get(ir.IntegerType.get_signless(32), position)
        _set_marks(_function(module), marks, [_NAME, _PREPARED])


def _key(marks: dict[str, Any]) -> str | None:
    """Where the dict of prepared weights has an argument. None for an input."""
    if _POSITION in marks:
        is_weight = marks.keys() & {_NAME, _CONSTANT, _PREPARED}
        return f"weight#{marks[_POSITION].value}" if is_weight else None
    if _PREPARED in marks:
        return f"prepared#{marks[_PREPARED].value}"
    return marks[_NAME].value if _NAME in marks else None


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


def _export_pre_run(exported: Any, module: Any, serialize: Callable[[Any], bytes]) -> Any:
    """An Exported from the arguments of the hoisted function to the values that it computes."""
    with module.context, ir.Location.unknown():
        copy = ir.Module.create()
        for name in module.operation.attributes:
            copy.operation.attributes[name] = module.operation.attributes[name]
        # No work on a sharded value is hoisted, so the function runs wherever its arguments lie.
        if "mhlo.num_partitions" in copy.operation.attributes:
            del copy.operation.attributes["mhlo.num_partitions"]
        for op in module.body:
            if op.operation != _function(module).operation and op.operation.name != "sdy.mesh":
                op.operation.clone(ir.InsertionPoint(copy.body))
        function = _pre_run(copy)
        function.attributes["sym_name"] = ir.StringAttr.get("main")
        block = function.regions[0].blocks[0]
        # A weight that needs no work comes last, and need not be copied.
        end = block.operations[len(block.operations) - 1]
        results = [value for value in end.operands if value not in list(block.arguments)]
        ir.Operation.create("func.return", operands=results, ip=ir.InsertionPoint(end))
        end.operation.erase()
        marks, types = _marks(function), list(block.arguments.types)
        avals = [
            exported.in_avals[own[_POSITION].value] if _POSITION in own else _aval(shaped)
            for own, shaped in zip(marks, types)
        ]
        order = list(range(len(types)))
        if len(exported.platforms) > 1:
            index = ir.RankedTensorType.get([], ir.IntegerType.get_signless(32))
            types.append(block.add_argument(index, function.location).type)
            marks, order = [*marks, {}], [len(order), *order]
        signature = ir.FunctionType.get(types, [value.type for value in results])
        function.attributes["function_type"] = ir.TypeAttr.get(signature)
        _set_marks(function, marks, [_POSITION, "sdy.sharding", "mhlo.sharding"])
        _reorder_arguments(function, order)
        passmanager.PassManager.parse("builtin.module(symbol-dce)").run(copy.operation)
    fields = {field: (None,) * len(avals) for field in _PER_ARGUMENT}
    fields |= {field: (None,) * len(results) for field in _PER_RESULT}
    return dataclasses.replace(
        exported,
        fun_name=f"{exported.fun_name}_pre_run",
        in_tree=jax.tree.structure((tuple(range(len(avals))), {})),
        in_avals=tuple(avals),
        out_tree=jax.tree.structure(list(range(len(results)))),
        out_avals=tuple(_aval(value.type) for value in results),
        nr_devices=1,
        ordered_effects=(),
        unordered_effects=(),
        mlir_module_serialized=serialize(copy),
        module_kept_var_idx=tuple(range(len(avals))),
        _get_vjp=None,
        **{field: value for field, value in fields.items() if hasattr(exported, field)},
    )


def _release(array: Any) -> Any:
    """JAX ties a result to its device, and a call on several would refuse one that lies on one."""
    is_tied = not isinstance(array, jax.core.Tracer) and len(array.devices()) == 1
    return jax.device_get(array) if is_tied else array


def make_prepare(exported: Any, module: Any, serialize: Callable[[Any], bytes]) -> Any:
    """None unless some weights come at run time. The function takes the exported parameters, and
    then the arguments of the Exported that hold such weights."""
    pre_run = _pre_run(module)
    wanted, read = _marks(_function(module)), _marks(pre_run) if pre_run else []
    late = {own[_POSITION].value for own in wanted if _POSITION in own and _key(own)}
    late |= {own[_POSITION].value for own in read if _POSITION in own}
    if not late and not pre_run:
        return None
    compute = jax.jit(_export_pre_run(exported, module, serialize).call) if pre_run else None
    sources = [own[_POSITION].value if _POSITION in own else own[_NAME].value for own in read]
    keys = [key for key in map(_key, wanted) if key]
    arguments, keywords = _positions(exported)
    trees = [tree for tree in (*arguments, *keywords.values()) if late & {*jax.tree.leaves(tree)}]

    def prepare(parameters: Any, *weights: Any) -> dict[str, Any]:
        if len(weights) != len(trees):
            raise TypeError(f"prepare() takes {len(trees)} trees of weights, not {len(weights)}")
        positions, structure = jax.tree.flatten(tuple(trees))
        given = dict(zip(positions, structure.flatten_up_to(weights)))
        known = parameters | given
        values = compute(*[known[source] for source in sources]) if compute else []
        if exported.nr_devices > 1:
            values = [*map(_release, values)]
        known |= {f"weight#{position}": weight for position, weight in given.items()}
        known |= {f"prepared#{index}": value for index, value in enumerate(values)}
        return {key: known[key] for key in keys}

    return prepare


def take_prepared_weights(exported: Any, module: Any, has_names: bool) -> Any:
    """Changes the module to match. Its signature stays if the run had no weights to name, to
    export or to hoist from."""
    leading, count = _num_leading(exported), len(exported.in_avals)
    main, pre_run = _function(module), _pre_run(module)
    marks = _marks(main)
    with module.context:
        for function in [main, pre_run] if pre_run else [main]:
            _set_marks(function, _marks(function), [_POSITION, _CONSTANT])
    keys = {i: key for i, own in enumerate(marks) if (key := _key(own))}
    if not has_names and all(_POSITION in own and _CONSTANT not in own for own in marks[leading:]):
        if len(marks) == leading + len(exported.module_kept_var_idx):
            return exported

    # The prepared weights get the positions from `count` on.
    inputs = {marks[i][_POSITION].value: i for i in range(leading, len(marks)) if i not in keys}
    weights = set(exported.module_kept_var_idx) - set(inputs)
    places = inputs | {count + i: i for i in keys}

    def origin_of(position: int) -> int | None:
        """The position that an argument had in `exported`. None for a new one."""
        if position < count:
            return position
        own = marks[position - count]
        return own[_POSITION].value if _POSITION in own else None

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
    prepared = {name: count + i for i, name in keys.items()}
    positions, in_tree = jax.tree.flatten(((prepared, *remaining[0]), remaining[1]))
    origins = [*map(origin_of, positions)]
    avals = [
        _aval(main.type.inputs[places[position]]) if origin is None else exported.in_avals[origin]
        for position, origin in zip(positions, origins)
    ]
    with module.context:
        _reorder_arguments(main, [*range(leading), *(places[i] for i in positions if i in places)])
    per_argument = {
        field: tuple(None if origin is None else old[origin] for origin in origins)
        for field in _PER_ARGUMENT
        if (old := getattr(exported, field, None)) is not None
    }
    kept = tuple(index for index, position in enumerate(positions) if position in places)
    return dataclasses.replace(
        exported, in_tree=in_tree, in_avals=tuple(avals), module_kept_var_idx=kept, **per_argument
    )
