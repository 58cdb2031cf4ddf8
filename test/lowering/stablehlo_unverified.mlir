// The report looks into an arm that the fold never ran, where an op may be malformed.
// RUN: prerun-opt --allow-unregistered-dialect --prerun=report=- %s -o /dev/null 2>&1 | FileCheck %s

// CHECK: 1 folded, 0 stayed
// CHECK: bit-exact: the answers do not change
func.func @main() -> tensor<2xf32> {
  %w = "stablehlo.constant"() {value = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %p = "stablehlo.constant"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
  %r = "stablehlo.if"(%p) ({ "stablehlo.return"(%w) : (tensor<2xf32>) -> () }, {
    %s = "stablehlo.scatter"(%w) ({}) : (tensor<2xf32>) -> tensor<2xf32>
    "stablehlo.return"(%s) : (tensor<2xf32>) -> () }) : (tensor<i1>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
