// Functions, calls and returns are known by their interfaces, whatever their dialect.

// RUN: prerun-opt %s --split-input-file --const-propagate | FileCheck %s

// A call is constant if its callee is pure, and so is all that the callee calls.
// CHECK-LABEL: llvm.func @main
// CHECK: llvm.call @twice({{.*}}pre_run = true
// CHECK: llvm.call @logs(
// CHECK-NOT: pre_run
// CHECK: llvm.return
llvm.func @main() -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %a = llvm.call @twice(%one) : (i32) -> i32
  %b = llvm.call @logs(%a) : (i32) -> i32
  // What a variadic call passes is not the callee's arguments one for one.
  %c = llvm.call @first(%one, %one) vararg(!llvm.func<i32 (i32, ...)>) : (i32, i32) -> i32
  llvm.return %b : i32
}
llvm.func @twice(%x: i32) -> i32 {
  %0 = llvm.add %x, %x : i32
  llvm.return %0 : i32
}
llvm.func @logs(%x: i32) -> i32 {
  llvm.call @log(%x) : (i32) -> ()
  llvm.return %x : i32
}
llvm.func @log(i32)
llvm.func @first(%x: i32, ...) -> i32 {
  llvm.return %x : i32
}

// -----

// An async.func wraps what it returns, so its call does not stand for its body.
// CHECK-LABEL: func.func @awaits
// CHECK-NOT: pre_run
// CHECK: return
func.func @awaits() -> !async.value<f32> {
  %one = arith.constant 1.0 : f32
  %0 = async.call @later(%one) : (f32) -> !async.value<f32>
  return %0 : !async.value<f32>
}
async.func private @later(%x: f32) -> !async.value<f32> {
  async.return %x : f32
}
