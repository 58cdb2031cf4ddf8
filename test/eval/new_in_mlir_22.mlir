// REQUIRES: mlir-22
// RUN: prerun-opt --prerun-fold %s -o %t
// RUN: FileCheck %s < %t
// RUN: %python -m support.compare --folded %s %t

// The first bound is the upper one, whatever its name says.
// CHECK-LABEL: @clamp
// CHECK-DAG: dense<[-1.000000e+00, 5.000000e-01, 1.000000e+00]>
// CHECK-DAG: dense<1.000000e+00>
func.func @clamp() -> (tensor<3xf32>, tensor<3xf32>) {
  %x = arith.constant dense<[-2.0, 0.5, 2.0]> : tensor<3xf32>
  %low = arith.constant dense<-1.0> : tensor<3xf32>
  %high = arith.constant dense<1.0> : tensor<3xf32>
  %falling = math.clampf %x to [%high, %low] : tensor<3xf32>
  %rising = math.clampf %x to [%low, %high] : tensor<3xf32>
  return %falling, %rising : tensor<3xf32>, tensor<3xf32>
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
