// A folded call becomes a constant that may stand in its function.
// RUN: prerun-opt --prerun --split-input-file %s | FileCheck %s --implicit-check-not=arith.

// CHECK-LABEL: llvm.func @main
// CHECK-NEXT: %[[THREE:.*]] = llvm.mlir.constant(3 : i32)
// CHECK-NEXT: %[[OTHER:.*]] = llvm.call @replaceable
// CHECK-NEXT: llvm.add %[[THREE]], %[[OTHER]]
llvm.func @main() -> i32 {
  %0 = llvm.call @three() : () -> i32
  %1 = llvm.call @replaceable() : () -> i32
  %2 = llvm.add %0, %1 : i32
  llvm.return %2 : i32
}
llvm.func @three() -> i32 {
  %0 = llvm.mlir.constant(3 : i32) : i32
  llvm.return %0 : i32
}
// The linker may take another body.
llvm.func weak @replaceable() -> i32 {
  %0 = llvm.mlir.constant(4 : i32) : i32
  llvm.return %0 : i32
}

// -----

// CHECK-LABEL: spirv.func @main
// CHECK-NEXT: spirv.Constant 3
// CHECK-NEXT: spirv.ReturnValue
spirv.module Logical GLSL450 {
  spirv.func @main() -> i32 "None" {
    %0 = spirv.Constant 3 : i32
    %1 = spirv.FunctionCall @same(%0) : (i32) -> i32
    spirv.ReturnValue %1 : i32
  }
  spirv.func @same(%a: i32) -> i32 "None" {
    spirv.ReturnValue %a : i32
  }
}
