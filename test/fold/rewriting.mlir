// RUN: %plugin-opt -p 'builtin.module(prerun-fold)' --mlir-print-debuginfo --mlir-print-local-scope %s \
// RUN:   | FileCheck %s
// RUN: prerun-opt --prerun-fold %s -o %t
// RUN: prerun-opt --prerun-fold %t | diff - %t

!v = tensor<2xf32>

// Symbols go only if the fold took their last use, and nothing outside can name them.
// CHECK-NOT: @spent
// CHECK: ml_program.global public @exposed
// CHECK: ml_program.global private @unused_before
// CHECK-NOT: @spent
ml_program.global private @spent(dense<[1.0, 2.0]> : !v) : !v
ml_program.global public @exposed(dense<[3.0, 5.0]> : !v) : !v
ml_program.global private @unused_before(dense<[1.0, 2.0]> : !v) : !v

func.func private @spent_helper(%x: !v) -> !v {
  %w = ml_program.global_load_const @spent : !v
  %0 = arith.addf %x, %w : !v
  return %0 : !v
}

// CHECK-LABEL: func.func @symbols
// CHECK-NEXT: arith.constant dense<[4.000000e+00, 7.000000e+00]> : tensor<2xf32> loc("sum")
// CHECK-NEXT: return
func.func @symbols() -> !v {
  %w = ml_program.global_load_const @exposed : !v
  %0 = call @spent_helper(%w) : (!v) -> !v loc("sum")
  return %0 : !v
}

// Nothing is canonicalised, and what was dead stays.
// CHECK-LABEL: func.func @not_ours
// CHECK-NEXT: arith.constant 0 : i32
// CHECK-NEXT: arith.constant 7 : i32
// CHECK-NEXT: arith.muli
// CHECK-NEXT: arith.addi %arg0
func.func @not_ours(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %unused = arith.constant 7 : i32
  %dead = arith.muli %x, %x : i32
  %0 = arith.addi %x, %zero : i32
  return %0 : i32
}

// A run-time op that only lent its shape dies with the op that borrowed it.
// CHECK-LABEL: func.func @lent_shape
// CHECK-NEXT: arith.constant dense<[-1.000000e+00, -2.000000e+00]>
// CHECK-NEXT: bufferization.alloc_tensor
// CHECK-NEXT: return
func.func @lent_shape(%x: !v) -> !v {
  %w = arith.constant dense<[1.0, 2.0]> : !v
  %activation = math.exp %x : !v
  %0 = linalg.negf ins(%w : !v) outs(%activation : !v) -> !v
  return %0 : !v
}

// Incoming marks mean nothing.
// CHECK-LABEL: func.func @false_mark
// CHECK-NEXT: math.exp %arg0
func.func @false_mark(%x: f32) -> f32 {
  %0 = math.exp %x {pre_run = true} : f32
  return %0 : f32
}

// CHECK-LABEL: func.func @assertions
// CHECK-NEXT: %[[NO:.*]] = arith.constant false
// CHECK-NEXT: cf.assert %[[NO]], "fails"
// CHECK-NEXT: return
func.func @assertions() {
  %one = arith.constant 1 : i32
  %yes = arith.cmpi eq, %one, %one : i32
  %no = arith.cmpi ne, %one, %one : i32
  cf.assert %yes, "holds"
  cf.assert %no, "fails"
  return
}

// The failing element is sliced away, but the program would still stop.
// CHECK-LABEL: func.func @assertion_out_of_view
// CHECK: cf.assert
func.func @assertion_out_of_view() -> tensor<1xi1> {
  %flags = arith.constant dense<[true, false]> : tensor<2xi1>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%flags : tensor<2xi1>) {
  ^bb0(%a: i1):
    cf.assert %a, "second"
    linalg.yield %a : i1
  } -> tensor<2xi1>
  %1 = tensor.extract_slice %0[0] [1] [1] : tensor<2xi1> to tensor<1xi1>
  return %1 : tensor<1xi1>
}

// CHECK-LABEL: func.func @dynamic_result
// CHECK-NEXT: %[[C:.*]] = arith.constant dense<[2, 3]> : tensor<2xi8>
// CHECK-NEXT: tensor.cast %[[C]] : tensor<2xi8> to tensor<?xi8>
func.func @dynamic_result() -> tensor<?xi8> {
  %w = arith.constant dense<[1, 2, 3]> : tensor<3xi8>
  %n = arith.constant 2 : index
  %0 = tensor.extract_slice %w[1] [%n] [1] : tensor<3xi8> to tensor<?xi8>
  return %0 : tensor<?xi8>
}

// What comes before an op that must stay still folds.
// CHECK-LABEL: func.func @uninitialised
// CHECK: %[[C:.*]] = arith.constant dense<[-1.000000e+00, -2.000000e+00]>
// CHECK: tensor.insert_slice %[[C]]
func.func @uninitialised() -> tensor<3xf32> {
  %w = arith.constant dense<[1.0, 2.0]> : !v
  %e = tensor.empty() : tensor<3xf32>
  %0 = arith.negf %w : !v
  %1 = tensor.insert_slice %0 into %e[0] [2] [1] : !v into tensor<3xf32>
  return %1 : tensor<3xf32>
}
