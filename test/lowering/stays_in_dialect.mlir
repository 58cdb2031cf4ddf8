// No stage gives a StableHLO model an op of another dialect.
// DEFINE: %{check} = FileCheck %s --implicit-check-not=arith. --implicit-check-not=tensor. \
// DEFINE:   --implicit-check-not=ml_program. --implicit-check-not=scf. --implicit-check-not=bufferization.
// DEFINE: %{run} = test-canned_lowering %s %S/Inputs/stablehlo.mlir stablehlo prerun
// RUN: %python -c "from support import safetensors, tensors; \
// RUN:   safetensors.write('%t.safetensors', {name: tensors.Tensor.of('f32', [1, 2]) for name in 'wsd'})"
// RUN: %{run} hoist=true | %{check}
// RUN: %{run} parameters=%t.safetensors | %{check} --check-prefixes=CHECK,BOUND
// RUN: %{run} parameters=%t.safetensors input-shapes=5x2 | %{check} --check-prefixes=CHECK,FIXED

!v = tensor<2xf32>
!x = tensor<?x2xf32>

// CHECK: func @main
// FIXED-SAME: (%arg0: tensor<5x2xf32>)
// BOUND-DAG: dense<[2.000000e+00, 4.000000e+00]>
// BOUND-DAG: "stablehlo.convert"({{.*}} -> tensor<?xf32>
// BOUND-DAG: %[[S:.*]] = "stablehlo.custom_call"({{.*}} {call_target_name = "Sharding", mhlo.sharding = "{devices=[2]<=[2]}"}
// BOUND: "stablehlo.add"(%[[S]],
func.func @main(%w: !v {prerun.param = "w", mhlo.sharding = "{replicated}"},
                %s: !v {prerun.param = "s", mhlo.sharding = "{devices=[2]<=[2]}"},
                %d: tensor<?xf32> {prerun.param = "d"}, %x: !x) -> (!x, tensor<?xf32>) {
  %a = "stablehlo.add"(%w, %w) : (!v, !v) -> !v
  %b = "stablehlo.add"(%s, %a) : (!v, !v) -> !v
  %y = "chlo.broadcast_add"(%x, %b) : (!x, !v) -> !x
  return %y, %d : !x, tensor<?xf32>
}
