// Written after what torch-mlir's pipeline to linalg gives.
!v = !torch.vtensor<[2],f32>
!b = tensor<2xf32>

func.func @scale(%a: !b) -> !b attributes {lowers = "torch.aten.mul.Scalar", from = (!v) -> !v} {
  %two = arith.constant dense<2.0> : !b
  %r = arith.mulf %a, %two : !b
  return %r : !b
}
func.func @cat(%a: !b, %b: !b) -> tensor<4xf32>
    attributes {lowers = "torch.aten.cat", from = (!v, !v) -> !torch.vtensor<[4],f32>} {
  %r = tensor.concat dim(0) %a, %b : (!b, !b) -> tensor<4xf32>
  return %r : tensor<4xf32>
}
func.func @halves(%a: tensor<4xf32>) -> (!b, !b)
    attributes {lowers = "torch.prim.ListUnpack", from = (!torch.vtensor<[4],f32>) -> (!v, !v)} {
  %first = tensor.extract_slice %a[0][2][1] : tensor<4xf32> to !b
  %second = tensor.extract_slice %a[2][2][1] : tensor<4xf32> to !b
  return %first, %second : !b, !b
}
func.func @size(%a: !b) -> i64 attributes {lowers = "torch.aten.size.int", from = (!v) -> !torch.int} {
  %r = arith.constant 2 : i64
  return %r : i64
}
func.func @float(%a: i64) -> f64
    attributes {lowers = "torch.aten.Float.Scalar", from = (!torch.int) -> !torch.float} {
  %r = arith.sitofp %a : i64 to f64
  return %r : f64
}
func.func @bool(%a: i64) -> i1
    attributes {lowers = "torch.aten.Bool.int", from = (!torch.int) -> !torch.bool} {
  %zero = arith.constant 0 : i64
  %r = arith.cmpi ne, %a, %zero : i64
  return %r : i1
}
func.func @to_bool(%a: tensor<2xi8>) -> tensor<2xi1>
    attributes {lowers = "torch.prims.convert_element_type",
                from = (!torch.vtensor<[2],ui8>) -> !torch.vtensor<[2],i1>} {
  %zero = arith.constant dense<0> : tensor<2xi8>
  %r = arith.cmpi ne, %a, %zero : tensor<2xi8>
  return %r : tensor<2xi1>
}
func.func @negate(%a: tensor<2xi64>) -> tensor<2xi64>
    attributes {lowers = "torch.aten.neg", from = (!torch.vtensor<[2],si64>) -> !torch.vtensor<[2],si64>} {
  %zero = arith.constant dense<0> : tensor<2xi64>
  %r = arith.subi %zero, %a : tensor<2xi64>
  return %r : tensor<2xi64>
}
func.func @widen(%a: tensor<512xbf16>) -> tensor<512xf32>
    attributes {lowers = "torch.prims.convert_element_type",
                from = (!torch.vtensor<[512],bf16>) -> !torch.vtensor<[512],f32>} {
  %r = arith.extf %a : tensor<512xbf16> to tensor<512xf32>
  return %r : tensor<512xf32>
}
func.func @expand(%a: !b) -> tensor<512x2xf32>
    attributes {lowers = "torch.aten.expand", from = (!v) -> !torch.vtensor<[512,2],f32>} {
  %e = tensor.empty() : tensor<512x2xf32>
  %r = linalg.broadcast ins(%a : !b) outs(%e : tensor<512x2xf32>) dimensions = [0]
  return %r : tensor<512x2xf32>
}
func.func @clamp(%a: !b) -> !b attributes {lowers = "torch.aten.clamp_min", from = (!v) -> !v} {
  %least = arith.constant dense<0.3> : !b
  %r = arith.maxnumf %a, %least : !b
  return %r : !b
}
func.func @greater(%a: !b) -> tensor<2xi1>
    attributes {lowers = "torch.aten.gt.Scalar", from = (!v) -> !torch.vtensor<[2],i1>} {
  %wide = arith.extf %a : !b to tensor<2xf64>
  %bound = arith.constant dense<0.3> : tensor<2xf64>
  %r = arith.cmpf ogt, %wide, %bound : tensor<2xf64>
  return %r : tensor<2xi1>
}
// These return their operand, as torch-mlir's own lowering of some of them does.
func.func @dropout(%a: !b) -> !b attributes {lowers = "torch.aten.dropout", from = (!v) -> !v} {
  return %a : !b
}
func.func @move(%a: !b) -> !b attributes {lowers = "torch.aten.to.prim_Device", from = (!v) -> !v} {
  return %a : !b
}
func.func @operator(%a: !b) -> !b attributes {lowers = "torch.operator", from = (!v) -> !v} {
  return %a : !b
}
