// From gpu.launch to PTX, with the pass and without it.
// DEFINE: %{to-ptx} = mlir-opt --convert-gpu-to-nvvm=use-bare-ptr-memref-call-conv \
// DEFINE:   --reconcile-unrealized-casts --nvvm-attach-target=chip=sm_80 \
// DEFINE:   --gpu-module-to-binary=format=isa | sed 's/\\0A/\n/g; s/\\09/ /g'
// RUN: %plugin-opt %s -p 'builtin.module(gpu-kernel-outlining,copy-attributes-to-gpu)' | %{to-ptx} \
// RUN:   | FileCheck %s
// RUN: mlir-opt %s --gpu-kernel-outlining | %{to-ptx} | FileCheck %s --check-prefix=WITHOUT

// WITHOUT-LABEL: .visible .entry copy_kernel(
// WITHOUT-NOT: {{.align 16|.maxntid|.maxnreg|ld.global.nc}}
// WITHOUT: ret;

// CHECK-LABEL: .visible .entry copy_kernel(
// CHECK-NEXT: .ptr .align 16 copy_kernel_param_0
// CHECK: .maxntid 128, 1, 1
// CHECK-NEXT: .minnctapersm 2
// CHECK-NEXT: .maxnreg 32
// CHECK: ld.global.nc
func.func @copy(%out: memref<128xf32> {llvm.noalias}, %n: index,
                %in: memref<128xf32> {llvm.noalias, llvm.align = 16}) attributes {
    nvvm.maxnreg = 32 : i32, nvvm.minctasm = 2 : i32, gpu.known_block_size = array<i32: 128, 1, 1>,
    llvm.emit_c_interface, linkage = #llvm.linkage<internal>} {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%x, %y, %z) in (%sx = %n, %sy = %c1, %sz = %c1) {
    %v = memref.load %in[%x] : memref<128xf32>
    memref.store %v, %out[%x] : memref<128xf32>
    gpu.terminator
  }
  return
}

// The kernel reads what it wrote through a view, so it must not use the read-only cache. Outlining
// gives it .maxntid, beside which ptxas would refuse .reqntid.
// CHECK-LABEL: .visible .entry in_place_kernel(
// CHECK-NOT: .reqntid
// CHECK: .maxntid 64, 1, 1
// CHECK-NOT: {{.reqntid|ld.global.nc}}
// CHECK: st.global
// CHECK-NOT: ld.global.nc
// CHECK: ld.global.b32
func.func @in_place(%a: memref<128xf32> {llvm.noalias}, %v: f32, %out: memref<128xf32>)
    attributes {nvvm.reqntid = array<i32: 64>} {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %half = memref.subview %a[0] [64] [1] : memref<128xf32> to memref<64xf32, strided<[1]>>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%x, %y, %z) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    memref.store %v, %half[%x] : memref<64xf32, strided<[1]>>
    %w = memref.load %a[%x] : memref<128xf32>
    memref.store %w, %out[%x] : memref<128xf32>
    gpu.terminator
  }
  return
}

// CHECK-LABEL: .visible .entry required_kernel(
// CHECK: .reqntid 64
// CHECK-NOT: .maxntid
func.func @required(%n: index) attributes {nvvm.reqntid = array<i32: 64>, nvvm.maxntid = array<i32: 256>} {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%x, %y, %z) in (%sx = %n, %sy = %c1, %sz = %c1) {
    gpu.terminator
  }
  return
}
