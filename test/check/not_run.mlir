// A check ends, and fails, where it cannot get an answer.
// REQUIRES: mlir-22
// RUN: prerun-opt --prerun=check %s --split-input-file --verify-diagnostics \
// RUN:   --allow-unregistered-dialect -o /dev/null

// It never ends for a negative tolerance.
func.func @main(%x: tensor<64xf32>, %tolerance: tensor<64xf32>) -> tensor<64xf32> {
  %half = arith.constant 0.5 : f32
  %floor = arith.constant -2.0 : f32
  // expected-error @below {{a loop does not seem to end}}
  %r = linalg.map ins(%x, %tolerance : tensor<64xf32>, tensor<64xf32>) outs(%x : tensor<64xf32>)
      (%a: f32, %t: f32, %o: f32) {
    %limit = arith.addf %t, %floor : f32
    %w = scf.while (%v = %a) : (f32) -> f32 {
      %c = arith.cmpf ogt, %v, %limit : f32
      scf.condition(%c) %v : f32
    } do {
    ^bb0(%v: f32):
      %n = arith.mulf %v, %half : f32
      scf.yield %n : f32
    }
    linalg.yield %w : f32
  }
  return %r : tensor<64xf32>
}

// -----

func.func @host(%x: f32) -> f32 {
  return %x : f32
}
gpu.module @device {
  func.func @inner(%x: f32) -> f32 {
    // expected-error @below {{check cannot run}}
    %r = "acme.f"(%x) : (f32) -> f32
    return %r : f32
  }
}
