// What upstream defines but mlir-runner cannot run. The values follow from the ops' definitions.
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

// MLIR 21's tosa.const cannot hold this result, so there it is cast from an arith.constant.
// CHECK-LABEL: @unsigned_storage
// CHECK-NEXT: dense<[5, 200]> : tensor<2xui8>
// CHECK-NOT: tosa.reverse
!bytes = !quant.uniform<u8:f32, 0.5:128>
func.func @unsigned_storage() -> tensor<2x!bytes> {
  %bits = arith.constant dense<[200, 5]> : tensor<2xi8>
  %q = quant.scast %bits : tensor<2xi8> to tensor<2x!bytes>
  %back = tosa.reverse %q {axis = 0 : i32} : (tensor<2x!bytes>) -> tensor<2x!bytes>
  return %back : tensor<2x!bytes>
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
