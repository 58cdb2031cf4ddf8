// A callback teaches Prerun a dialect that it has never heard of.
// RUN: test-canned_lowering %s %S/Inputs/toy.mlir toy prerun report=- > %t 2> %t.report
// RUN: FileCheck %s < %t
// RUN: FileCheck %s --check-prefix=REPORT < %t.report
// Hoisting, too, moves only what is pure once it is lowered.
// RUN: test-canned_lowering %s %S/Inputs/toy.mlir toy prerun-hoist | FileCheck %s --check-prefix=HOIST
// RUN: not test-canned_lowering %s %S/Inputs/toy.mlir toy ts-lower 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: pass 'ts-lower' takes no lowerings

!v = tensor<2xf32>

// The op that fails is found by halving.
// CHECK:      batch: toy.ones toy.twice toy.apply toy.noise toy.half_lowered toy.retyped toy.other (failed)
// CHECK-NEXT: batch: toy.ones toy.twice toy.apply{{$}}
// CHECK-NEXT: batch: toy.noise toy.half_lowered toy.retyped toy.other (failed)
// CHECK-NEXT: batch: toy.noise toy.half_lowered{{$}}
// CHECK-NEXT: batch: toy.retyped toy.other (failed)
// CHECK-NEXT: batch: toy.retyped{{$}}
// CHECK-NEXT: batch: toy.other (failed)
// CHECK-NEXT: module

// CHECK-LABEL: @main(
// CHECK-NEXT: %[[W:.*]] = arith.constant dense<3.000000e+00>
// CHECK-NEXT: "toy.noise"(%[[W]])
// CHECK-NEXT: "toy.noise"(%[[W]])
// CHECK-NEXT: "toy.half_lowered"(%[[W]])
// CHECK-NEXT: "toy.retyped"(%[[W]])
// CHECK-NEXT: "toy.other"(%[[W]])
// CHECK-NEXT: "toy.print"(%[[W]])
// REPORT-DAG: stayed toy.noise 3 {{.*}} has an effect
// REPORT-DAG: stayed toy.half_lowered 1 {{.*}} has no lowering
// REPORT-DAG: stayed toy.retyped 1 {{.*}} has no lowering
// REPORT-DAG: stayed toy.other 1 {{.*}} has no lowering
func.func @main() -> (!v, !v, !v, !v) {
  %one = "toy.ones"() : () -> !v
  %two = "toy.twice"(%one) : (!v) -> !v
  %four = "toy.twice"(%two) : (!v) -> !v
  %w = "toy.apply"(%four) ({
  ^bb0(%a: !v):
    %d = "toy.subtract"(%a, %one) : (!v, !v) -> !v
    "toy.yield"(%d) : (!v) -> ()
  }) : (!v) -> !v
  %unused = "toy.noise"(%w) : (!v) -> !v
  %n = "toy.noise"(%w) : (!v) -> !v
  %h = "toy.half_lowered"(%w) : (!v) -> !v
  %r = "toy.retyped"(%w) : (!v) -> !v
  %o = "toy.other"(%w) : (!v) -> !v
  "toy.print"(%w) : (!v) -> ()
  return %n, %h, %r, %o : !v, !v, !v, !v
}

// HOIST-LABEL: func @late_pre_run(
// HOIST-NEXT:  toy.twice
// HOIST-NOT:   toy.noise
// HOIST-LABEL: func @late(
// HOIST-NOT:   toy.twice
// HOIST:       toy.noise
func.func @late(%w: !v {prerun.const}) -> !v {
  %t = "toy.twice"(%w) : (!v) -> !v
  %n = "toy.noise"(%t) : (!v) -> !v
  return %n : !v
}
