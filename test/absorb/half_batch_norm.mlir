// RUN: prerun-opt --prerun=report=%t.json %s -o %t
// RUN: FileCheck %s < %t
// RUN: FileCheck %s --check-prefix=KEPT < %t.json
// RUN: %python -m support.compare %s %t --function model
// RUN: %python -m support.compare %s %t --function wide_sums --tolerance 1e-3

// The sums are in f16, so the scaled filter would be rounded to f16 too.
// CHECK: linalg.conv_2d_nchw_fchw
// CHECK: arith.extf
// CHECK: arith.mulf
// KEPT: "precision"

#id = affine_map<(n, c, h, w) -> (n, c, h, w)>
#ch = affine_map<(n, c, h, w) -> (c)>

func.func @model(%x: tensor<1x2x2x2xf16>) -> tensor<1x3x2x2xf16> {
  %w = arith.constant dense<[[[[-0.81]], [[-0.94]]], [[[0.67]], [[-0.13]]], [[[0.52]], [[-1.00]]]]> : tensor<3x2x1x1xf16>
  %mean = arith.constant dense<[-0.11, 0.44, -0.54]> : tensor<3xf32>
  %var = arith.constant dense<[1.45, 1.40, 0.53]> : tensor<3xf32>
  %gamma = arith.constant dense<[0.53, 1.04, 1.44]> : tensor<3xf32>
  %beta = arith.constant dense<[-0.24, -0.57, -0.16]> : tensor<3xf32>
  %eps = arith.constant 1.0e-5 : f32
  %zero = arith.constant 0.0 : f16
  %e = tensor.empty() : tensor<1x3x2x2xf16>
  %z = linalg.fill ins(%zero : f16) outs(%e : tensor<1x3x2x2xf16>) -> tensor<1x3x2x2xf16>
  %c = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<1x2x2x2xf16>, tensor<3x2x1x1xf16>) outs(%z : tensor<1x3x2x2xf16>) -> tensor<1x3x2x2xf16>
  %y = linalg.generic {indexing_maps = [#id, #ch, #ch, #ch, #ch, #id], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%c, %mean, %var, %gamma, %beta : tensor<1x3x2x2xf16>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) outs(%e : tensor<1x3x2x2xf16>) {
  ^bb0(%a: f16, %m: f32, %v: f32, %g: f32, %b: f32, %o: f16):
    %0 = arith.extf %a : f16 to f32
    %1 = arith.subf %0, %m : f32
    %2 = arith.addf %v, %eps : f32
    %3 = math.rsqrt %2 : f32
    %4 = arith.mulf %1, %3 : f32
    %5 = arith.mulf %4, %g : f32
    %6 = arith.addf %5, %b : f32
    %7 = arith.truncf %6 : f32 to f16
    linalg.yield %7 : f16
  } -> tensor<1x3x2x2xf16>
  return %y : tensor<1x3x2x2xf16>
}

// CHECK-LABEL: @wide_sums
// CHECK: %[[SUMS:.*]] = linalg.conv_2d_nchw_fchw {{.*}}tensor<3x2x1x1xf32>)
// CHECK-NEXT: %[[HALF:.*]] = arith.truncf %[[SUMS]]
// CHECK-NEXT: return %[[HALF]]
func.func @wide_sums(%x: tensor<1x2x2x2xf16>) -> tensor<1x3x2x2xf16> {
  %w = arith.constant dense<[[[[-0.81]], [[-0.94]]], [[[0.67]], [[-0.13]]], [[[0.52]], [[-1.00]]]]> : tensor<3x2x1x1xf16>
  %mean = arith.constant dense<[-0.11, 0.44, -0.54]> : tensor<3xf32>
  %var = arith.constant dense<[1.45, 1.40, 0.53]> : tensor<3xf32>
  %gamma = arith.constant dense<[0.53, 1.04, 1.44]> : tensor<3xf32>
  %beta = arith.constant dense<[-0.24, -0.57, -0.16]> : tensor<3xf32>
  %eps = arith.constant 1.0e-5 : f32
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<1x3x2x2xf16>
  %wide = tensor.empty() : tensor<1x3x2x2xf32>
  %z = linalg.fill ins(%zero : f32) outs(%wide : tensor<1x3x2x2xf32>) -> tensor<1x3x2x2xf32>
  %sums = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<1x2x2x2xf16>, tensor<3x2x1x1xf16>) outs(%z : tensor<1x3x2x2xf32>) -> tensor<1x3x2x2xf32>
  %c = arith.truncf %sums : tensor<1x3x2x2xf32> to tensor<1x3x2x2xf16>
  %y = linalg.generic {indexing_maps = [#id, #ch, #ch, #ch, #ch, #id], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%c, %mean, %var, %gamma, %beta : tensor<1x3x2x2xf16>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) outs(%e : tensor<1x3x2x2xf16>) {
  ^bb0(%a: f16, %m: f32, %v: f32, %g: f32, %b: f32, %o: f16):
    %0 = arith.extf %a : f16 to f32
    %1 = arith.subf %0, %m : f32
    %2 = arith.addf %v, %eps : f32
    %3 = math.rsqrt %2 : f32
    %4 = arith.mulf %1, %3 : f32
    %5 = arith.mulf %4, %g : f32
    %6 = arith.addf %5, %b : f32
    %7 = arith.truncf %6 : f32 to f16
    linalg.yield %7 : f16
  } -> tensor<1x3x2x2xf16>
  return %y : tensor<1x3x2x2xf16>
}
