// MLIR's verifier skips launches inside regions, so the pass may be the first to see a bad one.
// RUN: prerun-opt --split-input-file --verify-diagnostics --copy-attributes-to-gpu %s | FileCheck %s

module attributes {gpu.container_module} {
  func.func @host(%n: index, %c: i1) {
    scf.if %c {
      // expected-error @+1 {{the launch passes 2 arguments, but kernel @k takes 1}}
      gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%n : index, %n : index)
      // expected-error @+1 {{argument 0 of the launch is not of the type that @k takes}}
      gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%c : i1)
    }
    return
  }
  gpu.module @m { gpu.func @k(%n: index) kernel { gpu.return } }
}

// -----

// The kernel may be linked in later.
// CHECK: gpu.func @k() kernel {
module attributes {gpu.container_module} {
  func.func @host(%n: index, %c: i1) attributes {tag} {
    scf.if %c {
      gpu.launch_func @m::@missing blocks in (%n, %n, %n) threads in (%n, %n, %n)
    }
    return
  }
  gpu.module @m { gpu.func @k() kernel { gpu.return } }
}
