// An op stays for the inputs on which torch-mlir's lowering does not give what PyTorch does.
// RUN: test-canned_lowering %s %S/Inputs/lowerings.mlir torch prerun report=- 2> %t.report | FileCheck %s
// RUN: FileCheck %s --check-prefix=REPORT < %t.report

!v = !torch.vtensor<[2],f32>
!half = !torch.vtensor<[2],bf16>
!bytes = !torch.vtensor<[2],ui8>
!mask = !torch.vtensor<[2],i1>

// What is wrong whatever the data is not even lowered.
// CHECK: batch: torch.aten.clamp_min torch.aten.gt.Scalar{{$}}

// REPORT-DAG: stayed torch.aten.mul.Scalar 1 {{.*}} lowers this form of the op wrongly
// REPORT-DAG: stayed torch.aten.abs 1 {{.*}} lowers this form of the op wrongly
// REPORT-DAG: stayed torch.aten.softshrink 1 {{.*}} does not know the op
// REPORT-DAG: folded torch.aten.clamp_min 1
// REPORT-DAG: stayed torch.aten.clamp_min 1 {{.*}} lowers this form of the op wrongly
// REPORT-DAG: folded torch.aten.gt.Scalar 1
// REPORT-DAG: stayed torch.aten.gt.Scalar 1 {{.*}} lowers this form of the op wrongly
func.func @main() -> (!half, !bytes, !v, !v, !v, !mask, !mask) {
  %s = "torch.constant.float"() <{value = 0.3 : f64}> : () -> !torch.float
  %h = "torch.vtensor.literal"() <{value = dense<[1.0, 2.0]> : tensor<2xbf16>}> : () -> !half
  %0 = "torch.aten.mul.Scalar"(%h, %s) : (!half, !torch.float) -> !half
  %u = "torch.vtensor.literal"() <{value = dense<[1, 200]> : tensor<2xui8>}> : () -> !bytes
  %1 = "torch.aten.abs"(%u) : (!bytes) -> !bytes
  %w = "torch.vtensor.literal"() <{value = dense<[-1.0, 2.0]> : tensor<2xf32>}> : () -> !v
  %odd = "torch.vtensor.literal"() <{value = dense<[0x7FC00000, 0.3]> : tensor<2xf32>}> : () -> !v
  %2 = "torch.aten.softshrink"(%w, %s) : (!v, !torch.float) -> !v
  %3 = "torch.aten.clamp_min"(%w, %s) : (!v, !torch.float) -> !v
  %4 = "torch.aten.clamp_min"(%odd, %s) : (!v, !torch.float) -> !v
  %5 = "torch.aten.gt.Scalar"(%w, %s) : (!v, !torch.float) -> !mask
  %6 = "torch.aten.gt.Scalar"(%odd, %s) : (!v, !torch.float) -> !mask
  return %0, %1, %2, %3, %4, %5, %6 : !half, !bytes, !v, !v, !v, !mask, !mask
}
