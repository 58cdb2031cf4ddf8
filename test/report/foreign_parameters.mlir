// A weight in a form that only another tool reads is reported, and is an error in an export.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: prerun-opt --allow-unregistered-dialect --prerun=report=- %s -o out.mlir 2>&1 | FileCheck %s
// CHECK:     prerun: 0 folded, 5 stayed
// CHECK-DAG: stayed their.transpose 1 8 B its inputs are constant
// CHECK-DAG: stayed ml_program.global_load_const 1 8 B [[FOREIGN:a weight is another tool's parameter]]
// CHECK-DAG: stayed their.constant 1 8 B [[FOREIGN]]
// CHECK-DAG: stayed math.exp 1 8 B [[FOREIGN]]
// CHECK-DAG: stayed arith.negf 1 8 B [[FOREIGN]]
// RUN: prerun-opt --allow-unregistered-dialect %s | cmp out.mlir -

// RUN: not prerun-opt --allow-unregistered-dialect --prerun=export=out.safetensors %s 2>&1 \
// RUN:   | FileCheck %s --check-prefix=EXPORT
// RUN: not test -e out.safetensors
// EXPORT: error: #their.weight<7>{{.*}} is another tool's parameter, so the export would lack it

// RUN: %python -c "from support import safetensors, tensors; \
// RUN:   safetensors.write('ours.safetensors', {'w': tensors.Tensor.of('f32', [1, 2])})"
// RUN: not prerun-opt --allow-unregistered-dialect --prerun=parameters=ours.safetensors %s 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNUSED
// UNUSED: error: none of the tensors of ours.safetensors is used: the model's weights are another tool's parameters

!t = tensor<2xf32>
ml_program.global private @weight(#their.weight<7> : !t) : !t
func.func @main() -> (!t, !t) {
  %weight = ml_program.global_load_const @weight : !t
  %0 = arith.negf %weight : !t
  %bias = "their.constant"() <{value = #their.parameter<"bias"> : !t}> : () -> !t
  %1 = math.exp %bias : !t
  %2 = "their.transpose"(%1) : (!t) -> !t
  return %0, %2 : !t, !t
}
