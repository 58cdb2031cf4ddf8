// Which host's attributes reach which kernel. A second run changes nothing.
// RUN: prerun-opt --split-input-file --copy-attributes-to-gpu %s -o %t
// RUN: FileCheck %s < %t
// RUN: prerun-opt --split-input-file --copy-attributes-to-gpu %t | diff %t -

// With no launch, the only host and the only kernel are paired. Nothing maps their arguments.
// CHECK-LABEL: gpu.func @lone(%arg0: memref<4xf32>) kernel attributes
// CHECK-SAME: {OperatorType = "Reshape", block_x = 24 : i32, fused, known_block_size = array<i32: 24, 1, 1>, own = 1 : i64}
// CHECK: gpu.func @device_function() {
func.func private @declaration() attributes {wrong}
func.func @host(%a: memref<4xf32> {llvm.noalias}) attributes {
    OperatorType = "Reshape", block_x = 24 : i32, fused, gpu.known_block_size = array<i32: 24, 1, 1>} {
  return
}
gpu.module @m {
  gpu.func @lone(%a: memref<4xf32>) kernel
      attributes {block_x = 1 : i32, known_block_size = array<i32: 1, 1, 1>, own = 1} { gpu.return }
  gpu.func @device_function() { gpu.return }
  func.func @helper() attributes {wrong} { return }
}

// -----

// CHECK-LABEL: gpu.func @two_hosts() kernel {
func.func @a() attributes {a} { return }
func.func @b() attributes {b} { return }
gpu.module @m { gpu.func @two_hosts() kernel { gpu.return } }

// -----

// CHECK-LABEL: gpu.func @one_of_two() kernel {
// CHECK: gpu.func @two_of_two() kernel {
func.func @a() attributes {a} { return }
gpu.module @m {
  gpu.func @one_of_two() kernel { gpu.return }
  gpu.func @two_of_two() kernel { gpu.return }
}

// -----

// CHECK-LABEL: gpu.func @not_the_hosts_own() kernel {
func.func @not_outlined(%n: index) attributes {a} {
  gpu.launch blocks(%0, %1, %2) in (%3 = %n, %4 = %n, %5 = %n) threads(%6, %7, %8) in (%9 = %n, %10 = %n, %11 = %n) {
    gpu.terminator
  }
  return
}
gpu.module @m { gpu.func @not_the_hosts_own() kernel { gpu.return } }

// -----

// CHECK-LABEL: func.func @no_kernel() attributes {a}
func.func @no_kernel() attributes {a} { return }

// -----

// Equal names in different modules, launches inside regions, and a host already in LLVM.
// CHECK-LABEL: module @outer
module @outer attributes {gpu.container_module} {
  func.func @host(%n: index, %c: i1) attributes {from = "outer"} {
    scf.if %c {
      gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    }
    gpu.launch_func @second::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    gpu.launch_func @compiled::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
  gpu.binary @compiled [#gpu.object<#nvvm.target, "">]
  // CHECK: gpu.func @k() kernel attributes {from = "outer"}
  // CHECK: gpu.func @unlaunched() kernel {
  gpu.module @m {
    gpu.func @k() kernel { gpu.return }
    gpu.func @unlaunched() kernel { gpu.return }
  }
  // CHECK: gpu.func @k() kernel attributes {from = "outer"}
  gpu.module @second { gpu.func @k() kernel { gpu.return } }
  module @inner attributes {gpu.container_module} {
    // CHECK: gpu.func @k() kernel attributes {from = "inner"}
    gpu.module @m { gpu.func @k() kernel { gpu.return } }
    llvm.func @host(%n: i64) attributes {from = "inner"} {
      gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) : i64
      llvm.return
    }
  }
}
