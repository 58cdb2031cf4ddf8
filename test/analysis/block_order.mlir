// A block may be written before the one that defines its inputs.
// RUN: prerun-opt --prerun-fold %s | FileCheck %s --implicit-check-not=arith.muli

// CHECK-DAG: arith.constant 81 : i32
// CHECK-DAG: arith.constant 27 : i32
func.func @main(%again: i1) -> i32 {
  %three = arith.constant 3 : i32
  cf.br ^loop
^unreachable:
  %cube = arith.muli %square, %three : i32
  return %cube : i32
^exit:
  %fourth = arith.muli %square, %square : i32
  return %fourth : i32
^loop:
  %square = arith.muli %three, %three : i32
  cf.cond_br %again, ^loop, ^exit
}
