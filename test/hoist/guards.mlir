// An op that might trap stays under its guard. The others leave branches and loops.
// RUN: prerun-opt --prerun='hoist=true' %s -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: prerun-opt --prerun-hoist %s | FileCheck %s
// RUN: prerun-opt --prerun='hoist=true' %t.mlir | cmp %t.mlir -
// RUN: %python -m support.compare %s %t.mlir --function branch --function loop --function blocks

// Every divisor and index below is bad, whatever the weights are, and no guard ever passes.
// CHECK-LABEL: func.func @branch_pre_run(
// CHECK-NOT: {{div|rem|assert|extract_slice|gather}}
// CHECK: arith.muli
// CHECK-NOT: {{div|rem|assert|extract_slice|gather}}
// CHECK-LABEL: func.func @branch(
// CHECK-NOT: arith.muli
// CHECK: cf.assert
// CHECK: arith.divsi
// CHECK: arith.remsi
// CHECK: arith.remui
// CHECK: arith.floordivsi
// CHECK: tosa.intdiv
// CHECK: tensor.extract %arg1
// CHECK: linalg.map
// CHECK: arith.divui
func.func @branch(%n: i32 {prerun.const}, %w: tensor<2xi32> {prerun.const}, %x: i32)
    -> (i32, tensor<2xi32>) {
  %zero = arith.subi %n, %n : i32
  %zeros = arith.subi %w, %w : tensor<2xi32>
  %nine = arith.constant 9 : i32
  %never = arith.cmpi eq, %x, %nine : i32
  %y:2 = scf.if %never -> (i32, tensor<2xi32>) {
    %isNine = arith.cmpi eq, %n, %nine : i32
    cf.assert %isNine, "not nine"
    %a = arith.divsi %n, %zero : i32
    %b = arith.remsi %n, %zero : i32
    %c = arith.remui %n, %zero : i32
    %d = arith.floordivsi %n, %zero : i32
    %e = tosa.intdiv %w, %zeros : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %big = arith.constant 0x7000000 : i32
    %far = arith.addi %n, %big : i32
    %index = arith.index_cast %far : i32 to index
    %f = tensor.extract %w[%index] : tensor<2xi32>
    %g = linalg.map { arith.divui } ins(%w, %zeros : tensor<2xi32>, tensor<2xi32>) outs(%w : tensor<2xi32>)
    %ab = arith.addi %a, %b : i32
    %cd = arith.addi %c, %d : i32
    %abcd = arith.addi %ab, %cd : i32
    %all = arith.addi %abcd, %f : i32
    %eg = arith.addi %e, %g : tensor<2xi32>
    scf.yield %all, %eg : i32, tensor<2xi32>
  } else {
    %square = arith.muli %w, %w : tensor<2xi32>
    scf.yield %x, %square : i32, tensor<2xi32>
  }
  return %y#0, %y#1 : i32, tensor<2xi32>
}

// CHECK-LABEL: func.func @loop_pre_run(
// CHECK-NOT: arith.divui
// CHECK: tensor.extract
// CHECK: arith.remsi
// CHECK-NOT: arith.divui
// CHECK-LABEL: func.func @loop(
// CHECK: scf.for
// CHECK-NEXT: arith.divui
// CHECK-NEXT: arith.addi
// CHECK-NEXT: arith.addi
func.func @loop(%n: i32 {prerun.const}, %w: tensor<2xi32> {prerun.const}, %x: index) -> i32 {
  %c1 = arith.constant 1 : index
  %three = arith.constant 3 : i32
  %zero = arith.subi %n, %n : i32
  %y = scf.for %i = %x to %x step %c1 iter_args(%sum = %n) -> i32 {
    %bad = arith.divui %n, %zero : i32
    %element = tensor.extract %w[%c1] : tensor<2xi32>
    %safe = arith.remsi %element, %three : i32
    %more = arith.addi %sum, %bad : i32
    %next = arith.addi %more, %safe : i32
    scf.yield %next : i32
  }
  return %y : i32
}

// CHECK-LABEL: func.func @blocks(
// CHECK: ^bb1:
// CHECK-NEXT: arith.divsi
func.func @blocks(%n: i32 {prerun.const}) -> i32 {
  %zero = arith.subi %n, %n : i32
  %never = arith.cmpi ne, %n, %n : i32
  cf.cond_br %never, ^divide, ^end(%zero : i32)
^divide:
  %bad = arith.divsi %n, %zero : i32
  cf.br ^end(%bad : i32)
^end(%y: i32):
  return %y : i32
}

// What every call reaches moves, with the assertion before it, until an op may end the program.
// CHECK-LABEL: func.func @straight_pre_run(
// CHECK: cf.assert
// CHECK: arith.divsi
// CHECK-NOT: arith.divui
// CHECK-LABEL: func.func @straight(
// CHECK-NOT: cf.assert
// CHECK: call @exit_unless_positive
// CHECK-NEXT: arith.divui
func.func private @exit_unless_positive(i32)
func.func @straight(%a: i32 {prerun.const}, %b: i32 {prerun.const}) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %isFine = arith.cmpi ne, %b, %zero : i32
  cf.assert %isFine, "b is zero"
  %first = arith.divsi %a, %b : i32
  call @exit_unless_positive(%a) : (i32) -> ()
  %second = arith.divui %b, %a : i32
  return %first, %second : i32, i32
}

// What is known to fail stays where the user can find it.
// CHECK-NOT: @known_pre_run
// CHECK-LABEL: func.func @known(
// CHECK: arith.divsi
// CHECK: cf.assert
func.func @known(%n: i32 {prerun.const}) -> i32 {
  %zero = arith.constant 0 : i32
  %false = arith.constant false
  %bad = arith.divsi %zero, %zero : i32
  cf.assert %false, "unreachable"
  %y = arith.addi %n, %bad : i32
  return %y : i32
}
