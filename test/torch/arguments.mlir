// A torch model takes its export, or its prepared weights, as arguments of its own types.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -c "from support import safetensors, tensors; safetensors.write('in.safetensors', \
// RUN:   {'w': tensors.Tensor.of('i32', range(256)), 'plain': tensors.Tensor.of('i32', range(1, 257))})"
// DEFINE: %{run} = test-canned_lowering %s %S/../iree/Inputs/lowerings.mlir torch,torch_c prerun
// DEFINE: %{check} = FileCheck %s --implicit-check-not=ml_program --implicit-check-not=torch_c \
// DEFINE:   --implicit-check-not=bufferization --implicit-check-not=unrealized -DV='!torch.vtensor<[256],si32>'

// RUN: %{run} parameters=in.safetensors export=out.safetensors | %{check}
// CHECK: @main(%arg0: [[V]], %arg1: [[V]] {prerun.param = "model.plain"}, %arg2: [[V]] {prerun.param = "model.w.add"})
// CHECK: "torch.aten.add.Tensor"(%arg0, %arg2,

// RUN: %{run} | %{check} --check-prefix=HOIST
// HOIST:      @main_pre_run(%arg0: [[V]] {prerun.param = "model.w"}, %arg1: [[V]] {prerun.param = "model.plain"}) -> ([[V]], [[V]])
// HOIST:      %[[SUM:.*]] = "torch.aten.add.Tensor"(%arg0, %arg0,
// HOIST-NEXT: return %[[SUM]], %arg1
// HOIST:      @main(%arg0: [[V]], %arg1: [[V]] {prerun.prepared = 0 : i32}, %arg2: [[V]] {prerun.prepared = 1 : i32})
// HOIST:      %[[Y:.*]] = "torch.aten.add.Tensor"(%arg0, %arg1,
// HOIST-NEXT: "torch.aten.add.Tensor"(%[[Y]], %arg2,

!v = !torch.vtensor<[256],si32>
func.func @main(%w: !v {prerun.param = "model.w"}, %plain: !v {prerun.param = "model.plain"}, %x: !v) -> !v {
  %one = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
  %sum = "torch.aten.add.Tensor"(%w, %w, %one) : (!v, !v, !torch.int) -> !v
  %y = "torch.aten.add.Tensor"(%x, %sum, %one) : (!v, !v, !torch.int) -> !v
  %z = "torch.aten.add.Tensor"(%y, %plain, %one) : (!v, !v, !torch.int) -> !v
  return %z : !v
}
