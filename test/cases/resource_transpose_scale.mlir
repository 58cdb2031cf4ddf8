// Weights held in a dense_resource blob must fold exactly as inline ones do.
// Both results become constants (values from mlir-runner):
// [[3, -12], [-5, 0.5], [8, 14]] and [[1.5, -6], [-2.5, 0.25], [4, 7]].
// RUN: prerun-opt --prerun %s | FileCheck %s

// CHECK-LABEL: func.func @main(
// CHECK-NEXT: dense<{{\[}}[3.000000e+00, -1.200000e+01], [-5.000000e+00, 5.000000e-01], [8.000000e+00, 1.400000e+01]]>
// CHECK-NEXT: dense<{{\[}}[1.500000e+00, -6.000000e+00], [-2.500000e+00, 2.500000e-01], [4.000000e+00, 7.000000e+00]]>
// CHECK-NEXT: return
// CHECK-NOT: dialect_resources

func.func @main() -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %w = arith.constant dense_resource<proj> : tensor<2x3xf32>
  %two = arith.constant dense<2.0> : tensor<3x2xf32>
  %e = tensor.empty() : tensor<3x2xf32>
  %wt = linalg.transpose ins(%w : tensor<2x3xf32>) outs(%e : tensor<3x2xf32>) permutation = [1, 0]
  %scaled = arith.mulf %wt, %two : tensor<3x2xf32>
  %v = "tosa.const"() <{values = dense_resource<gate> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
  %vt = tosa.transpose %v {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %scaled, %vt : tensor<3x2xf32>, tensor<3x2xf32>
}
{-#
  dialect_resources: {
    builtin: {
      proj: "0x040000000000C03F000020C0000080400000C0C00000803E0000E040",
      gate: "0x040000000000C03F000020C0000080400000C0C00000803E0000E040"
    }
  }
#-}
