// entry= is checked even where nothing needs it, and finds a function of any dialect.
// RUN: not prerun-opt --prerun=entry=mian %s 2>&1 | FileCheck %s
// RUN: not prerun-opt --prerun-fold=entry=mian %s 2>&1 | FileCheck %s
// RUN: not prerun-opt --prerun-split=entry=mian %s 2>&1 | FileCheck %s
// RUN: not prerun-opt --prerun-absorb=entry=mian %s 2>&1 | FileCheck %s
// RUN: not prerun-opt --prerun-hoist=entry=mian %s 2>&1 | FileCheck %s
// RUN: not prerun-opt --const-propagate=entry=mian %s 2>&1 | FileCheck %s
// RUN: not prerun-opt --ts-refine-shapes=entry=mian %s 2>&1 | FileCheck %s
// CHECK: error: entry=mian names no function of this module; it has main, kernel, helper
// RUN: not prerun-opt --prerun=entry=@main %s 2>&1 | FileCheck %s --check-prefix=AT
// AT: error: entry=@main names no function of this module; write the name without '@'

// RUN: prerun-opt --const-propagate=const-args=0 %s | FileCheck %s --check-prefix=DEFAULT
// DEFAULT: @main(%arg0: tensor<?xf32> {prerun.const})
// DEFAULT-NEXT: arith.negf %arg0 {pre_run = true}
// RUN: echo w > %t.names
// RUN: prerun-opt --const-propagate='entry=kernel param-names=%t.names' %s | FileCheck %s --check-prefix=KERNEL
// KERNEL: @kernel(%arg0: f32 {prerun.param = "w"}) workgroup
// RUN: not prerun-opt --prerun=input-shapes=4 %s 2>&1 | FileCheck %s --check-prefix=SHAPES
// SHAPES: error: input-shapes cannot change @main, which is not a func.func

func.func private @helper(%x: tensor<?xf32>) {
  return
}
ml_program.func @main(%w: tensor<?xf32>) -> tensor<?xf32> {
  %n = arith.negf %w : tensor<?xf32>
  ml_program.return %n : tensor<?xf32>
}
gpu.module @kernels {
  gpu.func @kernel(%w: f32) workgroup(%shared: memref<f32, 3>) kernel {
    gpu.return
  }
}
