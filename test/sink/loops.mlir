// A weight that a loop only carries leaves its state, and the work on it is folded.
// RUN: prerun-opt --prerun %s -o %t
// RUN: FileCheck %s --input-file=%t --implicit-check-not="dense<[2, 3]>"
// RUN: %python -m support.compare %s %t
// RUN: prerun-opt --prerun %t | diff - %t

!m = tensor<2xi32>

// The inner loop and the branch let go of the weight too.
// CHECK-LABEL: func @nested(
// CHECK: scf.for {{.*}} -> (tensor<2xi32>) {
// CHECK-NEXT: scf.for {{.*}} -> (tensor<2xi32>) {
// CHECK: scf.if {{.*}} -> (tensor<2xi32>) {
// CHECK: dense<[4, 9]>
// CHECK: dense<[4, 6]>
func.func @nested(%x: !m, %c: i1) -> !m {
  %w = arith.constant dense<[2, 3]> : !m
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r:2 = scf.for %i = %c0 to %c2 step %c1 iter_args(%a = %w, %y = %x) -> (!m, !m) {
    %inner:2 = scf.for %j = %c0 to %c2 step %c1 iter_args(%z = %y, %b = %a) -> (!m, !m) {
      %either:2 = scf.if %c -> (!m, !m) {
        scf.yield %z, %b : !m, !m
      } else {
        %s = arith.muli %b, %b : !m
        %h = arith.addi %z, %s : !m
        scf.yield %h, %b : !m, !m
      }
      scf.yield %either#0, %either#1 : !m, !m
    }
    scf.yield %inner#1, %inner#0 : !m, !m
  }
  %twice = arith.addi %r#0, %r#0 : !m
  %y = arith.muli %r#1, %twice : !m
  return %y : !m
}

// CHECK-LABEL: func @tosa(
// CHECK: :2 = tosa.while_loop
// CHECK: dense<[4, 6]>
func.func @tosa(%x: !m, %n: tensor<i32>) -> !m {
  %w = "tosa.const"() {values = dense<[2, 3]> : !m} : () -> !m
  %three = "tosa.const"() {values = dense<3> : tensor<i32>} : () -> tensor<i32>
  %one = "tosa.const"() {values = dense<1> : tensor<i32>} : () -> tensor<i32>
  %r:3 = "tosa.while_loop"(%n, %w, %x) ({
  ^bb0(%i: tensor<i32>, %kept: !m, %y: !m):
    %again = tosa.greater %three, %i : (tensor<i32>, tensor<i32>) -> tensor<i1>
    tosa.yield %again : tensor<i1>
  }, {
  ^bb0(%i: tensor<i32>, %kept: !m, %y: !m):
    %s = tosa.add %kept, %kept : (!m, !m) -> !m
    %z = tosa.sub %y, %s : (!m, !m) -> !m
    %next = tosa.add %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.yield %next, %kept, %z : tensor<i32>, !m, !m
  }) : (tensor<i32>, !m, !m) -> (tensor<i32>, !m, !m)
  return %r#2 : !m
}

// CHECK-LABEL: func @blocks(
// CHECK: cf.br ^bb1(%{{[^,]*}}, %{{[^,]*}} : i32, tensor<2xi32>)
// CHECK: dense<[4, 9]>
func.func @blocks(%x: !m, %n: i32) -> !m {
  %w = arith.constant dense<[2, 3]> : !m
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  cf.br ^head(%n, %w, %x : i32, !m, !m)
^head(%i: i32, %a: !m, %y: !m):
  %again = arith.cmpi slt, %i, %three : i32
  cf.cond_br %again, ^body(%a : !m), ^end(%y : !m)
^body(%b: !m):
  // Upstream bufferizes a loop of blocks wrongly unless the destination is given.
  %e = tensor.empty() : !m
  %s = linalg.mul ins(%b, %b : !m, !m) outs(%e : !m) -> !m
  %z = arith.addi %y, %s : !m
  %next = arith.addi %i, %one : i32
  cf.br ^head(%next, %b, %z : i32, !m, !m)
^end(%r: !m):
  return %r : !m
}
