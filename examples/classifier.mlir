// A two-layer classifier as an exporter would write it: linear, batch norm, ReLU, linear.
// Both transposes and the batch norm's rsqrt(variance + epsilon) * gamma need only the weights.

#matrix = affine_map<(row, column) -> (row, column)>
#channel = affine_map<(row, column) -> (column)>

func.func @classify(%input: tensor<2x6xf32>) -> tensor<2x3xf32> {
  %hidden_weight = arith.constant dense<[
    [ 0.42, -0.17,  0.88, -0.53,  0.09,  0.61],
    [-0.74,  0.35,  0.12,  0.96, -0.28,  0.47],
    [ 0.19,  0.82, -0.66,  0.31,  0.73, -0.05],
    [ 0.58, -0.91,  0.24,  0.07, -0.39,  0.85]]> : tensor<4x6xf32>
  %mean = arith.constant dense<[0.21, -0.13, 0.08, 0.34]> : tensor<4xf32>
  %variance = arith.constant dense<[0.92, 1.37, 0.64, 1.08]> : tensor<4xf32>
  %gamma = arith.constant dense<[1.14, 0.87, 1.29, 0.73]> : tensor<4xf32>
  %beta = arith.constant dense<[0.05, 0.41, -0.22, 0.16]> : tensor<4xf32>
  %epsilon = arith.constant dense<1.0e-5> : tensor<4xf32>
  %output_weight = arith.constant dense<[
    [ 0.67, -0.44,  0.18,  0.93],
    [-0.26,  0.79,  0.55, -0.11],
    [ 0.38,  0.14, -0.83,  0.49]]> : tensor<3x4xf32>
  %zero = arith.constant 0.0 : f32

  %empty_6x4 = tensor.empty() : tensor<6x4xf32>
  %hidden_transposed = linalg.transpose ins(%hidden_weight : tensor<4x6xf32>)
    outs(%empty_6x4 : tensor<6x4xf32>) permutation = [1, 0]
  %empty_2x4 = tensor.empty() : tensor<2x4xf32>
  %zeros_2x4 = linalg.fill ins(%zero : f32) outs(%empty_2x4 : tensor<2x4xf32>) -> tensor<2x4xf32>
  %hidden = linalg.matmul ins(%input, %hidden_transposed : tensor<2x6xf32>, tensor<6x4xf32>)
    outs(%zeros_2x4 : tensor<2x4xf32>) -> tensor<2x4xf32>

  %padded_variance = arith.addf %variance, %epsilon : tensor<4xf32>
  %inverse_deviation = math.rsqrt %padded_variance : tensor<4xf32>
  %scale = arith.mulf %inverse_deviation, %gamma : tensor<4xf32>
  %normalized = linalg.generic {
      indexing_maps = [#matrix, #channel, #channel, #channel, #matrix],
      iterator_types = ["parallel", "parallel"]}
      ins(%hidden, %mean, %scale, %beta
        : tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
      outs(%empty_2x4 : tensor<2x4xf32>) {
  ^bb0(%x: f32, %m: f32, %s: f32, %b: f32, %unused: f32):
    %centered = arith.subf %x, %m : f32
    %scaled = arith.mulf %centered, %s : f32
    %shifted = arith.addf %scaled, %b : f32
    linalg.yield %shifted : f32
  } -> tensor<2x4xf32>
  %activated = arith.maximumf %normalized, %zeros_2x4 : tensor<2x4xf32>

  %empty_4x3 = tensor.empty() : tensor<4x3xf32>
  %output_transposed = linalg.transpose ins(%output_weight : tensor<3x4xf32>)
    outs(%empty_4x3 : tensor<4x3xf32>) permutation = [1, 0]
  %empty_2x3 = tensor.empty() : tensor<2x3xf32>
  %zeros_2x3 = linalg.fill ins(%zero : f32) outs(%empty_2x3 : tensor<2x3xf32>) -> tensor<2x3xf32>
  %scores = linalg.matmul ins(%activated, %output_transposed : tensor<2x4xf32>, tensor<4x3xf32>)
    outs(%zeros_2x3 : tensor<2x3xf32>) -> tensor<2x3xf32>
  return %scores : tensor<2x3xf32>
}

// The samples are in mutable memory, so they count as known only at run time.
memref.global "private" @samples : memref<2x6xf32> = dense<[
  [0.9, -0.3,  0.5, 0.1,  0.7, 1.2],
  [0.2,  1.1, -0.4, 0.8, -0.6, 0.3]]>

func.func private @printMemrefF32(tensor<*xf32>)

func.func @main() {
  %buffer = memref.get_global @samples : memref<2x6xf32>
  %samples = bufferization.to_tensor %buffer restrict : memref<2x6xf32> to tensor<2x6xf32>
  %scores = call @classify(%samples) : (tensor<2x6xf32>) -> tensor<2x3xf32>
  %unranked = tensor.cast %scores : tensor<2x3xf32> to tensor<*xf32>
  call @printMemrefF32(%unranked) : (tensor<*xf32>) -> ()
  return
}
