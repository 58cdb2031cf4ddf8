"""Loops, branches, calls, generics with more than arithmetic, and TOSA's shape arithmetic."""

import itertools
from typing import Any, Callable, Iterator, Sequence

from bench.sweep.work import Size, Spell, Work, call, on_each_element, single
from support.builder import Builder, Value, tensor, tosa_shape_type
from support.tensors import Type

TRIPS = 4

# What the calls below call.
CALLEES = """
func.func private @square(%x: f32) -> f32 {
  %y = arith.mulf %x, %x : f32
  func.return %y : f32
}
func.func private @magnitude(%x: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %is_number = arith.cmpf ord, %x, %x : f32
  cf.assert %is_number, "not a number"
  %is_low = arith.cmpf olt, %x, %zero : f32
  cf.cond_br %is_low, ^low, ^done(%x : f32)
^low:
  %y = arith.negf %x : f32
  %case = arith.extui %is_low : i1 to i32
  cf.switch %case : i32, [default: ^done(%x : f32), 1: ^negated]
^negated:
  cf.br ^done(%y : f32)
^done(%z: f32):
  func.return %z : f32
}
"""

# Each gives $r from $x, whose type is $T. A name with a dollar is made unique.
_BOUNDS = "\n".join(f"$c{n} = arith.constant {n} : index" for n in (0, 1, TRIPS))
_STEP = "$m = arith.mulf $a, $x : $T\n$n = arith.addf $m, $x : $T"
_LOOPS = {
    "scf.for": f"""$r = scf.for $i = $c0 to $c{TRIPS} step $c1 iter_args($a = $x) -> $T {{
        {_STEP}
        scf.yield $n : $T }}""",
    "affine.for": f"""$r = affine.for $i = 0 to {TRIPS} iter_args($a = $x) -> $T {{
        {_STEP}
        affine.yield $n : $T }}""",
    "scf.while": f"""$k, $r = scf.while ($j = $c0, $b = $x) : (index, $T) -> (index, $T) {{
        $more = arith.cmpi slt, $j, $c{TRIPS} : index
        scf.condition($more) $j, $b : index, $T
      }} do {{ ^bb0($i: index, $a: $T):
        {_STEP}
        $next = arith.addi $i, $c1 : index
        scf.yield $next, $n : index, $T }}""",
}
_TOSA_LOOP = f"""$zero = "tosa.const"() {{values = dense<0> : tensor<i32>}} : () -> tensor<i32>
    $one = "tosa.const"() {{values = dense<1> : tensor<i32>}} : () -> tensor<i32>
    $end = "tosa.const"() {{values = dense<{TRIPS}> : tensor<i32>}} : () -> tensor<i32>
    $k, $r = "tosa.while_loop"($zero, $x) ({{ ^bb0($j: tensor<i32>, $b: $T):
      $more = tosa.greater $end, $j : (tensor<i32>, tensor<i32>) -> tensor<i1>
      tosa.yield $more : tensor<i1>
    }}, {{ ^bb0($i: tensor<i32>, $a: $T):
      {_STEP}
      $next = tosa.add $i, $one : (tensor<i32>, tensor<i32>) -> tensor<i32>
      tosa.yield $next, $n : tensor<i32>, $T }}) : (tensor<i32>, $T) -> (tensor<i32>, $T)"""
_NEGATE = "$y = arith.negf $x : $T"
_BRANCHES = {
    "scf.execute_region": f"$r = scf.execute_region -> $T {{ {_NEGATE} scf.yield $y : $T }}",
    "scf.index_switch": f"""$r = scf.index_switch $c1 -> $T
        case 1 {{ {_NEGATE} scf.yield $y : $T }} default {{ scf.yield $x : $T }}""",
    "affine.if": f"""$r = affine.if affine_set<(i) : (i - 1 >= 0)>($c1) -> $T
        {{ {_NEGATE} affine.yield $y : $T }} else {{ affine.yield $x : $T }}""",
    "tosa.cond_if": """$yes = "tosa.const"() {values = dense<true> : tensor<i1>} : () -> tensor<i1>
        $r = "tosa.cond_if"($yes, $x) ({ ^bb0($a: $T): $y = arith.negf $a : $T tosa.yield $y : $T },
          { ^bb0($b: $T): tosa.yield $b : $T }) : (tensor<i1>, $T) -> $T""",
}
_MAGNITUDE = f"""$zero = arith.constant 0.0 : $T
    $low = arith.cmpf olt, $x, $zero : $T
    $r = scf.if $low -> $T {{ {_NEGATE} scf.yield $y : $T }} else {{ scf.yield $x : $T }}"""


