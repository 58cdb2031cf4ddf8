// A branch with a constant condition gives way to its arm. The other arm's weights, all 9, go.
// RUN: prerun-opt --prerun %s -o %t
// RUN: FileCheck %s --input-file=%t --implicit-check-not="dense<9>" --implicit-check-not=scf. --implicit-check-not=cf.\
// RUN:   --implicit-check-not=cond_if --implicit-check-not=select
// RUN: %python -m support.compare %s %t
// RUN: prerun-opt --prerun %t | diff - %t

!m = tensor<2xi32>

// The condition is constant only once it is folded, and the arm's weight is then folded further.
// CHECK-LABEL: func @computed(
// CHECK-NEXT: dense<[1, 4]>
func.func @computed(%x: !m) -> !m {
  %w = arith.constant dense<[1, 2]> : !m
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %first = tensor.extract %w[%c0] : !m
  %flag = arith.cmpi eq, %first, %one : i32
  %r = scf.if %flag -> !m {
    scf.yield %w : !m
  } else {
    %other = arith.constant dense<9> : !m
    %h = arith.divsi %other, %x : !m
    scf.yield %h : !m
  }
  %s = arith.muli %r, %r : !m
  %y = arith.addi %x, %s : !m
  return %y : !m
}

// CHECK-LABEL: func @switch(
func.func @switch(%x: !m) -> !m {
  %which = arith.constant 5 : index
  %r = scf.index_switch %which -> !m
  case 2 {
    %other = arith.constant dense<9> : !m
    scf.yield %other : !m
  }
  case 5 {
    %y = arith.addi %x, %x : !m
    scf.yield %y : !m
  }
  default {
    scf.yield %x : !m
  }
  return %r : !m
}

// CHECK-LABEL: func @blocks(
// CHECK-NEXT: dense<[1, 4]>
func.func @blocks(%x: !m) -> !m {
  %w = arith.constant dense<[1, 2]> : !m
  %other = arith.constant dense<9> : !m
  %no = arith.constant false
  %three = arith.constant 3 : i32
  cf.cond_br %no, ^dead(%other : !m), ^next
^dead(%a: !m):
  %h = arith.addi %a, %x : !m
  cf.br ^end(%h : !m)
^next:
  cf.switch %three : i32, [default: ^dead(%x : !m), 3: ^end(%w : !m)]
^end(%b: !m):
  %s = arith.muli %b, %b : !m
  %y = arith.addi %x, %s : !m
  return %y : !m
}

// CHECK-LABEL: func @tosa(
// CHECK-NEXT: dense<[2, 4]>
func.func @tosa(%x: !m) -> !m {
  %w = "tosa.const"() {values = dense<[1, 2]> : !m} : () -> !m
  %no = "tosa.const"() {values = dense<false> : tensor<i1>} : () -> tensor<i1>
  %r = "tosa.cond_if"(%no, %x, %w) ({
  ^bb0(%a: !m, %b: !m):
    %other = "tosa.const"() {values = dense<9> : !m} : () -> !m
    tosa.yield %other : !m
  }, {
  ^bb0(%a: !m, %b: !m):
    %s = tosa.add %b, %b : (!m, !m) -> !m
    %y = tosa.sub %a, %s : (!m, !m) -> !m
    tosa.yield %y : !m
  }) : (tensor<i1>, !m, !m) -> !m
  return %r : !m
}

// The flag is passed in, and differs between the calls.
// CHECK-LABEL: func private @either_0(
// CHECK-NEXT: dense<[1, 4]>
// CHECK-LABEL: func private @either(
// CHECK-NEXT: arith.muli %arg0, %arg0
func.func private @either(%x: !m, %flag: i1) -> !m {
  %w = arith.constant dense<[1, 2]> : !m
  %r = arith.select %flag, %w, %x : !m
  %s = arith.muli %r, %r : !m
  %y = arith.addi %x, %s : !m
  return %y : !m
}

func.func @flags(%x: !m) -> !m {
  %yes = arith.constant true
  %no = arith.constant false
  %h = call @either(%x, %yes) : (!m, i1) -> !m
  %y = call @either(%h, %no) : (!m, i1) -> !m
  return %y : !m
}
