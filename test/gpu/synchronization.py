# RUN: %python %s
"""Each case is code in a kernel that reads %in and writes %out, both `llvm.noalias` in the host.
It says which of the two keep the attribute."""

import re

from support import mlir_21
from support.tools import prerun_opt

BOTH, ONLY_READ, NEITHER = (True, True), (True, False), (False, False)
SHARED = "#gpu.address_space<workgroup>"
PRELUDE = f"""
!b = memref<16xf32>
!shared = memref<16xf32, {SHARED}>
!barriers = !nvgpu.mbarrier.group<memorySpace = {SHARED}>
"""
PARAMETERS = "%flag: memref<i32>, %p: !llvm.ptr, %q: !llvm.ptr<3>"
FUNCTIONS = """
    func.func private @external()
    func.func @quiet() { func.call @quiet() : () -> () return }
    func.func @outer() { func.call @inner() : () -> () return }
    func.func @inner() { func.call @outer() : () -> () gpu.barrier return }
    llvm.func @llvm_quiet() { llvm.return }
    llvm.func @llvm_fence() { llvm.fence seq_cst llvm.return }
    gpu.func @fill(%x: !b, %v: f32) kernel {
      %i = gpu.thread_id x
      memref.store %v, %x[%i] : !b
      gpu.return
    }"""
SIZES = "blocks in (%n, %n, %n) threads in (%n, %n, %n)"
sources, expectations = [], []


def case(expected, code, host=""):
    expectations.append((f"{host} {code}", expected))
    sources.append(
        f"""module attributes {{gpu.container_module}} {{
      func.func @host(%in: !b {{llvm.noalias}}, %out: !b {{llvm.noalias}}, {PARAMETERS},
                      %n: index, %v: f32) {{
        {host}
        gpu.launch_func @m::@k {SIZES}
          args(%in : !b, %out : !b, {PARAMETERS.replace(": ", " : ")})
        return
      }}
      gpu.module @m {{
        {FUNCTIONS}
        gpu.func @k(%in: !b, %out: !b, {PARAMETERS}) workgroup(%shared : !shared) kernel {{
          %i = gpu.thread_id x
          %one = arith.constant 1 : i32
          %true = arith.constant true
          %v = memref.load %in[%i] : !b
          {code}
          memref.store %v, %out[%i] : !b
          gpu.return
        }}
      }}
    }}"""
    )


def copy_bytes(is_volatile):
    types = "(!llvm.ptr, !llvm.ptr<3>, i32) -> ()"
    return f'"llvm.intr.memcpy"(%p, %q, %one) <{{isVolatile = {is_volatile}}}> : {types}'


for code in (
    "",
    "%r = math.exp %v : f32",
    "%r = nvvm.read.ptx.sreg.tid.x : i32",
    "%r = gpu.lane_id",
    "%r = memref.alloca() : !b",
    "memref.store %v, %shared[%i] : !shared",
    "%r = vector.load %out[%i] : !b, vector<4xf32>",
    "%r = vector.transfer_read %in[%i], %v : !b, vector<4xf32>",
    "affine.for %j = 0 to 4 { affine.store %v, %out[%j] : !b }",
    "scf.if %true { linalg.fill ins(%v : f32) outs(%out : !b) }",
    "scf.forall (%j) in (4) { memref.store %v, %out[%j] : !b }",
    "cf.br ^next\n^next:",
    "llvm.store %v, %p : f32, !llvm.ptr",
    copy_bytes("false"),
    'cf.assert %true, "message"',
    'gpu.printf "%f", %v : f32',
    "func.call @quiet() : () -> ()",
    "llvm.call @llvm_quiet() : () -> ()",
):
    case(BOTH, code)

