// The host calls @step twice. It declares nothing constant, so @layer may keep nothing for it.
// RUN: prerun-opt --prerun %s \
// RUN:   | sed 's/^}$/func.func @main() { call @step() : () -> () call @step() : () -> () return } }/' \
// RUN:   | %python -m support.bufferized | FileCheck %s --match-full-lines
// CHECK:      6
// CHECK-NEXT: 10

func.func private @layer(%x: tensor<2xf32>, %w: tensor<2xf32> {prerun.const}) -> tensor<2xf32> {
  %s = math.sqrt %w : tensor<2xf32>
  %y = arith.mulf %x, %s : tensor<2xf32>
  return %y : tensor<2xf32>
}

ml_program.global private mutable @w(dense<[4.0, 9.0]> : tensor<2xf32>) : tensor<2xf32>

func.func @step() {
  %x = arith.constant dense<2.0> : tensor<2xf32>
  %w = ml_program.global_load @w : tensor<2xf32>
  %y = call @layer(%x, %w) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %c1 = arith.constant 1 : index
  %e = tensor.extract %y[%c1] : tensor<2xf32>
  vector.print %e : f32
  %next = arith.constant dense<[16.0, 25.0]> : tensor<2xf32>
  %copy = bufferization.alloc_tensor() copy(%next) : tensor<2xf32>
  ml_program.global_store @w = %copy : tensor<2xf32>
  return
}
