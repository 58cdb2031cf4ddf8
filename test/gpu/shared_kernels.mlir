// Users of one kernel that disagree get copies of it. A second run changes nothing.
// RUN: prerun-opt --split-input-file --copy-attributes-to-gpu %s -o %t
// RUN: FileCheck %s < %t
// RUN: prerun-opt --split-input-file --copy-attributes-to-gpu %t | diff %t -

// CHECK-LABEL: module @labels
module @labels attributes {gpu.container_module} {
  // CHECK: gpu.launch_func @m::@k blocks
  func.func @first(%n: index) attributes {stage = 1, gpu.known_block_size = array<i32: 2, 2, 2>} {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
  // CHECK-COUNT-2: gpu.launch_func @m::@k_1 blocks
  func.func @second(%n: index) attributes {stage = 2} {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
  // CHECK: gpu.launch_func @m::@k_2 blocks
  func.func @plain(%n: index) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
  // CHECK: gpu.launch_func @m::@k_1 blocks
  func.func private @like_second(%n: index) attributes {stage = 2, llvm.emit_c_interface} {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
  // CHECK: gpu.func @k() workgroup({{.*}}) kernel attributes {known_block_size = array<i32: 2, 2, 2>, own, stage = 1 : i64}
  // CHECK: gpu.func @k_1() workgroup({{.*}}) kernel attributes {own, stage = 2 : i64}
  // CHECK-NEXT: call @k_0()
  // CHECK: gpu.func @k_2() workgroup({{.*}}) kernel attributes {own}
  // CHECK-NOT: gpu.func
  gpu.module @m {
    gpu.func @k() workgroup(%w: memref<4xf32, 3>) kernel attributes {own} {
      func.call @k_0() : () -> ()
      gpu.return
    }
    func.func @k_0() { return }
  }
}

// -----

// CHECK-LABEL: module @arguments
!b = memref<4xf32>
module @arguments attributes {gpu.container_module} {
  // CHECK: gpu.launch_func @m::@k blocks
  func.func @distinct(%n: index, %a: !b {llvm.noalias}, %b: !b) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%a : !b, %b : !b)
    return
  }
  // CHECK: gpu.launch_func @m::@k_0 blocks
  func.func @in_place(%n: index, %a: !b {llvm.noalias}) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%a : !b, %a : !b)
    return
  }
  // CHECK: gpu.func @k(%arg0: memref<4xf32> {llvm.noalias}, %arg1: memref<4xf32>) kernel {
  // CHECK: gpu.func @k_0(%arg0: memref<4xf32>, %arg1: memref<4xf32>) kernel {
  gpu.module @m { gpu.func @k(%a: !b, %b: !b) kernel { gpu.return } }
}

// -----

// Whatever else names a kernel finds it unchanged.
// CHECK-LABEL: module @other_users attributes {gpu.container_module, model.entries = [@m::@listed]}
module @other_users attributes {gpu.container_module, model.entries = [@m::@listed]} {
  // CHECK: gpu.launch_func @m::@listed_0 blocks
  // CHECK: gpu.launch_func @m::@child_0 blocks
  // CHECK: gpu.launch_func @m::@parent blocks
  func.func @host(%n: index) attributes {stage = 1} {
    gpu.launch_func @m::@listed blocks in (%n, %n, %n) threads in (%n, %n, %n)
    gpu.launch_func @m::@child blocks in (%n, %n, %n) threads in (%n, %n, %n)
    gpu.launch_func @m::@parent blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%n : index)
    return
  }
  // CHECK: gpu.launch_func @m::@listed blocks
  func.func @adds_nothing(%n: index) {
    gpu.launch_func @m::@listed blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
  gpu.module @m {
    // CHECK: gpu.func @listed() kernel {
    // CHECK: gpu.func @listed_0() kernel attributes {stage = 1 : i64}
    gpu.func @listed() kernel { gpu.return }
    // CHECK: gpu.func @child() kernel {
    // CHECK: gpu.func @child_0() kernel attributes {stage = 1 : i64}
    gpu.func @child() kernel { gpu.return }
    // CHECK: gpu.func @parent(%arg0: index) kernel attributes {stage = 1 : i64}
    // CHECK-NEXT: gpu.launch_func @m::@child blocks
    gpu.func @parent(%n: index) kernel {
      gpu.launch_func @m::@child blocks in (%n, %n, %n) threads in (%n, %n, %n)
      gpu.return
    }
  }
}

// -----

// CHECK-LABEL: module @named_by_a_function
module @named_by_a_function attributes {gpu.container_module} {
  // CHECK: gpu.launch_func @m::@k_0 blocks
  func.func @host(%n: index) attributes {stage = 1} {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
  func.func private @stub() attributes {runs = @m::@k}
  // CHECK: gpu.func @k() kernel {
  gpu.module @m { gpu.func @k() kernel { gpu.return } }
}

// -----

// A launch outside any function has no attributes to give, and gets none.
// CHECK-LABEL: module @no_host
module @no_host attributes {gpu.container_module} {
  %one = arith.constant 1 : index
  // CHECK: gpu.launch_func @m::@k blocks
  gpu.launch_func @m::@k blocks in (%one, %one, %one) threads in (%one, %one, %one)
  // CHECK: gpu.launch_func @m::@k_0 blocks
  func.func @host(%n: index) attributes {stage = 1} {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
  // CHECK: gpu.func @k() kernel {
  gpu.module @m { gpu.func @k() kernel { gpu.return } }
}
