// Work on parameters without values moves to an initializer, unless an initializer needs it first.
// RUN: prerun-opt --allow-unregistered-dialect --prerun=hoist=true %s \
// RUN:   | FileCheck %s --implicit-check-not=ml_program --implicit-check-not=bufferization

!t = tensor<256xf32>
"util.global"() <{sym_name = "w", type = !t, initial_value = #flow.parameter.named<"w"> : !t}> : () -> ()
"util.initializer"() <{function_type = () -> ()}> ({
  %0 = "util.call"() <{callee = @early}> : () -> !t
  "util.return"() : () -> ()
}) : () -> ()

// CHECK:      sym_name = "early"
// CHECK-NEXT: "util.global.load"() <{global = @w}>
// CHECK-NEXT: math.sin
"util.func"() <{sym_name = "early", function_type = () -> !t}> ({
  %w = "util.global.load"() <{global = @w}> : () -> !t
  %0 = math.sin %w : !t
  "util.return"(%0) : (!t) -> ()
}) : () -> ()

// CHECK:      "util.global"() {sym_name = "main_pre_run.value"
// CHECK-NEXT: "util.initializer"
// CHECK-NEXT: "flow.tensor.constant"
// CHECK-NEXT: math.exp
// CHECK-NEXT: "util.global.store"
// CHECK:      sym_name = "main"
// CHECK-NEXT: %[[V:.*]] = "util.global.load"() {global = @main_pre_run.value}
// CHECK-NEXT: "util.return"(%[[V]])
"util.func"() <{sym_name = "main", function_type = () -> !t}> ({
  %w = "flow.tensor.constant"() <{value = #flow.parameter.named<"v"> : !t}> : () -> !t
  %0 = math.exp %w : !t
  "util.return"(%0) : (!t) -> ()
}) : () -> ()
