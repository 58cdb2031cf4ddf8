// A parameter is bound in a function of any dialect, or the run fails.
// RUN: %python -c "from support import safetensors; from support.tensors import Tensor; \
// RUN:   safetensors.write('%t.safetensors', {'scale': Tensor.of('f32', [2] * 256), \
// RUN:     'pair': Tensor.of('f32', [1, 2]), 'one': Tensor.of('f32', 1)})"
// RUN: prerun-opt --prerun=parameters=%t.safetensors --allow-unregistered-dialect \
// RUN:   --split-input-file --verify-diagnostics %s | FileCheck %s --implicit-check-not=prerun.

// CHECK-LABEL: ml_program.func @main() ->
// CHECK-NEXT: arith.constant dense_resource<scale.negf> : tensor<256xf32>
ml_program.func @main(%w: tensor<256xf32> {prerun.param = "scale"}) -> tensor<256xf32> {
  %n = arith.negf %w : tensor<256xf32>
  ml_program.return %n : tensor<256xf32>
}

// CHECK-LABEL: ml_program.subgraph @graph(%arg0: f32 {my.note}) ->
// CHECK-NEXT: arith.constant dense<[-1.000000e+00, -2.000000e+00]>
ml_program.subgraph @graph(%w: tensor<2xf32> {prerun.param = "pair"}, %x: f32 {my.note}) -> tensor<2xf32> {
  %n = arith.negf %w : tensor<2xf32>
  ml_program.output %n : tensor<2xf32>
}

// -----
// CHECK-LABEL: llvm.func @store(%arg0: !llvm.ptr, ...) {
// CHECK-DAG: llvm.mlir.constant(1.000000e+00 : f32)
// CHECK-DAG: llvm.mlir.constant(dense<[1.000000e+00, 2.000000e+00]> : vector<2xf32>)
// CHECK: llvm.call @store(%arg1, %arg0) vararg(!llvm.func<void (ptr, ...)>) : (!llvm.ptr {my.p}, f32 {my.rest}) -> ()
llvm.func @store(%w: f32 {prerun.param = "one"}, %p: !llvm.ptr, %v: vector<2xf32> {prerun.param = "pair"}, ...) {
  llvm.store %w, %p : f32, !llvm.ptr
  llvm.store %v, %p : vector<2xf32>, !llvm.ptr
  llvm.return
}
llvm.func @caller(%x: f32, %p: !llvm.ptr, %v: vector<2xf32>) {
  llvm.call @store(%x, %p, %v, %x) vararg(!llvm.func<void (f32, ptr, vector<2xf32>, ...)>)
    : (f32 {my.w}, !llvm.ptr {my.p}, vector<2xf32>, f32 {my.rest}) -> ()
  llvm.return
}

// -----
// CHECK-LABEL: async.func @later() ->
// CHECK: async.call @later() :
async.func @later(%w: f32 {prerun.param = "one"}) -> !async.value<f32> {
  async.return %w : f32
}
func.func @start(%x: f32) {
  %0 = async.call @later(%x) : (f32) -> !async.value<f32>
  return
}

// -----
// CHECK-LABEL: gpu.func @kernel(%arg0: memref<f32>) workgroup(%arg1 : memref<f32, 3>) kernel
// CHECK: memref.store %cst, %arg1[]
gpu.module @kernels {
  gpu.func @kernel(%w: f32 {prerun.param = "one"}, %out: memref<f32>)
      workgroup(%shared: memref<f32, 3>) kernel {
    memref.store %w, %shared[] : memref<f32, 3>
    gpu.return
  }
}

// -----
module attributes {gpu.container_module} {
  gpu.module @kernels {
    // expected-error @+1 {{cannot leave its signature, as it is launched or referred to by 'gpu.launch_func'}}
    gpu.func @kernel(%w: f32 {prerun.param = "one"}) kernel {
      gpu.return
    }
  }
  func.func @host(%n: index, %w: f32) {
    gpu.launch_func @kernels::@kernel blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%w : f32)
    return
  }
}

// -----
// Its result is tied to an argument.
// expected-error @+1 {{Prerun does not know how to change a 'util.func'}}
"util.func"() <{sym_name = "main", function_type = (f32) -> f32, tied_operands = [0 : index], arg_attrs = [{prerun.param = "one"}]}> ({
^bb0(%w: f32):
  "util.return"(%w) : (f32) -> ()
}) : () -> ()

// -----
// The reference is a property of an unregistered op, inside another.
// expected-error @+1 {{referred to by 'util.call'}}
func.func private @callee(%w: f32 {prerun.param = "one"}) {
  return
}
"util.func"() <{sym_name = "main", function_type = (f32) -> ()}> ({
^bb0(%x: f32):
  "util.call"(%x) <{callee = @callee}> : (f32) -> ()
}) : () -> ()

// -----
// expected-error @+1 {{prerun.param cannot be bound in a declaration}}
llvm.func @declared(f32 {prerun.param = "one"})

// -----
// expected-error @+1 {{parameter 'pair' cannot be bound, as no constant has type memref<2xf32>}}
func.func @buffer(%w: memref<2xf32> {prerun.param = "pair"}) {
  return
}

// -----
// expected-error @+1 {{but the model expects !llvm.ptr}}
llvm.func @pointer(%w: !llvm.ptr {prerun.param = "one"}) {
  llvm.return
}
