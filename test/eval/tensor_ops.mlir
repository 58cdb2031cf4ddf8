// Each op of the tensor dialect folds, with static sizes and with dynamic ones that are constant.
// RUN: %python -m support.op_cases %s

func.func private @counting(%rows: index, %columns: index) -> tensor<?x?xi32> {
  %t = tensor.generate %rows, %columns {
  ^bb0(%i: index, %j: index):
    %n = affine.apply affine_map<(i, j)[width] -> (i * width + j)>(%i, %j)[%columns]
    %x = arith.index_cast %n : index to i32
    tensor.yield %x : i32
  } : tensor<?x?xi32>
  return %t : tensor<?x?xi32>
}

func.func private @grid() -> tensor<4x6xi32> {
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  %t = call @counting(%c4, %c6) : (index, index) -> tensor<?x?xi32>
  %fixed = tensor.cast %t : tensor<?x?xi32> to tensor<4x6xi32>
  return %fixed : tensor<4x6xi32>
}

func.func @elements() -> (tensor<2x2xf32>, f32, tensor<f32>, tensor<0xf32>, tensor<?x2xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant 1.5 : f32
  %b = arith.constant -0.0 : f32
  %square = tensor.from_elements %a, %b, %b, %b : tensor<2x2xf32>
  %changed = tensor.insert %a into %square[%c1, %c0] : tensor<2x2xf32>
  %old = tensor.extract %square[%c1, %c0] : tensor<2x2xf32>
  %point = tensor.from_elements %old : tensor<f32>
  %none = "tensor.from_elements"() : () -> tensor<0xf32>
  %filled = tensor.splat %a[%c1] : tensor<?x2xf32>
  return %changed, %old, %point, %none, %filled
    : tensor<2x2xf32>, f32, tensor<f32>, tensor<0xf32>, tensor<?x2xf32>
}

func.func @sizes() -> (index, index, index) {
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %t = call @counting(%c1, %c7) : (index, index) -> tensor<?x?xi32>
  %unranked = tensor.cast %t : tensor<?x?xi32> to tensor<*xi32>
  %rank = tensor.rank %unranked : tensor<*xi32>
  %columns = tensor.dim %unranked, %c1 : tensor<*xi32>
  %empty = tensor.empty(%columns) : tensor<2x?xf32>
  %again = tensor.dim %empty, %c1 : tensor<2x?xf32>
  return %rank, %columns, %again : index, index, index
}

func.func @reshapes() -> (tensor<2x?x3xi32>, tensor<?x?xi32>, tensor<i32>, tensor<1x1xi32>) {
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  %t = call @counting(%c4, %c6) : (index, index) -> tensor<?x?xi32>
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
  %cube = tensor.expand_shape %flat [[0, 1, 2]] output_shape [2, %c4, 3]
    : tensor<?xi32> into tensor<2x?x3xi32>
  %shape = arith.constant dense<[8, 3]> : tensor<2xindex>
  %tall = tensor.reshape %t(%shape) : (tensor<?x?xi32>, tensor<2xindex>) -> tensor<?x?xi32>
  %one = tensor.extract_slice %t[2, 3] [1, 1] [1, 1] : tensor<?x?xi32> to tensor<1x1xi32>
  %point = tensor.collapse_shape %one [] : tensor<1x1xi32> into tensor<i32>
  %back = tensor.expand_shape %point [] output_shape [1, 1] : tensor<i32> into tensor<1x1xi32>
  return %cube, %tall, %point, %back : tensor<2x?x3xi32>, tensor<?x?xi32>, tensor<i32>, tensor<1x1xi32>
}

func.func @slices() -> (tensor<2x3xi32>, tensor<?xi32>, tensor<i32>, tensor<?x6xi32>, tensor<3xi32>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %t = call @grid() : () -> tensor<4x6xi32>
  %strided = tensor.extract_slice %t[1, 0] [2, 3] [2, 2] : tensor<4x6xi32> to tensor<2x3xi32>
  %column = tensor.extract_slice %t[%c0, %c2] [%c2, 1] [%c2, 1] : tensor<4x6xi32> to tensor<?xi32>
  %point = tensor.extract_slice %t[3, 5] [1, 1] [1, 1] : tensor<4x6xi32> to tensor<i32>
  %none = tensor.extract_slice %t[%c2, 0] [%c0, 6] [1, 1] : tensor<4x6xi32> to tensor<?x6xi32>
  %backward = tensor.extract_slice %t[1, 5] [1, 3] [1, -2] : tensor<4x6xi32> to tensor<3xi32>
  return %strided, %column, %point, %none, %backward
    : tensor<2x3xi32>, tensor<?xi32>, tensor<i32>, tensor<?x6xi32>, tensor<3xi32>
}

