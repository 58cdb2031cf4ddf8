// Two convolutions share a filter and a non-zero bias. The first may absorb its batch norm,
// into a new filter and a rescaled bias; the second may not, as its raw result is returned too.
// From mlir-runner (exact, so fusion may not change them): [12, 0.25], [18, 0.625], [11, -3.5].
// RUN: prerun-opt --prerun %s -o %t
// RUN: FileCheck %s < %t
// RUN: %python -m support.compare %s %t --function main
// RUN: %python -m support.compare %s %t --tolerance 1e-6

// CHECK-LABEL: @forward
// CHECK: %[[FILTER:.*]] = arith.constant dense<{{\[+}}1.0
// CHECK: %[[BIAS:.*]] = arith.constant dense<{{\[+}}3.0
// CHECK: %[[NEW_FILTER:.*]] = arith.constant dense<{{\[+}}2.0{{.*}} : tensor<2x2x1x1xf32>
// CHECK: %[[NEW_BIAS:.*]] = arith.constant dense<{{\[+}}2.0{{.*}} : tensor<1x2x1x1xf32>
// CHECK: %[[FIRST:.*]] = linalg.conv_2d_nchw_fchw ins(%arg0, %[[NEW_FILTER]] : {{.*}} outs(%[[NEW_BIAS]] :
// CHECK: %[[SECOND:.*]] = linalg.conv_2d_nchw_fchw ins(%arg1, %[[FILTER]] : {{.*}} outs(%[[BIAS]] :
// CHECK: %[[NORMED:.*]] = linalg.generic {{.*}} ins(%[[SECOND]],
// CHECK-NEXT: ^bb0
// CHECK-NEXT: arith.subf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: linalg.yield
// CHECK: return %[[FIRST]], %[[NORMED]], %[[SECOND]]

#all = affine_map<(n, c, h, w) -> (n, c, h, w)>
#ch = affine_map<(n, c, h, w) -> (c)>
!t = tensor<1x2x1x1xf32>
!v = tensor<2xf32>
func.func @forward(%x: !t, %y: !t) -> (!t, !t, !t) {
  %filter = arith.constant dense<[[[[1.0]], [[2.0]]], [[[-3.0]], [[1.5]]]]> : tensor<2x2x1x1xf32>
  %bias = arith.constant dense<[[[[3.0]], [[-2.0]]]]> : tensor<1x2x1x1xf32>
  %mean = arith.constant dense<[2.5, -1.0]> : tensor<2xf32>
  %var = arith.constant dense<[4.0, 16.0]> : tensor<2xf32>
  %gamma = arith.constant dense<[4.0, -1.0]> : tensor<2xf32>
  %beta = arith.constant dense<[1.0, 0.0]> : tensor<2xf32>
  %e = tensor.empty() : !t
  %c0 = linalg.conv_2d_nchw_fchw ins(%x, %filter : !t, tensor<2x2x1x1xf32>) outs(%bias : !t) -> !t
  %n0 = linalg.generic {indexing_maps = [#all, #ch, #ch, #ch, #ch, #all], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%c0, %mean, %var, %gamma, %beta : !t, !v, !v, !v, !v) outs(%e : !t) {
  ^bb0(%a: f32, %m: f32, %v: f32, %g: f32, %b: f32, %o: f32):
    %0 = arith.subf %a, %m : f32
    %1 = math.rsqrt %v : f32
    %2 = arith.mulf %0, %1 : f32
    %3 = arith.mulf %2, %g : f32
    %4 = arith.addf %3, %b : f32
    linalg.yield %4 : f32
  } -> !t
  %c1 = linalg.conv_2d_nchw_fchw ins(%y, %filter : !t, tensor<2x2x1x1xf32>) outs(%bias : !t) -> !t
  %n1 = linalg.generic {indexing_maps = [#all, #ch, #ch, #ch, #ch, #all], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%c1, %mean, %var, %gamma, %beta : !t, !v, !v, !v, !v) outs(%e : !t) {
  ^bb0(%a: f32, %m: f32, %v: f32, %g: f32, %b: f32, %o: f32):
    %0 = arith.subf %a, %m : f32
    %1 = math.rsqrt %v : f32
    %2 = arith.mulf %0, %1 : f32
    %3 = arith.mulf %2, %g : f32
    %4 = arith.addf %3, %b : f32
    linalg.yield %4 : f32
  } -> !t
  return %n0, %n1, %c1 : !t, !t, !t
}
func.func @main() -> (tensor<1x2x1x1xf32>, tensor<1x2x1x1xf32>, tensor<1x2x1x1xf32>) {
  %x = arith.constant dense<[[[[1.0]], [[2.0]]]]> : tensor<1x2x1x1xf32>
  %y = arith.constant dense<[[[[2.0]], [[3.0]]]]> : tensor<1x2x1x1xf32>
  %r:3 = call @forward(%x, %y) : (!t, !t) -> (!t, !t, !t)
  return %r#0, %r#1, %r#2 : !t, !t, !t
}
