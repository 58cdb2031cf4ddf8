// A weight also moves into a callee for the sake of split or absorb.
// RUN: prerun-opt --prerun %s -o %t
// RUN: FileCheck %s --input-file=%t --implicit-check-not=math.sqrt
// RUN: %python -m support.compare %s %t --tolerance 1e-6
// RUN: prerun-opt --prerun %t | diff - %t

!m = tensor<2x2xf32>
!v = tensor<2xf32>
#all = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>

// CHECK-LABEL: func private @normalise(%arg0: tensor<2x2xf32>)
// CHECK: dense<[2.000000e+00, 3.000000e+00]>
func.func private @normalise(%x: !m, %variance: !v) -> !m {
  %y = linalg.generic {indexing_maps = [#all, #column, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %variance : !m, !v) outs(%x : !m) {
  ^bb0(%a: f32, %v: f32, %out: f32):
    %root = math.sqrt %v : f32
    %q = arith.divf %a, %root : f32
    linalg.yield %q : f32
  } -> !m
  return %y : !m
}

// CHECK-LABEL: func private @scaled(%arg0: tensor<2x2xf32>)
// CHECK-NOT: arith.mulf
// CHECK: return
func.func private @scaled(%x: !m, %w: !m, %s: !m) -> !m {
  %zero = arith.constant dense<0.0> : !m
  %h = linalg.matmul ins(%x, %w : !m, !m) outs(%zero : !m) -> !m
  %y = arith.mulf %h, %s : !m
  return %y : !m
}

func.func @model(%x: !m) -> !m {
  %variance = arith.constant dense<[4.0, 9.0]> : !v
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !m
  %s = arith.constant dense<0.5> : !m
  %h = call @normalise(%x, %variance) : (!m, !v) -> !m
  %y = call @scaled(%h, %w, %s) : (!m, !m, !m) -> !m
  return %y : !m
}