func.func @insertions() -> (tensor<4x6xi32>, tensor<4x6xi32>, tensor<2x3xi32>) {
  %c1 = arith.constant 1 : index
  %t = call @grid() : () -> tensor<4x6xi32>
  %row = arith.constant dense<[-1, -2, -3]> : tensor<3xi32>
  %spread = tensor.insert_slice %row into %t[%c1, 1] [1, 3] [1, 2] : tensor<3xi32> into tensor<4x6xi32>
  %top = tensor.extract_slice %spread[0, 0] [3, 6] [1, 1] : tensor<4x6xi32> to tensor<3x6xi32>
  %shifted = tensor.insert_slice %top into %spread[1, 0] [3, 6] [1, 1] : tensor<3x6xi32> into tensor<4x6xi32>
  %empty = tensor.empty() : tensor<2x3xi32>
  %half = tensor.insert_slice %row into %empty[0, 0] [1, 3] [1, 1] : tensor<3xi32> into tensor<2x3xi32>
  %whole = tensor.insert_slice %row into %half[1, 0] [1, 3] [1, 1] : tensor<3xi32> into tensor<2x3xi32>
  return %spread, %shifted, %whole : tensor<4x6xi32>, tensor<4x6xi32>, tensor<2x3xi32>
}

func.func @concatenations() -> (tensor<4x?xi32>, tensor<8x6xi32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %t = call @grid() : () -> tensor<4x6xi32>
  %none = call @counting(%c4, %c0) : (index, index) -> tensor<?x?xi32>
  %ones = arith.constant dense<1> : tensor<4x2xi32>
  %wide = tensor.concat dim(1) %ones, %none, %t
    : (tensor<4x2xi32>, tensor<?x?xi32>, tensor<4x6xi32>) -> tensor<4x?xi32>
  %tall = tensor.concat dim(0) %t, %t : (tensor<4x6xi32>, tensor<4x6xi32>) -> tensor<8x6xi32>
  return %wide, %tall : tensor<4x?xi32>, tensor<8x6xi32>
}

func.func @pads() -> (tensor<?x7xi32>, tensor<6x6xi32>, tensor<3xi32>) {
  %c2 = arith.constant 2 : index
  %fill = arith.constant -9 : i32
  %t = call @grid() : () -> tensor<4x6xi32>
  %plain = tensor.pad %t nofold low[%c2, 0] high[1, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %fill : i32
  } : tensor<4x6xi32> to tensor<?x7xi32>
  %numbered = tensor.pad %t low[1, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    %n = arith.subi %j, %i : index
    %x = arith.index_cast %n : index to i32
    tensor.yield %x : i32
  } : tensor<4x6xi32> to tensor<6x6xi32>
  %none = arith.constant dense<> : tensor<0xi32>
  %only = tensor.pad %none low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %fill : i32
  } : tensor<0xi32> to tensor<3xi32>
  return %plain, %numbered, %only : tensor<?x7xi32>, tensor<6x6xi32>, tensor<3xi32>
}

func.func @bits() -> (tensor<2xui32>, tensor<2xf16>) {
  %floats = arith.constant dense<[1.0, -0.0]> : tensor<2xf32>
  %words = tensor.bitcast %floats : tensor<2xf32> to tensor<2xui32>
  %halves = arith.constant dense<[15360, -1024]> : tensor<2xi16>
  %narrow = tensor.bitcast %halves : tensor<2xi16> to tensor<2xf16>
  return %words, %narrow : tensor<2xui32>, tensor<2xf16>
}

func.func @packs() -> (tensor<2x2x3x2xi32>, tensor<2x2x4x3xi32>, tensor<4x6xi32>, tensor<?x6x?xi32>) {
  %t = call @grid() : () -> tensor<4x6xi32>
  %e0 = tensor.empty() : tensor<2x2x3x2xi32>
  %even = linalg.pack %t inner_dims_pos = [1, 0] inner_tiles = [3, 2] into %e0
    : tensor<4x6xi32> -> tensor<2x2x3x2xi32>
  %fill = arith.constant 99 : i32
  %e1 = tensor.empty() : tensor<2x2x4x3xi32>
  %padded = linalg.pack %t padding_value(%fill : i32) outer_dims_perm = [1, 0]
    inner_dims_pos = [1, 0] inner_tiles = [4, 3] into %e1 : tensor<4x6xi32> -> tensor<2x2x4x3xi32>
  %e2 = tensor.empty() : tensor<4x6xi32>
  %plain = linalg.unpack %padded inner_dims_pos = [1, 0] inner_tiles = [4, 3] into %e2
    : tensor<2x2x4x3xi32> -> tensor<4x6xi32>
  %e3 = tensor.empty() : tensor<2x6x2xi32>
  %rows = linalg.pack %t inner_dims_pos = [0] inner_tiles = [2] into %e3
    : tensor<4x6xi32> -> tensor<2x6x2xi32>
  %open = tensor.cast %rows : tensor<2x6x2xi32> to tensor<?x6x?xi32>
  return %even, %padded, %plain, %open
    : tensor<2x2x3x2xi32>, tensor<2x2x4x3xi32>, tensor<4x6xi32>, tensor<?x6x?xi32>
}

func.func @allocation_that_is_overwritten() -> tensor<2xf32> {
  %fresh = bufferization.alloc_tensor() : tensor<2xf32>
  %x = arith.constant 1.5 : f32
  %r = linalg.fill ins(%x : f32) outs(%fresh : tensor<2xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
