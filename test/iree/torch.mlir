// What iree-turbine exports: builtin globals, with casts to the torch dialect.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -c "from support import safetensors, tensors; \
// RUN:   safetensors.write('in.safetensors', {'w': tensors.Tensor.of('i32', range(256))})"
// DEFINE: %{run} = test-canned_lowering %s %S/Inputs/lowerings.mlir torch,torch_c prerun

// RUN: %{run} parameters=in.safetensors export=out.safetensors | FileCheck %s
// CHECK:      initial_value = #flow.parameter.named<"model"::"w.add"> : tensor<256xi32>
// CHECK-NEXT: func @main
// CHECK:      %[[W:.*]] = "util.global.load"() {global = @w.add}
// CHECK-NEXT: "torch_c.from_builtin_tensor"(%[[W]]) : (tensor<256xi32>) -> !torch.vtensor<[256],si32>

// RUN: %{run} parameters=in.safetensors export=out.safetensors export-as=arguments \
// RUN:   | FileCheck %s --check-prefix=ARGUMENTS --implicit-check-not=util. --implicit-check-not=torch_c
// ARGUMENTS: @main(%arg0: !torch.vtensor<[256],si32>, %arg1: !torch.vtensor<[256],si32> {prerun.param = "w.add"})

// An initializer does the work on a parameter without a value, in its lowered form.
// RUN: %{run} hoist=true | grep -v batch: > hoisted.mlir
// RUN: FileCheck %s --check-prefix=HOIST < hoisted.mlir
// RUN: test-canned_lowering hoisted.mlir %S/Inputs/lowerings.mlir torch,torch_c prerun hoist=true \
// RUN:   | grep -v batch: | diff - hoisted.mlir
// HOIST:      "util.global"() {sym_name = "main_pre_run.value", sym_visibility = "private", type = tensor<256xi32>}
// HOIST-NEXT: "util.global"{{.*}}"model"::"w"
// HOIST-NEXT: "util.initializer"
// HOIST-DAG:  %[[W:.*]] = "util.global.load"() <{global = @g}>
// HOIST-DAG:  %[[C:.*]] = arith.constant dense<3> : tensor<256xi32>
// HOIST-NEXT: %[[SUM:.*]] = arith.addi %[[W]], %[[C]]
// HOIST-NEXT: "util.global.store"(%[[SUM]]) {global = @main_pre_run.value}
// HOIST-NEXT: "util.return"
// HOIST:      func @main(%arg0: !torch.vtensor<[256],si32>) ->
// HOIST:      "util.global.load"() {global = @main_pre_run.value}
// HOIST-NEXT: "torch_c.from_builtin_tensor"
// HOIST-NEXT: "torch.aten.add.Tensor"(%arg0,
// HOIST-NEXT: return

!v = !torch.vtensor<[256],si32>
!b = tensor<256xi32>
func.func @main(%x: !v) -> !v {
  %g = "util.global.load"() <{global = @g}> : () -> !b
  %w = "torch_c.from_builtin_tensor"(%g) : (!b) -> !v
  %c = "torch.vtensor.literal"() <{value = dense<3> : tensor<256xsi32>}> : () -> !v
  %one = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int
  %sum = "torch.aten.add.Tensor"(%w, %c, %one) : (!v, !v, !torch.int) -> !v
  %y = "torch.aten.add.Tensor"(%x, %sum, %one) : (!v, !v, !torch.int) -> !v
  return %y : !v
}
"util.global"() <{sym_name = "g", sym_visibility = "private", type = !b,
                  initial_value = #flow.parameter.named<"model"::"w"> : !b}> : () -> ()
