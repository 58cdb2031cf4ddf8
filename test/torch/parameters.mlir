// Arguments of the torch dialect are bound to literals. A large one stays in its file's memory.
// RUN: %python -c "from support import safetensors, tensors; \
// RUN:   safetensors.write('%t.safetensors', {'w': tensors.Tensor.of('f32', [1, 2]), \
// RUN:     'ids': tensors.Tensor.of('i64', list(range(512)))})"
// RUN: test-canned_lowering %s %S/Inputs/lowerings.mlir torch prerun parameters=%t.safetensors | FileCheck %s
// RUN: sed 's/512/511/' %s > %t.wrong.mlir
// RUN: not test-canned_lowering %t.wrong.mlir %S/Inputs/lowerings.mlir torch prerun parameters=%t.safetensors 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WRONG
// WRONG: error: parameter 'ids'{{.*}} but the model expects tensor<511xsi64>

!v = !torch.vtensor<[2],f32>
!ids = !torch.vtensor<[512],si64>
!any = !torch.vtensor<[?],f32>

// CHECK-LABEL: func.func @main() ->
// CHECK-DAG: "torch.vtensor.literal"() {value = dense_resource<ids> : tensor<512xsi64>} : () -> !torch.vtensor<[512],si64>
// CHECK-DAG: "torch.vtensor.literal"() {value = dense<[2.000000e+00, 4.000000e+00]>
// CHECK-DAG: "torch.tensor_static_info_cast"({{.*}}) : (!torch.vtensor<[2],f32>) -> !torch.vtensor<[?],f32>
func.func @main(%w: !v {prerun.param = "w"}, %ids: !ids {prerun.param = "ids"},
                %any: !any {prerun.param = "w"}) -> (!v, !ids, !any) {
  %two = "torch.constant.int"() <{value = 2 : i64}> : () -> !torch.int
  %twice = "torch.aten.mul.Scalar"(%w, %two) : (!v, !torch.int) -> !v
  return %twice, %ids, %any : !v, !ids, !any
}
