// RUN: prerun-opt --prerun %s -o %t
// RUN: FileCheck %s < %t
// RUN: prerun-opt --prerun %t | cmp %t -
// RUN: %python -m support.compare %s %t --tolerance 1e-6 --folded
// RUN: prerun-opt --prerun-absorb %s -o %t.alone
// RUN: %python -m support.compare %s %t.alone --tolerance 1e-6
// RUN: prerun-opt --prerun --mlir-print-debuginfo --mlir-print-local-scope %s | FileCheck %s --check-prefix=LOCATION

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>
!square = tensor<2x2xf32>
!rows = tensor<?x2xf32>
!vector = tensor<2xf32>

// The product moves past the op that takes its size.
// CHECK-LABEL: @dynamic_batch
// CHECK-NOT: linalg.fill
// CHECK: %[[PRODUCT:.*]] = linalg.matmul
// CHECK-NEXT: return %[[PRODUCT]]
// LOCATION: linalg.matmul {{.*}} loc("layer")
func.func @dynamic_batch(%x: !rows) -> !rows {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !square
  %zero = arith.constant 0.0 : f32
  %first = arith.constant 0 : index
  %count = tensor.dim %x, %first : !rows
  %empty = tensor.empty(%count) : !rows
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !rows) -> !rows
  %product = linalg.matmul ins(%x, %w : !rows, !square) outs(%zeros : !rows) -> !rows loc("layer")
  %again = tensor.dim %product, %first : !rows
  %out = tensor.empty(%again) : !rows
  %s = arith.constant dense<[2.0, 3.0]> : !vector
  %0 = linalg.generic {indexing_maps = [#all, #column, #all], iterator_types = ["parallel", "parallel"]}
      ins(%product, %s : !rows, !vector) outs(%out : !rows) {
  ^bb0(%y: f32, %t: f32, %o: f32):
    %1 = arith.subf %y, %t : f32
    %2 = arith.divf %1, %t : f32
    linalg.yield %2 : f32
  } -> !rows
  return %0 : !rows
}

// One body ends two chains, and keeps what follows them.
// CHECK-LABEL: @fused_body
// CHECK: linalg.generic {{.*}} ins(%{{[0-9]+}}, %{{[0-9]+}} : tensor<2x2xf32>, tensor<2x2xf32>)
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.maximumf
// CHECK-NEXT: linalg.yield
func.func @fused_body(%x: !square, %y: !square) -> !square {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !square
  %s = arith.constant dense<[2.0, 3.0]> : !vector
  %zeros = arith.constant dense<0.0> : !square
  %left = linalg.matmul ins(%x, %w : !square, !square) outs(%zeros : !square) -> !square
  %right = linalg.matmul ins(%w, %y : !square, !square) outs(%zeros : !square) -> !square
  %0 = linalg.generic {indexing_maps = [#all, affine_map<(i, j) -> (j, i)>, #column, #all], iterator_types = ["parallel", "parallel"]}
      ins(%left, %right, %s : !square, !square, !vector) outs(%left : !square) {
  ^bb0(%a: f32, %b: f32, %t: f32, %o: f32):
    %root = math.sqrt %t : f32
    %1 = arith.mulf %a, %root : f32
    %2 = arith.divf %b, %root : f32
    %3 = arith.addf %2, %t : f32
    %4 = arith.maximumf %1, %3 : f32
    linalg.yield %4 : f32
  } -> !square
  return %0 : !square
}

// The filter has no axis for rows, and the sum does not start from a constant.
// CHECK-LABEL: @out_of_reach
// CHECK: linalg.matmul
// CHECK: arith.mulf
// CHECK: linalg.matmul
// CHECK: arith.mulf
func.func @out_of_reach(%x: !square) -> !square {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !square
  %per_row = arith.constant dense<[[2.0], [3.0]]> : tensor<2x1xf32>
  %twos = arith.constant dense<2.0> : !square
  %zeros = arith.constant dense<0.0> : !square
  %0 = linalg.matmul ins(%x, %w : !square, !square) outs(%zeros : !square) -> !square
  %1 = linalg.generic {indexing_maps = [#all, affine_map<(i, j) -> (i, 0)>, #all], iterator_types = ["parallel", "parallel"]}
      ins(%0, %per_row : !square, tensor<2x1xf32>) outs(%0 : !square) {
  ^bb0(%a: f32, %t: f32, %o: f32):
    %scaled = arith.mulf %a, %t : f32
    linalg.yield %scaled : f32
  } -> !square
  %2 = linalg.matmul ins(%x, %w : !square, !square) outs(%1 : !square) -> !square
  %3 = arith.mulf %2, %twos : !square
  return %3 : !square
}

// Scales on two axes go one after the other, past a slice.
// CHECK-LABEL: @two_axes
// CHECK-NOT: tosa.mul
// CHECK-NOT: arith.constant
// CHECK: tosa.matmul
// CHECK-NEXT: tosa.slice
// CHECK-NEXT: return
func.func @two_axes(%x: tensor<2x3x1xf32>) -> tensor<2x1x2xf32> {
  %w = "tosa.const"() <{values = dense<[[[1.0, 2.0]], [[3.0, 4.0]]]> : tensor<2x1x2xf32>}> : () -> tensor<2x1x2xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %columns = "tosa.const"() <{values = dense<[[[2.0, 3.0]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %batches = "tosa.const"() <{values = dense<[[[5.0]], [[7.0]]]> : tensor<2x1x1xf32>}> : () -> tensor<2x1x1xf32>
  %start = tosa.const_shape {values = dense<[0, 1, 0]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %size = tosa.const_shape {values = dense<[2, 1, 2]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %0 = tosa.matmul %x, %w, %zero, %zero : (tensor<2x3x1xf32>, tensor<2x1x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x3x2xf32>
  %1 = tosa.slice %0, %start, %size : (tensor<2x3x2xf32>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<2x1x2xf32>
  %2 = tosa.mul %1, %columns, %shift : (tensor<2x1x2xf32>, tensor<1x1x2xf32>, tensor<1xi8>) -> tensor<2x1x2xf32>
  %3 = tosa.mul %2, %batches, %shift : (tensor<2x1x2xf32>, tensor<2x1x1xf32>, tensor<1xi8>) -> tensor<2x1x2xf32>
  return %3 : tensor<2x1x2xf32>
}

// The product does not move into the loop.
// CHECK-LABEL: @across_a_loop
// CHECK: linalg.matmul
// CHECK: scf.for
// CHECK: arith.mulf
func.func @across_a_loop(%x: !square, %times: index) -> !square {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !square
  %twos = arith.constant dense<2.0> : !square
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %0 = linalg.matmul ins(%x, %w : !square, !square) outs(%twos : !square) -> !square
  %1 = arith.addf %0, %twos : !square
  %2 = scf.for %i = %zero to %times step %one iter_args(%sum = %x) -> !square {
    %3 = arith.mulf %1, %twos : !square
    %4 = arith.addf %sum, %3 : !square
    scf.yield %4 : !square
  }
  return %2 : !square
}

// Without a product before it, a chain keeps its ops.
// CHECK-LABEL: @no_producer
// CHECK: arith.subf
// CHECK: arith.divf
func.func @no_producer(%x: !rows) -> !rows {
  %s = arith.constant dense<[2.0, 3.0]> : !vector
  %first = arith.constant 0 : index
  %count = tensor.dim %x, %first : !rows
  %empty = tensor.empty(%count) : !rows
  %0 = linalg.generic {indexing_maps = [#all, #column, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %s : !rows, !vector) outs(%empty : !rows) {
  ^bb0(%y: f32, %t: f32, %o: f32):
    %1 = arith.subf %t, %y : f32
    linalg.yield %1 : f32
  } -> !rows
  %2 = linalg.generic {indexing_maps = [#all, #column, #all], iterator_types = ["parallel", "parallel"]}
      ins(%0, %s : !rows, !vector) outs(%0 : !rows) {
  ^bb0(%y: f32, %t: f32, %o: f32):
    %3 = arith.divf %y, %t : f32
    linalg.yield %3 : f32
  } -> !rows
  return %2 : !rows
}

// Neither the old filter nor the old bias is kept for its shape.
// CHECK-LABEL: @dynamic_operands
// CHECK-NOT: linalg.broadcast
// CHECK-NOT: 1.000000e+00
// CHECK: %[[PRODUCT:.*]] = linalg.batch_matmul
// CHECK-NEXT: return %[[PRODUCT]]
func.func @dynamic_operands(%x: tensor<1x?x2xf32>) -> tensor<1x?x2xf32> {
  %w = arith.constant dense<[[[1.0, 2.0], [3.0, 4.0]]]> : tensor<1x2x2xf32>
  %s = arith.constant dense<[2.0, 3.0]> : !vector
  %cast = tensor.cast %w : tensor<1x2x2xf32> to tensor<1x?x?xf32>
  %second = arith.constant 1 : index
  %count = tensor.dim %x, %second : tensor<1x?x2xf32>
  %empty = tensor.empty(%count) : !rows
  %wide = linalg.broadcast ins(%s : !vector) outs(%empty : !rows) dimensions = [0]
  %bias = tensor.expand_shape %wide [[0, 1], [2]] output_shape [1, %count, 2] : !rows into tensor<1x?x2xf32>
  %0 = linalg.batch_matmul ins(%x, %cast : tensor<1x?x2xf32>, tensor<1x?x?xf32>) outs(%bias : tensor<1x?x2xf32>) -> tensor<1x?x2xf32>
  %1 = arith.mulf %0, %bias : tensor<1x?x2xf32>
  return %1 : tensor<1x?x2xf32>
}
