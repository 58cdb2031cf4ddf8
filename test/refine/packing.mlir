// Tile sizes that are operands turn static, in the type and in the op.
// RUN: %refine-twice
// RUN: FileCheck %s < %t

// CHECK-LABEL: @there_and_back
// CHECK:         %[[PACKED:.*]] = linalg.pack %arg0 padding_value({{.*}}) outer_dims_perm = [2, 0, 1]
// CHECK-SAME:      inner_tiles = [4, 2, 3] {{.*}} : tensor<5x6x7xf32> -> tensor<2x2x3x4x2x3xf32>
// CHECK:         linalg.unpack %[[PACKED]]
// CHECK-SAME:      inner_tiles = [4, 2, 3] {{.*}} : tensor<2x2x3x4x2x3xf32> -> tensor<5x6x7xf32>
func.func @there_and_back(%x: tensor<5x6x7xf32>) -> tensor<?x?x?xf32> {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %t = tensor.cast %x : tensor<5x6x7xf32> to tensor<?x?x?xf32>
  %width = tensor.dim %t, %c2 : tensor<?x?x?xf32>
  %four = arith.subi %width, %c3 : index
  %e = tensor.empty(%c2, %c2, %c3, %four, %c3) : tensor<?x?x?x?x2x?xf32>
  %p = linalg.pack %t padding_value(%zero : f32) outer_dims_perm = [2, 0, 1]
    inner_dims_pos = [2, 1, 0] inner_tiles = [%four, 2, %c3] into %e
    : tensor<?x?x?xf32> -> tensor<?x?x?x?x2x?xf32>
  %u = linalg.unpack %p outer_dims_perm = [2, 0, 1] inner_dims_pos = [2, 1, 0]
    inner_tiles = [%four, 2, %c3] into %t : tensor<?x?x?x?x2x?xf32> -> tensor<?x?x?xf32>
  return %u : tensor<?x?x?xf32>
}

// Without padding, the source and the tiles tell all of a destination.
// CHECK-LABEL: @from_the_source
// CHECK:         linalg.pack %arg0 {{.*}} inner_tiles = [2] {{.*}} : tensor<5x6xf32> -> tensor<3x5x2xf32>
func.func @from_the_source(%x: tensor<5x6xf32>, %out: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %c2 = arith.constant 2 : index
  %p = linalg.pack %x outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [%c2] into %out
    : tensor<5x6xf32> -> tensor<?x?x?xf32>
  return %p : tensor<?x?x?xf32>
}

// CHECK-LABEL: @one_tile_is_unknown
// CHECK:         linalg.pack %arg0 {{.*}} inner_tiles = [%arg2, 3] {{.*}} -> tensor<?x2x?x3xf32>
func.func @one_tile_is_unknown(%x: tensor<4x6xf32>, %out: tensor<?x?x?x?xf32>, %n: index)
    -> tensor<?x?x?x?xf32> {
  %c3 = arith.constant 3 : index
  %p = linalg.pack %x inner_dims_pos = [0, 1] inner_tiles = [%n, %c3] into %out
    : tensor<4x6xf32> -> tensor<?x?x?x?xf32>
  return %p : tensor<?x?x?x?xf32>
}

// CHECK-LABEL: @the_type_tells_the_tile
// CHECK:         linalg.unpack %arg0 {{.*}} inner_tiles = [4] {{.*}} : tensor<2x3x4xf32> -> tensor<?x3xf32>
func.func @the_type_tells_the_tile(%x: tensor<2x3x4xf32>, %out: tensor<?x?xf32>, %n: index)
    -> tensor<?x?xf32> {
  %t = tensor.cast %x : tensor<2x3x4xf32> to tensor<?x?x?xf32>
  %u = linalg.unpack %t inner_dims_pos = [0] inner_tiles = [%n] into %out
    : tensor<?x?x?xf32> -> tensor<?x?xf32>
  return %u : tensor<?x?xf32>
}
