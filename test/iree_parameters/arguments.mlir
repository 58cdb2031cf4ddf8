// The marked arguments of a util.func are bound, and leave its signature.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -c "from support import safetensors, tensors; \
// RUN:   safetensors.write('in.safetensors', {'w': tensors.Tensor.of('f32', range(256))})"
// RUN: prerun-opt --allow-unregistered-dialect --prerun='parameters=in.safetensors export=out.safetensors' %s \
// RUN:   | FileCheck %s
// CHECK:      "util.global"{{.*}}#flow.parameter.named<"model"::"w.
// CHECK-NEXT: "util.func"() <{arg_attrs = [{iree.abi.name = "x"}], function_type = (tensor<256xf32>) -> tensor<256xf32>,
// CHECK-NEXT: ^bb0(%[[X:.*]]: tensor<256xf32>):
// CHECK-NEXT: %[[W:.*]] = "util.global.load"
// CHECK-NEXT: arith.addf %[[W]], %[[X]]

!t = tensor<256xf32>
"util.func"() <{sym_name = "main", function_type = (!t, !t) -> !t, tied_operands = [-1 : index],
                arg_attrs = [{prerun.param = "w"}, {iree.abi.name = "x"}]}> ({
^bb0(%w: !t, %x: !t):
  %n = arith.negf %w : !t
  %y = arith.addf %n, %x : !t
  "util.return"(%y) : (!t) -> ()
}) : () -> ()
