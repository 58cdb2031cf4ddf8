// An initializer has no form for a check of metadata, so only one that the types settle may go.
// Nor does the use of a mutable global, which cannot fail, keep the work after it in place.
// DEFINE: %{run} = test-canned_lowering %t.mlir %S/Inputs/lowerings.mlir torch,torch_c prerun hoist=true
// RUN: cp %s %t.mlir && %{run} | FileCheck %s --implicit-check-not=_assert
// RUN: sed 's/value = 3 :/value = 6 :/' %s > %t.mlir && %{run} | FileCheck %s --check-prefixes=CHECK,FAILS
// CHECK: "util.initializer"
// CHECK: func @main
// FAILS: "torch.aten._assert_tensor_metadata"

!v = !torch.vtensor<[256],si32>
!b = tensor<256xi32>
!n = !torch.none
"util.global"() <{sym_name = "g", sym_visibility = "private", type = !b,
                  initial_value = #flow.parameter.named<"model"::"w"> : !b}> : () -> ()
"util.global"() <{sym_name = "state", is_mutable, type = !b}> : () -> ()
func.func @main(%x: !v) -> !v {
  %s = "util.global.load"() <{global = @state}> : () -> !b
  "util.global.store"(%s) <{global = @state}> : (!b) -> ()
  %g = "util.global.load"() <{global = @g}> : () -> !b
  %w = "torch_c.from_builtin_tensor"(%g) : (!b) -> !v
  %one = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
  %dtype = "torch.constant.int"() <{value = 3 : i64}> : () -> !torch.int
  %n = "torch.constant.none"() : () -> !n
  %sum = "torch.aten.add.Tensor"(%w, %w, %one) : (!v, !v, !torch.int) -> !v
  "torch.aten._assert_tensor_metadata"(%sum, %n, %n, %dtype, %n, %n) : (!v, !n, !n, !torch.int, !n, !n) -> ()
  %y = "torch.aten.add.Tensor"(%x, %sum, %one) : (!v, !v, !torch.int) -> !v
  return %y : !v
}
