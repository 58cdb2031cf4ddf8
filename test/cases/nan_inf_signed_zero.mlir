// Multiplying by zero and comparing a value with itself are not identities on floats.
// From mlir-runner: w * 0 = [nan, nan, -0, 0]; w == w is [1, 0, 1, 1];
// w / 0 = [inf, nan, -inf, inf]. The sign and payload of a NaN are free.
// RUN: %python -m support.op_cases %s
// RUN: prerun-opt --prerun %s | FileCheck %s

// CHECK: dense<[0x{{[7F]}}FC00000, 0x{{[7F]}}FC00000, -0.000000e+00, 0.000000e+00]>
// CHECK-NEXT: dense<[true, false, true, true]>
// CHECK-NEXT: dense<[0x7F800000, 0x{{[7F]}}FC00000, 0xFF800000, 0x7F800000]>
// CHECK-NEXT: return

func.func @main() -> (tensor<4xf32>, tensor<4xi1>, tensor<4xf32>) {
  %w = "tosa.const"() <{values = dense<[0x7F800000, 0x7FC00000, -3.0, 5.0]> : tensor<4xf32>}> : () -> tensor<4xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<4xf32>}> : () -> tensor<4xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r0 = tosa.mul %w, %zero, %shift : (tensor<4xf32>, tensor<4xf32>, tensor<1xi8>) -> tensor<4xf32>
  %r1 = tosa.equal %w, %w : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %r2 = arith.divf %w, %zero : tensor<4xf32>
  return %r0, %r1, %r2 : tensor<4xf32>, tensor<4xi1>, tensor<4xf32>
}
