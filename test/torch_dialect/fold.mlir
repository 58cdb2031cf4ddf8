// The torch dialect in generic form folds through its lowering, and stays in that dialect.
// RUN: test-canned_lowering %s %S/Inputs/lowerings.mlir torch,torch_c prerun report=- > %t 2> %t.report
// RUN: FileCheck %s --implicit-check-not=failed --implicit-check-not=arith. --implicit-check-not=_assert < %t
// RUN: FileCheck %s --check-prefix=REPORT < %t.report
// A second run changes nothing.
// RUN: test-canned_lowering %t %S/Inputs/lowerings.mlir torch,torch_c prerun | grep -v batch: > %t.again
// RUN: grep -v batch: %t | diff - %t.again
// The lowering sees scalars and lists, and no weight.
// RUN: env SHOW_SCRATCH=1 test-canned_lowering %s %S/Inputs/lowerings.mlir torch,torch_c prerun \
// RUN:   | FileCheck %s --check-prefix=SCRATCH

!v = !torch.vtensor<[2],f32>
!four = !torch.vtensor<[4],f32>
!list = !torch.list<vtensor>

// SCRATCH:      func.func @op0(%[[W:.*]]: !torch.vtensor<[2],f32>)
// SCRATCH-NEXT: %[[TWO:.*]] = "torch.constant.int"() <{value = 2 : i64}>
// SCRATCH-NEXT: "torch.aten.mul.Scalar"(%[[W]], %[[TWO]])
// SCRATCH:      %[[LIST:.*]] = "torch.prim.ListConstruct"(%arg0, %arg1)
// SCRATCH:      "torch.aten.cat"(%[[LIST]],

// CHECK-LABEL: @lists(
// CHECK-NEXT: %[[A:.*]] = "torch.vtensor.literal"() {value = dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>} : () -> !torch.vtensor<[2],f32>
// CHECK-NEXT: %[[B:.*]] = "torch.vtensor.literal"() {value = dense<[2.000000e+00, 4.000000e+00]>
// CHECK-NEXT: "torch.prim.ListConstruct"(%arg0, %[[A]], %[[B]])
func.func @lists(%x: !v) -> !list {
  %w = "torch.vtensor.literal"() <{value = dense_resource<w> : tensor<2xf32>}> : () -> !v
  %zero = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
  %two = "torch.constant.int"() <{value = 2 : i64}> : () -> !torch.int
  %twice = "torch.aten.mul.Scalar"(%w, %two) : (!v, !torch.int) -> !v
  %none = "torch.constant.none"() : () -> !torch.none
  %f32 = "torch.constant.int"() <{value = 6 : i64}> : () -> !torch.int
  "torch.aten._assert_tensor_metadata"(%twice, %none, %none, %f32, %none, %none)
      : (!v, !torch.none, !torch.none, !torch.int, !torch.none, !torch.none) -> ()
  %both = "torch.prim.ListConstruct"(%w, %twice) : (!v, !v) -> !list
  %joined = "torch.aten.cat"(%both, %zero) : (!list, !torch.int) -> !four
  %parts = "torch.aten.split.Tensor"(%joined, %two, %zero) : (!four, !torch.int, !torch.int) -> !list
  %a, %b = "torch.prim.ListUnpack"(%parts) : (!list) -> (!v, !v)
  %all = "torch.prim.ListConstruct"(%x, %a, %b) : (!v, !v, !v) -> !list
  return %all : !list
}

// A static size needs no data.
// CHECK-LABEL: @scalars(
// CHECK-NEXT: "torch.constant.int"() {value = 2 : i64} : () -> !torch.int
// CHECK-NEXT: "torch.constant.float"() {value = 2.000000e+00 : f64} : () -> !torch.float
// CHECK-NEXT: "torch.constant.bool"() {value = true} : () -> !torch.bool
// CHECK-NEXT: return
func.func @scalars(%x: !v) -> (!torch.int, !torch.float, !torch.bool) {
  %zero = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
  %n = "torch.aten.size.int"(%x, %zero) : (!v, !torch.int) -> !torch.int
  %f = "torch.aten.Float.Scalar"(%n) : (!torch.int) -> !torch.float
  %b = "torch.aten.Bool.int"(%n) : (!torch.int) -> !torch.bool
  return %n, %f, %b : !torch.int, !torch.float, !torch.bool
}

// CHECK-LABEL: @integers(
// CHECK-NEXT: dense<[true, false]> : tensor<2xi1>} : () -> !torch.vtensor<[2],i1>
// CHECK-NEXT: dense<[-3, 4]> : tensor<2xsi64>} : () -> !torch.vtensor<[2],si64>
func.func @integers() -> (!torch.vtensor<[2],i1>, !torch.vtensor<[2],si64>) {
  %u = "torch.vtensor.literal"() <{value = dense<[200, 0]> : tensor<2xui8>}> : () -> !torch.vtensor<[2],ui8>
  %bool = "torch.constant.int"() <{value = 11 : i64}> : () -> !torch.int
  %b = "torch.prims.convert_element_type"(%u, %bool) : (!torch.vtensor<[2],ui8>, !torch.int) -> !torch.vtensor<[2],i1>
  %s = "torch.vtensor.literal"() <{value = dense<[3, -4]> : tensor<2xsi64>}> : () -> !torch.vtensor<[2],si64>
  %n = "torch.aten.neg"(%s) : (!torch.vtensor<[2],si64>) -> !torch.vtensor<[2],si64>
  return %b, %n : !torch.vtensor<[2],i1>, !torch.vtensor<[2],si64>
}

