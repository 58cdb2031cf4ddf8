// Each op that docs/supported-ops.md says stays, on constants.

memref.global "private" constant @table : memref<4xf32> = dense<1.0>
tosa.variable @state = dense<1.0> : tensor<4xf32>

func.func @affine() -> (f32, vector<2xf32>, f32) {
  %m = memref.get_global @table : memref<4xf32>
  %copy = memref.alloca() : memref<4xf32>
  affine.prefetch %m[0], read, locality<3>, data : memref<4xf32>
  %x = affine.load %m[1] : memref<4xf32>
  affine.store %x, %copy[1] : memref<4xf32>
  %v = affine.vector_load %m[2] : memref<4xf32>, vector<2xf32>
  affine.vector_store %v, %copy[2] : memref<4xf32>, vector<2xf32>
  %tenth = arith.constant 0.1 : f32
  %sum = affine.parallel (%i) = (0) to (4) reduce ("addf") -> f32 {
    affine.yield %tenth : f32
  }
  return %x, %v, %sum : f32, vector<2xf32>, f32
}

func.func private @one() -> i32 {
  %one = arith.constant 1 : i32
  return %one : i32
}

func.func @indirect() -> i32 {
  %f = func.constant @one : () -> i32
  %r = func.call_indirect %f() : () -> i32
  return %r : i32
}

func.func @winograd() -> (tensor<6x6x1x1xf32>, tensor<6x6x1x1x1x1xf32>, tensor<1x4x4x1xf32>) {
  %filter = arith.constant dense<1.0> : tensor<1x3x3x1xf32>
  %image = arith.constant dense<1.0> : tensor<1x6x6x1xf32>
  %a = arith.constant dense<0.0> : tensor<6x6x1x1xf32>
  %b = arith.constant dense<0.0> : tensor<6x6x1x1x1x1xf32>
  %c = arith.constant dense<0.0> : tensor<1x4x4x1xf32>
  %0 = linalg.winograd_filter_transform fmr(F_4_3) ins(%filter : tensor<1x3x3x1xf32>)
    outs(%a : tensor<6x6x1x1xf32>) -> tensor<6x6x1x1xf32>
  %1 = linalg.winograd_input_transform fmr(F_4_3) ins(%image : tensor<1x6x6x1xf32>)
    outs(%b : tensor<6x6x1x1x1x1xf32>) -> tensor<6x6x1x1x1x1xf32>
  %2 = linalg.winograd_output_transform fmr(F_4_3) ins(%b : tensor<6x6x1x1x1x1xf32>)
    outs(%c : tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32>
  return %0, %1, %2 : tensor<6x6x1x1xf32>, tensor<6x6x1x1x1x1xf32>, tensor<1x4x4x1xf32>
}

!data = tensor<1x1x32xf8E4M3FN>
!scales = tensor<1x1x1xf8E8M0FNU>

func.func @block_scaled() -> (tensor<1x1x32xf32>, !data, tensor<1x1x1xf32>) {
  %data = arith.constant dense<1.0> : !data
  %scales = arith.constant dense<2.0> : !scales
  %floats = arith.constant dense<3.0> : tensor<1x1x32xf32>
  %0 = tosa.cast_from_block_scaled %data, %scales {block_size = BLOCK_SIZE_32}
    : (!data, !scales) -> tensor<1x1x32xf32>
  %1:2 = tosa.cast_to_block_scaled %floats {block_size = BLOCK_SIZE_32}
    : (tensor<1x1x32xf32>) -> (!data, !scales)
  %2 = tosa.matmul_t_block_scaled %data, %scales, %data, %scales {block_size = BLOCK_SIZE_32}
    : (!data, !scales, !data, !scales) -> tensor<1x1x1xf32>
  return %0, %1#0, %2 : tensor<1x1x32xf32>, !data, tensor<1x1x1xf32>
}

func.func @custom_and_variables() -> (tensor<4xf32>, tensor<4xf32>) {
  %v = arith.constant dense<2.0> : tensor<4xf32>
  %0 = tosa.custom %v {operator_name = "blur", domain_name = "acme", implementation_attrs = ""}
    : (tensor<4xf32>) -> tensor<4xf32>
  %1 = tosa.variable_read @state : tensor<4xf32>
  tosa.variable_write @state, %v : tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}
