// Weights are followed through StableHLO's loops and branches, which nothing has verified.
// RUN: test-canned_lowering %s %S/../lowering/Inputs/stablehlo.mlir stablehlo,chlo prerun \
// RUN:   | FileCheck %s --implicit-check-not=chlo.square\" --implicit-check-not=stablehlo.case\"

!v = tensor<2xf32>

// CHECK-LABEL: func @model(
// CHECK: "stablehlo.while"(%arg0)
// CHECK: dense<[1.000000e+00, 4.000000e+00]>
func.func @model(%x: !v, %again: tensor<i1>) -> !v {
  %w = "stablehlo.constant"() <{value = dense<[1.0, 2.0]> : !v}> : () -> !v
  %past = "stablehlo.constant"() <{value = dense<7> : tensor<i32>}> : () -> tensor<i32>
  %r:2 = "stablehlo.while"(%w, %x) ({
  ^bb0(%kept: !v, %y: !v):
    "stablehlo.return"(%again) : (tensor<i1>) -> ()
  }, {
  ^bb0(%kept: !v, %y: !v):
    %z = "stablehlo.case"(%past) ({
      "stablehlo.return"(%w) : (!v) -> ()
    }, {
      %s = "chlo.square"(%kept) : (!v) -> !v
      %h = "stablehlo.multiply"(%s, %y) : (!v, !v) -> !v
      "stablehlo.return"(%h) : (!v) -> ()
    }) : (tensor<i32>) -> !v
    "stablehlo.return"(%kept, %z) : (!v, !v) -> ()
  }) : (!v, !v) -> (!v, !v)
  return %r#1 : !v
}

// CHECK-LABEL: func @malformed(
// CHECK: "stablehlo.while"(%0)
// CHECK: "stablehlo.if"(%1)
func.func @malformed(%x: !v) -> (!v, !v) {
  %w = "stablehlo.constant"() <{value = dense<[1.0, 2.0]> : !v}> : () -> !v
  %no = "stablehlo.constant"() <{value = dense<false> : tensor<i1>}> : () -> tensor<i1>
  %a:2 = "stablehlo.while"(%w) ({
    "stablehlo.return"(%x) : (!v) -> ()
  }) : (!v) -> (!v, !v)
  %b = "stablehlo.if"(%no) ({
    "stablehlo.return"(%w, %x) : (!v, !v) -> ()
  }) : (tensor<i1>) -> !v
  return %a#1, %b : !v, !v
}
