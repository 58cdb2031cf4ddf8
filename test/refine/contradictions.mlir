// A shape that contradicts the model is an error at the op concerned.
// RUN: prerun-opt --ts-refine-shapes=input-shapes=2x3 --split-input-file --verify-diagnostics %s

func.func @main(%x: tensor<?x?xf32>, %w: tensor<4x5xf32> {prerun.const}, %out: tensor<2x5xf32> {prerun.const}) {
  // expected-error @+1 {{'linalg.matmul' op cannot take the shapes (2x3, 4x5, 2x5): dimension 0 of operand 1 differs}}
  %0 = linalg.matmul ins(%x, %w : tensor<?x?xf32>, tensor<4x5xf32>) outs(%out : tensor<2x5xf32>) -> tensor<2x5xf32>
  return
}

// -----
func.func private @callee(%t: tensor<?x?xf32>) {
  %other = tensor.empty() : tensor<5x3xf32>
  // expected-error @+1 {{'tosa.add' op cannot take the shapes (2x3, 5x3): they do not broadcast}}
  %0 = tosa.add %t, %other : (tensor<?x?xf32>, tensor<5x3xf32>) -> tensor<?x?xf32>
  return
}
func.func @main(%x: tensor<?x?xf32>, %n: index) {
  scf.for %i = %n to %n step %n {
    func.call @callee(%x) : (tensor<?x?xf32>) -> ()
  }
  return
}

// -----
func.func @main(%x: tensor<?x?xf32>) {
  // expected-error @+1 {{they give 2x3, where the result is ?x4}}
  %0 = tensor.cast %x : tensor<?x?xf32> to tensor<?x4xf32>
  return
}

