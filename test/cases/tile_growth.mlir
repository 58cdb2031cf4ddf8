// The tile must stay unfolded because it turns 16 bytes into 64 MiB.
// The negation before it adds no bytes and folds to [[-1, 2, -3, 4]] (IEEE reasoning).
// RUN: prerun-opt --prerun %s | FileCheck %s --implicit-check-not=tosa.negate

// CHECK: %[[ROW:.*]] = "tosa.const"() <{values = dense<{{\[}}[-1.000000e+00, 2.000000e+00, -3.000000e+00, 4.000000e+00]]>
// CHECK: tosa.tile %[[ROW]],

func.func @main(%x: tensor<4096x4096xf32>) -> tensor<4096x4096xf32> {
  %row = "tosa.const"() <{values = dense<[[1.0, -2.0, 3.0, -4.0]]> : tensor<1x4xf32>}> : () -> tensor<1x4xf32>
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %neg = tosa.negate %row, %zp, %zp : (tensor<1x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4xf32>
  %times = tosa.const_shape {values = dense<[4096, 1024]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %big = tosa.tile %neg, %times : (tensor<1x4xf32>, !tosa.shape<2>) -> tensor<4096x4096xf32>
  %y = tosa.add %x, %big : (tensor<4096x4096xf32>, tensor<4096x4096xf32>) -> tensor<4096x4096xf32>
  return %y : tensor<4096x4096xf32>
}