// CHECK-LABEL: @running_sums(
// CHECK-NEXT: dense<{{\[}}[1, 1, 2], [0, 1, 2]]> : tensor<2x3xsi64>
// CHECK-NEXT: dense<[0.000000e+00, 0x4B800000, 0x4B800000, 0x4B800001]> : tensor<4xf32>
func.func @running_sums() -> (!torch.vtensor<[2,3],si64>, !torch.vtensor<[4],f32>) {
  %last = "torch.constant.int"() <{value = -1 : i64}> : () -> !torch.int
  %none = "torch.constant.none"() : () -> !torch.none
  %m = "torch.vtensor.literal"() <{value = dense<[[true, false, true], [false, true, true]]> : tensor<2x3xi1>}> : () -> !torch.vtensor<[2,3],i1>
  %0 = "torch.aten.cumsum"(%m, %last, %none) : (!torch.vtensor<[2,3],i1>, !torch.int, !torch.none) -> !torch.vtensor<[2,3],si64>
  %w = "torch.vtensor.literal"() <{value = dense<[-0.0, 16777216.0, 1.0, 1.0]> : tensor<4xf32>}> : () -> !torch.vtensor<[4],f32>
  %1 = "torch.aten.cumsum"(%w, %last, %none) : (!torch.vtensor<[4],f32>, !torch.int, !torch.none) -> !torch.vtensor<[4],f32>
  return %0, %1 : !torch.vtensor<[2,3],si64>, !torch.vtensor<[4],f32>
}

// A fold passes through the casts of torch_c, and ends before one.
// CHECK-LABEL: @bridges(
// CHECK-NEXT: %[[W:.*]] = "torch.vtensor.literal"() {value = dense<[4.000000e+00, 8.000000e+00]>
// CHECK-NEXT: "torch_c.to_builtin_tensor"(%[[W]])
func.func @bridges() -> tensor<2xf32> {
  %g = arith.constant dense<[2.0, 4.0]> : tensor<2xf32>
  %w = "torch_c.from_builtin_tensor"(%g) : (tensor<2xf32>) -> !v
  %two = "torch.constant.int"() <{value = 2 : i64}> : () -> !torch.int
  %twice = "torch.aten.mul.Scalar"(%w, %two) : (!v, !torch.int) -> !v
  %r = "torch_c.to_builtin_tensor"(%twice) : (!v) -> tensor<2xf32>
  return %r : tensor<2xf32>
}

// CHECK-LABEL: @growth(
// CHECK: "torch.aten.expand"
// CHECK: "torch.prims.convert_element_type"
// REPORT-DAG: stayed torch.aten.expand 1 {{.*}} a broadcast is not worth storing
// REPORT-DAG: stayed torch.prims.convert_element_type 1 {{.*}} in wider elements
func.func @growth() -> (!torch.vtensor<[512,2],f32>, !torch.vtensor<[512],f32>) {
  %w = "torch.vtensor.literal"() <{value = dense<[1.0, 2.0]> : tensor<2xf32>}> : () -> !v
  %rows = "torch.constant.int"() <{value = 512 : i64}> : () -> !torch.int
  %two = "torch.constant.int"() <{value = 2 : i64}> : () -> !torch.int
  %sizes = "torch.prim.ListConstruct"(%rows, %two) : (!torch.int, !torch.int) -> !torch.list<int>
  %no = "torch.constant.bool"() <{value = false}> : () -> !torch.bool
  %e = "torch.aten.expand"(%w, %sizes, %no) : (!v, !torch.list<int>, !torch.bool) -> !torch.vtensor<[512,2],f32>
  %h = "torch.vtensor.literal"() <{value = sparse<[1], [1.0]> : tensor<512xbf16>}> : () -> !torch.vtensor<[512],bf16>
  %f32 = "torch.constant.int"() <{value = 6 : i64}> : () -> !torch.int
  %f = "torch.prims.convert_element_type"(%h, %f32) : (!torch.vtensor<[512],bf16>, !torch.int) -> !torch.vtensor<[512],f32>
  return %e, %f : !torch.vtensor<[512,2],f32>, !torch.vtensor<[512],f32>
}

// CHECK-LABEL: @dynamic(
// CHECK-NEXT: "torch.symbolic_int"
// CHECK-NEXT: "torch.bind_symbolic_shape"
// CHECK-NEXT: "torch.constant.int"
// CHECK-NEXT: "torch.aten.size.int"
func.func @dynamic(%x: !torch.vtensor<[?],f32>) -> !torch.int {
  %s = "torch.symbolic_int"() <{max_val = 9 : i64, min_val = 2 : i64, symbol_name = "s0"}> : () -> !torch.int
  "torch.bind_symbolic_shape"(%x, %s) <{shape_expressions = affine_map<()[s0] -> (s0)>}>
      : (!torch.vtensor<[?],f32>, !torch.int) -> ()
  %zero = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int
  %n = "torch.aten.size.int"(%x, %zero) : (!torch.vtensor<[?],f32>, !torch.int) -> !torch.int
  return %n : !torch.int
}

{-#
  dialect_resources: { builtin: { w: "0x040000000000803F00000040" } }
#-}
