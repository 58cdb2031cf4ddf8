// Parameters leave a signature only if every reference to the function is a call.
// RUN: %python -c "from support import safetensors, tensors; \
// RUN:   safetensors.write('%t.st', {'w': tensors.Tensor.of('f32', [1, 2])})"
// RUN: prerun-opt --prerun=parameters=%t.st --split-input-file --verify-diagnostics %s | FileCheck %s

// CHECK: func.func @recursive() {
// CHECK: call @recursive()
func.func @recursive(%w: tensor<2xf32> {prerun.param = "w"}) {
  call @recursive(%w) : (tensor<2xf32>) -> ()
  return
}

// -----
// expected-error @+1 {{the parameters of @takes_own cannot leave its signature, as its address is taken}}
func.func @takes_own(%w: tensor<2xf32> {prerun.param = "w"}) {
  %self = constant @takes_own : (tensor<2xf32>) -> ()
  return
}

// -----
// expected-error @+1 {{the parameters of @recursive cannot leave}}
func.func @recursive(%w: tensor<2xf32> {prerun.param = "w"}) {
  call @recursive(%w) : (tensor<2xf32>) -> ()
  return
}
func.func @takes_another() {
  %other = constant @recursive : (tensor<2xf32>) -> ()
  return
}
