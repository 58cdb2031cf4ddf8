// Work on weights is found in the private functions that they are passed to.
// RUN: %python -c "from support import safetensors, tensors; \
// RUN:   safetensors.write('%t.safetensors', {'w': tensors.Tensor.of('f32', [1, 2]), \
// RUN:     'big': tensors.Tensor.of('f32', [[i, 0] for i in range(512)])})"
// RUN: test-canned_lowering %s %S/Inputs/stablehlo.mlir stablehlo,chlo prerun parameters=%t.safetensors \
// RUN:   | FileCheck %s --implicit-check-not=dense_resource --implicit-check-not=chlo.square\" \
// RUN:   --implicit-check-not=stablehlo.transpose\" --implicit-check-not=arith. --implicit-check-not=bufferization.

!v = tensor<2xf32>
!t = tensor<2x512xf32>

// CHECK-LABEL: func @main(%arg0: tensor<i32>, %arg1: tensor<2xf32>)
// CHECK-NEXT: call @wrapped(%arg0, %arg1)
func.func @main(%size: tensor<i32>, %w: !v {prerun.param = "w"},
                %big: tensor<512x2xf32> {prerun.param = "big"}, %x: !v) -> (!v, !t) {
  %r:2 = call @wrapped(%size, %w, %big, %x) : (tensor<i32>, !v, tensor<512x2xf32>, !v) -> (!v, !t)
  return %r#0, %r#1 : !v, !t
}

// The call of @twice is constant although it passes the size, which nothing reads.
// CHECK-LABEL: func private @wrapped(%arg0: tensor<i32>, %arg1: tensor<2xf32>)
// CHECK-NEXT: %[[A:.*]] = call @layer_0(%arg1)
// CHECK-NEXT: %[[B:.*]] = call @layer(%[[A]])
// CHECK-NEXT: "stablehlo.constant"() {value = dense<"0x000000000000803F00000040
func.func private @wrapped(%size: tensor<i32>, %w: !v, %big: tensor<512x2xf32>, %x: !v) -> (!v, !t) {
  %a = call @layer(%w, %x) : (!v, !v) -> !v
  %d = call @twice(%size, %w) : (tensor<i32>, !v) -> !v
  %b = call @layer(%d, %a) : (!v, !v) -> !v
  %t = "stablehlo.transpose"(%big) <{permutation = array<i64: 1, 0>}> : (tensor<512x2xf32>) -> !t
  return %b, %t : !v, !t
}

func.func private @twice(%size: tensor<i32>, %w: !v) -> !v {
  %r = "stablehlo.add"(%w, %w) : (!v, !v) -> !v
  return %r : !v
}

// Each layer gets its own function.
// CHECK-LABEL: func private @layer_0(%arg0: tensor<2xf32>)
// CHECK-NEXT: dense<[1.000000e+00, 4.000000e+00]>
// CHECK-LABEL: func private @layer(%arg0: tensor<2xf32>)
// CHECK-NEXT: dense<[4.000000e+00, 1.600000e+01]>
func.func private @layer(%w: !v, %x: !v) -> !v {
  %s = "chlo.square"(%w) : (!v) -> !v
  %r = "stablehlo.multiply"(%s, %x) : (!v, !v) -> !v
  return %r : !v
}

// A function that does no work on its weight alone is left as it is.
// CHECK-LABEL: func @other(
// CHECK: call @scale(%0, %arg0)
func.func @other(%x: !v) -> !v {
  %w = "stablehlo.constant"() <{value = dense<[1.0, 2.0]> : !v}> : () -> !v
  %r = call @scale(%w, %x) : (!v, !v) -> !v
  return %r : !v
}
func.func private @scale(%w: !v, %x: !v) -> !v {
  %r = "stablehlo.multiply"(%w, %x) : (!v, !v) -> !v
  return %r : !v
}

// A weight that only the per-call path reads stays an argument, so it is not repeated.
// CHECK-LABEL: func private @mixed(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>)
// CHECK-NEXT: dense<[9.000000e+00, 1.600000e+01]>
func.func @last(%x: !v) -> !v {
  %w = "stablehlo.constant"() <{value = dense<[3.0, 4.0]> : !v}> : () -> !v
  %table = "stablehlo.constant"() <{value = dense<[5.0, 6.0]> : !v}> : () -> !v
  %r = call @mixed(%w, %table, %x) : (!v, !v, !v) -> !v
  return %r : !v
}
func.func private @mixed(%w: !v, %table: !v, %x: !v) -> !v {
  %s = "chlo.square"(%w) : (!v) -> !v
  %y = "stablehlo.multiply"(%s, %x) : (!v, !v) -> !v
  %r = "stablehlo.multiply"(%table, %y) : (!v, !v) -> !v
  return %r : !v
}
