// What never leaves the host, and what include= and exclude= take away from the rest.
// RUN: prerun-opt --copy-attributes-to-gpu %s | mlir-opt | FileCheck %s --check-prefix=ALL
// RUN: prerun-opt --copy-attributes-to-gpu %s --convert-gpu-to-nvvm | mlir-opt -o /dev/null
// RUN: prerun-opt --copy-attributes-to-gpu='include=model.,llvm.align,linkage' %s \
// RUN:   | FileCheck %s --check-prefix=INCLUDE
// RUN: prerun-opt --copy-attributes-to-gpu='exclude=model.*,no_nans,llvm.,gpu.known_grid_size' %s \
// RUN:   | FileCheck %s --check-prefix=EXCLUDE
// RUN: %plugin-opt %s -p 'builtin.module(copy-attributes-to-gpu{include=model,known_ exclude=model.role,model.stage})' \
// RUN:   | FileCheck %s --check-prefix=BOTH

// ALL: gpu.func @k(%arg0: memref<4xf32> {llvm.align = 16 : i64, llvm.noalias, model.role = "input"}) kernel
// ALL-SAME: attributes {known_grid_size = array<i32: 2, 2, 2>, model.layer = 3 : i64, model.stage = "encode", no_nans_fp_math = true} {

// INCLUDE: gpu.func @k(%arg0: memref<4xf32> {llvm.align = 16 : i64, model.role = "input"}) kernel
// INCLUDE-SAME: attributes {model.layer = 3 : i64, model.stage = "encode"} {

// EXCLUDE: gpu.func @k(%arg0: memref<4xf32>) kernel {

// BOTH: gpu.func @k(%arg0: memref<4xf32>) kernel attributes {known_grid_size = array<i32: 2, 2, 2>, model.layer = 3 : i64} {

module attributes {gpu.container_module} {
  func.func private @host(%n: index, %a: memref<4xf32> {
      llvm.noalias, llvm.align = 16, model.role = "input", model.producer = @host,
      bufferization.writable = false, llvm.byval = f32, llvm.inreg, prerun.const})
      -> (index {model.role = "output"}) attributes {
      model.stage = "encode", model.layer = 3, no_nans_fp_math = true,
      gpu.known_grid_size = array<i32: 2, 2, 2>,
      llvm.emit_c_interface, llvm.linkage = #llvm.linkage<internal>, linkage = "x",
      no_inline, always_inline, passthrough = ["noreturn"], target_cpu = "znver4",
      workgroup_attributions = 1, workgroup_attrib_attrs = 1, private_attrib_attrs = 1,
      no_infs_fp_math = "yes", intel_reqd_sub_group_size = 16 : i64,
      model.next = [{callee = @host}], transform.target_tag = "host"} {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%a : memref<4xf32>)
    return %n : index
  }
  gpu.module @m { gpu.func @k(%a: memref<4xf32>) kernel { gpu.return } }
}
