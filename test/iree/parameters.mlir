// IREE's parameters are bound by their keys, and leave in the scope and the spelling they came in.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -c "from support import safetensors, tensors; \
// RUN:   safetensors.write('in.safetensors', {name: tensors.Tensor.of('f32', range(i, i + 256)) \
// RUN:     for i, name in enumerate(['fc.weight', 'plain', 'gain', 'state', 'direct', 'hidden'])})"
// DEFINE: %{opt} = prerun-opt --allow-unregistered-dialect
// RUN: %{opt} --prerun='parameters=in.safetensors export=out.safetensors' %s -o out.mlir
// RUN: FileCheck %s --implicit-check-not=ml_program --implicit-check-not=bufferization \
// RUN:   --implicit-check-not=dense_resource --implicit-check-not=fc.weight\" < out.mlir
// RUN: %python -c "from support import safetensors; t = safetensors.read('out.safetensors'); \
// RUN:   print(*[f'{name}={t[name].bits.view(\"f\")[1]}' for name in sorted(t)])" | FileCheck %s --check-prefix=FILE
// FILE: direct=5.0 fc.weight.negf=-1.0 gain.negf=-3.0 hidden=6.0 plain=2.0 state=4.0{{$}}

// CHECK: prerun.fingerprint
// CHECK-DAG: #stream.parameter.named<"model"::"fc.weight.negf"> : tensor<256xf32>
// CHECK-DAG: #flow.parameter.named<"gain.negf"> : tensor<256xf32>
// CHECK-DAG: #flow.parameter.named<"other"::"direct">
// CHECK-DAG: #flow.parameter.named<"other"::"plain", {note = 1}> : tensor<256xf32>, sym_name = "b"
// CHECK-DAG: #stream.parameter.named<"model"::"state"> : tensor<256xf32>, is_mutable
// CHECK: "util.func"
// CHECK: dense<[-1.000000e+00, -2.000000e+00]>
// CHECK: "util.optimization_barrier"
// Those of the barrier, the mutable global, and the two that the initializer sets.
// CHECK-COUNT-4: arith.negf
// CHECK-NOT: arith.negf

// RUN: %{opt} --prerun='parameters=in.safetensors export=over.safetensors overlay=true' %s -o /dev/null
// RUN: %python -c "from support import safetensors; \
// RUN:   assert sorted(safetensors.read('over.safetensors')) == ['fc.weight.negf', 'gain.negf']"

// The export is read back, and a file of another module is not.
// RUN: %{opt} --prerun='parameters=out.safetensors export=again.safetensors' out.mlir | diff - out.mlir
// RUN: %{opt} --prerun='parameters=in.safetensors export=other.safetensors max-work=0' %s -o /dev/null
// RUN: not %{opt} --prerun=parameters=other.safetensors out.mlir 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: is not this module's export

// RUN: %{opt} --prerun=parameters=in.safetensors %s \
// RUN:   | FileCheck %s --check-prefix=INLINE --implicit-check-not=parameter.named
// INLINE: arith.constant dense_resource<fc.weight.negf>

// RUN: not %{opt} --prerun=export=no.safetensors %s 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: error: parameter 'fc.weight' has no value, so the export would lack it

!t = tensor<256xf32>
!s = tensor<2xf32>
"util.global"() <{sym_name = "a", sym_visibility = "private", type = !t,
                  initial_value = #stream.parameter.named<"model"::"fc.weight"> : !t}> : () -> ()
"util.global"() <{sym_name = "b", sym_visibility = "private", type = !t,
                  initial_value = #flow.parameter.named<"other"::"plain", {note = 1}> : !t}> : () -> ()
"util.global"() <{sym_name = "state", sym_visibility = "private", type = !t, is_mutable,
                  initial_value = #stream.parameter.named<"model"::"state"> : !t}> : () -> ()
"util.global"() <{sym_name = "plain", sym_visibility = "private", type = !t,
                  initial_value = #stream.parameter.named<"model"::"hidden"> : !t}> : () -> ()
"util.global"() <{sym_name = "inline", sym_visibility = "private", type = !s, initial_value = dense<[1.0, 2.0]> : !s}> : () -> ()
"util.global"() <{sym_name = "late", sym_visibility = "private", type = !s}> : () -> ()
"util.global"() <{sym_name = "reset", sym_visibility = "private", type = !s, initial_value = dense<0.0> : !s}> : () -> ()
"util.initializer"() <{function_type = () -> ()}> ({
  %one = arith.constant dense<1.0> : !s
  "util.global.store"(%one) <{global = @late}> : (!s) -> ()
  "util.global.store"(%one) <{global = @reset}> : (!s) -> ()
  "util.return"() : () -> ()
}) : () -> ()

"util.func"() <{sym_name = "main", function_type = () -> (!t, !t, !t, !t, !s, !t, !t, !s, !s)}> ({
  %a = "util.global.load"() <{global = @a, is_immutable}> : () -> !t
  %b = "util.global.load"() <{global = @b}> : () -> !t
  %gain = "flow.tensor.constant"() <{value = #flow.parameter.named<"gain"> : !t}> : () -> !t
  %direct = "flow.tensor.constant"() <{value = #flow.parameter.named<"other"::"direct"> : !t}> : () -> !t
  %inline = "util.global.load"() <{global = @inline}> : () -> !s
  %0 = arith.negf %a : !t
  %1 = arith.negf %gain : !t
  %2 = arith.negf %inline : !s
  %hidden = "util.global.load"() <{global = @plain}> : () -> !t
  %kept = "util.optimization_barrier"(%hidden) : (!t) -> !t
  %state = "util.global.load"() <{global = @state}> : () -> !t
  %late = "util.global.load"() <{global = @late, is_immutable}> : () -> !s
  %reset = "util.global.load"() <{global = @reset}> : () -> !s
  %3 = arith.negf %kept : !t
  %4 = arith.negf %state : !t
  %5 = arith.negf %late : !s
  %6 = arith.negf %reset : !s
  "util.return"(%0, %b, %1, %direct, %2, %3, %4, %5, %6) : (!t, !t, !t, !t, !s, !t, !t, !s, !s) -> ()
}) : () -> ()
