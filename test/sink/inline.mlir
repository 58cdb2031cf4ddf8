// The caller's @NAME_pre_run does a callee's work on a weight that comes at run time.
// RUN: prerun-opt --prerun %s -o %t
// RUN: FileCheck %s --input-file=%t --implicit-check-not='@layer_pre_run' \
// RUN:   --implicit-check-not='@opaque_pre_run'
// RUN: %python -m support.compare %s %t
// RUN: prerun-opt --prerun %t | diff - %t

!m = tensor<2x2xi32>
!s = tensor<3x2x2xi32>

func.func private @layer(%x: !m, %w: !m) -> !m {
  %t = linalg.transpose ins(%w : !m) outs(%x : !m) permutation = [1, 0]
  %y = arith.muli %x, %t : !m
  return %y : !m
}

func.func private @block(%x: !m, %w: !m) -> !m {
  %h = call @layer(%x, %w) : (!m, !m) -> !m
  %y = call @layer(%h, %w) : (!m, !m) -> !m
  return %y : !m
}

// CHECK-LABEL: func @nested_pre_run(
// CHECK: linalg.transpose
// CHECK-LABEL: func @nested(
// CHECK-NOT: linalg.transpose
// CHECK: return
func.func @nested(%x: !m, %w: !m {prerun.const}) -> !m {
  %y = call @block(%x, %w) : (!m, !m) -> !m
  return %y : !m
}

// The trips of a parallel loop must not race to do a callee's first-call work.
// CHECK-LABEL: func private @opaque(
// CHECK-NEXT: arith.xori
func.func private @opaque(%x: !m, %w: !m) -> !m attributes {no_inline} {
  %t = arith.xori %w, %w : !m
  %y = arith.addi %x, %t : !m
  return %y : !m
}

// CHECK-LABEL: func @parallel_pre_run(
// CHECK: linalg.transpose
// CHECK-LABEL: func @parallel(
// CHECK-NOT: linalg.transpose
// CHECK: call @opaque(
func.func @parallel(%x: !s, %w: !m {prerun.const}) -> !s {
  %r = scf.forall (%i) in (3) shared_outs(%out = %x) -> !s {
    %part = tensor.extract_slice %x[%i, 0, 0] [1, 2, 2] [1, 1, 1] : !s to !m
    %h = func.call @layer(%part, %w) : (!m, !m) -> !m
    %y = func.call @opaque(%h, %w) : (!m, !m) -> !m
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %y into %out[%i, 0, 0] [1, 2, 2] [1, 1, 1] : !m into !s
    }
  }
  return %r : !s
}

func.func private @square(%w: !m) -> !m {
  %y = arith.muli %w, %w : !m
  return %y : !m
}

func.func private @divide(%w: !m) -> !m {
  %y = arith.divui %w, %w : !m
  return %y : !m
}

// A call is run ahead for every layer only if its callee cannot trap.
// CHECK-LABEL: func @picked_pre_run(
// CHECK-NOT: {{arith.divui|@divide}}
// CHECK: tensor.concat
// CHECK-NOT: {{arith.divui|@divide}}
// CHECK-LABEL: func @picked(
// CHECK-NOT: {{arith.muli|@square}}
// CHECK: {{arith.divui|@divide}}
func.func @picked(%x: !m, %stack: !s {prerun.const}) -> !m {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %x) -> !m {
    %first = tensor.extract %h[%c0, %c0] : !m
    %rare = arith.constant 123456789 : i32
    %holds = arith.cmpi eq, %first, %rare : i32
    %y = scf.if %holds -> !m {
      %w = tensor.extract_slice %stack[%i, 0, 0] [1, 2, 2] [1, 1, 1] : !s to !m
      %s = func.call @square(%w) : (!m) -> !m
      %q = func.call @divide(%s) : (!m) -> !m
      %sum = arith.addi %h, %q : !m
      scf.yield %sum : !m
    } else {
      scf.yield %h : !m
    }
    scf.yield %y : !m
  }
  return %r : !m
}
