#extern = #ml_program.extern
module {
  ml_program.global private @b(#extern) : tensor<16x16xf32>
  ml_program.global private @offsets(#extern) : tensor<16x16xi8>
  ml_program.global private mutable @forward_pre_run.due(dense<true> : tensor<i1>) : tensor<i1>
  ml_program.global private mutable @forward_pre_run.value(dense<0> : tensor<16x16xi8>) : tensor<16x16xi8>
  ml_program.global private mutable @forward_pre_run.value_1(dense<0.000000e+00> : tensor<16x16xf32>) : tensor<16x16xf32>
  func.func @forward_pre_run(%arg0: tensor<16x16xf32> {bufferization.writable = false}) attributes {prerun.runs_once} {
    %offsets = ml_program.global_load_const @offsets : tensor<16x16xi8>
    %cst = arith.constant dense<0> : tensor<16x16xi8>
    %0 = arith.subi %cst, %offsets : tensor<16x16xi8>
    %1 = tensor.empty() : tensor<16x16xf32>
    %transposed = linalg.transpose ins(%arg0 : tensor<16x16xf32>) outs(%1 : tensor<16x16xf32>) permutation = [1, 0] 
    %2 = bufferization.alloc_tensor() copy(%0) : tensor<16x16xi8>
    ml_program.global_store @forward_pre_run.value = %2 : tensor<16x16xi8>
    %3 = bufferization.alloc_tensor() copy(%transposed) : tensor<16x16xf32>
    ml_program.global_store @forward_pre_run.value_1 = %3 : tensor<16x16xf32>
    %cst_0 = arith.constant dense<false> : tensor<i1>
    %4 = bufferization.alloc_tensor() copy(%cst_0) : tensor<i1>
    ml_program.global_store @forward_pre_run.due = %4 : tensor<i1>
    return
  }
  func.func @forward(%arg0: tensor<16x16xf32>, %arg1: tensor<16x16xf32> {prerun.param = "w"}) -> tensor<16x16xf32> attributes {prerun.hoisted} {
    %forward_pre_run.due = ml_program.global_load @forward_pre_run.due : tensor<i1>
    %extracted = tensor.extract %forward_pre_run.due[] : tensor<i1>
    scf.if %extracted {
      func.call @forward_pre_run(%arg1) : (tensor<16x16xf32>) -> ()
    }
    %b = ml_program.global_load_const @b : tensor<16x16xf32>
    %forward_pre_run.value = ml_program.global_load @forward_pre_run.value : tensor<16x16xi8>
    %0 = arith.sitofp %forward_pre_run.value : tensor<16x16xi8> to tensor<16x16xf32>
    %forward_pre_run.value_1 = ml_program.global_load @forward_pre_run.value_1 : tensor<16x16xf32>
    %1 = linalg.matmul ins(%arg0, %forward_pre_run.value_1 : tensor<16x16xf32>, tensor<16x16xf32>) outs(%0 : tensor<16x16xf32>) -> tensor<16x16xf32>
    %2 = arith.mulf %1, %b : tensor<16x16xf32>
    return %2 : tensor<16x16xf32>
  }
}

