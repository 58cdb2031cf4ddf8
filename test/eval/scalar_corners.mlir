// RUN: prerun-opt --prerun-fold %s -o %t
// RUN: FileCheck %s < %t
// RUN: %python -m support.compare --folded %s %t

// CHECK-LABEL: @index_width
// CHECK-NEXT: constant 64
func.func @index_width() -> index {
  %width = index.sizeof
  return %width : index
}

// The products 1.51171875 and 1.53515625 are ties, which only the tiny addends break.
// CHECK-LABEL: @narrow_fma
// CHECK: dense<[1.507810e+00, 1.515630e+00, 1.539060e+00, 1.531250e+00, 0x7F80]>
func.func @narrow_fma() -> tensor<5xbf16> {
  %a = arith.constant dense<[0x3F81, 0x3F81, 0x3F83, 0x3F83, 0x7F80]> : tensor<5xbf16>
  %b = arith.constant dense<1.5> : tensor<5xbf16>
  %c = arith.constant dense<[-1.0e-30, 0.0, 1.0e-30, -0.0, -1.0]> : tensor<5xbf16>
  %sum = math.fma %a, %b, %c : tensor<5xbf16>
  return %sum : tensor<5xbf16>
}
