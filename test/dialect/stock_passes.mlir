// Stock passes treat the ops as they do their own.
// RUN: %plugin-opt %s --canonicalize | FileCheck %s --check-prefix=FOLD
// RUN: %plugin-opt %s --cse | FileCheck %s --check-prefix=CSE
// RUN: %plugin-opt %s --inline | FileCheck %s --check-prefix=INLINE
// RUN: %plugin-opt %s --sccp | FileCheck %s --check-prefix=SCCP
// RUN: %plugin-opt %s --loop-invariant-code-motion | FileCheck %s --check-prefix=LICM

// FOLD-LABEL: func.func @static_tensor
// FOLD-DAG:     %[[SHAPE:.*]] = ts.build_shape [4, 2, 3]
// FOLD-DAG:     %[[COUNT:.*]] = arith.constant 24 : i64
// FOLD-NOT:     ts.
// FOLD:         ts.print_shape %[[SHAPE]]
// FOLD-NEXT:    return %[[COUNT]], %arg0
func.func @static_tensor(%t: tensor<2x3xf32>) -> (i64, tensor<2x3xf32>) {
  %s = ts.shape_of %t : tensor<2x3xf32>
  %k = ts.build_shape [4, 1, 1]
  %b = ts.broadcast %s, %k
  %n = ts.get_num_elements %b
  %e = ts.ensure_shape %t, [-1, 3] : tensor<2x3xf32>
  ts.print_shape %b
  return %n, %e : i64, tensor<2x3xf32>
}

// What would fail stays, and so does an assertion that nobody uses.
// FOLD-LABEL: func.func @failures
// FOLD:         ts.get_num_elements
// FOLD-NEXT:    ts.merge
// FOLD-NEXT:    ts.ensure_shape %arg0, [2]
// FOLD-NEXT:    ts.ensure_shape %arg1, [2]
// FOLD-NEXT:    return
func.func @failures(%t: tensor<?xf32>, %u: tensor<3xf32>) -> (i64, !ts.partial_shape) {
  %huge = ts.build_shape [4294967296, 2147483648]
  %a = ts.build_partial_shape [2]
  %b = ts.build_partial_shape [3]
  %n = ts.get_num_elements %huge
  %m = ts.merge %a, %b
  %0 = ts.ensure_shape %t, [2] : tensor<?xf32>
  %1 = ts.ensure_shape %u, [2] : tensor<3xf32>
  %unused = ts.shape_of %t : tensor<?xf32>
  return %n, %m : i64, !ts.partial_shape
}

// CSE-LABEL: func.func @repeats
// CSE-NEXT:    %[[A:.*]] = ts.get_dimension %arg0, 0
// CSE-NEXT:    %[[B:.*]] = ts.get_dimension %arg0, 1
// CSE-NEXT:    ts.print_shape
// CSE-NEXT:    ts.print_shape
// CSE-NEXT:    return %[[A]], %[[A]], %[[B]]
func.func @repeats(%s: !ts.shape) -> (i64, i64, i64) {
  %a = ts.get_dimension %s, 0
  %again = ts.get_dimension %s, 0
  %b = ts.get_dimension %s, 1
  ts.print_shape %s
  ts.print_shape %s
  return %a, %again, %b : i64, i64, i64
}

func.func private @count(%p: !ts.partial_shape) -> i64 {
  %s = ts.to_shape %p
  ts.print_shape %s
  %n = ts.get_num_elements %s
  return %n : i64
}

// INLINE-LABEL: func.func @caller
// INLINE-DAG:     %[[COUNT:.*]] = arith.constant 6 : i64
// INLINE-DAG:     %[[SHAPE:.*]] = ts.build_shape [2, 3]
// INLINE:         ts.print_shape %[[SHAPE]]
// INLINE-NEXT:    return %[[COUNT]]
// SCCP-LABEL:   func.func @caller
// SCCP:           %[[COUNT:.*]] = arith.constant 6 : i64
// SCCP:           return %[[COUNT]]
func.func @caller(%c: i1) -> i64 {
  %p = scf.if %c -> !ts.partial_shape {
    %0 = ts.build_partial_shape [2, 3]
    scf.yield %0 : !ts.partial_shape
  } else {
    %0 = ts.build_partial_shape [2, -1]
    %1 = ts.build_partial_shape [-1, 3]
    %2 = ts.merge %0, %1
    scf.yield %2 : !ts.partial_shape
  }
  %n = call @count(%p) : (!ts.partial_shape) -> i64
  return %n : i64
}

// An op that may fail is not run ahead of a loop that may not run at all.
// LICM-LABEL: func.func @loop
// LICM:         ts.get_rank
// LICM-NEXT:    scf.for
// LICM-NEXT:      ts.get_dimension
func.func @loop(%s: !ts.shape, %from: i64, %to: i64, %step: i64) -> i64 {
  %r = scf.for %i = %from to %to step %step iter_args(%sum = %from) -> i64 : i64 {
    %rank = ts.get_rank %s
    %extent = ts.get_dimension %s, 3
    %0 = arith.muli %sum, %rank : i64
    %1 = arith.addi %0, %extent : i64
    scf.yield %1 : i64
  }
  return %r : i64
}
