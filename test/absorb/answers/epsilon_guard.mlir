// If neighbouring constants were merged, the logarithms of 1e-8 would be -inf, and the last row
// would not be rounded.
// RUN: prerun-opt --prerun %s | %python -m support.bufferized | FileCheck %s
// CHECK: [0.223144, 0.405465, 0.693147, -18.4207]
// CHECK: [-0.287682, -0.693147, -18.4207, 0.693147]
// CHECK: [-0.980829, -1.38629, -18.4207, 0]
// CHECK: [0, 0, 1, -1]

ml_program.global private mutable @p(dense<[0.25, 0.5, 1.0, -1.0]> : tensor<4xf32>) : tensor<4xf32>

// log((p + 1) + 1e-8)
func.func @guarded_log(%p: tensor<4xf32>) -> tensor<4xf32> {
  %one = arith.constant dense<1.0> : tensor<4xf32>
  %eps = arith.constant dense<1.0e-8> : tensor<4xf32>
  %q = arith.addf %p, %one : tensor<4xf32>
  %s = arith.addf %q, %eps : tensor<4xf32>
  %y = math.log %s : tensor<4xf32>
  return %y : tensor<4xf32>
}

// log((1 - p * alpha) + 1e-8) with alpha = 1, which is how exporters spell a reversed subtraction
func.func @guarded_complement(%p: tensor<4xf32>) -> tensor<4xf32> {
  %one = "tosa.const"() <{values = dense<1.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %eps = "tosa.const"() <{values = dense<1.0e-8> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %m = tosa.mul %p, %one, %shift : (tensor<4xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<4xf32>
  %q = tosa.sub %one, %m : (tensor<1xf32>, tensor<4xf32>) -> tensor<4xf32>
  %s = tosa.add %q, %eps : (tensor<4xf32>, tensor<1xf32>) -> tensor<4xf32>
  %y = tosa.log %s : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// log((1 - p) * 0.5 + 1e-8)
func.func @guarded_half(%p: tensor<4xf32>) -> tensor<4xf32> {
  %one = arith.constant dense<1.0> : tensor<4xf32>
  %half = arith.constant dense<0.5> : tensor<4xf32>
  %eps = arith.constant dense<1.0e-8> : tensor<4xf32>
  %q = arith.subf %one, %p : tensor<4xf32>
  %h = arith.mulf %q, %half : tensor<4xf32>
  %s = arith.addf %h, %eps : tensor<4xf32>
  %y = math.log %s : tensor<4xf32>
  return %y : tensor<4xf32>
}

// Rounding to a whole number by adding and taking away 1.5 * 2^23
func.func @round_by_adding(%p: tensor<4xf32>) -> tensor<4xf32> {
  %big = arith.constant dense<12582912.0> : tensor<4xf32>
  %s = arith.addf %p, %big : tensor<4xf32>
  %y = arith.subf %s, %big : tensor<4xf32>
  return %y : tensor<4xf32>
}

func.func @main() {
  %p = ml_program.global_load @p : tensor<4xf32>
  %a = call @guarded_log(%p) : (tensor<4xf32>) -> tensor<4xf32>
  %a_u = tensor.cast %a : tensor<4xf32> to tensor<*xf32>
  call @printMemrefF32(%a_u) : (tensor<*xf32>) -> ()
  %b = call @guarded_complement(%p) : (tensor<4xf32>) -> tensor<4xf32>
  %b_u = tensor.cast %b : tensor<4xf32> to tensor<*xf32>
  call @printMemrefF32(%b_u) : (tensor<*xf32>) -> ()
  %d = call @guarded_half(%p) : (tensor<4xf32>) -> tensor<4xf32>
  %d_u = tensor.cast %d : tensor<4xf32> to tensor<*xf32>
  call @printMemrefF32(%d_u) : (tensor<*xf32>) -> ()
  %c = call @round_by_adding(%p) : (tensor<4xf32>) -> tensor<4xf32>
  %c_u = tensor.cast %c : tensor<4xf32> to tensor<*xf32>
  call @printMemrefF32(%c_u) : (tensor<*xf32>) -> ()
  return
}
func.func private @printMemrefF32(tensor<*xf32>)
