// The default budget covers the products of real weights, and refuses far larger ones unstarted.
// RUN: prerun-opt --prerun-fold='max-growth=inf report=-' %s 2> %t.report | FileCheck %s
// RUN: FileCheck %s --check-prefix=REPORT < %t.report

func.func private @corner(%depth: index) -> tensor<1x2xbf16> {
  %left = tensor.generate %depth {
  ^bb0(%i: index, %k: index):
    %n = arith.index_cast %i : index to i32
    %x = arith.sitofp %n : i32 to bf16
    tensor.yield %x : bf16
  } : tensor<8192x?xbf16>
  %zeros = arith.constant dense<0.0> : tensor<8192x8192xbf16>
  %product = linalg.matmul indexing_maps = [affine_map<(i, j, k) -> (i, k)>,
      affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]
    ins(%left, %left : tensor<8192x?xbf16>, tensor<8192x?xbf16>)
    outs(%zeros : tensor<8192x8192xbf16>) -> tensor<8192x8192xbf16>
  %r = tensor.extract_slice %product[1, 1] [1, 2] [1, 1] : tensor<8192x8192xbf16> to tensor<1x2xbf16>
  return %r : tensor<1x2xbf16>
}

// The whole product is charged. In bf16, a sum stops growing at 256 times its term.
// CHECK-LABEL: @two_square_weights
// CHECK-NEXT: dense<{{\[\[}}2.560000e+02, 5.120000e+02]]>
func.func @two_square_weights() -> tensor<1x2xbf16> {
  %depth = arith.constant 8192 : index
  %r = call @corner(%depth) : (index) -> tensor<1x2xbf16>
  return %r : tensor<1x2xbf16>
}

// REPORT: stayed func.call {{.*}} it takes more than max-work
// CHECK-LABEL: @far_deeper
// CHECK: call @corner
func.func @far_deeper() -> tensor<1x2xbf16> {
  %depth = arith.constant 1048576 : index
  %r = call @corner(%depth) : (index) -> tensor<1x2xbf16>
  return %r : tensor<1x2xbf16>
}
