// `check=true` never passes on what it could not run, and warns where a fault might not show.
// RUN: prerun-opt --prerun="check=true" --allow-unregistered-dialect --split-input-file \
// RUN:   --verify-diagnostics %s

func.func @unknown(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{check cannot run 'acme.gelu': the evaluator does not know the op; give a lowering of its dialect with lower-with=}}
  %y = "acme.gelu"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

ml_program.global private @w(#ml_program.extern<tensor<4xf32>>) : tensor<4xf32>
func.func @missing(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{check cannot run without the weight 'w'; give it with parameters= or check-inputs=FILE}}
  %w = ml_program.global_load_const @w : tensor<4xf32>
  %y = arith.addf %x, %w : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @elided(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{a weight is elided}}
  %w = arith.constant dense_resource<__elided__> : tensor<4xf32>
  %y = arith.addf %x, %w : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// expected-error @+1 {{check cannot seed argument 0 of @dynamic, which is tensor<?xf32>: give its sizes with input-shapes=}}
func.func @dynamic(%x: tensor<?xf32>) -> tensor<?xf32> {
  return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{result 1 of @nan is all NaN or infinite}}
func.func @nan(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %zero = arith.subf %x, %x : tensor<4xf32>
  %y = arith.divf %zero, %zero : tensor<4xf32>
  return %x, %y : tensor<4xf32>, tensor<4xf32>
}

// -----

// expected-warning @+1 {{the inputs do not move result 0 of @dead, so check may miss a fault}}
func.func @dead(%x: tensor<2xf32>) -> tensor<2xf32> {
  %floor = arith.constant dense<[5.0, 6.0]> : tensor<2xf32>
  %y = arith.maximumf %x, %floor : tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// expected-warning @+2 {{the inputs move result 1 of @faint by no more than rounding}}
// expected-warning @+1 {{the inputs move result 2 of @faint by no more than rounding}}
func.func @faint(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %large = arith.constant dense<1.0e6> : tensor<4xf32>
  %y = arith.addf %x, %large : tensor<4xf32>
  %z = arith.maximumf %x, %large : tensor<4xf32>
  return %x, %y, %z : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}

// -----

// TOSA leaves this undefined for a negative base, but exporters square with it.
func.func @square(%x: tensor<8xf32>) -> tensor<8xf32> {
  %two = "tosa.const"() {values = dense<2.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %abs = tosa.abs %x : (tensor<8xf32>) -> tensor<8xf32>
  %negative = tosa.sub %abs, %two : (tensor<8xf32>, tensor<1xf32>) -> tensor<8xf32>
  %y = tosa.pow %negative, %two : (tensor<8xf32>, tensor<1xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// expected-error @+1 {{check has nothing to compare}}
module {
  llvm.func @nothing() {
    llvm.return
  }
}
