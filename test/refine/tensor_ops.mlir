// Each function hides its shapes behind a cast, and gets all of them back with the same answers.
// RUN: %refine-twice
// RUN: FileCheck %s < %t
// RUN: %inner-lines %t | not grep '?'
// RUN: %python -m support.compare %s %t

// CHECK-LABEL: @slices
// CHECK:         %[[SLICE:.*]] = tensor.extract_slice %arg0[1, %c1] [1, 4] [1, 1] : tensor<3x6xf32> to tensor<4xf32>
// CHECK-NEXT:    tensor.insert_slice %[[SLICE]] into %arg0[2, 0] [1, 4] [1, 1] : tensor<4xf32> into tensor<3x6xf32>
func.func @slices(%x: tensor<3x6xf32>) -> tensor<?x?xf32> {
  %c1 = arith.constant 1 : index
  %t = tensor.cast %x : tensor<3x6xf32> to tensor<?x?xf32>
  %width = tensor.dim %t, %c1 : tensor<?x?xf32>
  %n = affine.apply affine_map<()[w] -> (w - 2)>()[%width]
  %row = tensor.extract_slice %t[1, %c1] [1, %n] [1, 1] : tensor<?x?xf32> to tensor<?xf32>
  %r = tensor.insert_slice %row into %t[2, 0] [1, %n] [1, 1] : tensor<?xf32> into tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CHECK-LABEL: @pad_and_concat
// CHECK:         tensor<2x3xf32> to tensor<5x3xf32>
// CHECK:         tensor.concat dim(0) %{{.*}} -> tensor<7x3xf32>
func.func @pad_and_concat(%x: tensor<2x3xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %t = tensor.cast %x : tensor<2x3xf32> to tensor<?x?xf32>
  %rows = tensor.dim %t, %c0 : tensor<?x?xf32>
  %padded = tensor.pad %t low[1, 0] high[%rows, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  %r = tensor.concat dim(0) %padded, %t : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CHECK-LABEL: @reassociation
// CHECK-NEXT:    tensor<4x3x2xf32> into tensor<12x2xf32>
// CHECK-NEXT:    output_shape [6, 2, 2] : tensor<12x2xf32> into tensor<6x2x2xf32>
func.func @reassociation(%x: tensor<4x3x2xf32>) -> tensor<?x2x2xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %t = tensor.cast %x : tensor<4x3x2xf32> to tensor<?x?x2xf32>
  %flat = tensor.collapse_shape %t [[0, 1], [2]] : tensor<?x?x2xf32> into tensor<?x2xf32>
  %all = tensor.dim %flat, %c0 : tensor<?x2xf32>
  %half = index.divs %all, %c2
  %r = tensor.expand_shape %flat [[0, 1], [2]] output_shape [%half, 2, 2]
    : tensor<?x2xf32> into tensor<?x2x2xf32>
  return %r : tensor<?x2x2xf32>
}

// Sizes by way of floats, as a resize computes them.
// CHECK-LABEL: @generated
// CHECK:         } : tensor<7xindex>
// CHECK-NEXT:    tensor.splat %{{.*}} : tensor<7xindex>
// CHECK-NEXT:    arith.addi %{{.*}} : tensor<7xindex>
func.func @generated(%x: tensor<5xf32>) -> tensor<?xindex> {
  %c0 = arith.constant 0 : index
  %scale = arith.constant 1.5 : f64
  %t = tensor.cast %x : tensor<5xf32> to tensor<?xf32>
  %size = tensor.dim %t, %c0 : tensor<?xf32>
  %0 = arith.index_cast %size : index to i64
  %1 = arith.sitofp %0 : i64 to f64
  %2 = arith.mulf %1, %scale : f64
  %3 = math.floor %2 : f64
  %4 = arith.fptosi %3 : f64 to i64
  %n = arith.index_cast %4 : i64 to index
  %iota = tensor.generate %n {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex>
  %sizes = tensor.splat %size[%n] : tensor<?xindex>
  %r = arith.addi %iota, %sizes : tensor<?xindex>
  return %r : tensor<?xindex>
}

// CHECK-LABEL: @structured
// CHECK-NOT:     cf.assert
// CHECK:         linalg.matmul {{.*}} -> tensor<2x4xf32>
// CHECK:         linalg.transpose ins({{.*}} : tensor<2x4xf32>) outs({{.*}} : tensor<4x2xf32>)
// CHECK:         linalg.softmax {{.*}} -> tensor<4x2xf32>
// CHECK:         linalg.pack {{.*}} : tensor<4x2xf32> -> tensor<2x2x3xf32>
func.func @structured(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>) -> tensor<?x?x3xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %a = tensor.cast %x : tensor<2x3xf32> to tensor<?x?xf32>
  %b = tensor.cast %w : tensor<3x4xf32> to tensor<?x?xf32>
  %m = tensor.dim %a, %c0 : tensor<?x?xf32>
  %k = tensor.dim %a, %c1 : tensor<?x?xf32>
  %n = tensor.dim %b, %c1 : tensor<?x?xf32>
  %agree = arith.cmpi eq, %k, %c3 : index
  cf.assert %agree, "mismatching contracting dimension"
  %0 = tensor.empty(%m, %n) : tensor<?x?xf32>
  %1 = linalg.fill ins(%zero : f32) outs(%0 : tensor<?x?xf32>) -> tensor<?x?xf32>
  %2 = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%1 : tensor<?x?xf32>) -> tensor<?x?xf32>
  %3 = bufferization.alloc_tensor(%n, %m) : tensor<?x?xf32>
  %4 = linalg.transpose ins(%2 : tensor<?x?xf32>) outs(%3 : tensor<?x?xf32>) permutation = [1, 0]
  %5 = bufferization.alloc_tensor() copy(%4) : tensor<?x?xf32>
  %6 = linalg.softmax dimension(1) ins(%4 : tensor<?x?xf32>) outs(%5 : tensor<?x?xf32>) -> tensor<?x?xf32>
  %tiles = arith.ceildivsi %n, %c3 : index
  %7 = tensor.empty(%tiles, %m) : tensor<?x?x3xf32>
  %8 = linalg.pack %6 padding_value(%zero : f32) inner_dims_pos = [0] inner_tiles = [3] into %7
    : tensor<?x?xf32> -> tensor<?x?x3xf32>
  return %8 : tensor<?x?x3xf32>
}

// CHECK-LABEL: @elementwise
// CHECK:         arith.cmpf olt, %{{.*}} : tensor<2x3xf32>
// CHECK-NEXT:    arith.select %{{.*}} : tensor<2x3xi1>, tensor<2x3xf32>
// CHECK-NEXT:    arith.extf %{{.*}} : tensor<2x3xf32> to tensor<2x3xf64>
func.func @elementwise(%x: tensor<2x3xf32>, %y: tensor<2x3xf32>) -> tensor<?x?xf64> {
  %a = tensor.cast %x : tensor<2x3xf32> to tensor<?x?xf32>
  %b = tensor.cast %y : tensor<2x3xf32> to tensor<?x?xf32>
  %0 = math.absf %a : tensor<?x?xf32>
  %1 = arith.cmpf olt, %0, %b : tensor<?x?xf32>
  %2 = arith.select %1, %a, %b : tensor<?x?xi1>, tensor<?x?xf32>
  %3 = arith.extf %2 : tensor<?x?xf32> to tensor<?x?xf64>
  return %3 : tensor<?x?xf64>
}

// Stock lowering takes a static slice only if its sizes are spelled out.
// CHECK-LABEL: @tosa
// CHECK:         tosa.add {{.*}} -> tensor<2x5x3xf32>
// CHECK:         tosa.const_shape {{.*}}dense<[1, 4, 3]>
// CHECK-NEXT:    tosa.slice {{.*}} -> tensor<1x4x3xf32>
// CHECK:         tosa.reduce_sum {{.*}} -> tensor<1x1x3xf32>
// CHECK:         tosa.concat {{.*}} -> tensor<1x5x3xf32>
// CHECK:         tosa.reshape {{.*}} -> tensor<15xf32>
func.func @tosa(%x: tensor<2x1x3xf32>, %y: tensor<1x5x3xf32>) -> tensor<?xf32> {
  %a = tensor.cast %x : tensor<2x1x3xf32> to tensor<?x1x3xf32>
  %b = tensor.cast %y : tensor<1x5x3xf32> to tensor<1x?x3xf32>
  %start = tosa.const_shape {values = dense<[1, 1, 0]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %size = tosa.const_shape {values = dense<[-1, -1, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %flat = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %0 = tosa.add %a, %b : (tensor<?x1x3xf32>, tensor<1x?x3xf32>) -> tensor<?x?x3xf32>
  %1 = tosa.slice %0, %start, %size : (tensor<?x?x3xf32>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<?x?x3xf32>
  %2 = tosa.reduce_sum %1 {axis = 1 : i32} : (tensor<?x?x3xf32>) -> tensor<?x1x3xf32>
  %3 = tosa.concat %1, %2 {axis = 1 : i32} : (tensor<?x?x3xf32>, tensor<?x1x3xf32>) -> tensor<?x?x3xf32>
  %4 = tosa.reshape %3, %flat : (tensor<?x?x3xf32>, !tosa.shape<1>) -> tensor<?xf32>
  return %4 : tensor<?xf32>
}
