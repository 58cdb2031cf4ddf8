# RUN: %python %s %runner
"""Random hosts, run on the CPU with each launch printing its operands' addresses.

Whatever noalias and alignment the pass gives a kernel must be true of those addresses.
"""

import random
import re
import sys

from support.builder import Builder, Value, function_text, join, parse_type
from support.tools import mlir_opt, prerun_opt, run_tool

HOSTS, ARGUMENTS, OPERANDS, ALIGNMENT = 60, 4, 3, 16
# Each buffer starts on a multiple of this and is smaller, so an address tells its buffer.
BUFFER_SPACING = 4096

PRELUDE = """
!whole = memref<512xf32>
!b = memref<?xf32, strided<[1], offset: ?>>
memref.global "private" @slot : memref<!b> = uninitialized
func.func private @printI64(i64)
func.func private @printNewline()
func.func @second(%x: !b, %y: !b) -> !b { return %y : !b }
func.func @save(%x: !b) {
  %slot = memref.get_global @slot : memref<!b>
  memref.store %x, %slot[] : memref<!b>
  return
}
func.func @restore() -> !b {
  %slot = memref.get_global @slot : memref<!b>
  %x = memref.load %slot[] : memref<!b>
  return %x : !b
}
func.func @show(%kernel: i64, %x: !b) {
  %base, %offset, %size, %stride = memref.extract_strided_metadata %x
      : !b -> memref<f32>, index, index, index
  %start = memref.extract_aligned_pointer_as_index %x : !b -> index
  %address = affine.apply affine_map<()[s, o] -> (s + 4 * o)>()[%start, %offset]
  %integer = arith.index_cast %address : index to i64
  func.call @printI64(%kernel) : (i64) -> ()
  func.call @printNewline() : () -> ()
  func.call @printI64(%integer) : (i64) -> ()
  func.call @printNewline() : () -> ()
  return
}
"""

WHOLE, BUFFER = parse_type("!whole"), parse_type("!b")
FLAG = Value("%flag", parse_type("i1"))
WHOLES = [Value(f"%a{i}", WHOLE) for i in range(ARGUMENTS)]
rng = random.Random(1)
kernels = []


def statements(b, values, count, depth=0):
    """Appends what it defines to `values`. A launch is left as LAUNCH(kernel operands...)."""

    def trip(carried):
        inner = [*values, carried]
        statements(b, inner, 3, depth + 1)
        return rng.choice(inner)

    for _ in range(count):
        x, y = rng.choice(values), rng.choice(values)
        kind = rng.choice(
            ["slice", "slice", "select", "call", "save", "restore", "loop"] + ["launch"] * 4
        )
        if kind == "launch":
            b.emit_all(f"LAUNCH({len(kernels)} {join(rng.sample(values, OPERANDS))})", [])
            kernels.append(len(kernels))
        elif kind == "save":
            b.call("save", [x], [])
        elif kind == "slice":
            offset = rng.choice([0, 1, 2, 4, 8])
            type = parse_type(f"memref<8xf32, strided<[1], offset: {offset}>>")
            text = f"memref.subview {rng.choice(WHOLES)}[{offset}] [8] [1] : !whole to {type}"
            values.append(b.op("memref.cast", b.emit(text, type), to=BUFFER))
        elif kind == "select":
            values.append(b.op("arith.select", FLAG, x, y))
        elif kind == "call":
            values += b.call("second", [x, y], [BUFFER])
        elif kind == "loop" and depth < 2:
            values.append(b.loop("%c0 to %c3 step %c1", x, trip))
        else:
            values += b.call("restore", [], [BUFFER])


def host(number):
    b = Builder()
    statements(b, [b.op("memref.cast", whole, to=BUFFER) for whole in WHOLES], 8)
    lines = [f"%c{i} = arith.constant {i} : index" for i in (0, 1, 3)] + b.current.lines
    marks = dict.fromkeys(WHOLES, f"llvm.noalias, llvm.align = {ALIGNMENT}")
    return function_text(f"host{number}", [FLAG, *WHOLES], lines, [], marks)


def main_function():
    buffers = [f"%m{i}" for i in range(ARGUMENTS)]
    allocations = "\n".join(
        f"{name} = memref.alloc() {{alignment = {BUFFER_SPACING}}} : !whole"
        for name in [*buffers, "%spare"]
    )
    types = "i1" + ", !whole" * ARGUMENTS
    # The slot is reset so that no host finds an argument there and breaks its own noalias.
    calls = "\n".join(
        f"func.call @save(%other) : (!b) -> ()\n"
        f"func.call @host{number}({flag}, {', '.join(buffers)}) : ({types}) -> ()"
        for number in range(HOSTS)
        for flag in ("%yes", "%no")
    )
    return f"""func.func @main() {{
      %yes = arith.constant true
      %no = arith.constant false
      {allocations}
      %other = memref.cast %spare : !whole to !b
      {calls}
      return
    }}"""


def with_launches(text, spell):
    return re.sub(
        r"LAUNCH\((\d+) (.*)\)", lambda found: spell(found[1], found[2].split(", ")), text
    )


def launch(kernel, operands):
    sizes = "blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)"
    return (
        f"gpu.launch_func @m::@k{kernel} {sizes} args({', '.join(f'{x} : !b' for x in operands)})"
    )


def show(kernel, operands):
    calls = (f"func.call @show(%k{kernel}, {x}) : (i64, !b) -> ()" for x in operands)
    return f"%k{kernel} = arith.constant {kernel} : i64\n" + "\n".join(calls)


hosts = PRELUDE + "".join(map(host, range(HOSTS)))
parameters = ", ".join(f"%x{i}: !b" for i in range(OPERANDS))
device = "".join(f"gpu.func @k{k}({parameters}) kernel {{ gpu.return }}\n" for k in kernels)
aliases, functions = with_launches(hosts, launch).split("memref.global", 1)
result = prerun_opt(
    f"{aliases} module attributes {{gpu.container_module}} {{"
    f" memref.global {functions} gpu.module @m {{ {device} }} }}",
    "--copy-attributes-to-gpu",
)
claims = {
    int(kernel): signature.split("%arg")[1:]
    for kernel, signature in re.findall(r"gpu\.func @k(\d+)\((.*)\) kernel", result)
}

lowered = mlir_opt(
    with_launches(hosts, show) + main_function(),
    *"--expand-strided-metadata --lower-affine --convert-scf-to-cf --convert-to-llvm".split(),
    "--reconcile-unrealized-casts",
)
numbers = list(map(int, run_tool(sys.argv[1:], lowered).split()))
checked = {"noalias": 0, "align": 0, "overlap": 0}
for start in range(0, len(numbers), 2 * OPERANDS):
    kernel, addresses = numbers[start], numbers[start + 1 : start + 2 * OPERANDS : 2]
    buffers = [address // BUFFER_SPACING for address in addresses]
    checked["overlap"] += len(set(buffers)) < OPERANDS
    for claim, address, buffer in zip(claims[kernel], addresses, buffers, strict=True):
        if "llvm.noalias" in claim:
            checked["noalias"] += 1
            assert buffers.count(buffer) == 1, f"@k{kernel} gets one buffer twice"
        if "llvm.align" in claim:
            checked["align"] += 1
            assert address % ALIGNMENT == 0, f"@k{kernel} gets a misaligned buffer"
assert min(checked.values()) > 100, checked
