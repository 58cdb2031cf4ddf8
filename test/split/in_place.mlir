// A broadcast is still read where its source is overwritten in between, in a tensor that a loop
// carries. Reading the source instead would make that write a copy, and the loop fail to bufferize.
// RUN: prerun-opt --prerun-split %s -o %t
// RUN: FileCheck %s < %t
// RUN: %stock-opt --one-shot-bufferize=bufferize-function-boundaries %t -o /dev/null
// CHECK: %[[WIDE:.*]] = linalg.broadcast
// CHECK: linalg.generic {{.*}} ins(%[[WIDE]] :

!v = tensor<4xi32>
!m = tensor<3x4xi32>
#all = affine_map<(i, j) -> (i, j)>
func.func @carried(%x: !v, %n: index, %element: i32, %m: !m) -> !v {
  %w = arith.constant dense<[1, 2, 3, 5]> : !v
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%state = %x) -> !v {
    %square = linalg.mul ins(%w, %w : !v, !v) outs(%state : !v) -> !v
    %e = tensor.empty() : !m
    %wide = linalg.broadcast ins(%square : !v) outs(%e : !m) dimensions = [0]
    %changed = tensor.insert %element into %square[%i] : !v
    %sum = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
        ins(%wide : !m) outs(%m : !m) {
    ^bb0(%a: i32, %b: i32):
      %0 = arith.addi %a, %b : i32
      linalg.yield %0 : i32
    } -> !m
    %last = tensor.extract %sum[%c1, %i] : !m
    %next = tensor.insert %last into %changed[%c1] : !v
    scf.yield %next : !v
  }
  return %r : !v
}
