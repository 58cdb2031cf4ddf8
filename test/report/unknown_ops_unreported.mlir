// An op that Prerun does not know, and whose inputs are all constant, stays and is reported.
// RUN: %python -c "from support import safetensors, tensors; \
// RUN:   safetensors.write('%t.safetensors', {'w': tensors.Tensor.of('f32', [[1] * 256] * 256)})"
// RUN: prerun-opt --allow-unregistered-dialect --prerun='parameters=%t.safetensors report=-' %s -o %t 2>&1 | FileCheck %s
// RUN: prerun-opt --allow-unregistered-dialect --prerun=report=- %s -o %t 2>&1 | FileCheck %s
// RUN: prerun-opt --allow-unregistered-dialect --prerun-hoist=report=- %s -o %t 2>&1 | FileCheck %s
// RUN: prerun-opt --allow-unregistered-dialect --prerun-split=report=- %s -o %t 2>&1 | FileCheck %s
// RUN: prerun-opt --allow-unregistered-dialect --prerun-absorb=report=- %s -o %t 2>&1 | FileCheck %s
// CHECK:      prerun: 0 folded, 1 stayed
// CHECK:      outcome
// CHECK-NEXT: stayed stablehlo.transpose 1 256.0 KiB its inputs are constant, but Prerun does not know what it does
// CHECK-NEXT: -> lower-with=stablehlo:PIPELINE

func.func @main(%w: tensor<256x256xf32> {prerun.param = "w"}, %x: tensor<256x256xf32>) -> tensor<256x256xf32> {
  %t = "stablehlo.transpose"(%w) <{permutation = array<i64: 1, 0>}> : (tensor<256x256xf32>) -> tensor<256x256xf32>
  %y = "stablehlo.multiply"(%x, %t) : (tensor<256x256xf32>, tensor<256x256xf32>) -> tensor<256x256xf32>
  return %y : tensor<256x256xf32>
}
