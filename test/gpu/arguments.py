# RUN: %python %s
"""Each case states attributes on the host's %a, and says which the kernel's first argument gets."""

import re

from support import mlir_21
from support.tools import prerun_opt

SIZES = "blocks in (%n, %n, %n) threads in (%n, %n, %n)"
PRELUDE = """
!b = memref<16xf32>
!table = memref<memref<16xf32>>
!any = memref<?xf32, strided<[?], offset: ?>>
"""
sources, expectations = [], []


def launch(*operands):
    """Operands are of type !b unless they say otherwise."""
    typed = ", ".join(each if ":" in each else f"{each} : !b" for each in operands)
    return f"gpu.launch_func @m::@k {SIZES} args({typed})\n"


def case(name, stated, expected, host, kernel="", *, takes="%x: !b, %y: !b", a="!b"):
    expectations.append((name, expected))
    sources.append(
        f"""module attributes {{gpu.container_module}} {{
      memref.global @global : !b
      func.func private @unknown(!b)
      func.func private @produce() -> !b
      func.func @same(%x: !b) -> !b {{ return %x : !b }}
      func.func @recurse(%x: !b) {{
        func.call @recurse(%x) : (!b) -> ()
        return
      }}
      func.func @host(%n: index, %c: i1, %b: !b, %t: !table, %a: {a} {{{stated}}}, %d: !b) {{
        {host}
        return
      }}
      gpu.module @m {{
        func.func private @unknown(!b)
        func.func @clear(%x: !b, %i: index, %v: f32) {{
          memref.store %v, %x[%i] : !b
          return
        }}
        gpu.func @k({takes}) kernel {{
          %i = gpu.thread_id x
          %f = arith.constant 0.0 : f32
          %true = arith.constant true
          {kernel}
          gpu.return
        }}
      }}
    }}"""
    )


def keeps(name, *arguments, **options):
    case(name, "llvm.noalias", "llvm.noalias", *arguments, **options)


def loses(name, *arguments, **options):
    case(name, "llvm.noalias", "", *arguments, **options)


def loop(body):
    return f"scf.for %iv = %n to %n step %n {{ {body} }}\n"


PLAIN, WITH_V = launch("%a", "%b"), launch("%a", "%v")
VIEW = "%v = memref.reinterpret_cast %a to offset: [0], sizes: [16], strides: [1] : !b to !b\n"
LEAK = "func.call @unknown(%a) : (!b) -> ()\n"
STORE = "memref.store %a, %t[] : !table\n"
PRODUCE = "%v = func.call @produce() : () -> !b\n"
READ, WRITE = "%r = memref.load %x[%i] : !b\n", "memref.store %f, %x[%i] : !b\n"
OPAQUE_USE = "func.call @unknown(%x) : (!b) -> ()\n"
TABLE = dict(takes="%x: !b, %t: !table")
WITH_TABLE = launch("%a", "%t : !table")

