// As one product and one sum, these f16 chains would overflow where they now do not.
// RUN: prerun-opt --prerun %s | FileCheck %s

!v = tensor<2xf16>

// CHECK-LABEL: func.func @known(
// CHECK: arith.subf
// CHECK-NEXT: arith.divf
func.func @known(%x: !v) -> !v {
  %mean = arith.constant dense<[600.0, 600.5]> : !v
  %deviation = arith.constant dense<0.01> : !v
  %0 = arith.subf %x, %mean : !v
  %1 = arith.divf %0, %deviation : !v
  return %1 : !v
}

// CHECK-LABEL: func.func @unknown(
// CHECK-NEXT: arith.subf
// CHECK-NEXT: arith.divf
func.func @unknown(%x: !v, %mean: !v {prerun.const}, %deviation: !v {prerun.const}) -> !v {
  %0 = arith.subf %x, %mean : !v
  %1 = arith.divf %0, %deviation : !v
  return %1 : !v
}
