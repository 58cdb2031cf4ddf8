// Branches that form no loop leave a check free of the work budget.
// UNSUPPORTED: sanitizer
// RUN: prerun-opt --prerun=check %s -o /dev/null 2>&1 | FileCheck %s

// CHECK: check: @main result 0 is the same bit for bit
func.func @main(%x: f32) -> f32 {
  cf.br ^next
^next:
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // Inside a loop without a known count, these would be too many.
  %trips = arith.constant 2200000 : index
  %r = scf.for %i = %c0 to %trips step %c1 iter_args(%a = %x) -> f32 {
    %b = arith.negf %a : f32
    scf.yield %b : f32
  }
  return %r : f32
}
