func.func @transpose_bf16(%a: tensor<256x64xbf16>) -> tensor<64x256xbf16> attributes {lowers = "stablehlo.transpose"} {
  %e = tensor.empty() : tensor<64x256xbf16>
  %r = linalg.transpose ins(%a : tensor<256x64xbf16>) outs(%e : tensor<64x256xbf16>) permutation = [1, 0]
  return %r : tensor<64x256xbf16>
}
func.func @transpose_f32(%a: tensor<256x64xf32>) -> tensor<64x256xf32> attributes {lowers = "stablehlo.transpose"} {
  %e = tensor.empty() : tensor<64x256xf32>
  %r = linalg.transpose ins(%a : tensor<256x64xf32>) outs(%e : tensor<64x256xf32>) permutation = [1, 0]
  return %r : tensor<64x256xf32>
}
func.func @convert(%a: tensor<256x64xf32>) -> tensor<256x64xbf16> attributes {lowers = "stablehlo.convert"} {
  %r = arith.truncf %a : tensor<256x64xf32> to tensor<256x64xbf16>
  return %r : tensor<256x64xbf16>
}
func.func @convert_transposed(%a: tensor<64x256xf32>) -> tensor<64x256xbf16> attributes {lowers = "stablehlo.convert"} {
  %r = arith.truncf %a : tensor<64x256xf32> to tensor<64x256xbf16>
  return %r : tensor<64x256xbf16>
}
