// A comparison of a short range is a mask, not a weight of one bit, so its float form folds.
// RUN: prerun-opt --prerun %s -o %t
// RUN: FileCheck %s --input-file=%t --implicit-check-not=tosa.select
// RUN: %python -m support.compare --folded %s %t

// CHECK: tosa.add
func.func @main(%x: tensor<4x256xf32>) -> tensor<4x256xf32> {
  %range = tensor.generate {
  ^bb0(%i: index, %j: index):
    %n = arith.index_cast %i : index to i64
    tensor.yield %n : i64
  } : tensor<4x1xi64>
  %limit = "tosa.const"() <{values = dense<[[3], [0], [2], [7]]> : tensor<4x1xi64>}> : () -> tensor<4x1xi64>
  %keeps = tosa.greater_equal %range, %limit : (tensor<4x1xi64>, tensor<4x1xi64>) -> tensor<4x1xi1>
  %times = tosa.const_shape {values = dense<[1, 256]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %mask = tosa.tile %keeps, %times : (tensor<4x1xi1>, !tosa.shape<2>) -> tensor<4x256xi1>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %least = "tosa.const"() <{values = dense<-1.0e30> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %bias = tosa.select %mask, %zero, %least
      : (tensor<4x256xi1>, tensor<1x1xf32>, tensor<1x1xf32>) -> tensor<4x256xf32>
  %y = tosa.add %x, %bias : (tensor<4x256xf32>, tensor<4x256xf32>) -> tensor<4x256xf32>
  return %y : tensor<4x256xf32>
}
