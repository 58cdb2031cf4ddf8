// What upstream defines but mlir-runner cannot run. The values follow from the ops' definitions.
// REQUIRES: mlir-22
// RUN: prerun-opt --prerun-fold=max-growth=inf %s | FileCheck %s --implicit-check-not=tensor.gather \
// RUN:   --implicit-check-not=tensor.scatter --implicit-check-not=scaling_ --implicit-check-not=pack

// CHECK-LABEL: @gather
// CHECK: dense<[6, 1]> : tensor<2xi32>
// CHECK: dense<{{\[}}{{\[}}[3], [6]], {{\[}}[2], [5]]]> : tensor<2x2x1xi32>
func.func @gather() -> (tensor<2xi32>, tensor<2x2x1xi32>) {
  %t = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %points = arith.constant dense<[[1, 2], [0, 0]]> : tensor<2x2xindex>
  %elements = tensor.gather %t[%points] gather_dims([0, 1])
    : (tensor<2x3xi32>, tensor<2x2xindex>) -> tensor<2xi32>
  %which = arith.constant dense<[[2], [1]]> : tensor<2x1xi8>
  %columns = tensor.gather %t[%which] gather_dims([1])
    : (tensor<2x3xi32>, tensor<2x1xi8>) -> tensor<2x2x1xi32>
  return %elements, %columns : tensor<2xi32>, tensor<2x2x1xi32>
}

// CHECK-LABEL: @scatter
// CHECK: dense<{{\[}}[9, 2, 7], [10, 5, 8]]> : tensor<2x3xi32>
func.func @scatter() -> tensor<2x3xi32> {
  %t = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %columns = arith.constant dense<[[7, 8], [9, 10]]> : tensor<2x2xi32>
  %which = arith.constant dense<[[2], [0]]> : tensor<2x1xi32>
  %r = tensor.scatter %columns into %t[%which] scatter_dims([1]) unique
    : (tensor<2x2xi32>, tensor<2x3xi32>, tensor<2x1xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// CHECK-LABEL: @dynamic_tiles
// CHECK: dense<{{\[}}[1, 2], [3, 4], [5, 0]]> : tensor<3x2xi8>
// CHECK: dense<[1, 2, 3]> : tensor<3xi8>
func.func @dynamic_tiles() -> (tensor<?x?xi8>, tensor<?xi8>) {
  %v = arith.constant dense<[1, 2, 3, 4, 5]> : tensor<5xi8>
  %zero = arith.constant 0 : i8
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %e0 = tensor.empty(%c3, %c2) : tensor<?x?xi8>
  %tiles = linalg.pack %v padding_value(%zero : i8) inner_dims_pos = [0] inner_tiles = [%c2] into %e0
    : tensor<5xi8> -> tensor<?x?xi8>
  %e1 = tensor.empty(%c3) : tensor<?xi8>
  %start = linalg.unpack %tiles inner_dims_pos = [0] inner_tiles = [%c2] into %e1
    : tensor<?x?xi8> -> tensor<?xi8>
  return %tiles, %start : tensor<?x?xi8>, tensor<?xi8>
}

// CHECK-LABEL: @unranked
// CHECK: dense<{{\[}}[-1], [-2]]> : tensor<2x1xi32>
func.func @unranked() -> tensor<*xi32> {
  %v = arith.constant dense<[1, 2]> : tensor<2xi32>
  %extents = arith.constant dense<[2, 1]> : tensor<2xi32>
  %shape = tensor.cast %extents : tensor<2xi32> to tensor<?xi32>
  %r = tensor.reshape %v(%shape) : (tensor<2xi32>, tensor<?xi32>) -> tensor<*xi32>
  %zero = arith.constant dense<0> : tensor<1xi32>
  %negated = tosa.negate %r, %zero, %zero : (tensor<*xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<*xi32>
  return %negated : tensor<*xi32>
}

// The real part is the low half: the integer is 0x400000003F800000.
// CHECK-LABEL: @complex_bits
// CHECK-NEXT: arith.constant 4611686019492741120 : i64
func.func @complex_bits() -> i64 {
  %z = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
  %bits = complex.bitcast %z : complex<f32> to i64
  return %bits : i64
}

// CHECK-LABEL: @scaled_casts
// CHECK: dense<[2.000000e+00, -1.500000e+00]> : tensor<2xf32>
// CHECK: dense<[5.000000e-01, -6.000000e+00]> : tensor<2xf4E2M1FN>
func.func @scaled_casts() -> (tensor<2xf32>, tensor<2xf4E2M1FN>) {
  %narrow = arith.constant dense<[0.5, -6.0]> : tensor<2xf4E2M1FN>
  %scales = arith.constant dense<[4.0, 0.25]> : tensor<2xf8E8M0FNU>
  %wide = arith.scaling_extf %narrow, %scales : tensor<2xf4E2M1FN>, tensor<2xf8E8M0FNU> to tensor<2xf32>
  %back = arith.scaling_truncf %wide, %scales : tensor<2xf32>, tensor<2xf8E8M0FNU> to tensor<2xf4E2M1FN>
  return %wide, %back : tensor<2xf32>, tensor<2xf4E2M1FN>
}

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

// CHECK-LABEL: @sparse_and_odd_widths
// CHECK: dense<[0, -2, 0, 2]> : tensor<4xi3>
// CHECK: dense<[-140737488355328, 0]> : tensor<2xi48>
// CHECK: dense<[8388607, -2]> : tensor<2xi32>
func.func @sparse_and_odd_widths() -> (tensor<4xi3>, tensor<2xi48>, tensor<2xi32>) {
  %sparse = arith.constant sparse<[[1], [3]], [3, -3]> : tensor<4xi3>
  %wrapped = arith.addi %sparse, %sparse : tensor<4xi3>
  %wide = arith.constant dense<[140737488355327, -1]> : tensor<2xi48>
  %one = arith.constant dense<1> : tensor<2xi48>
  %next = arith.addi %wide, %one : tensor<2xi48>
  %packed = arith.constant dense_resource<three_bytes> : tensor<2xi24>
  %extended = arith.extsi %packed : tensor<2xi24> to tensor<2xi32>
  return %wrapped, %next, %extended : tensor<4xi3>, tensor<2xi48>, tensor<2xi32>
}

{-# dialect_resources: {builtin: {three_bytes: "0x04000000FFFF7FFEFFFF"}} #-}
