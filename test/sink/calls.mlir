// Weights reach the work on them in a callee, and come back from one.
// RUN: prerun-opt --prerun %s -o %t
// RUN: FileCheck %s --input-file=%t --implicit-check-not=linalg.transpose
// RUN: %python -m support.compare %s %t
// RUN: prerun-opt --prerun %t | diff - %t

!m = tensor<2x2xi32>

// Each weight gets a version, and calls with the same weight share one. The bias is not worked on,
// so it stays an argument.
// CHECK-LABEL: func private @linear_0(%arg0: tensor<2x2xi32>, %arg1: tensor<2x2xi32>)
// CHECK-NEXT: dense<{{\[\[}}1, 3], [2, 4]]>
// CHECK-LABEL: func private @linear(%arg0: tensor<2x2xi32>, %arg1: tensor<2x2xi32>)
// CHECK-NEXT: dense<{{\[\[}}5, 7], [6, 8]]>
func.func private @linear(%x: !m, %w: !m, %b: !m) -> !m {
  %t = linalg.transpose ins(%w : !m) outs(%x : !m) permutation = [1, 0]
  %y = linalg.matmul ins(%x, %t : !m, !m) outs(%b : !m) -> !m
  return %y : !m
}

func.func private @block(%x: !m, %v: !m, %w: !m) -> !m {
  %h = call @linear(%x, %v, %w) : (!m, !m, !m) -> !m
  %y = call @linear(%h, %w, %v) : (!m, !m, !m) -> !m
  %z = call @linear(%y, %v, %x) : (!m, !m, !m) -> !m
  return %z : !m
}

func.func @nested(%x: !m) -> !m {
  %v = arith.constant dense<[[1, 2], [3, 4]]> : !m
  %w = arith.constant dense<[[5, 6], [7, 8]]> : !m
  %y = call @block(%x, %v, %w) : (!m, !m, !m) -> !m
  return %y : !m
}

// A function that others can reach keeps its signature, and the call gets a private copy.
// CHECK-LABEL: func private @open_0(%arg0: tensor<2x2xi32>) -> tensor<2x2xi32> {
// CHECK-NEXT: dense<{{\[\[}}1, 4], [9, 16]]>
// CHECK-LABEL: func @open(%arg0: tensor<2x2xi32>, %arg1: tensor<2x2xi32>)
// CHECK-LABEL: func private @pointed_at_0(%arg0: tensor<2x2xi32>) -> tensor<2x2xi32> {
// CHECK-NEXT: dense<{{\[\[}}2, 4], [6, 8]]>
// CHECK-LABEL: func private @pointed_at(%arg0: tensor<2x2xi32>, %arg1: tensor<2x2xi32>)
func.func @open(%x: !m, %w: !m) -> !m {
  %s = arith.muli %w, %w : !m
  %y = arith.addi %x, %s : !m
  return %y : !m
}

func.func private @pointed_at(%x: !m, %w: !m) -> !m {
  %s = arith.addi %w, %w : !m
  %y = arith.muli %x, %s : !m
  return %y : !m
}

func.func @reachable(%x: !m) -> !m attributes {other = @pointed_at} {
  %w = arith.constant dense<[[1, 2], [3, 4]]> : !m
  %h = call @open(%x, %w) : (!m, !m) -> !m
  %y = call @pointed_at(%h, %w) : (!m, !m) -> !m
  return %y : !m
}

// CHECK-LABEL: func private @power_0(%arg0: tensor<2x2xi32>, %arg1: i32)
// CHECK: call @power_0(
// CHECK-LABEL: func private @power(%arg0: tensor<2x2xi32>, %arg1: i32)
// CHECK: call @power(
func.func private @power(%x: !m, %w: !m, %n: i32) -> !m {
  %one = arith.constant 1 : i32
  %again = arith.cmpi sge, %n, %one : i32
  %r = scf.if %again -> !m {
    %t = linalg.transpose ins(%w : !m) outs(%x : !m) permutation = [1, 0]
    %h = linalg.matmul ins(%x, %t : !m, !m) outs(%x : !m) -> !m
    %less = arith.subi %n, %one : i32
    %y = func.call @power(%h, %w, %less) : (!m, !m, i32) -> !m
    scf.yield %y : !m
  } else {
    scf.yield %x : !m
  }
  return %r : !m
}

func.func @recursive(%x: !m) -> !m {
  %v = arith.constant dense<[[1, 2], [3, 4]]> : !m
  %w = arith.constant dense<[[5, 6], [7, 8]]> : !m
  %n = arith.constant 3 : i32
  %h = call @power(%x, %v, %n) : (!m, !m, i32) -> !m
  %y = call @power(%h, %w, %n) : (!m, !m, i32) -> !m
  return %y : !m
}

// The callee no longer holds, takes or returns the weights.
// CHECK-LABEL: func private @hands_back(%arg0: tensor<2x2xi32>) -> tensor<2x2xi32> {
// CHECK-NEXT: arith.addi
// CHECK-LABEL: func @returned(
// CHECK-NOT: [1, 2]
// CHECK: dense<{{\[\[}}5, 21], [12, 32]]>
func.func private @hands_back(%x: !m, %v: !m) -> (!m, !m, !m) {
  %w = arith.constant dense<[[5, 6], [7, 8]]> : !m
  %y = arith.addi %x, %x : !m
  return %v, %y, %w : !m, !m, !m
}

func.func @returned(%x: !m) -> !m {
  %v = arith.constant dense<[[1, 2], [3, 4]]> : !m
  %r:3 = call @hands_back(%x, %v) : (!m, !m) -> (!m, !m, !m)
  %p = arith.muli %r#0, %r#2 : !m
  %t = linalg.transpose ins(%p : !m) outs(%x : !m) permutation = [1, 0]
  %y = arith.addi %r#1, %t : !m
  return %y : !m
}

// A call keeps the attributes of the operands and results that it still has.
// CHECK-LABEL: func @annotated(
// CHECK: call @scales(%arg0) {arg_attrs = [{test.x}], res_attrs = [{test.y}]}
func.func private @scales(%w: !m, %x: !m) -> (!m, !m) {
  %t = linalg.transpose ins(%w : !m) outs(%x : !m) permutation = [1, 0]
  %y = arith.muli %x, %t : !m
  return %w, %y : !m, !m
}

func.func @annotated(%x: !m) -> !m {
  %w = arith.constant dense<[[1, 2], [3, 4]]> : !m
  %r:2 = call @scales(%w, %x) {arg_attrs = [{test.w}, {test.x}], res_attrs = [{test.v}, {test.y}]}
    : (!m, !m) -> (!m, !m)
  %t = linalg.transpose ins(%r#0 : !m) outs(%x : !m) permutation = [1, 0]
  %y = arith.addi %r#1, %t : !m
  return %y : !m
}
