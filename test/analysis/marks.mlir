// RUN: %plugin-opt -p 'builtin.module(const-propagate)' --allow-unregistered-dialect %s \
// RUN:   | tee %t | FileCheck %s --implicit-check-not=pre_run
// RUN: prerun-opt --const-propagate --allow-unregistered-dialect %t | diff - %t

#id = affine_map<(i) -> (i)>
#all = affine_map<(i, j) -> (i, j)>
#first = affine_map<(i, j) -> (i, 0)>
!v = tensor<2xf32>

ml_program.global private @fixed(dense<[1.0, 2.0]> : !v) : !v
ml_program.global private @outside(#ml_program.extern<!v>) : !v
ml_program.global private mutable @state(dense<[1.0, 2.0]> : !v) : !v

// CHECK-LABEL: @roots
// CHECK: math.exp {{.*}}{pre_run = true}
// CHECK: math.sin {{.*}}{pre_run = true}
// CHECK: math.cos {{.*}}{pre_run = true}
// CHECK: math.tan {{.*}}{pre_run = true}
// CHECK: math.erf {{.*}}{pre_run = true}
// CHECK: math.log {{.*}}{pre_run = true}
// CHECK: arith.mulf {{.*}}{pre_run = true}
func.func @roots(%x: !v, %const: !v {prerun.const}, %param: !v {prerun.param = "w"}) {
  %inline = arith.constant dense<[1.0, 2.0]> : !v
  %elided = "tosa.const"() <{values = dense_resource<__elided__> : !v}> : () -> !v
  %fixed = ml_program.global_load @fixed : !v
  %outside = ml_program.global_load_const @outside : !v
  %state = ml_program.global_load @state : !v
  %0 = math.exp %inline : !v
  %1 = math.sin %elided : !v
  %2 = math.cos %fixed : !v
  %3 = math.tan %outside : !v
  %4 = math.erf %const : !v
  %5 = math.log %param : !v
  %6 = arith.mulf %0, %5 : !v
  %7 = math.sqrt %state : !v
  %8 = arith.addf %6, %x : !v
  return
}

// CHECK-LABEL: @stale_marks
// CHECK: arith.negf {{.*}}{pre_run = true}
func.func @stale_marks(%x: f32) {
  %c = arith.constant {pre_run = true} 1.0 : f32
  %0 = arith.addf %x, %c {pre_run = true} : f32
  %1 = arith.negf %c {pre_run = false} : f32
  return
}

// What is inside a marked op is not marked; a captured value counts as an input.
// CHECK-LABEL: @captures
// CHECK: linalg.generic {{.*}}{pre_run = true}
// CHECK: linalg.generic
// CHECK: math.exp {{.*}}{pre_run = true}
func.func @captures(%x: f32) {
  %w = arith.constant dense<[1.0, 2.0]> : !v
  %c = arith.constant 3.0 : f32
  %e = tensor.empty() : !v
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%w : !v) outs(%e : !v) {
  ^bb0(%a: f32, %o: f32):
    %s = math.exp %c : f32
    %r = arith.mulf %a, %s : f32
    linalg.yield %r : f32
  } -> !v
  %1 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%w : !v) outs(%e : !v) {
  ^bb0(%a: f32, %o: f32):
    %s = math.exp %c : f32
    %i = linalg.index 0 : index
    %j = arith.index_cast %i : index to i32
    %r = arith.mulf %x, %s : f32
    linalg.yield %r : f32
  } -> !v
  return
}

// CHECK-LABEL: @unread_inputs
// CHECK: linalg.exp {pre_run = true}
// CHECK: tensor.dim {pre_run = true} %arg1, %c1
func.func @unread_inputs(%x: !v, %y: tensor<?x3xf32>, %wide: tensor<2x3xf32>) {
  %w = arith.constant dense<[1.0, 2.0]> : !v
  %m = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %overwritten = linalg.exp ins(%w : !v) outs(%x : !v) -> !v
  %accumulated = linalg.matvec ins(%m, %w : tensor<2x2xf32>, !v) outs(%x : !v) -> !v
  %partly = linalg.generic {indexing_maps = [#all, #first], iterator_types = ["parallel", "reduction"]}
      ins(%m : tensor<2x2xf32>) outs(%wide : tensor<2x3xf32>) {
  ^bb0(%a: f32, %o: f32):
    linalg.yield %a : f32
  } -> tensor<2x3xf32>
  %dynamic = tensor.dim %y, %c0 : tensor<?x3xf32>
  %static = tensor.dim %y, %c1 : tensor<?x3xf32>
  return
}

func.func private @declared(f32) -> f32
func.func private @calls_declared(%x: f32) -> f32 {
  %0 = call @declared(%x) : (f32) -> f32
  return %0 : f32
}
func.func private @square(%x: f32) -> f32 {
  %0 = arith.mulf %x, %x : f32
  return %0 : f32
}

// CHECK-LABEL: func.func @effects_and_unknowns
// CHECK: call @square{{.*}}{pre_run = true}
func.func @effects_and_unknowns(%buffer: memref<f32> {prerun.const}) {
  %c = arith.constant 1.0 : f32
  %true = arith.constant true
  %0 = "other.random"() : () -> f32
  %1 = "other.op"(%c) : (f32) -> f32
  %2 = arith.addf %0, %1 : f32
  %3 = memref.load %buffer[] : memref<f32>
  %4 = gpu.thread_id x
  %5 = call @declared(%c) : (f32) -> f32
  %6 = call @calls_declared(%c) : (f32) -> f32
  %7 = call @square(%c) : (f32) -> f32
  %8 = scf.if %true -> index {
    %id = gpu.thread_id y
    scf.yield %id : index
  } else {
    %id = gpu.thread_id z
    scf.yield %id : index
  }
  scf.if %true {
    vector.print %c : f32
  }
  return
}

// CHECK-LABEL: @assertions
// CHECK: cf.assert {{.*}}"constant" {pre_run = true}
// CHECK: linalg.generic {{.*}}{pre_run = true}
func.func @assertions(%x: i1) {
  %true = arith.constant true
  %flags = arith.constant dense<[true, false]> : tensor<2xi1>
  cf.assert %true, "constant"
  cf.assert %x, "run time"
  %0 = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%flags : tensor<2xi1>) {
  ^bb0(%a: i1):
    cf.assert %a, "in a body"
    linalg.yield %a : i1
  } -> tensor<2xi1>
  return
}

// CHECK-LABEL: @inside_a_run_time_loop
// CHECK: scf.for
// CHECK: math.exp {{.*}}{pre_run = true}
func.func @inside_a_run_time_loop(%n: index, %x: f32) -> f32 {
  %c1 = arith.constant 1 : index
  %c = arith.constant 1.0 : f32
  %0 = scf.for %i = %c1 to %n step %c1 iter_args(%sum = %c) -> f32 {
    %e = math.exp %c : f32
    %next = arith.addf %sum, %e : f32
    scf.yield %next : f32
  }
  return %0 : f32
}
