// With max-growth=0 (by default, from 1 KiB up) the i8 -> f32 dequantisation must stay, because
// folding it stores the weight at four times its size and hides that it is quantised.
// The i8 transpose before it folds to [[-128, 3], [127, -4], [0, 5], [1, -6]] (by indexing).
// RUN: prerun-opt --prerun=max-growth=0 %s -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=linalg.transpose < %t.mlir
// RUN: %python -m support.compare %s %t.mlir

// CHECK: %[[WEIGHT:.*]] = arith.constant dense<{{\[}}[-128, 3], [127, -4], [0, 5], [1, -6]]> : tensor<4x2xi8>
// CHECK: linalg.generic {{.*}} ins(%[[WEIGHT]],
// CHECK: arith.sitofp

#id = affine_map<(i, j) -> (i, j)>
#col = affine_map<(i, j) -> (j)>
func.func @main(%x: tensor<1x4xf32>) -> tensor<1x2xf32> {
  %q = arith.constant dense<[[-128, 127, 0, 1], [3, -4, 5, -6]]> : tensor<2x4xi8>
  %step = arith.constant dense<[0.125, 0.5]> : tensor<2xf32>
  %eq = tensor.empty() : tensor<4x2xi8>
  %qt = linalg.transpose ins(%q : tensor<2x4xi8>) outs(%eq : tensor<4x2xi8>) permutation = [1, 0]
  %ef = tensor.empty() : tensor<4x2xf32>
  %w = linalg.generic {indexing_maps = [#id, #col, #id], iterator_types = ["parallel", "parallel"]}
      ins(%qt, %step : tensor<4x2xi8>, tensor<2xf32>) outs(%ef : tensor<4x2xf32>) {
  ^bb0(%a: i8, %s: f32, %o: f32):
    %f = arith.sitofp %a : i8 to f32
    %m = arith.mulf %f, %s : f32
    linalg.yield %m : f32
  } -> tensor<4x2xf32>
  %acc = arith.constant dense<0.0> : tensor<1x2xf32>
  %y = linalg.matmul ins(%x, %w : tensor<1x4xf32>, tensor<4x2xf32>) outs(%acc : tensor<1x2xf32>) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}
