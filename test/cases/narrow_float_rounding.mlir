// Every op rounds to its own type, to nearest even; no wider value may be carried along.
// From mlir-runner: f16 round trip [2048, 2052, inf, 0]; bf16 round trip [256, 260, 1, -0];
// f16 (a + 1) + 1 = [2048, 4]; f64 -> f16 in one step = [1.0009765625, 1] (not 1, 1).
// RUN: prerun-opt --prerun %s | FileCheck %s

// CHECK: dense<[2.048000e+03, 2.052000e+03, 0x7F800000, 0.000000e+00]>
// CHECK-NEXT: dense<[2.560000e+02, 2.600000e+02, 1.000000e+00, -0.000000e+00]>
// CHECK-NEXT: dense<[2.048000e+03, 4.000000e+00]>
// CHECK-NEXT: dense<[1.000980e+00, 1.000000e+00]>
// CHECK-NEXT: return

func.func @main() -> (tensor<4xf32>, tensor<4xf32>, tensor<2xf16>, tensor<2xf16>) {
  %a = arith.constant dense<[2049.0, 2051.0, 65520.0, 2.0e-8]> : tensor<4xf32>
  %ah = arith.truncf %a : tensor<4xf32> to tensor<4xf16>
  %r0 = arith.extf %ah : tensor<4xf16> to tensor<4xf32>
  %b = arith.constant dense<[257.0, 259.0, 1.001953125, -0.0]> : tensor<4xf32>
  %bh = arith.truncf %b : tensor<4xf32> to tensor<4xbf16>
  %r1 = arith.extf %bh : tensor<4xbf16> to tensor<4xf32>
  %c = arith.constant dense<[2048.0, 2.0]> : tensor<2xf16>
  %one = arith.constant dense<1.0> : tensor<2xf16>
  %c1 = arith.addf %c, %one : tensor<2xf16>
  %r2 = arith.addf %c1, %one : tensor<2xf16>
  %d = arith.constant dense<[1.00048828126, 1.00048828125]> : tensor<2xf64>
  %r3 = arith.truncf %d : tensor<2xf64> to tensor<2xf16>
  return %r0, %r1, %r2, %r3 : tensor<4xf32>, tensor<4xf32>, tensor<2xf16>, tensor<2xf16>
}
