// The StableHLO ops that have no lowering, and those that stay although they have one.
// RUN: test-canned_lowering %s %S/Inputs/stablehlo.mlir stablehlo prerun report=%t.json | FileCheck %s
// RUN: %python -c "import json, sys; \
// RUN:   [print(op['op'], op['reason']) for op in json.load(open('%t.json'))['ops'] if op['outcome'] == 'stayed']" \
// RUN:   | FileCheck %s --check-prefix=STAYS

!i = tensor<i32>
!v = tensor<4xi32>

// CHECK-LABEL: @control_flow(
// CHECK-NEXT: dense<16> : tensor<i32>
// CHECK-NEXT: dense<9> : tensor<i32>
// CHECK-NEXT: dense<1> : tensor<i32>
// CHECK-NEXT: return
func.func @control_flow() -> (!i, !i, !i) {
  %one = "stablehlo.constant"() {value = dense<1> : !i} : () -> !i
  %nine = "stablehlo.constant"() {value = dense<9> : !i} : () -> !i
  %doubled = "stablehlo.while"(%one) ({
  ^bb0(%a: !i):
    %c = "stablehlo.compare"(%a, %nine) : (!i, !i) -> tensor<i1>
    "stablehlo.return"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: !i):
    %n = "stablehlo.add"(%a, %a) : (!i, !i) -> !i
    "stablehlo.return"(%n) : (!i) -> ()
  }) : (!i) -> !i
  %less = "stablehlo.compare"(%doubled, %nine) : (!i, !i) -> tensor<i1>
  %if = "stablehlo.if"(%less) ({ "stablehlo.return"(%one) : (!i) -> () },
                               { "stablehlo.return"(%nine) : (!i) -> () }) : (tensor<i1>) -> !i
  %case = "stablehlo.case"(%nine) ({ "stablehlo.return"(%nine) : (!i) -> () },
                                   { "stablehlo.return"(%one) : (!i) -> () }) : (!i) -> !i
  return %doubled, %if, %case : !i, !i, !i
}

#points = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>

// CHECK-LABEL: @by_elements(
// CHECK: dense<[3, 5, 2, 2]>
// CHECK: dense<[0, 1, 2, 3]>
// CHECK: dense<[0, 3, 0, 3]>
// An element that is set twice has either value.
// STAYS-DAG: stablehlo.scatter unspecified
func.func @by_elements() -> (!v, !v, !v, !v) {
  %v = "stablehlo.constant"() {value = dense<[3, 1, 2, 0]> : !v} : () -> !v
  %at = "stablehlo.constant"() {value = dense<[1, 7, 1, -1]> : !v} : () -> !v
  %by = "stablehlo.constant"() {value = dense<[1, 1, 3, 3]> : !v} : () -> !v
  %set = "stablehlo.scatter"(%v, %at, %v) ({
  ^bb0(%a: !i, %b: !i):
    "stablehlo.return"(%b) : (!i) -> ()
  }) {scatter_dimension_numbers = #points} : (!v, !v, !v) -> !v
  %added = "stablehlo.scatter"(%v, %by, %v) ({
  ^bb0(%a: !i, %b: !i):
    %c = "stablehlo.add"(%a, %b) : (!i, !i) -> !i
    "stablehlo.return"(%c) : (!i) -> ()
  }) {scatter_dimension_numbers = #points} : (!v, !v, !v) -> !v
  %sorted = "stablehlo.sort"(%v) ({
  ^bb0(%a: !i, %b: !i):
    %c = "stablehlo.compare"(%a, %b) : (!i, !i) -> tensor<i1>
    "stablehlo.return"(%c) : (tensor<i1>) -> ()
  }) : (!v) -> !v
  %zero = "stablehlo.constant"() {value = dense<0> : !i} : () -> !i
  %source = "stablehlo.constant"() {value = dense<[1, 2, 3]> : tensor<3xi32>} : () -> tensor<3xi32>
  %least = "stablehlo.select_and_scatter"(%v, %source, %zero) ({
  ^bb0(%a: !i, %b: !i):
    %c = "stablehlo.compare"(%a, %b) : (!i, !i) -> tensor<i1>
    "stablehlo.return"(%c) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: !i, %b: !i):
    %c = "stablehlo.add"(%a, %b) : (!i, !i) -> !i
    "stablehlo.return"(%c) : (!i) -> ()
  }) {window_dimensions = array<i64: 2>} : (!v, tensor<3xi32>, !i) -> !v
  return %set, %added, %sorted, %least : !v, !v, !v, !v
}

// It would take more than max-work if its body were interpreted.
// CHECK-LABEL: @long_sum(
// CHECK-NEXT: dense<0x4A800000> : tensor<f32>
func.func @long_sum() -> tensor<f32> {
  %ones = "stablehlo.constant"() {value = dense<1.0> : tensor<4194304xf32>} : () -> tensor<4194304xf32>
  %zero = "stablehlo.constant"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %sum = "stablehlo.reduce"(%ones, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = "stablehlo.add"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%c) : (tensor<f32>) -> ()
  }) {dimensions = array<i64: 0>} : (tensor<4194304xf32>, tensor<f32>) -> tensor<f32>
  return %sum : tensor<f32>
}