keeps("another argument", PLAIN)
keeps("a view alone", VIEW + launch("%v", "%b"))
keeps("an allocation", "%v = memref.alloc() : !b\n" + LEAK + WITH_V)
keeps("a global", "%v = memref.get_global @global : !b\n" + LEAK + WITH_V)
keeps("a select of others", "%v = arith.select %c, %b, %d : !b\n" + WITH_V)
keeps("a result, while the address is unknown outside", PRODUCE + WITH_V)
keeps("an escape that the kernel cannot use", LEAK + PLAIN, READ + "gpu.barrier")
keeps("an escape afterwards", PRODUCE + WITH_V + LEAK)
keeps("an escape in this launch only", PLAIN, "%v = arith.select %true, %x, %y : !b")
loses("a device function that may write and synchronise", PLAIN, OPAQUE_USE)
keeps(
    "uses that keep no address",
    f"""memref.copy %b, %a : !b to !b
    linalg.copy ins(%a : !b) outs(%d : !b)
    %size = memref.dim %a, %n : !b
    %t0 = gpu.wait async
    %t1 = gpu.memcpy async [%t0] %a, %b : !b, !b
    func.call @recurse(%a) : (!b) -> ()
    {PRODUCE} {loop(WITH_V)}""",
    "func.call @clear(%x, %i, %f) : (!b, index, f32) -> ()",
)
keeps(
    "every optional operand",
    f"""%bytes = arith.constant 0 : i32
    %t0 = gpu.wait async
    %t1 = gpu.launch_func async [%t0, %t0] @m::@k clusters in (%n, %n, %n) {SIZES}
        dynamic_shared_memory_size %bytes args(%a : !b, %b : !b)""",
)
keeps(
    "a stream",
    f"""%s = llvm.mlir.zero : !llvm.ptr
    gpu.launch_func <%s : !llvm.ptr> @m::@k {SIZES} args(%a : !b, %b : !b)""",
)
loses("twice", launch("%a", "%a"))
loses("twice at one launch of two", PLAIN + launch("%a", "%a"))
loses("another buffer at one launch of two", PLAIN + launch("%b", "%a"))
loses("a view", VIEW + WITH_V)
if not mlir_21.IS_USED:
    loses("distinct objects", "%u, %v = memref.distinct_objects %b, %a : !b, !b\n" + WITH_V)
loses("a cast", "%v = builtin.unrealized_conversion_cast %a : !b to !b\n" + WITH_V)
loses("a select", "%v = arith.select %c, %a, %b : !b\n" + WITH_V)
loses("a select in its place", "%v = arith.select %c, %a, %b : !b\n" + launch("%v", "%d"))
loses("a call", "%v = func.call @same(%a) : (!b) -> !b\n" + WITH_V)
loses("a result after an escape", LEAK + PRODUCE + WITH_V)
loses("an escape later in a loop", loop(PRODUCE + WITH_V + LEAK))
loses("an escape later in a cycle", f"cf.br ^l\n^l: {PRODUCE + WITH_V + LEAK} cf.br ^l\n^end:")
loses("a block argument", f"cf.br ^next(%a : !b)\n^next(%v: !b): {WITH_V}")
loses(
    "a loop-carried value",
    f"scf.for %iv = %n to %n step %n iter_args(%v = %b) -> !b {{ {WITH_V} scf.yield %a : !b }}",
)
loses(
    "a tensor",
    """%tensor = bufferization.to_tensor %a : !b to tensor<16xf32>
    %v = bufferization.to_buffer %tensor : tensor<16xf32> to !b\n"""
    + WITH_V,
)
loses("a table that the host reads", STORE + "%v = memref.load %t[] : !table\n" + WITH_V)
loses(
    "a table that the kernel reads", STORE + WITH_TABLE, "%v = memref.load %t[] : !table", **TABLE
)
loses(
    "a table that an earlier launch wrote",
    loop(WITH_TABLE),
    "%v = memref.load %t[] : !table\n memref.store %x, %t[] : !table",
    **TABLE,
)
loses("an escape that a device function may use", LEAK + PLAIN, OPAQUE_USE)
loses(
    "an integer",
    "%p = memref.extract_aligned_pointer_as_index %a : !b -> index\n" + launch("%a", "%p : index"),
    "%j = arith.index_cast %p : index to i64\n %q = llvm.inttoptr %j : i64 to !llvm.ptr",
    takes="%x: !b, %p: index",
)
loses("an atomic", PLAIN, "%old = memref.atomic_rmw addf %f, %x[%i] : (f32, !b) -> f32")
loses(
    "views in a cycle",
    "return\n^dead: %u = memref.cast %v : !b to !b\n %v = memref.cast %u : !b to !b\n"
    + launch("%v", "%b"),
)
POINTERS = dict(a="!llvm.ptr", takes="%x: !llvm.ptr, %y: !llvm.ptr")
NEXT = """%v = llvm.getelementptr %a[1] : (!llvm.ptr) -> !llvm.ptr, f32
    %z = llvm.mlir.zero : !llvm.ptr\n"""
