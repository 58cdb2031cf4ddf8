// quant.qcast leaves its rounding to the pipeline, so it stays where that matters.
// RUN: prerun-opt --prerun %s | FileCheck %s

// CHECK: %[[Q:.*]] = quant.qcast
// CHECK: %[[S:.*]] = quant.scast %[[Q]]
// CHECK: %[[Z:.*]] = quant.qcast
// CHECK: %[[D:.*]] = quant.dcast %[[Z]]
// CHECK: return %[[S]], %[[D]]
!q = !quant.uniform<i8:f32, 1.0>
!z = !quant.uniform<i8:f32, 1.0:-128>
func.func @main() -> (tensor<3xi8>, tensor<2xf32>) {
  %x = arith.constant dense<[0.9, -0.9, 2.99]> : tensor<3xf32>
  %q = quant.qcast %x : tensor<3xf32> to tensor<3x!q>
  %s = quant.scast %q : tensor<3x!q> to tensor<3xi8>
  %y = arith.constant dense<[0.1, 1.1]> : tensor<2xf32>
  %z = quant.qcast %y : tensor<2xf32> to tensor<2x!z>
  %d = quant.dcast %z : tensor<2x!z> to tensor<2xf32>
  return %s, %d : tensor<3xi8>, tensor<2xf32>
}
