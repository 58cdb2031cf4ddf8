#extern = #ml_program.extern
module attributes {prerun.fingerprint = "cb38eb07592f38cc2951a216dbe4caa8bedcdacb4314c122"} {
  ml_program.global private @w.transpose(#extern) : tensor<16x16xf32>
  ml_program.global private @b(#extern) : tensor<16x16xf32>
  func.func @forward(%arg0: tensor<16x16xf32>) -> tensor<16x16xf32> {
    %b = ml_program.global_load_const @b : tensor<16x16xf32>
    %cst = arith.constant dense<"0x61B5A352C1D728C6A4C4DA23EBC5D537121BD91010F8F04DAB1341630DCF29BA3C4816D728C05FA05ABC630F26A1E1A211FF00CEFEAE3D0532B848D8AE292CCBEEF2B4512D16AD550905610EE20F27EFA04B2BAA29DB1EC0EFB1E5EF025B4BD6E4F24CBFC5FA31C2FC9D2C1EC4412316D3CEC70CE9EECA4A24D33B2CA13E9DB844F32303EAB1AA5240D93A22EF419EDD361BE322E8A81B3C2BFEF55FE443E6B43DC65DF5DF37C8F5106149D613D5A4E3D0EA2855E9324BF1EA15E69ECDAC56451CEED9D9AF48412542D512B02B1F2834BCC029EFB505B0313755E66040F00C3DFDA1A04ECE0A0715BD35EFCE11E34CD32753291DE3FCBE0FB35B233D17A74943"> : tensor<16x16xi8>
    %0 = arith.sitofp %cst : tensor<16x16xi8> to tensor<16x16xf32>
    %w.transpose = ml_program.global_load_const @w.transpose : tensor<16x16xf32>
    %1 = linalg.matmul ins(%arg0, %w.transpose : tensor<16x16xf32>, tensor<16x16xf32>) outs(%0 : tensor<16x16xf32>) -> tensor<16x16xf32>
    %2 = arith.mulf %1, %b : tensor<16x16xf32>
    return %2 : tensor<16x16xf32>
  }
}

