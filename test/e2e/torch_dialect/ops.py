# Folds aten ops on seeded constants of each type, and compares with eager PyTorch. An op may stay,
# but not on ordinary f32 numbers unless it is listed here.
#
#   ops.py [SEED [NAME_PATTERN]]
#
# RUN: %python %s

import math
import os
import re
import sys
from collections import Counter, defaultdict

import torch
from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect

import prerun

sys.path.insert(0, os.path.join(os.path.dirname(__file__), "Inputs"))
from aten_cases import CASES, TYPES  # noqa: E402

MAY_STAY = """as_strided copysign cumprod div.Tensor_mode div.Scalar_mode floor_divide fmax fmin
    fmod hardshrink hardswish isfinite log_sigmoid logaddexp logsumexp signbit softshrink t_copy
    unbind _weight_norm_interface upsample_bilinear2d upsample_nearest2d xlogy""".split()
NAMES = dict(zip(TYPES, "f32 f64 f16 bf16 si8 ui8 si32 si64 i1".split()))
NAMES[torch.int16] = "si16"
NUMBERS = dict(zip(TYPES, (6, 7, 5, 15, 1, 0, 3, 4, 11)))
SCALAR_KINDS = {bool: "bool", int: "int", float: "float"}


def make_tensor(shape, dtype, kind):
    """`plain` numbers are small and not zero, `wide` ones are finite, and `edge` ones anything."""
    count = math.prod(shape)
    if dtype == torch.bool:
        return torch.rand(shape) < 0.5
    if dtype.is_floating_point:
        values, limits = torch.randn(count, dtype=torch.float64) * 2, torch.finfo(dtype)
        special = [0.0, -0.0, 0.5, 1.5, -2.5, 1, -1, 0.3, 3, 1e-4, -1e-7, 30, -30, 100, -100, 6e4]
        if kind == "edge":
            special[-7:] = [math.inf, -math.inf, math.nan, limits.max, limits.min, limits.tiny / 2]
    else:
        limits = torch.iinfo(dtype)
        values = torch.randint(1, 7, (count,))
        values *= 1 if dtype == torch.uint8 else torch.randint(0, 2, (count,)) * 2 - 1
        special = [limits.max, limits.min + 1, limits.max // 2 + 2, 100, 1, 2]
        # PyTorch itself traps on the least integer divided by -1.
        values[values == -1] = -7
        special += [0, -3 if limits.min else 255, limits.min] * (kind == "edge")
    if kind != "plain":
        chosen = torch.tensor(special, dtype=values.dtype)[torch.randperm(len(special))][:count]
        values[torch.randperm(count)[: len(chosen)]] = chosen
    return values.to(dtype).reshape(shape)


def type_of(value):
    if not isinstance(value, torch.Tensor):
        return f"!torch.{SCALAR_KINDS[type(value)]}"
    return f"!torch.vtensor<[{','.join(map(str, value.shape))}],{NAMES[value.dtype]}>"


class Function:
    """The text of a function that calls one op on constants."""

    def __init__(self, name, arguments, results, is_list):
        self.lines = []
        operands = [self.constant(argument) for argument in arguments]
        types = ", ".join(map(type_of, results))
        if is_list:
            operands = [self.emit(name, operands, "!torch.list<vtensor>")]
        value, _ = self.emit("prim.ListUnpack" if is_list else name, operands, types, len(results))
        returned = ", ".join(f"{value}#{i}" for i in range(len(results)))
        self.text = f"() -> ({types}) {{\n{''.join(self.lines)}return {returned} : {types}\n}}\n"

    def emit(self, name, operands, result, count=1, value=None):
        values, types = (", ".join(operand[i] for operand in operands) for i in range(2))
        own, attributes = f"%{len(self.lines)}", f"{{value = {value}}}" if value else ""
        self.lines.append(
            f'{own}:{count} = "torch.{name}"({values}) {attributes} : ({types}) -> ({result})\n'
        )
        return own, result

    def constant(self, x):
        x = NUMBERS[x] if isinstance(x, torch.dtype) else 0 if x is torch.contiguous_format else x
        if x is None or isinstance(x, str):
            kind = "none" if x is None else "str"
            return self.emit(f"constant.{kind}", [], f"!torch.{kind}", value=x and f'"{x}"')
        if isinstance(x, list):
            kind = "vtensor" if x and isinstance(x[-1], torch.Tensor) else "int"
            kind = "optional<vtensor>" if any(item is None for item in x) else kind
            items = [self.constant(item) for item in x]
            return self.emit("prim.ListConstruct", items, f"!torch.list<{kind}>")
        if not isinstance(x, torch.Tensor):
            bits = torch.tensor(x, dtype=torch.float64).view(torch.uint64).item()
            text = {bool: str(x).lower(), int: f"{x} : i64", float: f"0x{bits:016X} : f64"}[type(x)]
            return self.emit(f"constant.{SCALAR_KINDS[type(x)]}", [], type_of(x), value=text)
        data = f'"0x{x.flatten().view(torch.uint8).numpy().tobytes().hex()}"'
        data = str(x.tolist()).lower() if x.dtype == torch.bool else data
        shape = "".join(f"{extent}x" for extent in x.shape)
        text = f"dense<{data}> : tensor<{shape}{NAMES[x.dtype]}>"
        return self.emit("vtensor.literal", [], type_of(x), value=text)


def parse_float(text, dtype):
    if not text.startswith("0x"):
        return torch.tensor(float(text), dtype=dtype)
    return torch.frombuffer(bytearray.fromhex(text[2:])[::-1], dtype=dtype)[0]


def read(value, like):
    """None if the value is not a constant."""
    op = value.owner
    if not op.name.startswith(("torch.vtensor.literal", "torch.constant.")):
        return None
    held = op.attributes["value"]
    if not isinstance(like, torch.Tensor):
        return held.value
    # The bindings cannot read a resource, nor bf16.
    carrier = ir.Module.create(op.location)
    carrier.operation.attributes["test.value"] = held
    text = carrier.operation.get_asm()
    if like.dtype != torch.bool and (found := re.search(r'"0x(\w+)"', text)):
        data = bytearray.fromhex(found[1])[-like.nbytes :]
        return torch.frombuffer(data, dtype=like.dtype).reshape(like.shape)
    if like.is_floating_point():
        items = re.findall(r"[-+.\w]+", re.search("dense<(.*?)>", text)[1])
        values = torch.stack([parse_float(item, like.dtype) for item in items])
    else:
        values = torch.tensor([held[i] for i in range(like.numel())]).to(like.dtype)
    return values.expand(like.numel()).reshape(like.shape)


def difference(actual, expected, is_exact, arguments, any_zero):
    """A description of the first wrong element, or None."""
    if not isinstance(expected, torch.Tensor):
        return None if repr(actual) == repr(expected) else f"{actual}, not {expected}"
    agrees = actual == expected
    if expected.is_floating_point():
        agrees &= (actual.signbit() == expected.signbit()) | (not is_exact or any_zero)
        agrees |= actual.isnan() & expected.isnan()
        limits, a, b = torch.finfo(expected.dtype), actual.double(), expected.double()
        if not is_exact:
            # A sum's error follows its terms, and so the largest result.
            tensors = [x for x in arguments if isinstance(x, torch.Tensor)]
            is_elementwise = all(x.dim() and x.shape == b.shape for x in tensors) or b.shape == (
                24,
                24,
            )
            scale = b.abs() + 1 if is_elementwise else b.nan_to_num(0, 0, 0).abs().max() + 1
            if not is_elementwise and limits.bits > 16 and tensors:
                scale += tensors[0].double().nan_to_num(0, 0, 0).abs().max()
            ulps = 1 if limits.bits == 16 else 32
            agrees |= b.isfinite() & ((a - b).abs() <= ulps * limits.eps * scale)
    if agrees.all():
        return None
    at = int((~agrees).flatten().nonzero()[0])
    first = arguments[0] if isinstance(arguments[0], torch.Tensor) else torch.empty(0)
    given = f" of {first.flatten()[at].item():g}" if first.shape == expected.shape else ""
    return f"{actual.flatten()[at].item()!r}, not {expected.flatten()[at].item()!r}{given}"


def check(name, is_exact, calls, context):
    """Returns the number of calls that folded, that stayed, and that are wrong."""
    name = name if name.startswith("prims.") else f"aten.{name}"
    space, packet, overload = (name + ".default").split(".")[:3]
    op = getattr(getattr(getattr(torch.ops, space), packet), overload)
    may_stay = packet in MAY_STAY or f"{packet}.{overload}" in MAY_STAY
    # The greater of two zeros may be either.
    any_zero = re.search("max|min|clamp", packet) is not None
    made, texts = [], []
    for number, call in enumerate(calls):
        for dtype in TYPES:
            for kind in ("plain", "wide", "edge")[: 1 if dtype == torch.bool else 3]:
                given = call(lambda *shape, dtype=dtype: make_tensor(shape, dtype, kind))
                if given is None:
                    continue
                schema = op._schema.arguments
                try:
                    expected = op(**{formal.name: x for formal, x in zip(schema, given)})
                except (RuntimeError, TypeError, NotImplementedError):
                    continue
                if name == "aten.item" and dtype == torch.bool:
                    continue
                results = expected if isinstance(expected, (list, tuple)) else [expected]
                arguments = given + [formal.default_value for formal in schema[len(given) :]]
                text = Function(name, arguments, results, isinstance(expected, list)).text
                texts.append(f"func.func @f{len(made)}{text}")
                made.append((number, dtype, kind, given, results))
    module = prerun.optimize(ir.Module.parse("".join(texts), context), max_growth="inf").module
    counts, faults = Counter(), defaultdict(list)
    for function, (number, dtype, kind, given, results) in zip(module.body.operations, made):
        returned = list(function.body.blocks[0].operations)[-1].operands
        actual = [read(value, like) for value, like in zip(returned, results)]
        if any(value is None for value in actual):
            counts["stayed"] += 1
            if (number, dtype, kind) == (0, torch.float32, "plain") and not may_stay:
                faults[number].append("stays in f32")
            continue
        counts["folded"] += 1
        for value, expected in zip(actual, results):
            if wrong := difference(value, expected, is_exact, given, any_zero):
                faults[number].append(f"{NAMES[dtype]} {kind}: {wrong}")
                break
    for number, found in faults.items():
        print(f"{name}, call {number}: {'; '.join(found)}", flush=True)
        counts["wrong"] += len(found)
    return counts


def main():
    seed, pattern = sys.argv[1:] + ["0", ""][len(sys.argv) - 1 :]
    torch.set_num_threads(1)
    context, counts = ir.Context(), Counter()
    torch_dialect.register_dialect(context)
    for name, is_exact, calls in CASES:
        if re.match(pattern, name):
            torch.manual_seed(int(seed))
            counts += check(name, is_exact, calls, context)
    print(dict(counts))
    assert counts["folded"] and not counts["wrong"]


if __name__ == "__main__":
    main()
