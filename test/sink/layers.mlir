// More ways to pick a layer. stacks.py has those that need large weights.
// RUN: prerun-opt --prerun %s -o %t
// RUN: FileCheck %s --input-file=%t --implicit-check-not=arith.muli --implicit-check-not=tensor.pad
// RUN: %python -m support.compare %s %t
// RUN: prerun-opt --prerun %t | diff - %t

!m = tensor<2xi32>
!stack = tensor<3x2xi32>

// The counter is an i32, the bound is the stack's extent, and a table gives the order.
// CHECK-LABEL: func @ordered(
// CHECK: dense<{{\[\[}}25, 36], [1, 4], [9, 16]]>
func.func @ordered(%x: !m) -> !m {
  %stack = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : !stack
  %order = arith.constant dense<[2, 0, 1]> : tensor<3xindex>
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %extent = tensor.dim %stack, %c0 : !stack
  %n = arith.index_cast %extent : index to i32
  %r = scf.for %i = %zero to %n step %one iter_args(%y = %x) -> !m : i32 {
    %at = arith.index_cast %i : i32 to index
    %j = tensor.extract %order[%at] : tensor<3xindex>
    %w = tensor.extract_slice %stack[%j, %c0] [1, 2] [1, 1] : !stack to !m
    %s = arith.muli %w, %w : !m
    %z = arith.subi %s, %y : !m
    scf.yield %z : !m
  }
  return %r : !m
}

// The layers lie along the last dimension, and are read with a stride in a parallel loop.
// CHECK-LABEL: func @parallel(
// CHECK: dense<{{\[\[}}7, 1, 5], [7, 2, 6]]>
func.func @parallel(%x: tensor<6xi32>) -> tensor<6xi32> {
  %stack = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : !stack
  %seven = arith.constant 7 : i32
  %r = scf.forall (%i) in (2) shared_outs(%y = %x) -> tensor<6xi32> {
    %w = tensor.extract_slice %stack[0, %i] [2, 1] [2, 1] : !stack to !m
    %p = tensor.pad %w low[1] high[0] {
    ^bb0(%k: index):
      tensor.yield %seven : i32
    } : !m to tensor<3xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %p into %y[%i] [3] [2] : tensor<3xi32> into tensor<6xi32>
    }
  }
  return %r : tensor<6xi32>
}

// A function picks the layer.
// CHECK-LABEL: func @by_function(
// CHECK: dense<{{\[\[}}1, 4], [9, 16], [25, 36]]>
func.func private @pick(%stack: !stack, %i: index) -> !m {
  %w = tensor.extract_slice %stack[%i, 0] [1, 2] [1, 1] : !stack to !m
  return %w : !m
}

func.func @by_function(%x: !m, %i: index) -> !m {
  %stack = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : !stack
  %w = call @pick(%stack, %i) : (!stack, index) -> !m
  %s = arith.muli %w, %w : !m
  %z = arith.subi %s, %x : !m
  return %z : !m
}

// The transpose moves ahead, and the widening cast after it stays.
// CHECK-LABEL: func @widened(
// CHECK: tensor.extract_slice {{.*}} to tensor<32x16xi8>
// CHECK-NEXT: arith.extsi
func.func @widened(%i: index) -> tensor<32x16xi32> {
  %stack = tensor.generate {
  ^bb0(%a: index, %b: index, %c: index):
    %sum = arith.addi %a, %c : index
    %element = arith.index_cast %sum : index to i8
    tensor.yield %element : i8
  } : tensor<2x16x32xi8>
  %c2 = arith.constant dense<1> : tensor<2x16x32xi8>
  %narrow = arith.xori %stack, %c2 : tensor<2x16x32xi8>
  %w = tensor.extract_slice %narrow[%i, 0, 0] [1, 16, 32] [1, 1, 1] : tensor<2x16x32xi8> to tensor<16x32xi8>
  %e = tensor.empty() : tensor<32x16xi8>
  %t = linalg.transpose ins(%w : tensor<16x32xi8>) outs(%e : tensor<32x16xi8>) permutation = [1, 0]
  %wide = arith.extsi %t : tensor<32x16xi8> to tensor<32x16xi32>
  return %wide : tensor<32x16xi32>
}

// Both the function that picks the layer and the one that gets it do work on it.
// CHECK-LABEL: func private @add_square(
// CHECK: dense<{{\[\[}}1, 16], [81, 256], [625, 1296]]>
func.func private @pick_square(%stack: !stack, %i: index) -> !m {
  %w = tensor.extract_slice %stack[%i, 0] [1, 2] [1, 1] : !stack to !m
  %s = arith.muli %w, %w : !m
  return %s : !m
}

func.func private @add_square(%x: !m, %w: !m) -> !m {
  %s = arith.muli %w, %w : !m
  %y = arith.addi %x, %s : !m
  return %y : !m
}

func.func @between_functions(%x: !m, %i: index) -> !m {
  %stack = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : !stack
  %w = call @pick_square(%stack, %i) : (!stack, index) -> !m
  %y = call @add_square(%x, %w) : (!m, !m) -> !m
  return %y : !m
}