keeps("a pointer", NEXT + launch("%v : !llvm.ptr", "%z : !llvm.ptr"), **POINTERS)
loses("a pointer into it", NEXT + launch("%a : !llvm.ptr", "%v : !llvm.ptr"), **POINTERS)
loses(
    "a volatile load",
    NEXT + launch("%a : !llvm.ptr", "%z : !llvm.ptr"),
    "%r = llvm.load volatile %x : !llvm.ptr -> f32",
    **POINTERS,
)

ALIGN = "llvm.align = 16 : i64"
PLACE = f"{ALIGN}, llvm.dereferenceable = 64 : i64, llvm.nonnull"
for offset, expected in ("0", PLACE), ("4", ALIGN), ("1", ""), ("%n", ""):
    sliced = f"memref<4xf32, strided<[1], offset: {offset.replace('%n', '?')}>>"
    host = f"""%s = memref.subview %a[{offset}] [4] [1] : !b to {sliced}
        %v = memref.cast %s : {sliced} to !any\n"""
    case(f"a subview at {offset}", PLACE, expected, host + launch("%v : !any"), takes="%x: !any")
for shift, expected in (32, ALIGN), (8, ""):
    host = f"""%shift = arith.constant {shift} : index
        %v = memref.view %a[%shift][] : memref<128xi8> to !b\n"""
    case(f"a view at {shift}", PLACE, expected, host + launch("%v", "%b"), a="memref<128xi8>")
case(
    "an unranked memref",
    f"{PLACE}, llvm.noalias, llvm.writeonly",
    "",
    "%v = memref.cast %a : !b to memref<*xf32>\n" + launch("%v : memref<*xf32>"),
    takes="%x: memref<*xf32>",
)
case("no power of two", "llvm.align = 0", "", PLAIN)
case(
    "the smaller of two",
    "llvm.align = 64, x.tag = 1}, %e: !b {llvm.align = 16, x.tag = 2",
    ALIGN,
    PLAIN + launch("%e", "%b"),
)

case("read", "llvm.readonly", "llvm.readonly", launch("%a", "%a"), READ)
case("written", "llvm.writeonly", "llvm.writeonly", PLAIN, WRITE)
case("not only read", "llvm.readonly", "", PLAIN, WRITE)
case("not only written", "llvm.writeonly", "", PLAIN, READ)
case("not untouched", "llvm.readnone", "", PLAIN, READ)
case(
    "written by a callee",
    "llvm.readonly",
    "",
    PLAIN,
    "func.call @clear(%x, %i, %f) : (!b, index, f32) -> ()",
)
case(
    "own access", "llvm.readonly", "llvm.writeonly", PLAIN, takes="%x: !b {llvm.writeonly}, %y: !b"
)
case("not captured", "llvm.nocapture, llvm.nofree", "llvm.nocapture, llvm.nofree", PLAIN, READ)
case("captured", "llvm.nocapture", "", WITH_TABLE, "memref.store %x, %t[] : !table", **TABLE)

case("a label", "x.tag", "x.own, x.tag", PLAIN, takes="%x: !b {x.own, x.tag = 1}, %y: !b")
case("a label on a view", "x.tag", "", VIEW + launch("%v", "%b"))
RANGE = "llvm.noundef, llvm.range = #llvm.constant_range<i32, 0, 8>"
case("a number", f"{RANGE}, llvm.signext", RANGE, launch("%a : i32"), a="i32", takes="%x: i32")

result = prerun_opt(PRELUDE + "".join(sources), "--copy-attributes-to-gpu")
found = re.findall(r"gpu\.func @k\(%arg0: [^%{\n]*(?:{([^}\n]*)})?.* kernel", result)
wrong = [
    f"{name}: expected {{{expected}}}, got {{{got}}}"
    for (name, expected), got in zip(expectations, found, strict=True)
    if got != expected
]
assert not wrong, "\n".join(wrong)
assert prerun_opt(result, "--copy-attributes-to-gpu") == result
