// RUN: prerun-opt --prerun --verify-diagnostics %s
// RUN: prerun-opt --const-propagate --verify-diagnostics %s

// expected-error @+1 {{unknown attribute prerun.parameter: a function's argument takes prerun.param or}}
func.func @misspelt(%a: f32 {prerun.parameter = "a"},
                    // expected-error @+1 {{unknown attribute pre_run.const}}
                    %b: f32 {pre_run.const}) {
  return
}

// expected-error @+1 {{prerun.const has no meaning here: it belongs on a function's argument}}
func.func @on_function() attributes {prerun.const} {
  return
}

// expected-error @+1 {{prerun.const has no meaning here}}
func.func @on_result(%x: f32) -> (f32 {prerun.const}) {
  // expected-error @+1 {{prerun.param has no meaning here}}
  %0 = arith.constant {prerun.param = "w"} 1.0 : f32
  // expected-error @+1 {{prerun.const has no meaning here}}
  %1 = call @on_result(%0) {arg_attrs = [{prerun.const}]} : (f32) -> f32
  return %1 : f32
}

// expected-error @+1 {{prerun.param has no meaning here}}
ml_program.global private @g(dense<1.0> : tensor<f32>) : tensor<f32> {prerun.param = "w"}
