// The host may write what any dialect's public function returns, so a new constant is copied first.

// RUN: prerun-opt %s --prerun | FileCheck %s

// CHECK-LABEL: ml_program.func @main
// CHECK: %[[FOLDED:.*]] = arith.constant dense<[2, 4]>
// CHECK: %[[COPY:.*]] = bufferization.alloc_tensor() copy(%[[FOLDED]])
// CHECK: ml_program.return %[[COPY]]
ml_program.func @main(%x: f32) -> tensor<2xi32> {
  %w = arith.constant dense<[1, 2]> : tensor<2xi32>
  %0 = arith.addi %w, %w : tensor<2xi32>
  ml_program.return %0 : tensor<2xi32>
}
