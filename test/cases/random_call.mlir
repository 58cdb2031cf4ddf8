// Both calls and all that uses them must stay unfolded, unmerged and out of any run-once
// function, because @draw has no body and may return something new each time.
// Only the scale folds, to [2, 3] (IEEE reasoning).
// RUN: prerun-opt --prerun %s | FileCheck %s
// RUN: prerun-opt --prerun=hoist=true %s | FileCheck %s

// CHECK-LABEL: func.func @main(
// CHECK-NEXT: %[[SCALE:.*]] = arith.constant dense<[2.000000e+00, 3.000000e+00]>
// CHECK-NEXT: %[[A:.*]] = call @noise()
// CHECK-NEXT: %[[B:.*]] = call @noise()
// CHECK-NEXT: %[[DIFFERENCE:.*]] = arith.subf %[[A]], %[[B]]
// CHECK-NEXT: arith.mulf %[[DIFFERENCE]], %[[SCALE]]

func.func private @draw(f32) -> tensor<2xf32>
func.func private @noise() -> tensor<2xf32> {
  %limit = arith.constant 1.0 : f32
  %n = call @draw(%limit) : (f32) -> tensor<2xf32>
  return %n : tensor<2xf32>
}
func.func @main() -> tensor<2xf32> {
  %variance = arith.constant dense<[4.0, 9.0]> : tensor<2xf32>
  %scale = math.sqrt %variance : tensor<2xf32>
  %a = call @noise() : () -> tensor<2xf32>
  %b = call @noise() : () -> tensor<2xf32>
  %d = arith.subf %a, %b : tensor<2xf32>
  %y = arith.mulf %d, %scale : tensor<2xf32>
  return %y : tensor<2xf32>
}
