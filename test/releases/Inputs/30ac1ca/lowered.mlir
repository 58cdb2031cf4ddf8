module attributes {prerun.fingerprint = "cb38eb07592f38cc2951a216dbe4caa8bedcdacb4314c122"} {
  func.func @forward(%arg0: tensor<16x16xf32>) -> tensor<16x16xf32> {
    %0 = memref.get_global @prerun_weights : memref<2xmemref<?xi8>>
    %intptr = memref.extract_aligned_pointer_as_index %0 : memref<2xmemref<?xi8>> -> index
    %1 = arith.index_cast %intptr : index to i64
    %2 = llvm.inttoptr %1 : i64 to !llvm.ptr
    %3 = llvm.mlir.addressof @prerun_model : !llvm.ptr
    llvm.call @prerunRuntimeBind(%3, %2) : (!llvm.ptr, !llvm.ptr) -> ()
    %c0 = arith.constant 0 : index
    %4 = memref.load %0[%c0] : memref<2xmemref<?xi8>>
    %c0_0 = arith.constant 0 : index
    %view = memref.view %4[%c0_0][] : memref<?xi8> to memref<16x16xf32>
    %5 = bufferization.to_tensor %view restrict : memref<16x16xf32> to tensor<16x16xf32>
    %cst = arith.constant dense<"0x61B5A352C1D728C6A4C4DA23EBC5D537121BD91010F8F04DAB1341630DCF29BA3C4816D728C05FA05ABC630F26A1E1A211FF00CEFEAE3D0532B848D8AE292CCBEEF2B4512D16AD550905610EE20F27EFA04B2BAA29DB1EC0EFB1E5EF025B4BD6E4F24CBFC5FA31C2FC9D2C1EC4412316D3CEC70CE9EECA4A24D33B2CA13E9DB844F32303EAB1AA5240D93A22EF419EDD361BE322E8A81B3C2BFEF55FE443E6B43DC65DF5DF37C8F5106149D613D5A4E3D0EA2855E9324BF1EA15E69ECDAC56451CEED9D9AF48412542D512B02B1F2834BCC029EFB505B0313755E66040F00C3DFDA1A04ECE0A0715BD35EFCE11E34CD32753291DE3FCBE0FB35B233D17A74943"> : tensor<16x16xi8>
    %6 = arith.sitofp %cst : tensor<16x16xi8> to tensor<16x16xf32>
    %c1 = arith.constant 1 : index
    %7 = memref.load %0[%c1] : memref<2xmemref<?xi8>>
    %c0_1 = arith.constant 0 : index
    %view_2 = memref.view %7[%c0_1][] : memref<?xi8> to memref<16x16xf32>
    %8 = bufferization.to_tensor %view_2 restrict : memref<16x16xf32> to tensor<16x16xf32>
    %9 = linalg.matmul ins(%arg0, %8 : tensor<16x16xf32>, tensor<16x16xf32>) outs(%6 : tensor<16x16xf32>) -> tensor<16x16xf32>
    %10 = arith.mulf %9, %5 : tensor<16x16xf32>
    return %10 : tensor<16x16xf32>
  }
  llvm.mlir.global private @prerun_model("\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00[1,[\22forward\22],\22cb38eb07592f38cc2951a216dbe4caa8bedcdacb4314c122\22,[[\22b\22,\22F32\22,[16,16],false],[\22w.transpose\22,\22F32\22,[16,16],false]]]\00/tmp/tmp.Xi9ZtoZshd\00out/exported.safetensors\00\00") {addr_space = 0 : i32, alignment = 8 : i64}
  memref.global "private" @prerun_weights : memref<2xmemref<?xi8>> = uninitialized
  llvm.func @prerunRuntimeBind(!llvm.ptr, !llvm.ptr)
  llvm.func @forward_parameters() -> !llvm.ptr {
    %0 = llvm.mlir.addressof @prerun_model : !llvm.ptr
    llvm.return %0 : !llvm.ptr
  }
}

