// Absorb before and after. Each function is the input, and the CHECK lines above it are the output.
// Absorb leaves ops that compute the new weights, so the fold follows to show their values.
// RUN: prerun-opt --prerun-absorb=report=- --prerun-fold %s -o %t 2> %t.report
// RUN: FileCheck %s < %t
// RUN: FileCheck %s --check-prefix=REPORT < %t.report
// RUN: %python -m support.compare %s %t --tolerance 1e-6

!row = tensor<1x2xf32>
!square = tensor<2x2xf32>

// (x @ w) * scale + shift becomes x @ (w * scale), with sums that start from the shift.
// CHECK-LABEL: func.func @matmul(
// CHECK-DAG:   %[[W:.*]] = arith.constant dense<{{\[}}[2.000000e+00, 2.000000e+01], [6.000000e+00, 4.000000e+01]]>
// CHECK-DAG:   %[[BIAS:.*]] = arith.constant dense<{{\[}}[5.000000e+00, 7.000000e+00]]>
// CHECK:       %[[Y:.*]] = linalg.matmul ins(%arg0, %[[W]] : {{.*}}) outs(%[[BIAS]] :
// CHECK-NEXT:  return %[[Y]]
func.func @matmul(%x: !row) -> !row {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !square
  %zeros = arith.constant dense<0.0> : !row
  %scale = arith.constant dense<[[2.0, 10.0]]> : !row
  %shift = arith.constant dense<[[5.0, 7.0]]> : !row
  %product = linalg.matmul ins(%x, %w : !row, !square) outs(%zeros : !row) -> !row
  %scaled = arith.mulf %product, %scale : !row
  %y = arith.addf %scaled, %shift : !row
  return %y : !row
}

#all = affine_map<(n, c, h, w) -> (n, c, h, w)>
#channel = affine_map<(n, c, h, w) -> (c)>
!nchw = tensor<1x1x2x2xf32>
!filter = tensor<2x1x1x1xf32>
!nfhw = tensor<1x2x2x2xf32>
!channels = tensor<2xf32>

// A batch norm, (y - mean) / sqrt(variance), in the body of a linalg.generic. The filter [6, 8] is
// divided by [2, 4], and the bias is -mean divided by the same.
// CHECK-LABEL: func.func @batch_norm(
// CHECK-DAG:   %[[W:.*]] = arith.constant dense<{{\[+}}3.000000e+00]]], {{\[+}}2.000000e+00]]]]>
// CHECK-DAG:   %[[BIAS:.*]] = arith.constant dense<{{\[+}}-5.000000e-01, {{.*}} -3.000000e+00]]]]>
// CHECK:       %[[Y:.*]] = linalg.conv_2d_nchw_fchw ins(%arg0, %[[W]] : {{.*}}) outs(%[[BIAS]] :
// CHECK-NEXT:  return %[[Y]]
func.func @batch_norm(%x: !nchw) -> !nfhw {
  %w = arith.constant dense<[[[[6.0]]], [[[8.0]]]]> : !filter
  %zeros = arith.constant dense<0.0> : !nfhw
  %mean = arith.constant dense<[1.0, 12.0]> : !channels
  %variance = arith.constant dense<[4.0, 16.0]> : !channels
  %sums = linalg.conv_2d_nchw_fchw ins(%x, %w : !nchw, !filter) outs(%zeros : !nfhw) -> !nfhw
  %y = linalg.generic {indexing_maps = [#all, #channel, #channel, #all],
                       iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%sums, %mean, %variance : !nfhw, !channels, !channels) outs(%sums : !nfhw) {
  ^bb0(%sum: f32, %m: f32, %v: f32, %out: f32):
    %centred = arith.subf %sum, %m : f32
    %deviation = math.sqrt %v : f32
    %unit = arith.divf %centred, %deviation : f32
    linalg.yield %unit : f32
  } -> !nfhw
  return %y : !nfhw
}

!nhwc = tensor<1x2x2x1xf32>
!nhwf = tensor<1x2x2x2xf32>
!scale = tensor<1x1x1x2xf32>

// In TOSA the bias is an operand. The filter [6, 8] and the bias [1, 2] are both scaled by [0.5, 3].
// CHECK-LABEL: func.func @tosa(
// CHECK-DAG:   %[[W:.*]] = "tosa.const"() <{values = dense<{{\[+}}3.000000e+00]]], {{\[+}}2.400000e+01]]]]>
// CHECK-DAG:   %[[BIAS:.*]] = "tosa.const"() <{values = dense<[5.000000e-01, 6.000000e+00]>
// CHECK:       %[[Y:.*]] = tosa.conv2d %arg0, %[[W]], %[[BIAS]],
// CHECK-NEXT:  return %[[Y]]
func.func @tosa(%x: !nhwc) -> !nhwf {
  %w = "tosa.const"() <{values = dense<[[[[6.0]]], [[[8.0]]]]> : !filter}> : () -> !filter
  %bias = "tosa.const"() <{values = dense<[1.0, 2.0]> : !channels}> : () -> !channels
  %scale = "tosa.const"() <{values = dense<[[[[0.5, 3.0]]]]> : !scale}> : () -> !scale
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sums = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (!nhwc, !filter, !channels, tensor<1xf32>, tensor<1xf32>) -> !nhwf
  %y = tosa.mul %sums, %scale, %no_shift : (!nhwf, !scale, tensor<1xi8>) -> !nhwf
  return %y : !nhwf
}

// The scale stays, because the unscaled product is returned too and would have to be computed twice.
// CHECK-LABEL: func.func @stays(
// CHECK:       %[[PRODUCT:.*]] = linalg.matmul
// CHECK-NEXT:  %[[Y:.*]] = arith.mulf %[[PRODUCT]],
// CHECK-NEXT:  return %[[Y]], %[[PRODUCT]]
// REPORT: stayed arith.mulf {{.*}} the convolution or matmul has another user
func.func @stays(%x: !row) -> (!row, !row) {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !square
  %zeros = arith.constant dense<0.0> : !row
  %scale = arith.constant dense<[[2.0, 10.0]]> : !row
  %product = linalg.matmul ins(%x, %w : !row, !square) outs(%zeros : !row) -> !row
  %y = arith.mulf %product, %scale : !row
  return %y, %product : !row, !row
}
