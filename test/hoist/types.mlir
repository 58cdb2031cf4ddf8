// Values of each kind of type come back from their globals bit for bit, under stock lowering.
// RUN: prerun-opt --prerun %s -o %t.mlir
// RUN: %python -m support.compare --folded %s %t.mlir

func.func @tensors(%f: tensor<11xf32> {prerun.const}, %i: tensor<11xi32> {prerun.const},
                   %c: tensor<3xcomplex<f32>> {prerun.const})
    -> (tensor<11xi1>, tensor<11xi4>, tensor<11xindex>, tensor<11xf16>, tensor<11xbf16>,
        tensor<11xf8E4M3FN>, tensor<3xcomplex<f32>>) {
  %zero = arith.constant dense<0.0> : tensor<11xf32>
  %bits = arith.cmpf olt, %f, %zero : tensor<11xf32>
  %nibbles = arith.trunci %i : tensor<11xi32> to tensor<11xi4>
  %indices = arith.index_cast %i : tensor<11xi32> to tensor<11xindex>
  %halves = arith.truncf %f : tensor<11xf32> to tensor<11xf16>
  %brains = arith.truncf %f : tensor<11xf32> to tensor<11xbf16>
  %bytes = arith.truncf %f : tensor<11xf32> to tensor<11xf8E4M3FN>
  %complex = linalg.map { complex.neg } ins(%c : tensor<3xcomplex<f32>>) outs(%c : tensor<3xcomplex<f32>>)
  return %bits, %nibbles, %indices, %halves, %brains, %bytes, %complex
    : tensor<11xi1>, tensor<11xi4>, tensor<11xindex>, tensor<11xf16>, tensor<11xbf16>,
      tensor<11xf8E4M3FN>, tensor<3xcomplex<f32>>
}

func.func @scalars(%f: f64 {prerun.const}, %i: i64 {prerun.const}) -> (f64, i1, index, i64, i64) {
  %negated = arith.negf %f : f64
  %isLess = arith.cmpf olt, %f, %negated : f64
  %index = arith.index_cast %i : i64 to index
  %low, %high = arith.mului_extended %i, %i : i64
  return %negated, %isLess, %index, %low, %high : f64, i1, index, i64, i64
}

// The op's `outs` is an input that it does not read, and a size is computed that nothing uses.
func.func @unread(%w: tensor<4xf32> {prerun.const}, %n: index {prerun.const}, %x: tensor<4xf32>)
    -> tensor<4xf32> {
  %size = arith.addi %n, %n : index
  %unused = tensor.empty(%size) : tensor<?xf32>
  %one = arith.constant 1 : index
  %two = arith.addi %one, %one : index
  %also = tensor.empty(%two) : tensor<?xf32>
  %square = linalg.square ins(%w : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %y = arith.addf %square, %x : tensor<4xf32>
  return %y : tensor<4xf32>
}
