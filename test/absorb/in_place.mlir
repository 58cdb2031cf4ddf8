// A result that overwrites a loop-carried tensor keeps its destination, or it would not bufferize.
// RUN: prerun-opt --prerun %s -o %t
// RUN: mlir-opt --one-shot-bufferize=bufferize-function-boundaries %t | FileCheck %s
// CHECK: linalg.fill
// CHECK: arith.mulf

!t = tensor<2x2xf32>
#a = affine_map<(i,j)->(i,j)>
#c = affine_map<(i,j)->(j)>
func.func @main(%x: !t, %init: !t) -> (!t, !t) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %w = arith.constant dense<[[1.0,2.0],[3.0,4.0]]> : !t
  %s = arith.constant dense<[0.5,2.0]> : tensor<2xf32>
  %b = arith.constant dense<[1.0,3.0]> : tensor<2xf32>
  %z = arith.constant 0.0 : f32
  %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%acc = %init, %in = %x) -> (!t, !t) {
    %f = linalg.fill ins(%z : f32) outs(%acc : !t) -> !t
    %m = linalg.matmul ins(%in, %w : !t, !t) outs(%f : !t) -> !t
    %y = linalg.generic {indexing_maps = [#a, #c, #c, #a], iterator_types = ["parallel","parallel"]} ins(%m, %s, %b : !t, tensor<2xf32>, tensor<2xf32>) outs(%m : !t) {
    ^bb0(%p: f32, %q: f32, %u: f32, %o: f32):
      %0 = arith.mulf %p, %q : f32
      %1 = arith.addf %0, %u : f32
      linalg.yield %1 : f32
    } -> !t
    %k = linalg.add ins(%y, %in : !t, !t) outs(%in : !t) -> !t
    scf.yield %y, %k : !t, !t
  }
  return %r#0, %r#1 : !t, !t
}
