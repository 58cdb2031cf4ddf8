// mlir-runner cannot run these. The values follow from the ops' definitions.
// REQUIRES: mlir-22
// RUN: prerun-opt --prerun-fold %s | FileCheck %s

// CHECK-LABEL: @shape_arithmetic
// CHECK-NEXT: tosa.const_shape {values = dense<[9, 5, 14, 4, 3, 1, 7, 2, 4, 3, 2]>
// CHECK-NEXT: tosa.const_shape {values = dense<[14, 4]>
// CHECK-NEXT: return
func.func @shape_arithmetic(%x: tensor<3x7xf32>) -> (!tosa.shape<11>, !tosa.shape<2>) {
  %a = tosa.dim %x {axis = 1 : i32} : (tensor<3x7xf32>) -> !tosa.shape<1>
  %b = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
  %0 = tosa.add_shape %a, %b : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %1 = tosa.sub_shape %a, %b : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %2 = tosa.mul_shape %a, %b : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %3 = tosa.div_ceil_shape %a, %b : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %4 = tosa.div_floor_shape %a, %b : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %5 = tosa.mod_shape %a, %b : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %6 = tosa.max_shape %a, %b : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %7 = tosa.min_shape %a, %b : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %8 = tosa.exp2_shape %b : (!tosa.shape<1>) -> !tosa.shape<1>
  %9 = tosa.log2_ceil_shape %a : (!tosa.shape<1>) -> !tosa.shape<1>
  %10 = tosa.log2_floor_shape %a : (!tosa.shape<1>) -> !tosa.shape<1>
  %all = tosa.concat_shape %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10
    : (!tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>,
       !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<11>
  %two = "tosa.const"() {values = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %part = tosa.slice_shape %all, %two, %two : (!tosa.shape<11>, tensor<1xi32>, tensor<1xi32>) -> !tosa.shape<2>
  return %all, %part : !tosa.shape<11>, !tosa.shape<2>
}

// TOSA computes on the stored integers of a quantised type, with their own signedness.
// CHECK-LABEL: @quantised_tosa
// CHECK-NEXT: "tosa.const"() <{values = dense<[5, 200, 5, 200]> : tensor<4xui8>}> : () -> tensor<4x!quant
// CHECK-NEXT: "tosa.const"() <{values = dense<[2.000000e+02, 5.000000e+00]> : tensor<2xf32>}>
!bytes = !quant.uniform<u8:f32, 0.5:128>
func.func @quantised_tosa() -> (tensor<4x!bytes>, tensor<2xf32>) {
  %q = "tosa.const"() {values = dense<[200, 5]> : tensor<2xui8>} : () -> tensor<2x!bytes>
  %back = tosa.reverse %q {axis = 0 : i32} : (tensor<2x!bytes>) -> tensor<2x!bytes>
  %twice = tosa.concat %back, %back {axis = 0 : i32} : (tensor<2x!bytes>, tensor<2x!bytes>) -> tensor<4x!bytes>
  %floats = tosa.cast %q : (tensor<2x!bytes>) -> tensor<2xf32>
  return %twice, %floats : tensor<4x!bytes>, tensor<2xf32>
}

// CHECK-LABEL: @quantised_rescale
// CHECK-NEXT: "tosa.const"() <{values = dense<[36, -61]> : tensor<2xi8>}> : () -> tensor<2x!quant
!signed = !quant.uniform<i8:f32, 1.0>
func.func @quantised_rescale() -> tensor<2x!signed> {
  %q = "tosa.const"() {values = dense<[200, 5]> : tensor<2xui8>} : () -> tensor<2x!bytes>
  %half = "tosa.const"() {values = dense<1073741824> : tensor<1xi32>} : () -> tensor<1xi32>
  %shift = "tosa.const"() {values = dense<31> : tensor<1xi8>} : () -> tensor<1xi8>
  %middle = "tosa.const"() {values = dense<128> : tensor<1xui8>} : () -> tensor<1xui8>
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %r = tosa.rescale %q, %half, %shift, %middle, %zero
    {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = true,
     output_unsigned = false}
    : (tensor<2x!bytes>, tensor<1xi32>, tensor<1xi8>, tensor<1xui8>, tensor<1xi8>) -> tensor<2x!signed>
  return %r : tensor<2x!signed>
}
