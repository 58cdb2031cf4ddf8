// Inline i1 data is bit-packed, resource i1 data takes a byte each, and i4 takes a byte each.
// From mlir-runner: i4 sign-extended [-8, -1, 7, 0, 3], zero-extended [8, 15, 7, 0, 3];
// inline mask xor resource mask = [0, 1, 1, 0, 0, 1, 1, 0, 1]. The xor was run with the
// resource written inline, as mlir-runner cannot load an i1 resource.
// RUN: prerun-opt --prerun %s | FileCheck %s

// CHECK-LABEL: func.func @main(
// CHECK-NEXT: dense<[-8, -1, 7, 0, 3]> : tensor<5xi32>
// CHECK-NEXT: dense<[8, 15, 7, 0, 3]> : tensor<5xi32>
// CHECK-NEXT: dense<[false, true, true, false, false, true, true, false, true]>
// CHECK-NEXT: return

func.func @main() -> (tensor<5xi32>, tensor<5xi32>, tensor<9xi1>) {
  %q = arith.constant dense<[-8, -1, 7, 0, 3]> : tensor<5xi4>
  %r0 = arith.extsi %q : tensor<5xi4> to tensor<5xi32>
  %r1 = arith.extui %q : tensor<5xi4> to tensor<5xi32>
  %a = arith.constant dense<[true, false, true, false, true, false, true, false, true]> : tensor<9xi1>
  %b = arith.constant dense_resource<mask> : tensor<9xi1>
  %r2 = arith.xori %a, %b : tensor<9xi1>
  return %r0, %r1, %r2 : tensor<5xi32>, tensor<5xi32>, tensor<9xi1>
}
{-#
  dialect_resources: {
    builtin: {
      mask: "0x01000000010100000101000000"
    }
  }
#-}