def _written(text: str) -> Spell:
    def build(b: Builder, type: Type, x: Value) -> Value:
        prefix = f"{b.name()}_"
        lines = f"{_BOUNDS}\n{text}".replace("$T", str(type)).replace("$x", x.name)
        b.emit_all(lines.replace("$", prefix), [])
        return Value(f"{prefix}r", type)

    return single(build)


def horner(p: Any, x: Any) -> Any:
    result = x * x
    for _ in range(TRIPS - 1):
        result += x
        result *= x
    result += x
    return result


def _by_rows(size: Size) -> Iterator[Work]:
    matrix, row = [f"{size.matrix}xf32"], f"tensor<{size.columns}xf32>"
    window = f"[$i, 0] [1, {size.columns}] [1, 1]"
    negate = f"$row = tensor.extract_slice $x{window} : $T to {row}\n$y = arith.negf $row : {row}"
    spellings = {
        "scf.forall over rows": f"""$e = tensor.empty() : $T
            $r = scf.forall ($i) in ({size.rows}) shared_outs($out = $e) -> $T {{
              {negate}
              scf.forall.in_parallel {{
                tensor.parallel_insert_slice $y into $out{window} : {row} into $T }} }}""",
        "scf.for over rows": f"""$e = tensor.empty() : $T
            $rows = arith.constant {size.rows} : index
            $r = scf.for $i = $c0 to $rows step $c1 iter_args($out = $e) -> $T {{
              {negate}
              $n = tensor.insert_slice $y into $out{window} : {row} into $T
              scf.yield $n : $T }}""",
    }
    yield Work(matrix, matrix, {op: _written(t) for op, t in spellings.items()}, [call("negative")])
    maximum = f"""$rows = arith.constant {size.rows} : index
        $low = arith.constant dense<-9.0> : $T
        $r = scf.parallel ($i) = ($c0) to ($rows) step ($c1) init ($low) -> $T {{
          $row = tensor.extract_slice $x{window} : tensor<{size.matrix}xf32> to $T
          scf.reduce($row : $T) {{ ^bb0($a: $T, $b: $T):
            $n = arith.maximumf $a, $b : $T
            scf.reduce.return $n : $T }} }}"""
    spell = {"scf.parallel over rows": _written(maximum)}
    yield Work(matrix, [f"{size.columns}xf32"], spell, [call("amax", 0)])


def looped_body(b: Builder, type: Type, x: Value) -> Value:
    """Computes `horner` for each element."""
    return on_each_element(_written(_LOOPS["scf.for"]))(b, [x], [type])[0]


def strided_output(b: Builder, type: Type, x: Value) -> Value:
    """Writes every other column."""
    maps: list[Any] = [[0, 1], [0, "d1 * 2"]]
    return b.generic([x], b.exactly(type, 0), maps, lambda element, _: element)


def spread(p: Any, x: Any) -> Any:
    result = p.zeros((x.shape[0], 2 * x.shape[1]), dtype=x.dtype)
    result[:, ::2] = x
    return result


def compare_and_select(b: Builder, type: Type, x: Value) -> Value:
    """The maximum of each row."""

    def body(element: Value, best: Value) -> Value:
        flag = tensor("i1").element
        is_more = b.op("arith.cmpf", element, best, to=flag, attributes="predicate = 2")
        return b.op("arith.select", is_more, element, best)

    return b.generic([x], b.exactly(type, -9), [[0, 1], [0]], body, [1])


