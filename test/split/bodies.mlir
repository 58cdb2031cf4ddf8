// RUN: prerun-opt --prerun-split --mlir-print-local-scope %s | FileCheck %s
// RUN: prerun-opt --prerun-split %s -o %t.split.mlir
// RUN: prerun-opt --prerun-split %t.split.mlir | cmp %t.split.mlir -
// RUN: %python -m support.compare %s %t.split.mlir
// RUN: prerun-opt --prerun=exact=true %s -o %t.folded.mlir
// RUN: %python -m support.compare %s %t.folded.mlir --folded
// RUN: prerun-opt --prerun-split --mlir-print-debuginfo --mlir-print-local-scope %s | FileCheck %s --check-prefix=LOCATION

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>
!matrix = tensor<2x3xf32>

// CHECK-LABEL: @batch_norm
// CHECK: %[[LIFTED:.*]] = linalg.generic {{.*}} ins(%{{.*}} : tensor<3xf32>) outs(%{{.*}} : tensor<3xf32>)
// CHECK: arith.truncf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: math.sqrt
// CHECK: linalg.generic {{.*}} ins(%arg0, %[[LIFTED]] :
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.divf
// CHECK-NEXT: linalg.yield
// LOCATION: math.sqrt {{.*}} loc("root")
// LOCATION: } -> tensor<3xf32> loc("norm")
// LOCATION: } -> tensor<2x3xf32> loc("norm")
func.func @batch_norm(%x: !matrix) -> !matrix {
  %variance = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %epsilon = arith.constant 1.0e-5 : f64
  %0 = linalg.generic {indexing_maps = [#all, #column, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %variance : !matrix, tensor<3xf32>) outs(%x : !matrix) {
  ^bb0(%a: f32, %v: f32, %out: f32):
    %narrow = arith.truncf %epsilon : f64 to f32
    %sum = arith.addf %v, %narrow : f32
    %root = math.sqrt %sum : f32 loc("root")
    %quotient = arith.divf %a, %root : f32
    linalg.yield %quotient : f32
  } -> !matrix loc("norm")
  return %0 : !matrix
}

// The second value builds on the first, and the input that is still read stays.
// CHECK-LABEL: @reduction
// CHECK: %[[WEIGHTS:.*]] = arith.constant
// CHECK: %[[SQUARES:.*]] = linalg.generic {{.*}} ins(%[[WEIGHTS]] :
// CHECK: %[[NEGATED:.*]] = linalg.generic {{.*}} ins(%[[SQUARES]] :
// CHECK: linalg.generic {{.*}}"reduction"]} ins(%arg0, %[[WEIGHTS]], %[[SQUARES]], %[[NEGATED]] :
func.func @reduction(%x: tensor<?x3xf32>, %start: tensor<?xf32>) -> tensor<?xf32> {
  %weights = arith.constant dense<[1.5, 2.0, 3.0]> : tensor<3xf32>
  %0 = linalg.generic {indexing_maps = [#all, #column, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x, %weights : tensor<?x3xf32>, tensor<3xf32>) outs(%start : tensor<?xf32>) {
  ^bb0(%a: f32, %w: f32, %total: f32):
    %square = arith.mulf %w, %w : f32
    %negated = arith.negf %square : f32
    %1 = arith.mulf %a, %square : f32
    %2 = arith.addf %1, %negated : f32
    %3 = arith.divf %2, %w : f32
    %4 = arith.addf %total, %3 : f32
    linalg.yield %4 : f32
  } -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// A lookup is lifted with its counter, but plain arithmetic on a counter is cheaper than a load.
// CHECK-LABEL: @lookup
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<3xf32>)
// CHECK: linalg.index 0
// CHECK: tensor.extract
// CHECK: linalg.generic {{.*}} ins(%arg0,
// CHECK-NOT: tensor.extract
// CHECK: arith.sitofp
func.func @lookup(%x: !matrix) -> !matrix {
  %table = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : !matrix
  %rows = arith.constant dense<[1, 0, 1]> : tensor<3xi32>
  %0 = linalg.generic {indexing_maps = [#all, #column, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %rows : !matrix, tensor<3xi32>) outs(%x : !matrix) {
  ^bb0(%a: f32, %r: i32, %out: f32):
    %row = arith.index_cast %r : i32 to index
    %j = linalg.index 1 : index
    %entry = tensor.extract %table[%row, %j] : !matrix
    %i = linalg.index 0 : index
    %integer = arith.index_cast %i : index to i32
    %number = arith.sitofp %integer : i32 to f32
    %1 = arith.mulf %a, %entry : f32
    %2 = arith.addf %1, %number : f32
    linalg.yield %2 : f32
  } -> !matrix
  return %0 : !matrix
}

// CHECK-LABEL: @broadcasts
// CHECK-NOT: linalg.broadcast
// CHECK-NOT: linalg.fill
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<3xf32>)
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.mulf
// CHECK: linalg.generic {indexing_maps = [{{.*}}, affine_map<(d0, d1, d2) -> (d2)>, {{.*}}]
func.func @broadcasts(%x: tensor<?x1x3xf32>) -> tensor<?x1x3xf32> {
  %vector = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %half = arith.constant 0.5 : f32
  %first = arith.constant 0 : index
  %rows = tensor.dim %x, %first : tensor<?x1x3xf32>
  %empty = tensor.empty(%rows) : tensor<?x3xf32>
  %wide = linalg.broadcast ins(%vector : tensor<3xf32>) outs(%empty : tensor<?x3xf32>) dimensions = [0]
  %expanded = tensor.expand_shape %wide [[0, 1], [2]] output_shape [%rows, 1, 3] : tensor<?x3xf32> into tensor<?x1x3xf32>
  %halves = linalg.fill ins(%half : f32) outs(%x : tensor<?x1x3xf32>) -> tensor<?x1x3xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>,
                                        affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, j, k)>],
                       iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x, %expanded, %halves : tensor<?x1x3xf32>, tensor<?x1x3xf32>, tensor<?x1x3xf32>) outs(%x : tensor<?x1x3xf32>) {
  ^bb0(%a: f32, %v: f32, %h: f32, %out: f32):
    %product = arith.mulf %v, %h : f32
    %sum = arith.addf %a, %product : f32
    linalg.yield %sum : f32
  } -> tensor<?x1x3xf32>
  return %0 : tensor<?x1x3xf32>
}

// Only the broadcast says how long the sum runs.
// CHECK-LABEL: @broadcast_bounds_a_loop
// CHECK: %[[WIDE:.*]] = linalg.broadcast
// CHECK: linalg.generic {{.*}} ins(%[[WIDE]] :
func.func @broadcast_bounds_a_loop(%x: tensor<2xf32>) -> tensor<2xf32> {
  %vector = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %empty = tensor.empty() : !matrix
  %wide = linalg.broadcast ins(%vector : tensor<2xf32>) outs(%empty : !matrix) dimensions = [1]
  %0 = linalg.generic {indexing_maps = [#all, #row], iterator_types = ["parallel", "reduction"]}
      ins(%wide : !matrix) outs(%x : tensor<2xf32>) {
  ^bb0(%w: f32, %total: f32):
    %sum = arith.addf %total, %w : f32
    linalg.yield %sum : f32
  } -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
