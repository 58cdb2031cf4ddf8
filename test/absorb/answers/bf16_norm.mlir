// The means are over 100 deviations from zero. At x = mean, (x - mean) * s + beta is beta, but
// x * s + c in bf16 would be [1, -0.5, 1].
// RUN: prerun-opt --prerun %s | %python -m support.bufferized | FileCheck %s
// CHECK: [0.400391, -0.200195, 0.300781],

ml_program.global private mutable @x(dense<[[50.0, 20.0, 120.0], [50.25, 20.125, 120.5], [49.75, 19.875, 119.5], [50.5, 20.25, 121.0]]> : tensor<4x3xbf16>) : tensor<4x3xbf16>

func.func @model(%x: tensor<4x3xbf16>) -> tensor<4x3xbf16> {
  %mean = "tosa.const"() <{values = dense<[[50.0, 20.0, 120.0]]> : tensor<1x3xbf16>}> : () -> tensor<1x3xbf16>
  %var = "tosa.const"() <{values = dense<[[0.1, 0.03, 0.6]]> : tensor<1x3xbf16>}> : () -> tensor<1x3xbf16>
  %beta = "tosa.const"() <{values = dense<[[0.4, -0.2, 0.3]]> : tensor<1x3xbf16>}> : () -> tensor<1x3xbf16>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.rsqrt %var : (tensor<1x3xbf16>) -> tensor<1x3xbf16>
  %0 = tosa.sub %x, %mean : (tensor<4x3xbf16>, tensor<1x3xbf16>) -> tensor<4x3xbf16>
  %1 = tosa.mul %0, %r, %shift : (tensor<4x3xbf16>, tensor<1x3xbf16>, tensor<1xi8>) -> tensor<4x3xbf16>
  %y = tosa.add %1, %beta : (tensor<4x3xbf16>, tensor<1x3xbf16>) -> tensor<4x3xbf16>
  return %y : tensor<4x3xbf16>
}

func.func @main() {
  %x = ml_program.global_load @x : tensor<4x3xbf16>
  %h = call @model(%x) : (tensor<4x3xbf16>) -> tensor<4x3xbf16>
  %a = arith.extf %h : tensor<4x3xbf16> to tensor<4x3xf32>
  %a_u = tensor.cast %a : tensor<4x3xf32> to tensor<*xf32>
  call @printMemrefF32(%a_u) : (tensor<*xf32>) -> ()
  return
}
func.func private @printMemrefF32(tensor<*xf32>)