// -----
func.func @main(%x: tensor<?x?xf32>) {
  %shape = tosa.const_shape {values = dense<[-1, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{the number of elements would change}}
  %0 = tosa.reshape %x, %shape : (tensor<?x?xf32>, !tosa.shape<2>) -> tensor<?x4xf32>
  return
}

// -----
func.func @main(%x: tensor<?x?xf32>) {
  // expected-error @+1 {{'tensor.extract_slice' op cannot take the shapes (2x3): slice along dimension 1 runs out-of-bounds}}
  %0 = tensor.extract_slice %x[0, 0] [1, 4] [1, 1] : tensor<?x?xf32> to tensor<4xf32>
  return
}

// -----
func.func @main(%x: tensor<?x?xf32>, %kernel: tensor<3x3xf32> {prerun.const}, %out: tensor<1x1xf32> {prerun.const}) {
  // expected-error @+1 {{'linalg.conv_2d' op cannot take the shapes (2x3, 3x3, 1x1): inferred input/output operand #0}}
  %0 = linalg.conv_2d ins(%x, %kernel : tensor<?x?xf32>, tensor<3x3xf32>) outs(%out : tensor<1x1xf32>) -> tensor<1x1xf32>
  return
}

// -----
func.func @main(%x: tensor<*xf32>) {
  // expected-error @+1 {{'tosa.max_pool2d' op cannot take the shapes (2x3): operand #0 must be}}
  %0 = tosa.max_pool2d %x {kernel = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----
func.func @main(%x: tensor<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %n = affine.apply affine_map<(rows) -> (rows - 5)>(%rows)
  // expected-error @+1 {{dimension 0 cannot have the size -3}}
  %0 = tensor.empty(%n) : tensor<?xf32>
  return
}

// -----
func.func @main(%x: tensor<?x?xf32>) {
  %c1 = arith.constant 1 : index
  %columns = tensor.dim %x, %c1 : tensor<?x?xf32>
  %one = arith.cmpi eq, %columns, %c1 : index
  // expected-error @+1 {{for these shapes it fails with "one column"}}
  cf.assert %one, "one column"
  return
}

// -----
func.func @main(%x: tensor<?x?xf32>) {
  // expected-error @+1 {{'ts.ensure_shape' op cannot take the shapes (2x3): the tensor does not have the shape}}
  %0 = ts.ensure_shape %x, [-1, 4] : tensor<?x?xf32>
  return
}

// -----
func.func @main(%x: tensor<2x3xf32>) {
  %a = ts.build_partial_shape [2, -1]
  %b = ts.build_partial_shape [3, 5]
  // expected-error @+1 {{'ts.merge' op cannot take the shapes (2x?, 3x5): the shapes are not compatible}}
  %0 = ts.merge %a, %b
  return
}

// -----
func.func @main(%x: tensor<2x3xf32>) {
  %s = ts.build_shape [4294967296, 4294967296]
  // expected-error @+1 {{the element count overflows a signed 64-bit integer}}
  %0 = ts.get_num_elements %s
  return
}

// -----
// expected-error @+1 {{input-shapes gives 2x3 for argument 0, which is tensor<?x4xf32>}}
func.func @main(%x: tensor<?x4xf32>) {
  return
}

// -----
// expected-error @+1 {{input-shapes lists 1 shapes, but @main takes 2 tensors, 2 of them dynamic}}
func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>) {
  return
}

// -----
// expected-error @+1 {{input-shapes cannot change @main, which is recursive}}
func.func @main(%x: tensor<?x?xf32>) {
  call @main(%x) : (tensor<?x?xf32>) -> ()
  return
}

// -----
func.func @one(%x: tensor<?x?xf32>) {
  return
}
// expected-error @+1 {{both @one and @two are public; choose the entry function with entry=NAME}}
func.func @two(%x: tensor<?x?xf32>) {
  return
}

// -----
func.func @main(%x: tensor<?x?xf32>, %pad: f32) {
  %tile = arith.constant 3 : index
  %static = tensor.empty() : tensor<2x1x4xf32>
  %packed = tensor.cast %static : tensor<2x1x4xf32> to tensor<?x?x?xf32>
  // expected-error @+1 {{'linalg.pack' op cannot take the shapes (2x3, 2x1x4): dimension 2 cannot have the size 3}}
  %0 = linalg.pack %x padding_value(%pad : f32) inner_dims_pos = [1] inner_tiles = [%tile] into %packed
    : tensor<?x?xf32> -> tensor<?x?x?xf32>
  return
}

// -----
func.func @main(%x: tensor<?x?xf32>, %pad: f32) {
  %tile = arith.constant 2 : index
  %static = tensor.empty() : tensor<2x2x2xf32>
  %packed = tensor.cast %static : tensor<2x2x2xf32> to tensor<?x?x?xf32>
  // expected-error @+1 {{tiles of 2 do not divide dimension 1, and it has no padding value}}
  %0 = linalg.pack %x inner_dims_pos = [1] inner_tiles = [%tile] into %packed
    : tensor<?x?xf32> -> tensor<?x?x?xf32>
  return
}

// -----
func.func @main(%x: tensor<?x?xf32>, %pad: f32) {
  %c1 = arith.constant 1 : index
  %tile = arith.subi %c1, %c1 : index
  %static = tensor.empty() : tensor<2x1x0xf32>
  %packed = tensor.cast %static : tensor<2x1x0xf32> to tensor<?x?x?xf32>
  // expected-error @+1 {{the tiles of dimension 1 are empty}}
  %0 = linalg.pack %x padding_value(%pad : f32) inner_dims_pos = [1] inner_tiles = [%tile] into %packed
    : tensor<?x?xf32> -> tensor<?x?x?xf32>
  return
}

// -----
func.func @main(%x: tensor<?x?xf32>, %pad: f32) {
  %tile = arith.constant 2 : index
  %static = tensor.empty() : tensor<2x1x2xf32>
  %packed = tensor.cast %static : tensor<2x1x2xf32> to tensor<?x?x?xf32>
  // expected-error @+1 {{dimension 1 takes 2 tiles of 2, not 1}}
  %0 = linalg.unpack %packed inner_dims_pos = [1] inner_tiles = [%tile] into %x
    : tensor<?x?x?xf32> -> tensor<?x?xf32>
  return
}

// -----
func.func @main(%x: tensor<?x?xf32>, %pad: f32) {
  %tile = arith.constant 3 : index
  %static = tensor.empty() : tensor<4x1x3xf32>
  %packed = tensor.cast %static : tensor<4x1x3xf32> to tensor<?x?x?xf32>
  // expected-error @+1 {{dimension 0 is not tiled, yet changes its size}}
  %0 = linalg.unpack %packed inner_dims_pos = [1] inner_tiles = [%tile] into %x
    : tensor<?x?x?xf32> -> tensor<?x?xf32>
  return
}

// -----
// No element of an empty tensor can be read, but a loop may have no round.
func.func @main(%x: tensor<?x?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %none = tensor.empty(%c0) : tensor<?xf32>
  scf.for %i = %c0 to %n step %c1 {
    // expected-warning @+1 {{cannot take the shapes (0): offset 0 is out-of-bounds}}
    %0 = tensor.extract_slice %none[0] [1] [1] : tensor<?xf32> to tensor<1xf32>
  }
  // expected-error @+1 {{cannot take the shapes (0): offset 0 is out-of-bounds}}
  %1 = tensor.extract_slice %none[0] [1] [1] : tensor<?xf32> to tensor<1xf32>
  return
}