WITHIN_LAUNCH = (
    "gpu.barrier",
    "scf.if %true { gpu.barrier }",
    "%r, %valid = gpu.shuffle xor %v, %one, %one : f32",
    "%r = gpu.all_reduce add %v {} : (f32) -> f32",
    "%r = gpu.subgroup_reduce add %v : (f32) -> f32",
    "gpu.warp_execute_on_lane_0(%i)[32] {}",
    "scf.forall (%j) in (4) {} {mapping = [#gpu.thread<x>]}",
    "func.call @outer() : () -> ()",
)
WITH_ANYONE = (
    "nvvm.barrier0",
    "nvvm.cluster.wait",
    "nvvm.bar.warp.sync %one : i32",
    "nvvm.cp.async.wait.group 0",
    "rocdl.barrier",
    "rocdl.s.barrier",
    "amdgpu.lds_barrier",
    "spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|UniformMemory>",
    "spirv.MemoryBarrier <Device>, <AcquireRelease|UniformMemory>",
    """%b = nvgpu.mbarrier.create -> !barriers
    nvgpu.mbarrier.try_wait.parity %b[%i], %true, %i : !barriers""",
    "%token = nvgpu.device_async_create_group\n nvgpu.device_async_wait %token",
    "llvm.fence acquire",
    "%r = memref.atomic_rmw addi %one, %flag[] : (i32, memref<i32>) -> i32",
    """%r = memref.generic_atomic_rmw %flag[] : memref<i32> {
    ^bb0(%old: i32): memref.atomic_yield %one : i32 }""",
    "%r = llvm.atomicrmw add %p, %one monotonic : !llvm.ptr, i32",
    "%r = llvm.cmpxchg %p, %one, %one acq_rel monotonic : !llvm.ptr, i32",
    "%r = llvm.load %p atomic acquire {alignment = 4} : !llvm.ptr -> i32",
    "llvm.store %one, %p atomic release {alignment = 4} : i32, !llvm.ptr",
    "%r = llvm.load volatile %p : !llvm.ptr -> i32",
    copy_bytes("true"),
    'llvm.inline_asm has_side_effects "bar.sync 0;", "" : () -> ()',
    '%r = llvm.inline_asm "bar.sync 0;", "=r" : () -> i32',
    'llvm.call_intrinsic "llvm.nvvm.membar.gl"() : () -> ()',
    "func.call @external() : () -> ()",
    "llvm.call @llvm_fence() : () -> ()",
    "llvm.call %p() : !llvm.ptr, () -> ()",
    "%f = func.constant @quiet : () -> ()\n func.call_indirect %f() : () -> ()",
    '"unknown.op"() : () -> ()',
)
if not mlir_21.IS_USED:
    WITHIN_LAUNCH += ("%r = gpu.subgroup_broadcast %v, first_active_lane : f32",)
for code in WITHIN_LAUNCH + WITH_ANYONE:
    case(ONLY_READ, code)

# Another launch that writes %in may publish it through a flag, but not at a barrier.
PRODUCER = f"""%start = gpu.wait async
    %end = gpu.launch_func async [%start] @m::@fill {SIZES} args(%in : !b, %v : f32)"""
case(BOTH, "", PRODUCER)
for code in WITHIN_LAUNCH:
    case(ONLY_READ, code, PRODUCER)
for code in WITH_ANYONE:
    case(NEITHER, code, PRODUCER)

# A write that the analysis loses sight of.
ESCAPE = "%r = arith.select %true, %in, %in : !b\n memref.store %v, %r[%i] : !b\n"
case(BOTH, ESCAPE)
case(NEITHER, ESCAPE + "gpu.barrier")

FLAGS = "--allow-unregistered-dialect", "--copy-attributes-to-gpu"
result = prerun_opt(PRELUDE + "".join(sources), *FLAGS)
found = re.findall(r"gpu\.func @k\(%arg0: ([^%]*)%arg1: ([^%]*)", result)
wrong = [
    f"{code}: got {arguments}"
    for (code, expected), arguments in zip(expectations, found, strict=True)
    if tuple("llvm.noalias" in each for each in arguments) != expected
]
assert not wrong, "\n".join(wrong)
assert prerun_opt(result, *FLAGS) == result
