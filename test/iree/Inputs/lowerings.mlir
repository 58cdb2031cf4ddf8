!v = !torch.vtensor<[256],si32>
!b = tensor<256xi32>

func.func @add(%a: !b, %b: !b) -> !b attributes {lowers = "torch.aten.add.Tensor", from = (!v, !v) -> !v} {
  %r = arith.addi %a, %b : !b
  return %r : !b
}
