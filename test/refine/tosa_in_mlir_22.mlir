// REQUIRES: mlir-22
// RUN: %refine-twice
// RUN: FileCheck %s < %t

// CHECK-LABEL: @tosa_shapes
// CHECK-NEXT:    tosa.const_shape {{.*}}dense<[2, 12]>
// CHECK-NEXT:    tosa.reshape {{.*}} -> tensor<2x12xf32>
// CHECK:         tosa.const_shape {{.*}}dense<[2, 3]>
// CHECK-NEXT:    tosa.tile {{.*}} -> tensor<4x36xf32>
func.func @tosa_shapes(%x: tensor<6x4xf32>) -> tensor<?x?xf32> {
  %t = tensor.cast %x : tensor<6x4xf32> to tensor<?x?xf32>
  %three = tosa.const_shape {values = dense<3> : tensor<1xindex>} : () -> !tosa.shape<1>
  %rows = tosa.dim %t {axis = 0 : i32} : (tensor<?x?xf32>) -> !tosa.shape<1>
  %columns = tosa.dim %t {axis = 1 : i32} : (tensor<?x?xf32>) -> !tosa.shape<1>
  %a = tosa.div_floor_shape %rows, %three : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %b = tosa.mul_shape %columns, %three : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %shape = tosa.concat_shape %a, %b : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<2>
  %0 = tosa.reshape %t, %shape : (tensor<?x?xf32>, !tosa.shape<2>) -> tensor<?x?xf32>
  %c = tosa.div_ceil_shape %columns, %three : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %d = tosa.log2_ceil_shape %rows : (!tosa.shape<1>) -> !tosa.shape<1>
  %times = tosa.concat_shape %c, %d : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<2>
  %1 = tosa.tile %0, %times : (tensor<?x?xf32>, !tosa.shape<2>) -> tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}

// CHECK-LABEL: @tosa_regions
// CHECK:         tosa.cond_if {{.*}} -> tensor<2xf32>
// CHECK:         tosa.while_loop {{.*}} : (tensor<2xf32>) -> tensor<2xf32>
func.func @tosa_regions(%x: tensor<2xf32>, %c: tensor<i1>) -> tensor<*xf32> {
  %t = tosa.abs %x : (tensor<2xf32>) -> tensor<*xf32>
  %0 = "tosa.cond_if"(%c, %t) ({
  ^bb0(%a: tensor<*xf32>):
    %e = tosa.exp %a : (tensor<*xf32>) -> tensor<*xf32>
    tosa.yield %e : tensor<*xf32>
  }, {
  ^bb0(%a: tensor<*xf32>):
    tosa.yield %a : tensor<*xf32>
  }) : (tensor<i1>, tensor<*xf32>) -> tensor<*xf32>
  %1 = "tosa.while_loop"(%0) ({
  ^bb0(%a: tensor<*xf32>):
    tosa.yield %c : tensor<i1>
  }, {
  ^bb0(%a: tensor<*xf32>):
    %e = tosa.exp %a : (tensor<*xf32>) -> tensor<*xf32>
    tosa.yield %e : tensor<*xf32>
  }) : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
