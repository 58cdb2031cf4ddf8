// lower-with= names passes of the host compiler.
// RUN: %plugin-opt %s --pass-pipeline='builtin.module(prerun-fold{lower-with=shape:convert-shape-to-std})' | FileCheck %s
// RUN: prerun-opt %s --prerun-fold='lower-with=other:cse,shape:func.func(cse,shape-to-shape-lowering),convert-shape-to-std,cse{},more:cse' | FileCheck %s
// RUN: prerun-opt %s --prerun-fold='lower-with=shape:builtin.module(convert-shape-to-std)' | FileCheck %s
// RUN: prerun-opt %s --prerun-fold | FileCheck %s --check-prefix=STAYS
// RUN: prerun-opt %s --prerun-fold=lower-with=shape:cse | FileCheck %s --check-prefix=STAYS
// STAYS: shape.broadcast

// RUN: not prerun-opt %s --prerun=lower-with=shape 2>&1 | FileCheck %s --check-prefix=LIST
// RUN: not prerun-opt %s --prerun=lower-with=shape: 2>&1 | FileCheck %s --check-prefix=LIST
// LIST: error: lower-with=shape{{:?}} is not a list of DIALECT:PIPELINE
// RUN: not prerun-opt %s --prerun=lower-with=shape:nonsense 2>&1 | FileCheck %s --check-prefix=PASS
// PASS: error: lower-with: 'nonsense' is not a pipeline of this compiler: 'nonsense' does not refer to a registered pass
// RUN: not prerun-opt %s --prerun=lower-with=shape:cse,shape:canonicalize 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: error: dialect 'shape' is given two lowerings

// CHECK-LABEL: @main(
// CHECK-NEXT: %[[S:.*]] = shape.const_shape [5, 3] : tensor<2xindex>
// CHECK-NEXT: shape.broadcast %[[S]], %arg0
func.func @main(%x: tensor<2xindex>) -> tensor<2xindex> {
  %a = shape.const_shape [5, 1] : tensor<2xindex>
  %b = shape.const_shape [3] : tensor<1xindex>
  %s = shape.broadcast %a, %b : tensor<2xindex>, tensor<1xindex> -> tensor<2xindex>
  %y = shape.broadcast %s, %x : tensor<2xindex>, tensor<2xindex> -> tensor<2xindex>
  return %y : tensor<2xindex>
}
