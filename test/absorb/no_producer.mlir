// A chain that no convolution or matmul absorbs keeps every bit. As one multiplication and one
// addition, each of these would give another answer.
// RUN: prerun-opt --prerun %s -o %t
// RUN: FileCheck %s < %t
// RUN: %python -m support.compare %s %t

!v = tensor<4xf32>

// At x = lo, the root would be of a negative number.
// CHECK-LABEL: @min_max_scaling
// CHECK: arith.subf
// CHECK-NEXT: arith.divf
func.func @min_max_scaling(%x: !v) -> !v {
  %lo = arith.constant dense<[3.0, 5.0, 9.0, 13.0]> : !v
  %range = arith.constant dense<[41.0, 47.0, 55.0, 61.0]> : !v
  %0 = arith.subf %x, %lo : !v
  %1 = arith.divf %0, %range : !v
  %2 = math.sqrt %1 : !v
  return %2 : !v
}

// At p = -1, the logarithm would be of zero.
// CHECK-LABEL: @guarded_log
// CHECK-COUNT-2: arith.addf
func.func @guarded_log(%p: !v) -> !v {
  %one = arith.constant dense<1.0> : !v
  %eps = arith.constant dense<1.0e-8> : !v
  %0 = arith.addf %p, %one : !v
  %1 = arith.addf %0, %eps : !v
  %2 = math.log %1 : !v
  return %2 : !v
}

// CHECK-LABEL: @guarded_complement
// CHECK: tosa.mul
// CHECK-NEXT: tosa.sub
// CHECK-NEXT: tosa.add
func.func @guarded_complement(%p: !v) -> !v {
  %one = "tosa.const"() <{values = dense<1.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %eps = "tosa.const"() <{values = dense<1.0e-8> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.mul %p, %one, %shift : (!v, tensor<1xf32>, tensor<1xi8>) -> !v
  %1 = tosa.sub %one, %0 : (tensor<1xf32>, !v) -> !v
  %2 = tosa.add %1, %eps : (!v, tensor<1xf32>) -> !v
  %3 = tosa.log %2 : (!v) -> !v
  return %3 : !v
}

// CHECK-LABEL: @round_by_adding
// CHECK: arith.addf
// CHECK-NEXT: arith.subf
func.func @round_by_adding(%x: !v) -> !v {
  %large = arith.constant dense<12582912.0> : !v
  %0 = arith.addf %x, %large : !v
  %1 = arith.subf %0, %large : !v
  return %1 : !v
}

// CHECK-LABEL: @mean_of_squares
// CHECK: arith.divf
func.func @mean_of_squares(%sum: tensor<1000xf32>) -> tensor<1000xf32> {
  %count = arith.constant dense<576.0> : tensor<1000xf32>
  %eps = arith.constant dense<1.0e-5> : tensor<1000xf32>
  %0 = arith.divf %sum, %count : tensor<1000xf32>
  %1 = arith.addf %0, %eps : tensor<1000xf32>
  return %1 : tensor<1000xf32>
}

// The means are over 100 deviations from zero.
!row = tensor<1x3xbf16>
!rows = tensor<4x3xbf16>
// CHECK-LABEL: @bf16_norm
// CHECK-NOT: tosa.rsqrt
// CHECK: tosa.sub
// CHECK-NEXT: tosa.mul
// CHECK-NEXT: tosa.add
func.func @bf16_norm(%x: !rows) -> !rows {
  %mean = "tosa.const"() <{values = dense<[[50.0, 20.0, 120.0]]> : !row}> : () -> !row
  %variance = "tosa.const"() <{values = dense<[[0.1, 0.03, 0.6]]> : !row}> : () -> !row
  %beta = "tosa.const"() <{values = dense<[[0.4, -0.2, 0.3]]> : !row}> : () -> !row
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %inverse = tosa.rsqrt %variance : (!row) -> !row
  %0 = tosa.sub %x, %mean : (!rows, !row) -> !rows
  %1 = tosa.mul %0, %inverse, %shift : (!rows, !row, tensor<1xi8>) -> !rows
  %2 = tosa.add %1, %beta : (!rows, !row) -> !rows
  return %2 : !rows
}
