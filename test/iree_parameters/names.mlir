// A key that two scopes have is qualified, and a tied table is found under the embedding's name.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -c "from support import safetensors, tensors; of = tensors.Tensor.of; \
// RUN:   safetensors.write('in.safetensors', {'w': of('f32', [1, 2]), 'second.w': of('f16', [3, 4]), \
// RUN:     'wte.weight': of('f32', [5, 6, 7])})"
// DEFINE: %{opt} = prerun-opt --allow-unregistered-dialect
// RUN: not %{opt} --prerun=parameters=in.safetensors %s 2>&1 | FileCheck %s --check-prefix=DOUBT
// DOUBT: 'a::w'
// RUN: %{opt} --prerun='parameters=in.safetensors rename=a::*:*,b::*:second.*' %s | FileCheck %s
// CHECK-DAG: dense<-2.000000e+00>
// CHECK-DAG: dense<[2.500000e+01, 3.600000e+01, 4.900000e+01]>
// A head that is no embedding may be a weight of its own, however many ops read it.
// RUN: sed 's/tensor.extract %%h.*/arith.constant 1.0 : f32/' %s \
// RUN:   | not %{opt} --prerun='parameters=in.safetensors rename=a::*:*,b::*:second.*' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=HEAD
// Nor is it a tensor that only has its shape.
// RUN: sed 's/wte.weight/wpe.weight/' in.safetensors > other.safetensors
// RUN: not %{opt} --prerun='parameters=other.safetensors rename=a::*:*,b::*:second.*' %s 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=HEAD,RULE
// HEAD: parameter 'lm_head.weight' is not in
// RULE: give rename={{.*}}lm_head.weight:wpe.weight

!s = tensor<2xf32>
!h = tensor<3xf32>
ml_program.global private @a(#flow.parameter.named<"a"::"w"> : !s) : !s
"util.global"() <{sym_name = "b", type = !s, initial_value = #flow.parameter.named<"b"::"w"> : !s}> : () -> ()
"util.global"() <{sym_name = "h", type = !h, initial_value = #flow.parameter.named<"lm_head.weight"> : !h}> : () -> ()
func.func @main(%token: index) -> (!s, !h, f32) {
  %a = ml_program.global_load_const @a : !s
  %b = "util.global.load"() <{global = @b}> : () -> !s
  %h = "util.global.load"() <{global = @h}> : () -> !h
  %0 = arith.subf %a, %b : !s
  %1 = arith.mulf %h, %h : !h
  %2 = tensor.extract %h[%token] : !h
  return %0, %1, %2 : !s, !h, f32
}
