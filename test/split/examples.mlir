// Split before and after. Each function is the input, and the CHECK lines above it are the output.
// RUN: prerun-opt --prerun-split %s -o %t
// RUN: FileCheck %s < %t
// RUN: %python -m support.compare %s %t

#all = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>
!matrix = tensor<4x3xf32>
!vector = tensor<3xf32>

// x * rsqrt(variance + epsilon). The root moves to an op of its own, over 3 elements and not 12.
// CHECK-LABEL: func.func @batch_norm(
// CHECK:       %[[VARIANCE:.*]] = arith.constant dense<[1.0
// CHECK:       %[[INVERSE:.*]] = linalg.generic {{.*}} ins(%[[VARIANCE]] : tensor<3xf32>)
// CHECK:         arith.addf
// CHECK-NEXT:    math.rsqrt
// CHECK-NEXT:    linalg.yield
// CHECK:       linalg.generic {{.*}} ins(%arg0, %[[INVERSE]] : tensor<4x3xf32>, tensor<3xf32>)
// CHECK-NEXT:  ^bb0
// CHECK-NEXT:    arith.mulf
// CHECK-NEXT:    linalg.yield
func.func @batch_norm(%x: !matrix) -> !matrix {
  %variance = arith.constant dense<[1.0, 4.0, 9.0]> : !vector
  %epsilon = arith.constant 1.0e-5 : f32
  %empty = tensor.empty() : !matrix
  %y = linalg.generic {indexing_maps = [#all, #column, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %variance : !matrix, !vector) outs(%empty : !matrix) {
  ^bb0(%a: f32, %v: f32, %out: f32):
    %sum = arith.addf %v, %epsilon : f32
    %inverse = math.rsqrt %sum : f32
    %product = arith.mulf %a, %inverse : f32
    linalg.yield %product : f32
  } -> !matrix
  return %y : !matrix
}

// A weight that was broadcast is read from its source, and the broadcast goes.
// CHECK-LABEL: func.func @broadcast_bias(
// CHECK:       %[[BIAS:.*]] = arith.constant dense<[1.0
// CHECK-NOT:   linalg.broadcast
// CHECK:       linalg.generic {{.*}} ins(%arg0, %[[BIAS]] : tensor<4x3xf32>, tensor<3xf32>)
func.func @broadcast_bias(%x: !matrix) -> !matrix {
  %bias = arith.constant dense<[1.0, 2.0, 3.0]> : !vector
  %empty = tensor.empty() : !matrix
  %wide = linalg.broadcast ins(%bias : !vector) outs(%empty : !matrix) dimensions = [0]
  %y = linalg.generic {indexing_maps = [#all, #all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %wide : !matrix, !matrix) outs(%empty : !matrix) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %sum = arith.addf %a, %b : f32
    linalg.yield %sum : f32
  } -> !matrix
  return %y : !matrix
}

// TOSA ops have no bodies. The root is an op of its own already, so it is left to the fold.
// CHECK-LABEL: func.func @tosa(
// CHECK-NEXT:  %[[VARIANCE:.*]] = "tosa.const"
// CHECK-NEXT:  %[[INVERSE:.*]] = tosa.rsqrt %[[VARIANCE]]
// CHECK-NEXT:  tosa.add %arg0, %[[INVERSE]]
// CHECK-NEXT:  return
func.func @tosa(%x: !matrix) -> !matrix {
  %variance = "tosa.const"() <{values = dense<[[1.0, 4.0, 9.0]]> : tensor<1x3xf32>}> : () -> tensor<1x3xf32>
  %inverse = tosa.rsqrt %variance : (tensor<1x3xf32>) -> tensor<1x3xf32>
  %y = tosa.add %x, %inverse : (!matrix, tensor<1x3xf32>) -> !matrix
  return %y : !matrix
}

// (x * a) * b stays. Both products read x, and x * (a * b) would round differently.
// CHECK-LABEL: func.func @stays(
// CHECK:       linalg.generic {{.*}} ins(%arg0,
// CHECK-NEXT:  ^bb0
// CHECK-NEXT:    arith.mulf
// CHECK-NEXT:    arith.mulf
// CHECK-NEXT:    linalg.yield
func.func @stays(%x: !matrix) -> !matrix {
  %first = arith.constant dense<[0.1, 0.2, 0.3]> : !vector
  %second = arith.constant dense<[3.0, 5.0, 7.0]> : !vector
  %empty = tensor.empty() : !matrix
  %y = linalg.generic {indexing_maps = [#all, #column, #column, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %first, %second : !matrix, !vector, !vector) outs(%empty : !matrix) {
  ^bb0(%element: f32, %a: f32, %b: f32, %out: f32):
    %once = arith.mulf %element, %a : f32
    %twice = arith.mulf %once, %b : f32
    linalg.yield %twice : f32
  } -> !matrix
  return %y : !matrix
}
