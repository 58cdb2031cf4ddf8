// Constant work folds inside loops, branches and bodies that depend on the inputs.
// RUN: prerun-opt --prerun-fold %s -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=math.sqrt < %t.mlir
// RUN: %python -m support.compare --folded %s %t.mlir

// CHECK-LABEL: @loop_and_branch
// CHECK: scf.for
// CHECK-NEXT: %[[ROOTS:.*]] = arith.constant dense<[2.000000e+00, 3.000000e+00]>
// CHECK-NEXT: scf.if
// CHECK-NEXT: %[[SUMS:.*]] = arith.constant dense<[6.000000e+00, 1.200000e+01]>
// CHECK-NEXT: arith.mulf %{{.*}}, %[[SUMS]]
// CHECK: else
// CHECK-NEXT: arith.subf %{{.*}}, %[[ROOTS]]
func.func @loop_and_branch(%x: tensor<2xf32>, %flag: i1) -> tensor<2xf32> {
  %w = arith.constant dense<[4.0, 9.0]> : tensor<2xf32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x) -> tensor<2xf32> {
    %roots = math.sqrt %w : tensor<2xf32>
    %next = scf.if %flag -> tensor<2xf32> {
      %sums = arith.addf %roots, %w : tensor<2xf32>
      %scaled = arith.mulf %a, %sums : tensor<2xf32>
      scf.yield %scaled : tensor<2xf32>
    } else {
      %less = arith.subf %a, %roots : tensor<2xf32>
      scf.yield %less : tensor<2xf32>
    }
    scf.yield %next : tensor<2xf32>
  }
  return %r : tensor<2xf32>
}

// CHECK-LABEL: @constant_loop_in_a_run_time_one
// CHECK: scf.while
// CHECK-NEXT: arith.constant 2.560000e+02
// CHECK-NOT: scf.for
func.func @constant_loop_in_a_run_time_one(%x: f32) -> f32 {
  %two = arith.constant 2.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.while (%a = %x) : (f32) -> f32 {
    %limit = scf.for %i = %c0 to %c3 step %c1 iter_args(%p = %two) -> f32 {
      %square = arith.mulf %p, %p : f32
      scf.yield %square : f32
    }
    %more = arith.cmpf olt, %a, %limit : f32
    scf.condition(%more) %a : f32
  } do {
  ^bb0(%a: f32):
    %next = arith.addf %a, %two : f32
    scf.yield %next : f32
  }
  return %r : f32
}

// CHECK-LABEL: @body
// CHECK: ^bb0
// CHECK-NEXT: arith.constant 3.000000e+00
func.func @body(%x: tensor<4xf32>) -> tensor<4xf32> {
  %nine = arith.constant 9.0 : f32
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%x : tensor<4xf32>) {
  ^bb0(%a: f32):
    %root = math.sqrt %nine : f32
    %y = arith.divf %a, %root : f32
    linalg.yield %y : f32
  } -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// The division is undefined, but the branch may never be taken.
// CHECK-LABEL: @undefined_in_a_branch
// CHECK: scf.if
// CHECK-NEXT: arith.divsi
func.func private @undefined_in_a_branch(%flag: i1) -> i32 {
  %zero = arith.constant 0 : i32
  %r = scf.if %flag -> i32 {
    %q = arith.divsi %zero, %zero : i32
    scf.yield %q : i32
  } else {
    scf.yield %zero : i32
  }
  return %r : i32
}
