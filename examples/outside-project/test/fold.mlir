// RUN: mlir-opt --load-pass-plugin=%plugin -p 'builtin.module(prerun)' "%s" | FileCheck "%s"
// RUN: %prerun-opt --prerun --cse "%s" | FileCheck "%s"

// CHECK: dense<{{\[}}[1, 3], [2, 4]]>
// CHECK-NOT: tosa.transpose
func.func @main(%x: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %w = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %t = tosa.transpose %w {perms = array<i32: 1, 0>} : (tensor<2x2xi32>) -> tensor<2x2xi32>
  %y = arith.addi %x, %t : tensor<2x2xi32>
  return %y : tensor<2x2xi32>
}
