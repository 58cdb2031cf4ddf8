// Malformed ops, device code and types that IREE would narrow keep their constants.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: prerun-opt --allow-unregistered-dialect --prerun='export=out.safetensors' %s \
// RUN:   | FileCheck %s --implicit-check-not=parameter.named

!t = tensor<256xf32>
!s = tensor<2xf32>
"util.global"() <{sym_name = "untyped", initial_value = dense<1.0> : !s}> : () -> ()
"util.global"() <{sym_name = "g", type = !s, initial_value = dense<1.0> : !s}> : () -> ()

// CHECK-LABEL: @malformed
// CHECK-COUNT-3: arith.negf
func.func @malformed() -> (!s, !t, !s) {
  %0 = "util.global.load"() <{global = @untyped}> : () -> !s
  %1 = "util.global.load"() <{global = @g}> : () -> !t
  %2 = "flow.tensor.constant"() : () -> !s
  "util.global.load"() <{global = @g}> : () -> ()
  "util.global.store"() : () -> ()
  %3 = arith.negf %0 : !s
  %4 = arith.negf %1 : !t
  %5 = arith.negf %2 : !s
  return %3, %4, %5 : !s, !t, !s
}

// CHECK-LABEL: @kept
// CHECK: "flow.dispatch.workgroups"
// CHECK-NEXT: arith.constant dense_resource{{.*}}xf32>
// CHECK: arith.constant dense_resource{{.*}}xf64>
func.func @kept() -> tensor<256xf64> {
  "flow.dispatch.workgroups"() ({
    %c = arith.constant sparse<[1], [1.0]> : !t
    %n = arith.negf %c : !t
    "flow.return"(%n) : (!t) -> ()
  }) : () -> ()
  %c = arith.constant sparse<[1], [1.0]> : tensor<256xf64>
  %n = arith.negf %c : tensor<256xf64>
  return %n : tensor<256xf64>
}