// STAYS-DAG: stablehlo.divide division
// STAYS-DAG: stablehlo.add faulty-conversion
// STAYS-DAG: stablehlo.uniform_quantize unsupported-type
// STAYS-DAG: stablehlo.reduce unspecified
func.func @left_open() -> (!i, tensor<i1>, tensor<2x!quant.uniform<i8:f32, 0.5>>, tensor<f32>) {
  %zero = "stablehlo.constant"() {value = dense<0> : !i} : () -> !i
  %quotient = "stablehlo.divide"(%zero, %zero) : (!i, !i) -> !i
  %true = "stablehlo.constant"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
  %or = "stablehlo.add"(%true, %true) : (tensor<i1>, tensor<i1>) -> tensor<i1>
  %w = "stablehlo.constant"() {value = dense<1.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %q = "stablehlo.uniform_quantize"(%w) : (tensor<2xf32>) -> tensor<2x!quant.uniform<i8:f32, 0.5>>
  %one = "stablehlo.constant"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %sum = "stablehlo.reduce"(%w, %one) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = "stablehlo.add"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%c) : (tensor<f32>) -> ()
  }) {dimensions = array<i64: 0>} : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
  return %quotient, %or, %q, %sum : !i, tensor<i1>, tensor<2x!quant.uniform<i8:f32, 0.5>>, tensor<f32>
}

// Nothing verifies an unregistered op, and none of these may crash.
// CHECK-LABEL: @malformed(
// CHECK-COUNT-8: "stablehlo.{{while|if|case|sort|scatter|select_and_scatter|composite}}"
func.func @malformed() -> (!v, !v, !v, !v, !v, !v, !v, !v) {
  %v = "stablehlo.constant"() {value = dense<[3, 1, 2, 0]> : !v} : () -> !v
  %one = "stablehlo.constant"() {value = dense<1> : !i} : () -> !i
  %0 = "stablehlo.while"(%v) : (!v) -> !v
  %1 = "stablehlo.if"(%v) ({}) : (!v) -> !v
  %2 = "stablehlo.case"(%one) ({ "stablehlo.return"() : () -> () }) : (!i) -> !v
  %3 = "stablehlo.sort"(%v) {dimension = 5} : (!v) -> !v
  %4 = "stablehlo.scatter"(%v, %v, %v) : (!v, !v, !v) -> !v
  %5 = "stablehlo.scatter"(%v, %v, %one) ({
  ^bb0(%a: !i, %b: !i):
    "stablehlo.return"(%b) : (!i) -> ()
  }) {scatter_dimension_numbers = #points} : (!v, !v, !i) -> !v
  %6 = "stablehlo.select_and_scatter"(%v, %v, %one) {padding = 1} : (!v, !v, !i) -> !v
  %7 = "stablehlo.composite"(%v) {decomposition = @control_flow} : (!v) -> !v
  return %0, %1, %2, %3, %4, %5, %6, %7 : !v, !v, !v, !v, !v, !v, !v, !v
}
