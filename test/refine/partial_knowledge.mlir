// Part of a shape is passed on as far as it goes, through ops that stock passes cannot all run.
// RUN: %refine-twice
// RUN: FileCheck %s < %t

// CHECK-LABEL: @through_ts
// CHECK-NOT:     ts.get_
// CHECK:         ts.broadcast
// CHECK:         tensor.empty() : tensor<3x4x5xf32>
// CHECK:         arith.constant false
func.func @through_ts(%t: tensor<?x4xf32>, %u: tensor<5x1x1xf32>) -> (tensor<?x?x?xf32>, i1) {
  %s = ts.shape_of %t : tensor<?x4xf32>
  %v = ts.shape_of %u : tensor<5x1x1xf32>
  %both = ts.broadcast %s, %v
  %0 = ts.get_rank %both
  %1 = ts.get_dimension %both, 2
  %2 = ts.get_dimension %both, 0
  %a = arith.index_cast %0 : i64 to index
  %b = arith.index_cast %1 : i64 to index
  %c = arith.index_cast %2 : i64 to index
  %r = tensor.empty(%a, %b, %c) : tensor<?x?x?xf32>
  %same = ts.equal_shape %s, %both
  return %r, %same : tensor<?x?x?xf32>, i1
}

// An assertion goes once it is sure to hold.
// CHECK-LABEL: @ensured
// CHECK-NEXT:    %[[A:.*]] = ts.ensure_shape %arg0, [2, -1] : tensor<*xf32> -> tensor<2x?xf32>
// CHECK-NEXT:    %[[S:.*]] = ts.shape_of %arg1
// CHECK-NEXT:    %[[B:.*]] = ts.ensure_shape %[[A]], %[[S]] : {{.*}} -> tensor<2x3xf32>
// CHECK-NEXT:    math.exp %[[B]] : tensor<2x3xf32>
func.func @ensured(%t: tensor<*xf32>, %like: tensor<?x3xf32>) -> tensor<*xf32> {
  %a = ts.ensure_shape %t, [2, -1] : tensor<*xf32>
  %s = ts.shape_of %like : tensor<?x3xf32>
  %b = ts.ensure_shape %a, %s : tensor<*xf32>, !ts.shape
  %c = ts.ensure_shape %b, [-1, 3] : tensor<*xf32>
  %r = math.exp %c : tensor<*xf32>
  return %r : tensor<*xf32>
}

// Each operand knows what the other does not.
// CHECK-LABEL: @between_operands
// CHECK:         arith.addf %{{.*}} : tensor<2x3xf32>
// CHECK:         linalg.copy {{.*}} -> tensor<2x3xf32>
// CHECK:         tosa.mul {{.*}} : (tensor<?x3xf32>, tensor<2x3xf32>, tensor<1xi8>) -> tensor<2x3xf32>
func.func @between_operands(%x: tensor<2x?xf32>, %y: tensor<?x3xf32>, %out: tensor<?x?xf32>, %shift: tensor<1xi8>) -> tensor<?x?xf32> {
  %a = tensor.cast %x : tensor<2x?xf32> to tensor<?x?xf32>
  %b = tensor.cast %y : tensor<?x3xf32> to tensor<?x?xf32>
  %0 = arith.addf %a, %b : tensor<?x?xf32>
  %1 = linalg.copy ins(%0 : tensor<?x?xf32>) outs(%out : tensor<?x?xf32>) -> tensor<?x?xf32>
  %2 = tosa.mul %b, %1, %shift : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<1xi8>) -> tensor<?x?xf32>
  return %2 : tensor<?x?xf32>
}

// A shape that passes through tensors and other integer types.
// CHECK-LABEL: @reshape
// CHECK-NEXT:    arith.constant dense<[6, 4]> : tensor<2xi32>
// CHECK-NEXT:    tensor.reshape %arg0({{.*}}) -> tensor<6x4xf32>
func.func @reshape(%x: tensor<2x3x4xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = tensor.cast %x : tensor<2x3x4xf32> to tensor<?x?x?xf32>
  %extents = shape.shape_of %t : tensor<?x?x?xf32> -> tensor<3xindex>
  %narrow = arith.index_cast %extents : tensor<3xindex> to tensor<3xi32>
  %a = tensor.extract %narrow[%c0] : tensor<3xi32>
  %b = tensor.extract %narrow[%c1] : tensor<3xi32>
  %product = arith.muli %a, %b : i32
  %head = tensor.from_elements %product : tensor<1xi32>
  %tail = tensor.extract_slice %narrow[2] [1] [1] : tensor<3xi32> to tensor<1xi32>
  %shape = tensor.concat dim(0) %head, %tail : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %r = tensor.reshape %t(%shape) : (tensor<?x?x?xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CHECK-LABEL: @one_lane
// CHECK:         tensor.reshape {{.*}} -> tensor<?x6xf32>
func.func @one_lane(%t: tensor<?x3xf32>, %u: tensor<?xf32>) -> tensor<*xf32> {
  %twos = arith.constant dense<2> : tensor<2xindex>
  %0 = shape.shape_of %t : tensor<?x3xf32> -> tensor<2xindex>
  %1 = arith.muli %0, %twos : tensor<2xindex>
  %2 = tensor.cast %1 : tensor<2xindex> to tensor<?xindex>
  %r = tensor.reshape %u(%2) : (tensor<?xf32>, tensor<?xindex>) -> tensor<*xf32>
  return %r : tensor<*xf32>
}

// CHECK-LABEL: @other_regions
// CHECK:         affine.for {{.*}} -> (tensor<2xf32>)
// CHECK:           scf.execute_region -> tensor<2xf32>
func.func @other_regions(%x: tensor<2xf32>) -> tensor<?xf32> {
  %t = tensor.cast %x : tensor<2xf32> to tensor<?xf32>
  %r = affine.for %i = 0 to 2 iter_args(%sum = %t) -> tensor<?xf32> {
    %next = scf.execute_region -> tensor<?xf32> {
      cf.br ^add
    ^add:
      %0 = arith.addf %sum, %t : tensor<?xf32>
      scf.yield %0 : tensor<?xf32>
    }
    affine.yield %next : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @indexing
// CHECK:         tensor.gather {{.*}} -> tensor<5x1x4xf32>
// CHECK:         tensor.scatter {{.*}} -> tensor<3x4xf32>
func.func @indexing(%x: tensor<3x4xf32>, %y: tensor<5x1xindex>) -> tensor<?x?xf32> {
  %t = tensor.cast %x : tensor<3x4xf32> to tensor<?x?xf32>
  %at = tensor.cast %y : tensor<5x1xindex> to tensor<?x1xindex>
  %0 = tensor.gather %t[%at] gather_dims([0]) : (tensor<?x?xf32>, tensor<?x1xindex>) -> tensor<?x1x?xf32>
  %1 = tensor.scatter %0 into %t[%at] scatter_dims([0]) unique
    : (tensor<?x1x?xf32>, tensor<?x?xf32>, tensor<?x1xindex>) -> tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}

// CHECK-LABEL: module @nested
// CHECK:         tensor.empty() : tensor<2xf32, "kept">
module @nested {
  func.func @f() -> tensor<?xf32, "kept"> {
    %c2 = arith.constant 2 : index
    %r = tensor.empty(%c2) : tensor<?xf32, "kept">
    return %r : tensor<?xf32, "kept">
  }
}
