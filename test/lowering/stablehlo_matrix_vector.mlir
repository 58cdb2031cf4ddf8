// XLA needs the transpose before a matrix-vector product in f16 or bf16 whose weight is an argument.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -c "from support import safetensors, tensors; \
// RUN:   rows = [[i + j / 2 for j in range(64)] for i in range(256)]; \
// RUN:   types = {'a': 'bf16', 'b': 'bf16', 'c': 'f32', 'd': 'f32'}; \
// RUN:   safetensors.write('in.safetensors', {k: tensors.Tensor.of(t, rows) for k, t in types.items()})"
// DEFINE: %{lowerings} = %S/Inputs/matrix_vector.mlir stablehlo prerun

// RUN: test-canned_lowering %s %{lowerings} parameters=in.safetensors export=out.safetensors report=- \
// RUN:   2> report | grep -v batch: > out.mlir
// RUN: FileCheck %s --implicit-check-not=stablehlo.transpose --implicit-check-not=stablehlo.convert < out.mlir
// RUN: FileCheck %s --check-prefixes=REPORT,FOLD < report
// RUN: test-canned_lowering out.mlir %{lowerings} | grep -v batch: | diff - out.mlir

// RUN: test-canned_lowering %s %{lowerings} report=- 2>&1 > hoisted.mlir | FileCheck %s --check-prefixes=REPORT,HOIST
// REPORT-DAG: stayed stablehlo.transpose 2 {{.*}} the back end fuses it
// FOLD-DAG:   folded stablehlo.transpose 2
// FOLD-DAG:   folded stablehlo.convert 1
// HOIST-DAG:  hoisted stablehlo.transpose 2
// HOIST-DAG:  hoisted stablehlo.convert 1

// XLA converts a constant as it compiles, so nothing is lost there.
// RUN: test-canned_lowering %s %{lowerings} parameters=in.safetensors | grep -v batch: | not grep stablehlo.transpose

!w = tensor<256x64xbf16>
!t = tensor<64x256xbf16>
!wide = tensor<256x64xf32>
!wide_t = tensor<64x256xf32>

// CHECK-LABEL: @one_row(
// CHECK-NEXT: %[[T:.*]] = "stablehlo.transpose"(%arg1)
// CHECK-NEXT: "stablehlo.dot_general"(%arg0, %[[T]])
func.func @one_row(%x: tensor<1x64xbf16>, %w: !w {prerun.param = "a"}) -> tensor<1x256xbf16> {
  %t = "stablehlo.transpose"(%w) <{permutation = array<i64: 1, 0>}> : (!w) -> !t
  %y = "stablehlo.dot_general"(%x, %t) <{dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}> : (tensor<1x64xbf16>, !t) -> tensor<1x256xbf16>
  return %y : tensor<1x256xbf16>
}

// CHECK-LABEL: @two_rows(
// CHECK-NEXT: "stablehlo.dot"(%arg0, %arg1)
func.func @two_rows(%x: tensor<2x64xbf16>, %w: !w {prerun.param = "b"}) -> tensor<2x256xbf16> {
  %t = "stablehlo.transpose"(%w) <{permutation = array<i64: 1, 0>}> : (!w) -> !t
  %y = "stablehlo.dot"(%x, %t) : (tensor<2x64xbf16>, !t) -> tensor<2x256xbf16>
  return %y : tensor<2x256xbf16>
}

// CHECK-LABEL: @single_precision(
// CHECK-NEXT: "stablehlo.dot"(%arg0, %arg1)
func.func @single_precision(%x: tensor<1x64xf32>, %w: !wide {prerun.param = "c"}) -> tensor<1x256xf32> {
  %t = "stablehlo.transpose"(%w) <{permutation = array<i64: 1, 0>}> : (!wide) -> !wide_t
  %y = "stablehlo.dot"(%x, %t) : (tensor<1x64xf32>, !wide_t) -> tensor<1x256xf32>
  return %y : tensor<1x256xf32>
}

// The cast goes first, and is folded. The weight is the left factor here.
// CHECK-LABEL: @cast(
// CHECK-SAME: %arg1: tensor<256x64xbf16>
// CHECK-NEXT: %[[T:.*]] = "stablehlo.transpose"(%arg1) {{.*}} -> tensor<64x256xbf16>
// CHECK-NEXT: "stablehlo.dot"(%[[T]], %arg0)
func.func @cast(%x: tensor<256xbf16>, %w: !wide {prerun.param = "d"}) -> tensor<64xbf16> {
  %t = "stablehlo.transpose"(%w) <{permutation = array<i64: 1, 0>}> : (!wide) -> !wide_t
  %c = "stablehlo.convert"(%t) : (!wide_t) -> !t
  %y = "stablehlo.dot"(%c, %x) : (!t, tensor<256xbf16>) -> tensor<64xbf16>
  return %y : tensor<64xbf16>
}
