// A weight in another tool's parameter file is reported, and is an error where a file would miss it.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: prerun-opt --allow-unregistered-dialect --prerun=report=- %s -o out.mlir 2>&1 | FileCheck %s
// CHECK:     prerun: 0 folded, 7 stayed
// CHECK-DAG: stayed their.transpose 1 8 B its inputs are constant
// CHECK-DAG: stayed ml_program.global_load_const 2 16 B [[FOREIGN:a weight is another tool's parameter]]
// CHECK-DAG: stayed util.global.load 1 8 B [[FOREIGN]]
// CHECK-DAG: stayed flow.tensor.constant 1 8 B [[FOREIGN]]
// CHECK-DAG: stayed math.exp 1 8 B [[FOREIGN]]
// CHECK-DAG: stayed arith.negf 1 8 B [[FOREIGN]]
// RUN: prerun-opt --allow-unregistered-dialect %s | cmp out.mlir -

// RUN: not prerun-opt --allow-unregistered-dialect --prerun=export=out.safetensors %s 2>&1 \
// RUN:   | FileCheck %s --check-prefix=EXPORT
// RUN: not test -e out.safetensors
// EXPORT: error: #flow.parameter.named<"model"::"fc.weight">{{.*}} is another tool's parameter, so the export would lack it

// RUN: %python -c "from support import safetensors, tensors; w = tensors.Tensor.of('f32', [1, 2]); \
// RUN:   safetensors.write('ours.safetensors', {'w': w}); \
// RUN:   safetensors.write('both.safetensors', {'w': w, 'fc.bias': w})"
// RUN: not prerun-opt --allow-unregistered-dialect --prerun=parameters=both.safetensors %s 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNUSED
// UNUSED: error: none of the tensors of both.safetensors is used: the model's weights are another tool's parameters

// With a parameter of ours as well, it matters whether the file has one of theirs.
// RUN: echo w > names
// RUN: not prerun-opt --allow-unregistered-dialect --prerun='parameters=both.safetensors param-names=names' %s 2>&1 \
// RUN:   | FileCheck %s --check-prefix=MISSED
// MISSED: error: #stream.parameter.named<"model"::"fc.bias">{{.*}} is another tool's parameter, which Prerun cannot bind
// RUN: prerun-opt --allow-unregistered-dialect --prerun='parameters=ours.safetensors param-names=names' %s \
// RUN:   | FileCheck %s --check-prefix=BOUND
// BOUND: @main() ->

!t = tensor<2xf32>
ml_program.global private @weight(#flow.parameter.named<"model"::"fc.weight"> : !t) : !t
ml_program.global private @other(#their.weight<7> : !t) : !t
func.func @main(%w: !t) -> (!t, !t) {
  %weight = ml_program.global_load_const @weight : !t
  %other = ml_program.global_load_const @other : !t
  %0 = arith.negf %weight : !t
  %1 = "flow.tensor.constant"() <{value = #flow.parameter.named<"gain"> : !t}> : () -> !t
  return %0, %1 : !t, !t
}

"util.global"() <{sym_name = "bias", sym_visibility = "private", type = !t,
                  initial_value = #stream.parameter.named<"model"::"fc.bias"> : !t}> : () -> ()
"util.func"() <{sym_name = "forward", function_type = () -> !t}> ({
  %bias = "util.global.load"() <{global = @bias}> : () -> !t
  %0 = math.exp %bias : !t
  %1 = "their.transpose"(%0) : (!t) -> !t
  "util.return"(%1) : (!t) -> ()
}) : () -> ()
