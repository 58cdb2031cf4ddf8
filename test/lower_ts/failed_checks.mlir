// A failed check names its op and place, after all that was printed before it.
// RUN: prerun-opt %s --ts-lower --one-shot-bufferize=bufferize-function-boundaries \
// RUN:   --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts -o %t.mlir
// DEFINE: %{name} = none
// DEFINE: %{fails} = not --crash env LLVM_DISABLE_SYMBOLIZATION=1 %runner %t.mlir -e %{name} 2>&1 \
// DEFINE:   | FileCheck %s --check-prefix=%{name}

// REDEFINE: %{name} = unknown
// RUN: %{fails}
func.func @unknown() {
  // unknown: partial_tensor_shape = [-1, 5]
  %p = ts.build_partial_shape [-1, 5]
  ts.print_partial_shape %p
  // unknown-NEXT: failed_checks.mlir:[[@LINE+1]]:8: 'ts.to_shape' failed: the rank or an extent is unknown: [-1, 5]
  %s = ts.to_shape %p
  // unknown-NOT: shape[
  ts.print_shape %s
  return
}

// REDEFINE: %{name} = index
// RUN: %{fails}
func.func @index() {
  %s = ts.build_shape [2, 5]
  %i = arith.constant -1 : i32
  // index: loc("100%s \22sure\22"): 'ts.get_dimension' failed: the index is out of range: [2, 5], -1
  %d = ts.get_dimension %s, %i loc("100%s \22sure\22")
  return
}

// REDEFINE: %{name} = asserted
// RUN: %{fails}
func.func @asserted() {
  %n = arith.constant 3 : index
  %t = tensor.empty(%n) : tensor<?x4xf32>
  // asserted: 'ts.ensure_shape' failed: the tensor does not have the shape: [3, 4], [2, -1]
  %r = ts.ensure_shape %t, [2, -1] : tensor<?x4xf32>
  return
}

// REDEFINE: %{name} = claimed
// RUN: %{fails}
func.func @claimed() {
  %n = arith.constant 3 : index
  %t = tensor.empty(%n) : tensor<?x4xf32>
  // claimed: 'ts.ensure_shape' failed: the tensor does not have the shape: [3, 4], [5, 4]
  %r = ts.ensure_shape %t, [-1, 4] : tensor<?x4xf32> -> tensor<5x4xf32>
  return
}
