// Work on constant arguments and extern globals moves, and the function keeps its signature.
// RUN: %plugin-opt --pass-pipeline='builtin.module(prerun-hoist)' %s | FileCheck %s
// RUN: prerun-opt --prerun %s -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: prerun-opt --prerun='hoist=true' %t.mlir | cmp %t.mlir -
// RUN: prerun-opt --prerun-hoist %t.mlir | cmp %t.mlir -
// RUN: prerun-opt --prerun-fold %s | not grep main_pre_run

// CHECK: ml_program.global private @table
// CHECK: ml_program.global private mutable @main_pre_run.due(dense<true> : tensor<i1>)
// CHECK: ml_program.global private mutable @main_pre_run.value(dense<0.0{{.*}}> : tensor<3x2xf32>)
// CHECK-LABEL: func.func @main_pre_run(
// CHECK-SAME: %[[W:[^:]*]]: tensor<2x3xf32> {bufferization.writable = false},
// CHECK-SAME: %{{[^:]*}}: tensor<2xf32> {bufferization.writable = false})
// CHECK-SAME: llvm.emit_c_interface
// CHECK: %[[T:.*]] = linalg.transpose ins(%[[W]]
// CHECK: %[[COPY:.*]] = bufferization.alloc_tensor() copy(%[[T]])
// CHECK: ml_program.global_store @main_pre_run.value = %[[COPY]]
// CHECK: ml_program.global_store @main_pre_run.due
// CHECK-LABEL: func.func @main(
// CHECK-SAME: %[[W:[^:]*]]: tensor<2x3xf32> {prerun.const}, %{{[^:]*}}: tensor<1x3xf32>,
// CHECK-SAME: %[[B:[^:]*]]: tensor<2xf32> {prerun.param = "bias"}) -> tensor<1x2xf32>
// CHECK-NEXT: ml_program.global_load @main_pre_run.due
// CHECK-NEXT: tensor.extract
// CHECK-NEXT: scf.if
// CHECK-NEXT: call @main_pre_run(%[[W]], %[[B]])
// CHECK-NEXT: }
// CHECK-NEXT: %[[T:.*]] = ml_program.global_load @main_pre_run.value :
// CHECK-NEXT: %[[VIEW:.*]] = tensor.expand_shape %[[B]]
// CHECK-NEXT: linalg.matmul ins(%{{.*}}, %[[T]] : {{.*}} outs(%[[VIEW]]
ml_program.global private @table(#ml_program.extern<tensor<4xf32>>) : tensor<4xf32>

func.func @main(%w: tensor<2x3xf32> {prerun.const}, %x: tensor<1x3xf32>,
                %b: tensor<2xf32> {prerun.param = "bias"}) -> tensor<1x2xf32>
    attributes {llvm.emit_c_interface} {
  %e = tensor.empty() : tensor<3x2xf32>
  %t = linalg.transpose ins(%w : tensor<2x3xf32>) outs(%e : tensor<3x2xf32>) permutation = [1, 0]
  %bias = tensor.expand_shape %b [[0, 1]] output_shape [1, 2] : tensor<2xf32> into tensor<1x2xf32>
  %y = linalg.matmul ins(%x, %t : tensor<1x3xf32>, tensor<3x2xf32>) outs(%bias : tensor<1x2xf32>) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}

// A name that is taken is not reused, and two functions that compute one value share its global.
// CHECK: func.func private @first_pre_run()
// CHECK-LABEL: func.func @first_pre_run_1()
// CHECK: math.exp
// CHECK: ml_program.global_store @[[SHARED:first_pre_run_1.value]]
// CHECK-LABEL: func.func @first()
// CHECK: call @first_pre_run_1()
// CHECK: %[[LOAD:.*]] = ml_program.global_load @[[SHARED]]
// CHECK-NEXT: %[[COPY:.*]] = bufferization.alloc_tensor() copy(%[[LOAD]])
// CHECK-NEXT: return %[[COPY]]
func.func private @first_pre_run()
func.func @first() -> tensor<4xf32> {
  %table = ml_program.global_load_const @table : tensor<4xf32>
  %exp = math.exp %table : tensor<4xf32>
  return %exp : tensor<4xf32>
}

// CHECK-LABEL: func.func private @second_pre_run()
// CHECK-COUNT-1: math.exp
// CHECK-NEXT: alloc_tensor
// CHECK-NEXT: ml_program.global_store @[[SHARED]]
// CHECK-NEXT: arith.constant
// CHECK-LABEL: func.func private @second(
// CHECK-NOT: math.exp
// CHECK: return
func.func private @second(%x: tensor<4xf32>) -> tensor<4xf32> {
  %table = ml_program.global_load_const @table : tensor<4xf32>
  %exp = math.exp %table : tensor<4xf32>
  %again = math.exp %table : tensor<4xf32>
  %sum = arith.addf %x, %exp : tensor<4xf32>
  %y = arith.mulf %sum, %again : tensor<4xf32>
  return %y : tensor<4xf32>
}
