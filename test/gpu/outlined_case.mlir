// Nothing folds. After mlir-opt --gpu-kernel-outlining and attribute copying, each kernel has
// the model.stage of the function that launches it: "encode" for @main's, "decode" for @other's.
// Names, types, visibility and arg_attrs must not be copied as they are: the kernels'
// arguments differ from the host's in number and order.
// RUN: %plugin-opt -p 'builtin.module(gpu-kernel-outlining,copy-attributes-to-gpu)' \
// RUN:   %s | mlir-opt | FileCheck %s

// CHECK: gpu.func @main_kernel(%arg0: f32, %arg1: memref<8xf32> {llvm.noalias}) kernel
// CHECK-SAME: attributes {known_block_size = array<i32: 8, 1, 1>, known_grid_size = array<i32: 1, 1, 1>, model.stage = "encode"}
// CHECK: gpu.func @other_kernel(%arg0: i32, %arg1: memref<4xi32>) kernel
// CHECK-SAME: attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 4, 1, 1>, model.stage = "decode"}

func.func @main(%unused: i32, %out: memref<8xf32> {llvm.noalias}, %v: f32) attributes {model.stage = "encode"} {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    memref.store %v, %out[%tx] : memref<8xf32>
    gpu.terminator
  }
  return
}
func.func private @other(%out: memref<4xi32>, %v: i32) attributes {model.stage = "decode"} {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c4, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %v, %out[%bx] : memref<4xi32>
    gpu.terminator
  }
  return
}
