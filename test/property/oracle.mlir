// The comparison that other tests rely on sees one wrong bit, and no folder hides it.
// RUN: %python -m support.compare %s %s
// RUN: sed 's/dense<-0.0>/dense<0.0>/' %s > %t.zero.mlir
// RUN: not %python -m support.compare %s %t.zero.mlir 2>&1 | FileCheck %s --check-prefix=ZERO
// RUN: sed 's/\[7, -8\]/[7, -7]/; s/(1.0, 2.0)/(1.0, 2.0000002)/' %s > %t.types.mlir
// RUN: not %python -m support.compare %s %t.types.mlir 2>&1 | FileCheck %s --check-prefix=TYPES
// RUN: not %python -m support.compare --folded %s %s 2>&1 | FileCheck %s --check-prefix=LEFT

// Stock passes fold this product to zeros of the constant's sign.
// ZERO: @tanh, result 0: 2 of 3 differ; at [1] expected 0.0 (0x0), got -0.0 (0x80000000)
// LEFT: tosa.mul -> tensor<3xf32> was not folded
func.func @tanh() -> tensor<3xf32> {
  %x = "tosa.const"() {values = dense<[0x7F800000, -1.0, 1.0]> : tensor<3xf32>} : () -> tensor<3xf32>
  %zero = "tosa.const"() {values = dense<-0.0> : tensor<3xf32>} : () -> tensor<3xf32>
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %product = tosa.mul %x, %zero, %shift : (tensor<3xf32>, tensor<3xf32>, tensor<1xi8>) -> tensor<3xf32>
  return %product : tensor<3xf32>
}

// TYPES: @types, result 0: 1 of 2 differ; at [1] expected -8 (0x8), got -7 (0x9)
// TYPES-NEXT: @types, result 1: 1 of 2 differ; at [0, 1] expected 2.0
// TYPES-NOT: result
func.func @types(%x: tensor<?x3xf8E4M3FN>, %n: index)
    -> (tensor<2xi4>, tensor<1xcomplex<f32>>, tensor<?x3xf8E4M3FN>, index, tensor<0xui8>) {
  %nibbles = arith.constant dense<[7, -8]> : tensor<2xi4>
  %complex = arith.constant dense<(1.0, 2.0)> : tensor<1xcomplex<f32>>
  %square = arith.mulf %x, %x : tensor<?x3xf8E4M3FN>
  %none = arith.constant dense<> : tensor<0xui8>
  return %nibbles, %complex, %square, %n, %none
    : tensor<2xi4>, tensor<1xcomplex<f32>>, tensor<?x3xf8E4M3FN>, index, tensor<0xui8>
}
