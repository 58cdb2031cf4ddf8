// REQUIRES: mlir-22
// RUN: prerun-opt --prerun-fold %s -o %t
// RUN: FileCheck %s < %t
// RUN: %python -m support.compare --folded %s %t

// MLIR 22's own expansion swaps the bounds, and would give 6 for each element.
// CHECK-LABEL: @relu6
// CHECK-NEXT: dense<[0.000000e+00, 3.000000e+00, 6.000000e+00]>
func.func @relu6() -> tensor<3xf32> {
  %x = arith.constant dense<[-1.0, 3.0, 9.0]> : tensor<3xf32>
  %lo = arith.constant dense<0.0> : tensor<3xf32>
  %hi = arith.constant dense<6.0> : tensor<3xf32>
  %r = math.clampf %x to [%lo, %hi] : tensor<3xf32>
  return %r : tensor<3xf32>
}

func.func @narrow_counters() -> (i8, i8) {
  %low = arith.constant 100 : i8
  %high = arith.constant -56 : i8
  %step = arith.constant 7 : i8
  %never = scf.for %i = %low to %high step %step iter_args(%a = %step) -> i8 : i8 {
    scf.yield %i : i8
  }
  %last = scf.for unsigned %i = %low to %high step %step iter_args(%a = %step) -> i8 : i8 {
    scf.yield %i : i8
  }
  return %never, %last : i8, i8
}
