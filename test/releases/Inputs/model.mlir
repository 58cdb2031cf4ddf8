// (matmul(x, transpose(w)) - offsets) * b
!matrix = tensor<16x16xf32>

ml_program.global private @b(#ml_program.extern) : !matrix
ml_program.global private @offsets(#ml_program.extern) : tensor<16x16xi8>

func.func @forward(%x: !matrix, %w: !matrix {prerun.param = "w"}) -> !matrix {
  %b = ml_program.global_load_const @b : !matrix
  %offsets = ml_program.global_load_const @offsets : tensor<16x16xi8>
  %zeros = arith.constant dense<0> : tensor<16x16xi8>
  %negated = arith.subi %zeros, %offsets : tensor<16x16xi8>
  %shift = arith.sitofp %negated : tensor<16x16xi8> to !matrix
  %empty = tensor.empty() : !matrix
  %t = linalg.transpose ins(%w : !matrix) outs(%empty : !matrix) permutation = [1, 0]
  %product = linalg.matmul ins(%x, %t : !matrix, !matrix) outs(%shift : !matrix) -> !matrix
  %y = arith.mulf %product, %b : !matrix
  return %y : !matrix
}
