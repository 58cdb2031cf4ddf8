// One table is both looked up at run time and transposed for the output layer.
// With max-growth=0 (by default, once the table is large) the transpose is not folded, which
// would store the table twice. The matmul reads the table itself.
// RUN: prerun-opt --prerun='max-growth=0 report=-' %s 2>&1 | FileCheck %s
// RUN: prerun-opt --prerun %s -o %t.mlir
// RUN: %python -m support.compare --folded %s %t.mlir

// CHECK: fused linalg.transpose
// CHECK: %[[TABLE:.*]] = arith.constant {{.*}} : tensor<4x2xf32>
// CHECK-NOT: linalg.transpose
// CHECK: linalg.matmul indexing_maps = {{.*}} ins(%{{.*}}, %[[TABLE]] :

func.func @main(%token: index) -> tensor<1x4xf32> {
  %table = arith.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]]> : tensor<4x2xf32>
  %h = tensor.extract_slice %table[%token, 0] [1, 2] [1, 1] : tensor<4x2xf32> to tensor<1x2xf32>
  %e = tensor.empty() : tensor<2x4xf32>
  %head = linalg.transpose ins(%table : tensor<4x2xf32>) outs(%e : tensor<2x4xf32>) permutation = [1, 0]
  %acc = arith.constant dense<0.0> : tensor<1x4xf32>
  %y = linalg.matmul ins(%h, %head : tensor<1x2xf32>, tensor<2x4xf32>) outs(%acc : tensor<1x4xf32>) -> tensor<1x4xf32>
  return %y : tensor<1x4xf32>
}
