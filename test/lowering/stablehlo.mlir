// StableHLO in generic form folds through its lowering, and stays StableHLO.
// RUN: test-canned_lowering %s %S/Inputs/stablehlo.mlir stablehlo,chlo prerun report=- > %t 2> %t.report
// RUN: FileCheck %s --implicit-check-not=batch --implicit-check-not=arith. --implicit-check-not=tensor. \
// RUN:   --implicit-check-not=bufferization. < %t
// RUN: FileCheck %s --check-prefix=REPORT < %t.report
// A second run changes nothing.
// RUN: test-canned_lowering %t %S/Inputs/stablehlo.mlir stablehlo,chlo prerun | grep -v batch: > %t.again
// RUN: grep -v batch: %t | diff - %t.again

!v = tensor<2xf32>

// Each distinct op comes once, in one batch. Those of the per-call path do not come.
// CHECK: batch: stablehlo.add chlo.square stablehlo.reduce stablehlo.broadcast_in_dim stablehlo.broadcast_in_dim{{$}}

// CHECK-LABEL: @chain(
// CHECK-NEXT: %[[C:.*]] = "stablehlo.constant"() {value = dense<[9.000000e+00, 3.600000e+01]> : tensor<2xf32>}
// CHECK-NEXT: %[[S:.*]] = "stablehlo.constant"() {value = dense<4.500000e+01> : tensor<f32>}
// CHECK-NEXT: %[[Y:.*]] = "stablehlo.multiply"(%arg0, %[[C]])
// CHECK-NEXT: return %[[Y]], %[[S]]
func.func @chain(%x: !v) -> (!v, tensor<f32>) {
  %w = "stablehlo.constant"() <{value = dense<[1.0, 2.0]> : !v}> : () -> !v
  %a = "stablehlo.add"(%w, %w) : (!v, !v) -> !v
  %b = "stablehlo.add"(%a, %w) : (!v, !v) -> !v
  %c = "chlo.square"(%b) : (!v) -> !v
  %zero = "stablehlo.constant"() <{value = dense<0.0> : tensor<f32>}> : () -> tensor<f32>
  %s = "stablehlo.reduce"(%c, %zero) <{dimensions = array<i64: 0>}> ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %r = "stablehlo.add"(%p, %q) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%r) : (tensor<f32>) -> ()
  }) : (!v, tensor<f32>) -> tensor<f32>
  %y = "stablehlo.multiply"(%x, %c) : (!v, !v) -> !v
  return %y, %s : !v, tensor<f32>
}

// The growth rule sees a broadcast in the lowered form.
// CHECK-LABEL: @broadcasts(
// CHECK-NEXT: %[[A:.*]] = "stablehlo.constant"() {value = dense<[2.000000e+00, 4.000000e+00]>
// CHECK-NEXT: "stablehlo.broadcast_in_dim"(%[[A]])
// CHECK:      "stablehlo.broadcast_in_dim"
// REPORT-DAG: stayed stablehlo.broadcast_in_dim 2 {{.*}} a broadcast is not worth storing
func.func @broadcasts() -> (tensor<512x2xf32>, tensor<512x2xui32>) {
  %w = "stablehlo.constant"() <{value = dense<[1.0, 2.0]> : !v}> : () -> !v
  %a = "stablehlo.add"(%w, %w) : (!v, !v) -> !v
  %b = "stablehlo.broadcast_in_dim"(%a) <{broadcast_dimensions = array<i64: 1>}> : (!v) -> tensor<512x2xf32>
  %u = "stablehlo.constant"() <{value = dense<[1, 2]> : tensor<2xui32>}> : () -> tensor<2xui32>
  %c = "stablehlo.broadcast_in_dim"(%u) <{broadcast_dimensions = array<i64: 1>}> : (tensor<2xui32>) -> tensor<512x2xui32>
  return %b, %c : tensor<512x2xf32>, tensor<512x2xui32>
}

// CHECK-LABEL: @never(
// CHECK-NEXT: "stablehlo.constant"
// CHECK-NEXT: "stablehlo.optimization_barrier"
// CHECK-NEXT: "stablehlo.add"
// CHECK-NEXT: "stablehlo.custom_call"
// CHECK-NEXT: "stablehlo.all_reduce"
// CHECK-NEXT: "stablehlo.add"({{.*}} {mhlo.sharding
// REPORT-DAG: stayed stablehlo.optimization_barrier 1 {{.*}} keep a compiler from folding
// REPORT-DAG: stayed stablehlo.add 1 {{.*}} an input could not be evaluated
// REPORT-DAG: stayed stablehlo.custom_call 1 {{.*}} has an effect
// REPORT-DAG: stayed stablehlo.all_reduce 1 {{.*}} spread over devices
// REPORT-DAG: stayed stablehlo.add 1 {{.*}} spread over devices
func.func @never() -> (!v, !v, !v, !v) {
  %w = "stablehlo.constant"() <{value = dense<[1.0, 2.0]> : !v}> : () -> !v
  %b = "stablehlo.optimization_barrier"(%w) : (!v) -> !v
  %a = "stablehlo.add"(%b, %b) : (!v, !v) -> !v
  %c = "stablehlo.custom_call"(%w) <{call_target_name = "Sharding"}> : (!v) -> !v
  %r = "stablehlo.all_reduce"(%w) : (!v) -> !v
  %s = "stablehlo.add"(%w, %w) {mhlo.sharding = "{devices=[2]<=[2]}"} : (!v, !v) -> !v
  return %a, %c, %r, %s : !v, !v, !v, !v
}

// CHECK-LABEL: @composite(
// CHECK-NEXT: dense<[2.000000e+00, 4.000000e+00]>
// CHECK-NEXT: return
// CHECK-NOT: @twice
func.func @composite() -> !v {
  %w = "stablehlo.constant"() <{value = dense<[1.0, 2.0]> : !v}> : () -> !v
  %r = "stablehlo.composite"(%w) <{name = "my.twice", decomposition = @twice}> : (!v) -> !v
  return %r : !v
}
func.func private @twice(%a: !v) -> !v {
  %r = "stablehlo.add"(%a, %a) : (!v, !v) -> !v
  return %r : !v
}
