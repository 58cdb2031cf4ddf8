// Constant arguments are believed only where the module's own calls agree with them.
// RUN: prerun-opt --prerun %s -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: prerun-opt --prerun %t.mlir | cmp %t.mlir -
// RUN: %python -m support.compare %s %t.mlir --function twice --function passes_on --function once

// CHECK-NOT: pre_run
// CHECK-LABEL: func.func private @shared_layer(
// CHECK-NEXT: arith.negf
func.func private @shared_layer(%w: f32 {prerun.const}, %x: f32) -> f32 {
  %n = arith.negf %w : f32
  %y = arith.addf %n, %x : f32
  return %y : f32
}
func.func @twice(%a: f32 {prerun.const}, %b: f32 {prerun.const}, %x: f32) -> f32 {
  %h = call @shared_layer(%a, %x) : (f32, f32) -> f32
  %y = call @shared_layer(%b, %h) : (f32, f32) -> f32
  return %y : f32
}

// CHECK-NOT: pre_run
// CHECK-LABEL: func.func @recursive(
// CHECK-NEXT: arith.negf
func.func @recursive(%w: f32 {prerun.const}, %again: i1) -> f32 {
  %n = arith.negf %w : f32
  %y = scf.if %again -> f32 {
    %false = arith.constant false
    %inner = func.call @recursive(%n, %false) : (f32, i1) -> f32
    scf.yield %inner : f32
  } else {
    scf.yield %n : f32
  }
  return %y : f32
}

// CHECK-NOT: pre_run
// CHECK-LABEL: func.func @takes_own_address(
// CHECK-NEXT: arith.negf
func.func @takes_own_address(%w: f32 {prerun.const}, %again: i1) -> f32 {
  %n = arith.negf %w : f32
  %y = scf.if %again -> f32 {
    %false = arith.constant false
    %self = func.constant @takes_own_address : (f32, i1) -> f32
    %inner = func.call_indirect %self(%n, %false) : (f32, i1) -> f32
    scf.yield %inner : f32
  } else {
    scf.yield %n : f32
  }
  return %y : f32
}

// CHECK-NOT: pre_run
// CHECK-LABEL: func.func private @step(
// CHECK-NEXT: arith.muli
func.func private @step(%w: index {prerun.const}) -> index {
  %y = arith.muli %w, %w : index
  return %y : index
}
func.func @varies(%n: index) -> index {
  %y = scf.for %i = %n to %n step %n iter_args(%last = %n) -> index {
    %next = func.call @step(%i) : (index) -> index
    scf.yield %next : index
  }
  return %y : index
}

// The caller gets a run-once function of its own, to say that its callee's values are stale.
// CHECK-LABEL: func.func private @own_layer_pre_run(
// CHECK-NEXT: arith.negf
// CHECK-LABEL: func.func @passes_on_pre_run(
// CHECK-NEXT: arith.constant dense<true>
// CHECK: ml_program.global_store @own_layer_pre_run.due
func.func private @own_layer(%w: f32 {prerun.const}, %x: f32) -> f32 {
  %n = arith.negf %w : f32
  %y = arith.addf %n, %x : f32
  return %y : f32
}
func.func @passes_on(%w: f32 {prerun.const}, %x: f32) -> f32 {
  %h = call @own_layer(%w, %x) : (f32, f32) -> f32
  %y = call @own_layer(%w, %h) : (f32, f32) -> f32
  return %y : f32
}

// A function that only hoisted work calls keeps nothing of its own.
// CHECK-NOT: @prepare_pre_run
// CHECK-LABEL: func.func @once_pre_run(
// CHECK-NEXT: call @prepare
func.func private @prepare(%w: f32 {prerun.const}) -> f32 {
  %n = arith.negf %w : f32
  return %n : f32
}
func.func @once(%w: f32 {prerun.const}, %x: f32) -> f32 {
  %n = call @prepare(%w) : (f32) -> f32
  %y = arith.addf %n, %x : f32
  return %y : f32
}
