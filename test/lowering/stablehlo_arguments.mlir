// A StableHLO model takes its export, or its prepared weights, as arguments.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %python -c "from support import safetensors, tensors; of = tensors.Tensor.of; \
// RUN:   safetensors.write('in.safetensors', {'big': of('f16', [[i, 0] for i in range(512)]), \
// RUN:     'w': of('f32', [1, 2]), 'table': of('f32', [[i, 1] for i in range(512)])})"
// DEFINE: %{run} = test-canned_lowering %s %S/Inputs/stablehlo.mlir stablehlo,chlo prerun
// DEFINE: %{check} = FileCheck %s --implicit-check-not=ml_program --implicit-check-not=arith. \
// DEFINE:   --implicit-check-not=bufferization --implicit-check-not=dense_resource

// RUN: %{run} parameters=in.safetensors rename=plain:table export=over.safetensors overlay=true \
// RUN:   | %{check} --check-prefix=OVERLAY
// RUN: %python -c "from support import safetensors; assert list(safetensors.read('over.safetensors')) == ['big.transpose']"
// OVERLAY: {prerun.param = "table"}

// RUN: %{run} parameters=in.safetensors rename=plain:table export=out.safetensors | grep -v batch: > out.mlir
// RUN: %{check} < out.mlir
// CHECK:      prerun.fingerprint
// CHECK-NEXT: @main(%arg0: tensor<512x2xf32>, %arg1: tensor<2x512xf32> {prerun.param = "big.transpose"}, %arg2: tensor<512x2xf32> {prerun.param = "plain"})
// CHECK:      call @layer(%arg1)
// The signature of a decomposition cannot change, so its result stays in it.
// CHECK:      @decomposition(%arg0: tensor<512x2xf32>) ->
// CHECK-NEXT: "stablehlo.constant"() {value = dense<"0x
// RUN: test-canned_lowering out.mlir %S/Inputs/stablehlo.mlir stablehlo,chlo prerun | grep -v batch: | diff - out.mlir
// RUN: test-canned_lowering out.mlir %S/Inputs/stablehlo.mlir stablehlo,chlo prerun parameters=out.safetensors \
// RUN:   | %{check} --check-prefix=BACK
// BACK: @main(%arg0: tensor<512x2xf32>) ->

// The work in the callee is found, and the broadcast stays.
// RUN: %{run} report=- 2> report | grep -v batch: > hoisted.mlir
// RUN: %{check} --check-prefix=HOIST < hoisted.mlir
// RUN: grep 'stayed *stablehlo.broadcast_in_dim.*a broadcast' report
// HOIST:      @main_pre_run({{.*}}"w"{{.*}}"big"{{.*}}"plain"}) -> (tensor<2xf32>, tensor<2x512xf32>, tensor<512x2xf32>)
// HOIST-NEXT: "chlo.square"(%arg0)
// HOIST-NEXT: "stablehlo.transpose"(%arg1)
// HOIST-NEXT: return %0, %1, %arg2
// HOIST:      @main(%arg0: tensor<512x2xf32>, %arg1: tensor<2xf32> {prerun.prepared = 0 : i32},
// HOIST-NEXT: "stablehlo.broadcast_in_dim"(%arg1)
// HOIST-NOT:  @layer
// RUN: test-canned_lowering hoisted.mlir %S/Inputs/stablehlo.mlir stablehlo,chlo prerun | grep -v batch: | diff - hoisted.mlir

// The work on a sharded weight stays, and the weight keeps its sharding.
// RUN: sed '/^func/s/"big"}/"big", mhlo.sharding = "{devices=[2,1]<=[2]}"}/' %s > sharded.mlir
// RUN: test-canned_lowering sharded.mlir %S/Inputs/stablehlo.mlir stablehlo,chlo prerun \
// RUN:   | %{check} --check-prefix=SHARDED
// SHARDED: @main({{.*}}%[[BIG:arg.]]: tensor<512x2xf32> {mhlo.sharding =
// SHARDED: "stablehlo.transpose"(%[[BIG]])

// Weights are kept between calls, so neither function is given them to use up.
// RUN: sed 's/"plain"}, %%x/"plain", tf.aliasing_output = 2 : i32}, %%x/' %s > donated.mlir
// RUN: not diff -q donated.mlir %s
// RUN: test-canned_lowering donated.mlir %S/Inputs/stablehlo.mlir stablehlo,chlo prerun \
// RUN:   | grep -v batch: | diff - hoisted.mlir

!v = tensor<2xf32>
!big = tensor<512x2xf32>
!t = tensor<2x512xf32>

func.func @main(%w: !v {prerun.param = "w"}, %big: !big {prerun.param = "big"},
                %plain: !big {prerun.param = "plain"}, %x: !big) -> (!big, !t, !big, !t) {
  %square = "chlo.square"(%w) : (!v) -> !v
  %wide = "stablehlo.broadcast_in_dim"(%square) <{broadcast_dimensions = array<i64: 1>}> : (!v) -> !big
  %t = call @layer(%big) : (!big) -> !t
  %c = "stablehlo.composite"(%x) <{decomposition = @decomposition, name = "a.b"}> : (!big) -> !t
  return %wide, %t, %plain, %c : !big, !t, !big, !t
}

func.func private @layer(%w: !big) -> !t {
  %t = "stablehlo.transpose"(%w) <{permutation = array<i64: 1, 0>}> : (!big) -> !t
  %r = "stablehlo.optimization_barrier"(%t) : (!t) -> !t
  return %r : !t
}

func.func private @decomposition(%x: !big) -> !t {
  %c = "stablehlo.constant"() <{value = sparse<[[1, 1]], [1.0]> : !big}> : () -> !big
  %t = "stablehlo.transpose"(%c) <{permutation = array<i64: 1, 0>}> : (!big) -> !t
  return %t : !t
}
