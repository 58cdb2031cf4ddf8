// A caller may write into a folded value that is returned to it.
// RUN: prerun-opt --prerun %s -o %t
// RUN: %python -m support.bufferized < %t | FileCheck %s
// RUN: %python -m support.weight_work %t | FileCheck %s --check-prefix=WORK
// RUN: prerun-opt --prerun=report=- %t 2>%t.report | diff - %t
// RUN: FileCheck %s --check-prefix=AGAIN < %t.report
// RUN: prerun-opt --prerun=hoist %t | diff - %t
// CHECK:      [7, 2],
// CHECK-NEXT: [3, 4]
// AGAIN: 0 folded, 0 stayed
// WORK: other: 0

ml_program.global private mutable @x(dense<7.0> : tensor<f32>) : tensor<f32>

// A model whose second result, such as its anchor boxes, depends only on weights.
func.func @model(%x: tensor<f32>) -> (tensor<f32>, tensor<2x2xf32>) {
  %w = arith.constant dense<[[1.0, 3.0], [2.0, 4.0]]> : tensor<2x2xf32>
  %e = tensor.empty() : tensor<2x2xf32>
  %t = linalg.transpose ins(%w : tensor<2x2xf32>) outs(%e : tensor<2x2xf32>) permutation = [1, 0]
  return %x, %t : tensor<f32>, tensor<2x2xf32>
}

func.func @main() {
  %x = ml_program.global_load @x : tensor<f32>
  %c0 = arith.constant 0 : index
  %s, %a = call @model(%x) : (tensor<f32>) -> (tensor<f32>, tensor<2x2xf32>)
  %v = tensor.extract %s[] : tensor<f32>
  %b = tensor.insert %v into %a[%c0, %c0] : tensor<2x2xf32>
  %b_u = tensor.cast %b : tensor<2x2xf32> to tensor<*xf32>
  call @printMemrefF32(%b_u) : (tensor<*xf32>) -> ()
  return
}
func.func private @printMemrefF32(tensor<*xf32>)