def _generics(size: Size) -> Iterator[Work]:
    matrix, count = f"{size.matrix}xf32", size.rows * size.columns
    half = f"{size.rows}x{size.columns // 2}xf32"
    yield Work(
        [half], [matrix], {"linalg.generic strided output": single(strided_output)}, [spread]
    )

    for rows in size.rows, 1:
        spellings = {"linalg.generic compare and select": single(compare_and_select)}
        yield Work([f"{rows}x{count // rows}xf32"], [f"{rows}xf32"], spellings, [call("amax", 1)])

    for element, (axis, extent) in itertools.product(
        ["bf16", "f32"], enumerate([size.rows, size.columns])
    ):

        def scale(b: Builder, type: Type, x: Value, s: Value, axis: int = axis) -> Value:
            maps = [[0, 1], [axis], [0, 1]]
            return b.generic([x, s], b.empty(type), maps, lambda u, v, _: b.op("arith.mulf", u, v))

        whole, spellings = f"{size.matrix}x{element}", {"linalg.generic broadcast": single(scale)}
        formulas = [lambda p, x, s, axis=axis: x * (s if axis else s[:, None])]
        yield Work([whole, f"{extent}x{element}"], [whole], spellings, formulas)


def _shape_arithmetic() -> Iterator[Work]:
    """Each op's result is the length of a slice. The peers have Python's integers for this."""
    one = tosa_shape_type(1)

    def sliced(length: Callable[[Builder, Value], Value]) -> Spell:
        return single(lambda b, t, x: b.op("tosa.slice", x, b.tosa_shape([0]), length(b, x), to=t))

    def of(name: str, numbers: Sequence[int]) -> Spell:
        return sliced(lambda b, _: b.op(name, *(b.tosa_shape([n]) for n in numbers), to=one))

    def part(b: Builder, x: Value) -> Value:
        at = b.exactly(tensor("i32", 1), 1, "tosa.const")
        return b.op("tosa.slice_shape", b.tosa_shape([3, 8]), at, at, to=one)

    def halved(b: Builder, x: Value) -> Value:
        extent = b.op("tosa.dim", x, to=one, attributes="axis = 0 : i32")
        return b.op("tosa.div_floor_shape", extent, b.tosa_shape([2]))

    operands = dict(add=(3, 5), sub=(9, 1), mul=(2, 4), div_ceil=(15, 2), div_floor=(17, 2))
    operands |= dict(mod=(17, 9), max=(8, 1), min=(8, 9))
    unary = dict(exp2=[3], log2_ceil=[200], log2_floor=[300], concat=[8])
    spellings = {f"tosa.{n}_shape": of(f"tosa.{n}_shape", v) for n, v in (operands | unary).items()}
    spellings |= {"tosa.slice_shape": sliced(part), "tosa.dim": sliced(halved)}
    yield Work(["16xf32"], ["8xf32"], spellings, [lambda p, x: x[: 3 + 5]])


def control(size: Size) -> Iterator[Work]:
    matrix = [f"{size.matrix}xf32"]

    def inside(texts: dict[str, str]) -> dict[str, Spell]:
        return {f"{op} in a generic": on_each_element(_written(t)) for op, t in texts.items()}

    loops = {op: _written(t) for op, t in (_LOOPS | {"tosa.while_loop": _TOSA_LOOP}).items()}
    yield Work(matrix, matrix, loops | inside(_LOOPS), [horner])
    yield Work(matrix, matrix, {op: _written(t) for op, t in _BRANCHES.items()}, [call("negative")])
    calls = {"scf.if": _MAGNITUDE, "cf.cond_br": "$r = func.call @magnitude($x) : ($T) -> $T"}
    yield Work(matrix, matrix, inside(calls), [call("abs")])
    calls = {"func.call": "$r = func.call @square($x) : ($T) -> $T"}
    yield Work(matrix, matrix, inside(calls), [call("square")])
    yield from _by_rows(size)
    yield from _generics(size)
    if size.pick(True, False):
        yield from _shape_arithmetic()
