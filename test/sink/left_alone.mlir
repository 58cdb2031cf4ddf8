// Where nothing would be gained the IR stays as it is, and the report says why weight work is left.
// RUN: prerun-opt %s -o %t
// RUN: prerun-opt --prerun=report=- %s 2> %t.txt | diff - %t
// RUN: FileCheck %s --input-file=%t.txt

// CHECK: 0 folded, 7 stayed
// CHECK-DAG: arith.extf {{.*}} a narrow weight in wider elements
// CHECK-DAG: arith.subi {{.*}} a weight is elided
// CHECK-DAG: arith.xori {{.*}} a function that cannot be specialised
// CHECK-DAG: arith.divsi {{.*}} run-time slice of a weight
// CHECK-DAG: arith.andi {{.*}} run-time slice of a weight
// CHECK-DAG: arith.ori {{.*}} more code than the limit

!m = tensor<2xi32>

func.func private @no_work(%x: !m, %w: !m, %n: i32) -> !m {
  %twice = arith.addi %n, %n : i32
  %s = tensor.splat %twice : !m
  %h = arith.muli %x, %w : !m
  %y = arith.addi %h, %s : !m
  return %y : !m
}

func.func private @widens(%x: tensor<512xf32>, %w: tensor<512xf16>) -> tensor<512xf32> {
  %wide = arith.extf %w : tensor<512xf16> to tensor<512xf32>
  %y = arith.addf %x, %wide : tensor<512xf32>
  return %y : tensor<512xf32>
}

func.func private @subtracts(%x: !m, %w: !m) -> !m {
  %d = arith.subi %w, %w : !m
  %y = arith.addi %x, %d : !m
  return %y : !m
}

func.func private @swaps(%x: !m, %w: !m, %again: i1) -> !m {
  %d = arith.xori %w, %w : !m
  %r = scf.if %again -> !m {
    %y = func.call @swaps(%d, %x, %again) : (!m, !m, i1) -> !m
    scf.yield %y : !m
  } else {
    scf.yield %x : !m
  }
  return %r : !m
}

func.func @calls(%x: !m, %z: tensor<512xf32>, %c: i1) -> (!m, tensor<512xf32>) {
  %w = arith.constant dense<[1, 2]> : !m
  %n = arith.constant 2 : i32
  %half = arith.constant dense<1.0> : tensor<512xf16>
  %gone = arith.constant dense_resource<__elided__> : !m
  %0 = call @no_work(%x, %w, %n) : (!m, !m, i32) -> !m
  %1 = call @widens(%z, %half) : (tensor<512xf32>, tensor<512xf16>) -> tensor<512xf32>
  %2 = call @subtracts(%0, %gone) : (!m, !m) -> !m
  %3 = call @swaps(%2, %w, %c) : (!m, !m, i1) -> !m
  return %3, %1 : !m, tensor<512xf32>
}

func.func @control_flow(%x: !m, %n: index) -> !m {
  %w = arith.constant dense<[1, 2]> : !m
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %yes = arith.constant true
  %r:3 = scf.for %i = %c0 to %n step %c1 iter_args(%y = %x, %kept = %w, %grows = %w) -> (!m, !m, !m) {
    %h = arith.muli %y, %kept : !m
    %more = arith.addi %grows, %grows : !m
    scf.yield %h, %kept, %more : !m, !m, !m
  }
  %y = scf.if %yes -> !m {
    scf.yield %r#0 : !m
  } else {
    scf.yield %r#2 : !m
  }
  return %y : !m
}

// Layer 1 would divide by zero, and the program may never ask for it.
func.func @traps(%i: index) -> !m {
  %stack = arith.constant dense<[[1, 2], [0, 4]]> : tensor<2x2xi32>
  %w = tensor.extract_slice %stack[%i, 0] [1, 2] [1, 1] : tensor<2x2xi32> to !m
  %q = arith.divsi %w, %w : !m
  return %q : !m
}

func.func @two_indices(%i: index, %j: index) -> !m {
  %stack = arith.constant dense<[[1, 2], [0, 4]]> : tensor<2x2xi32>
  %a = tensor.extract_slice %stack[%i, 0] [1, 2] [1, 1] : tensor<2x2xi32> to !m
  %b = tensor.extract_slice %stack[%j, 0] [1, 2] [1, 1] : tensor<2x2xi32> to !m
  %r = arith.andi %a, %b : !m
  return %r : !m
}

func.func @embedding(%i: index) -> !m {
  %table = arith.constant dense<3> : tensor<5000x2xi32>
  %row = tensor.extract_slice %table[%i, 0] [1, 2] [1, 1] : tensor<5000x2xi32> to !m
  %r = arith.ori %row, %row : !m
  return %r : !m
}
