// DEFINE: %{refine} = prerun-opt %s --ts-refine-shapes
// RUN: %{refine}='entry=model input-shapes=2x3,scalar,4,scalar' | FileCheck %s
// RUN: %{refine}='entry=model input-shapes=2x3,*,?' | FileCheck %s
// RUN: %{refine}='entry=model input-shapes=2x3,scalar' | FileCheck %s
// RUN: %{refine}='entry=model input-shapes=2x?' -o %t
// RUN: FileCheck %s < %t
// RUN: prerun-opt %t --ts-refine-shapes='entry=model input-shapes=2x3,scalar' | diff %t -
// RUN: %plugin-opt %s -p 'builtin.module(prerun{entry=model input-shapes=2x3,scalar})' | FileCheck %s

// RUN: not %{refine}='entry=model input-shapes=2x' 2>&1 | FileCheck %s --check-prefix=MALFORMED
// RUN: not %{refine}='entry=model input-shapes=-2x3' 2>&1 | FileCheck %s --check-prefix=MALFORMED
// RUN: not %{refine}='entry=model input-shapes=2x3,' 2>&1 | FileCheck %s --check-prefix=MALFORMED
// RUN: not %{refine}='entry=model input-shapes=99999999999999999999x3' 2>&1 | FileCheck %s --check-prefix=MALFORMED
// MALFORMED: error: input-shapes has '{{.*}}', which is no shape such as 1x?x224, scalar or *
// RUN: not %{refine}='entry=model input-shapes=9223372036854775807x3' 2>&1 | FileCheck %s --check-prefix=HUGE
// HUGE: error: input-shapes has 9223372036854775807x3, whose element count overflows
// RUN: not %{refine}='entry=missing input-shapes=2x3' 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: error: entry=missing names no function of this module

// CHECK: func.func @model(%arg0: tensor<2x3xf32> {model.name = "x"}, %arg1: tensor<f32>,
// CHECK-SAME: -> (tensor<2x3xf32> {model.name = "y"})
func.func @model(%x: tensor<?x3xf32> {model.name = "x"}, %scale: tensor<f32>, %w: tensor<4xf32> {prerun.const}, %n: index)
    -> (tensor<?x3xf32> {model.name = "y"}) {
  %r = math.exp %x : tensor<?x3xf32>
  return %r : tensor<?x3xf32>
}

// CHECK: func.func @caller(%arg0: tensor<?x3xf32>,
// CHECK:   call @model({{.*}}) : (tensor<2x3xf32>, {{.*}}) -> tensor<2x3xf32>
// RUN: not %{refine}='entry=model input-shapes=5x3' 2>&1 | FileCheck %s --check-prefix=CALLER
func.func @caller(%x: tensor<?x3xf32>, %two: tensor<2x3xf32>, %scale: tensor<f32>, %w: tensor<4xf32>, %n: index) -> tensor<?x3xf32> {
  %0 = call @model(%x, %scale, %w, %n) : (tensor<?x3xf32>, tensor<f32>, tensor<4xf32>, index) -> tensor<?x3xf32>
  %t = tensor.cast %two : tensor<2x3xf32> to tensor<?x3xf32>
  // CALLER: :[[@LINE+1]]:8: error: 'func.call' op cannot take the shapes (2x3, scalar, 4): argument 0 differs from input-shapes
  %1 = call @model(%t, %scale, %w, %n) : (tensor<?x3xf32>, tensor<f32>, tensor<4xf32>, index) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}
