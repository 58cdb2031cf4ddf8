// compile.sh merges equal kernels, and must keep equal entry points.
// It starts stock mlir-opt, and links the runtime without a sanitizer's library.
// UNSUPPORTED: sanitizer
// REQUIRES: mlir-22
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: prerun-opt %s --prerun=export=folded.safetensors -o folded.mlir
// RUN: %checkout/examples/real-model/compile.sh folded.mlir folded.safetensors model.so
// RUN: llvm-nm --extern-only --defined-only model.so | FileCheck %s

// CHECK: _mlir_ciface_first
// CHECK: _mlir_ciface_second

func.func @first(%x: f32) -> f32 {
  %y = arith.mulf %x, %x : f32
  return %y : f32
}

func.func @second(%x: f32) -> f32 {
  %y = arith.mulf %x, %x : f32
  return %y : f32
}
