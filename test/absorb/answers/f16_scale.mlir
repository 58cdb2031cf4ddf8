// With the scale of 34 in the filter, the f16 products would overflow before they cancel.
// RUN: prerun-opt --prerun %s | %python -m support.bufferized | FileCheck %s
// CHECK:      [8688, 13856],
// CHECK-NEXT: [59.5, -15.3047]]

ml_program.global private mutable @x(dense<[[14000.0, 13000.0, 12.0, -3.0], [1.0, 2.0, 3.0, 4.0]]> : tensor<2x4xf16>) : tensor<2x4xf16>

func.func @model(%x: tensor<2x4xf16>) -> tensor<2x2xf16> {
  %w = arith.constant dense<[[0.25, 0.01], [-0.25, 0.02], [0.5, 0.5], [0.125, -0.5]]> : tensor<4x2xf16>
  %scale = arith.constant dense<34.0> : tensor<2x2xf16>
  %zero = arith.constant 0.0 : f16
  %e = tensor.empty() : tensor<2x2xf16>
  %z = linalg.fill ins(%zero : f16) outs(%e : tensor<2x2xf16>) -> tensor<2x2xf16>
  %m = linalg.matmul ins(%x, %w : tensor<2x4xf16>, tensor<4x2xf16>) outs(%z : tensor<2x2xf16>) -> tensor<2x2xf16>
  %y = arith.mulf %m, %scale : tensor<2x2xf16>
  return %y : tensor<2x2xf16>
}

func.func @main() {
  %x = ml_program.global_load @x : tensor<2x4xf16>
  %h = call @model(%x) : (tensor<2x4xf16>) -> tensor<2x2xf16>
  %a = arith.extf %h : tensor<2x2xf16> to tensor<2x2xf32>
  %a_u = tensor.cast %a : tensor<2x2xf32> to tensor<*xf32>
  call @printMemrefF32(%a_u) : (tensor<*xf32>) -> ()
  return
}
func.func private @printMemrefF32(tensor<*xf32>)
