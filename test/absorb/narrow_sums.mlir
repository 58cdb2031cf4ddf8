// RUN: prerun-opt --prerun %s -o %t
// RUN: FileCheck %s < %t
// RUN: prerun-opt --prerun %t | cmp %t -
// RUN: %python -m support.compare %s %t

// 512 products of at most 2^-8 would all be rounded away in a sum that started from 8.
// CHECK-LABEL: @bias
// CHECK: linalg.matmul
// CHECK-NEXT: arith.addf
func.func @bias(%x: tensor<1x512xf16>) -> tensor<1x2xf16> {
  %w = arith.constant dense<0.00390625> : tensor<512x2xf16>
  %b = arith.constant dense<[[8.0, 16.0]]> : tensor<1x2xf16>
  %zeros = arith.constant dense<0.0> : tensor<1x2xf16>
  %0 = linalg.matmul ins(%x, %w : tensor<1x512xf16>, tensor<512x2xf16>) outs(%zeros : tensor<1x2xf16>) -> tensor<1x2xf16>
  %1 = arith.addf %0, %b : tensor<1x2xf16>
  return %1 : tensor<1x2xf16>
}

// With the scale in the filter, the products of [14000, 13000] would overflow before they cancel.
// CHECK-LABEL: @scale
// CHECK: linalg.matmul
// CHECK-NEXT: arith.mulf
func.func @scale(%x: tensor<2x4xf16>) -> tensor<2x2xf16> {
  %w = arith.constant dense<[[0.25, 0.01], [-0.25, 0.02], [0.5, 0.5], [0.125, -0.5]]> : tensor<4x2xf16>
  %scale = arith.constant dense<32.0> : tensor<2x2xf16>
  %zeros = arith.constant dense<0.0> : tensor<2x2xf16>
  %0 = linalg.matmul ins(%x, %w : tensor<2x4xf16>, tensor<4x2xf16>) outs(%zeros : tensor<2x2xf16>) -> tensor<2x2xf16>
  %1 = arith.mulf %0, %scale : tensor<2x2xf16>
  return %1 : tensor<2x2xf16>
}

// The scale goes into the filter and the old bias. The addition stays after the sums.
// CHECK-LABEL: @scale_and_shift
// CHECK-DAG: %[[W:.*]] = arith.constant dense<{{\[\[}}5.0{{0*}}e-01, 5.0{{0*}}e-01], [1.5{{0*}}e+00, 1.0{{0*}}e+00]]>
// CHECK-DAG: %[[BIAS:.*]] = arith.constant dense<2.0{{0*}}e+00>
// CHECK: linalg.matmul ins(%arg0, %[[W]] : {{.*}} outs(%[[BIAS]] :
// CHECK-NOT: arith.mulf
// CHECK: arith.addf
func.func @scale_and_shift(%x: tensor<1x2xbf16>) -> tensor<1x2xbf16> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xbf16>
  %bias = arith.constant dense<[[4.0, 8.0]]> : tensor<1x2xbf16>
  %scale = arith.constant dense<[[0.5, 0.25]]> : tensor<1x2xbf16>
  %shift = arith.constant dense<[[3.0, 5.0]]> : tensor<1x2xbf16>
  %0 = linalg.matmul ins(%x, %w : tensor<1x2xbf16>, tensor<2x2xbf16>) outs(%bias : tensor<1x2xbf16>) -> tensor<1x2xbf16>
  %1 = arith.mulf %0, %scale : tensor<1x2xbf16>
  %2 = arith.addf %1, %shift : tensor<1x2xbf16>
  return %2 : tensor<1x2xbf16>
}

// Even with sums in f32, a new f16 weight would add a rounding.
!image = tensor<1x2x2x8xf16>
!filter = tensor<1x1x1x8xf16>
!result = tensor<1x2x2x1xf16>
// CHECK-LABEL: @wide_sums
// CHECK: tosa.conv2d
// CHECK-NEXT: tosa.mul
func.func @wide_sums(%x: !image) -> !result {
  %w = "tosa.const"() <{values = dense<[[[[0.1, 0.3, 0.7, -0.9, 0.11, -0.13, 0.17, -0.35]]]]> : !filter}> : () -> !filter
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %scale = "tosa.const"() <{values = dense<0.7> : tensor<1x1x1x1xf16>}> : () -> tensor<1x1x1x1xf16>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.conv2d %x, %w, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (!image, !filter, tensor<1xf16>, tensor<1xf16>, tensor<1xf16>) -> !result
  %1 = tosa.mul %0, %scale, %shift : (!result, tensor<1x1x1x1xf16>, tensor<1xi8>) -> !result
  return %1 : !result
}
