!v = tensor<2xf32>
!big = tensor<512x2xf32>

func.func @add(%a: !v, %b: !v) -> !v attributes {lowers = "stablehlo.add"} {
  %r = arith.addf %a, %b : !v
  return %r : !v
}
func.func @multiply(%a: !v, %b: !v) -> !v attributes {lowers = "stablehlo.multiply"} {
  %r = arith.mulf %a, %b : !v
  return %r : !v
}
func.func @square(%a: !v) -> !v attributes {lowers = "chlo.square"} {
  %r = arith.mulf %a, %a : !v
  return %r : !v
}
func.func @broadcast(%a: !v) -> !big attributes {lowers = "stablehlo.broadcast_in_dim"} {
  %e = tensor.empty() : !big
  %r = linalg.broadcast ins(%a : !v) outs(%e : !big) dimensions = [0]
  return %r : !big
}
func.func @broadcast_unsigned(%a: tensor<2xui32>) -> tensor<512x2xui32>
    attributes {lowers = "stablehlo.broadcast_in_dim"} {
  %s = builtin.unrealized_conversion_cast %a : tensor<2xui32> to tensor<2xi32>
  %e = tensor.empty() : tensor<512x2xi32>
  %b = linalg.broadcast ins(%s : tensor<2xi32>) outs(%e : tensor<512x2xi32>) dimensions = [0]
  %r = builtin.unrealized_conversion_cast %b : tensor<512x2xi32> to tensor<512x2xui32>
  return %r : tensor<512x2xui32>
}
func.func @transpose(%a: !big) -> tensor<2x512xf32> attributes {lowers = "stablehlo.transpose"} {
  %e = tensor.empty() : tensor<2x512xf32>
  %r = linalg.transpose ins(%a : !big) outs(%e : tensor<2x512xf32>) permutation = [1, 0]
  return %r : tensor<2x512xf32>
}
func.func @sum(%a: !v, %zero: tensor<f32>) -> tensor<f32> attributes {lowers = "stablehlo.reduce"} {
  %r = linalg.reduce { arith.addf } ins(%a : !v) outs(%zero : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}
// As the makers' lowering does, this wraps each scalar in a tensor.
func.func @long_sum(%a: tensor<4194304xf32>, %zero: tensor<f32>) -> tensor<f32> attributes {lowers = "stablehlo.reduce"} {
  %r = linalg.reduce ins(%a : tensor<4194304xf32>) outs(%zero : tensor<f32>) dimensions = [0]
    (%x: f32, %y: f32) {
      %wrapped = tensor.from_elements %x : tensor<f32>
      %unwrapped = tensor.extract %wrapped[] : tensor<f32>
      %sum = arith.addf %unwrapped, %y : f32
      linalg.yield %sum : f32
    }
  return %r : tensor<f32>
}
// The makers' lowering drops a barrier.
func.func @barrier(%a: !v) -> !v attributes {lowers = "stablehlo.optimization_barrier"} {
  return %a : !v
}
func.func @add_scalars(%a: tensor<i32>, %b: tensor<i32>) -> tensor<i32> attributes {lowers = "stablehlo.add"} {
  %r = arith.addi %a, %b : tensor<i32>
  return %r : tensor<i32>
}
func.func @less(%a: tensor<i32>, %b: tensor<i32>) -> tensor<i1> attributes {lowers = "stablehlo.compare"} {
  %r = arith.cmpi slt, %a, %b : tensor<i32>
  return %r : tensor<i1>
}
// As the makers' lowering does, this gives a value for any divisor.
func.func @divide(%a: tensor<i32>, %b: tensor<i32>) -> tensor<i32> attributes {lowers = "stablehlo.divide"} {
  %one = arith.constant dense<1> : tensor<i32>
  %safe = arith.maxsi %b, %one : tensor<i32>
  %r = arith.divsi %a, %safe : tensor<i32>
  return %r : tensor<i32>
}
