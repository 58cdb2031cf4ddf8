// RUN: prerun-opt --prerun-hoist --split-input-file --verify-diagnostics %s
// RUN: prerun-opt --prerun --split-input-file --verify-diagnostics %s
// RUN: prerun-opt --const-propagate --split-input-file --verify-diagnostics %s

func.func @text(%x: f32 {prerun.const = false},
                // expected-error @+1 {{prerun.const takes no value, or true or false}}
                %w: f32 {prerun.const = "yes"}) {
  return
}

// -----

// expected-error @+1 {{prerun.const takes no value, or true or false}}
func.func private @declaration(f32 {prerun.const = 1 : i32})

// -----

// expected-error @+1 {{prerun.param must be a string, the parameter's name}}
func.func @unit(%w: f32 {prerun.param},
                // expected-error @+1 {{prerun.param must be a string, the parameter's name}}
                %v: f32 {prerun.param = ""}) {
  return
}
