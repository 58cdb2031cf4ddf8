// A global without a value is a run-time weight too. A callee that a loop cannot hold stays a call.
// RUN: prerun-opt --prerun=hoist=true %s -o %t
// RUN: FileCheck %s --input-file=%t --implicit-check-not=@layer
// RUN: prerun-opt --prerun=hoist=true %t | diff - %t

!v = tensor<2xi32>

ml_program.global private @weight(#ml_program.extern<!v>) : !v

func.func private @layer(%x: !v, %w: !v) -> !v {
  %s = arith.muli %w, %w : !v
  %y = arith.addi %x, %s : !v
  return %y : !v
}

// Its work stays, since threads could race to do it on its first call.
// CHECK-NOT: @repeat_pre_run
// CHECK-LABEL: func private @repeat(
// CHECK: arith.xori
func.func private @repeat(%x: !v, %w: !v, %n: index) -> !v {
  %s = arith.xori %w, %w : !v
  %r = affine.for %i = 0 to %n iter_args(%h = %x) -> !v {
    %y = arith.addi %h, %s : !v
    affine.yield %y : !v
  }
  return %r : !v
}

// CHECK-LABEL: func @model_pre_run(
// CHECK: arith.muli
// CHECK-LABEL: func @model(
// CHECK: call @repeat(
func.func @model(%x: !v, %n: index) -> !v {
  %w = ml_program.global_load_const @weight : !v
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%h = %x) -> !v {
    %y = func.call @layer(%h, %w) : (!v, !v) -> !v
    %z = func.call @repeat(%y, %w, %i) : (!v, !v, index) -> !v
    scf.yield %z : !v
  }
  return %r : !v
}
