// A check runs a sharded StableHLO model as if on one device, and keeps JAX's assertions of shapes.
// RUN: prerun-opt --prerun="check=true" --allow-unregistered-dialect --split-input-file \
// RUN:   --verify-diagnostics %s -o /dev/null 2>&1 | FileCheck %s

// CHECK: check: @placed result 0 is the same bit for bit
func.func @placed(%x: tensor<4xf32>) -> tensor<4xf32> {
  %holds = "stablehlo.constant"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
  "stablehlo.custom_call"(%holds) {call_target_name = "shape_assertion"} : (tensor<i1>) -> ()
  %y = "sdy.sharding_constraint"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %z = "stablehlo.custom_call"(%y) {call_target_name = "Sharding"}
    : (tensor<4xf32>) -> tensor<4xf32>
  return %z : tensor<4xf32>
}

// -----

func.func @asserts(%x: tensor<4xf32>) -> tensor<4xf32> {
  %holds = "stablehlo.constant"() {value = dense<false> : tensor<i1>} : () -> tensor<i1>
  // expected-error @+1 {{an assertion fails}}
  "stablehlo.custom_call"(%holds) {call_target_name = "shape_assertion"} : (tensor<i1>) -> ()
  return %x : tensor<4xf32>
}

// -----

func.func @shard(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{check cannot run 'stablehlo.custom_call'}}
  %y = "stablehlo.custom_call"(%x) {call_target_name = "SPMDFullToShardShape"}
    : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
