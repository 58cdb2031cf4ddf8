// Ops of the torch dialect that stay, although the lowering would give a constant for them.
// RUN: test-canned_lowering %s %S/Inputs/lowerings.mlir torch prerun report=- 2> %t.report | FileCheck %s
// RUN: FileCheck %s --check-prefix=REPORT < %t.report

!v = !torch.vtensor<[2],f32>
!list = !torch.list<vtensor>

// CHECK: batch: torch.aten.dropout torch.aten.to.prim_Device torch.operator{{$}}

// REPORT-DAG: folded torch.aten.dropout 1
// REPORT-DAG: stayed torch.aten.dropout 1 {{.*}} has an effect
// REPORT-DAG: stayed torch.aten.rand_like 1 {{.*}} has an effect
// REPORT-DAG: stayed torch.aten.empty_like 1 {{.*}} uninitialised
// REPORT-DAG: stayed torch.aten.mul_.Scalar 1 {{.*}} has an effect
// REPORT-DAG: folded torch.aten.to.prim_Device 1
// REPORT-DAG: stayed torch.aten.to.prim_Device 1 {{.*}} depends on the device
// REPORT-DAG: folded torch.operator 1
// REPORT-DAG: stayed torch.operator 1 {{.*}} depends on the device
// REPORT-DAG: stayed torch.operator 2 {{.*}} has an effect
func.func @effects() -> (!v, !v, !v, !v, !v, !v, !v, !v, !v, !v, !v) {
  %w = "torch.vtensor.literal"() <{value = dense<[1.0, 2.0]> : tensor<2xf32>}> : () -> !v
  %p = "torch.constant.float"() <{value = 0.5 : f64}> : () -> !torch.float
  %yes = "torch.constant.bool"() <{value = true}> : () -> !torch.bool
  %no = "torch.constant.bool"() <{value = false}> : () -> !torch.bool
  %0 = "torch.aten.dropout"(%w, %p, %no) : (!v, !torch.float, !torch.bool) -> !v
  %1 = "torch.aten.dropout"(%w, %p, %yes) : (!v, !torch.float, !torch.bool) -> !v
  %2 = "torch.aten.rand_like"(%w) : (!v) -> !v
  %3 = "torch.aten.empty_like"(%w) : (!v) -> !v
  %4 = "torch.aten.mul_.Scalar"(%w, %p) : (!v, !torch.float) -> !v
  %cpu = "torch.constant.device"() <{value = "cpu"}> : () -> !torch.Device
  %gpu = "torch.constant.device"() <{value = "cuda:1"}> : () -> !torch.Device
  %5 = "torch.aten.to.prim_Device"(%w, %cpu) : (!v, !torch.Device) -> !v
  %6 = "torch.aten.to.prim_Device"(%w, %gpu) : (!v, !torch.Device) -> !v
  %7 = "torch.operator"(%w) <{name = "torch.my.identity"}> : (!v) -> !v
  %8 = "torch.operator"(%w) <{name = "torch._c10d_functional.all_reduce"}> : (!v) -> !v
  %9 = "torch.operator"(%w) <{name = "torch.my.scale_"}> : (!v) -> !v
  %10 = "torch.operator"(%w) <{name = "onnx.RandomNormalLike"}> : (!v) -> !v
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10 : !v, !v, !v, !v, !v, !v, !v, !v, !v, !v, !v
}

// CHECK-LABEL: @empty(
// CHECK: "torch.aten.empty.memory_format"
// CHECK: "torch.aten.dropout"
func.func @empty() -> !v {
  %two = "torch.constant.int"() <{value = 2 : i64}> : () -> !torch.int
  %sizes = "torch.prim.ListConstruct"(%two) : (!torch.int) -> !torch.list<int>
  %e = "torch.aten.empty.memory_format"(%sizes) : (!torch.list<int>) -> !v
  %p = "torch.constant.float"() <{value = 0.5 : f64}> : () -> !torch.float
  %no = "torch.constant.bool"() <{value = false}> : () -> !torch.bool
  %r = "torch.aten.dropout"(%e, %p, %no) : (!v, !torch.float, !torch.bool) -> !v
  return %r : !v
}

// CHECK-LABEL: @mutable_tensor(
// CHECK: "torch.copy.to_tensor"
// CHECK-NEXT: "torch.aten.zero_"
// CHECK-NEXT: "torch.copy.to_vtensor"
func.func @mutable_tensor() -> !v {
  %w = "torch.vtensor.literal"() <{value = dense<[1.0, 2.0]> : tensor<2xf32>}> : () -> !v
  %t = "torch.copy.to_tensor"(%w) : (!v) -> !torch.tensor<[2],f32>
  %same = "torch.aten.zero_"(%t) : (!torch.tensor<[2],f32>) -> !torch.tensor<[2],f32>
  %r = "torch.copy.to_vtensor"(%t) : (!torch.tensor<[2],f32>) -> !v
  return %r : !v
}

// CHECK-LABEL: @mutated_list(
// CHECK: "torch.aten._set_item.t"
// CHECK-NEXT: "torch.aten.cat"
func.func @mutated_list(%x: !v) -> !torch.vtensor<[4],f32> {
  %w = "torch.vtensor.literal"() <{value = dense<[1.0, 2.0]> : tensor<2xf32>}> : () -> !v
  %zero = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
  %both = "torch.prim.ListConstruct"(%w, %w) : (!v, !v) -> !list
  %same = "torch.aten._set_item.t"(%both, %zero, %x) : (!list, !torch.int, !v) -> !list
  %r = "torch.aten.cat"(%both, %zero) : (!list, !torch.int) -> !torch.vtensor<[4],f32>
  return %r : !torch.vtensor<[4],f32>
}

// CHECK-LABEL: @false_assertion(
// CHECK: "torch.aten._assert_tensor_metadata"
// REPORT-DAG: stayed torch.aten._assert_tensor_metadata 1 {{.*}} an assertion fails
func.func @false_assertion() {
  %w = "torch.vtensor.literal"() <{value = dense<[1.0, 2.0]> : tensor<2xf32>}> : () -> !v
  %none = "torch.constant.none"() : () -> !torch.none
  %f16 = "torch.constant.int"() <{value = 5 : i64}> : () -> !torch.int
  "torch.aten._assert_tensor_metadata"(%w, %none, %none, %f16, %none, %none)
      : (!v, !torch.none, !torch.none, !torch.int, !torch.none, !torch.none) -> ()
  return
}
