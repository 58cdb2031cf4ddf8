// Shapes pass through signatures, branches, loops and function values.
// RUN: prerun-opt %s --ts-lower -o %t.mlir
// RUN: not grep '[ !]ts\.[a-z_]* ' %t.mlir
// RUN: prerun-opt %t.mlir --ts-lower | diff - %t.mlir
// RUN: mlir-opt %t.mlir --one-shot-bufferize=bufferize-function-boundaries --convert-scf-to-cf \
// RUN:   --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN:   | %runner | FileCheck %s --match-full-lines

// A name that the lowering would have used.
func.func private @__ts_print(%s: !ts.shape, %depth: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %done = arith.cmpi eq, %depth, %zero : i32
  cf.cond_br %done, ^print(%s : !ts.shape), ^deeper
^deeper:
  %less = arith.subi %depth, %one : i32
  call @__ts_print(%s, %less) : (!ts.shape, i32) -> ()
  return
^print(%shape: !ts.shape):
  ts.print_shape %shape
  return
}

func.func private @shape_of(%t: tensor<*xf32>) -> !ts.shape {
  %s = ts.shape_of %t : tensor<*xf32>
  return %s : !ts.shape
}

func.func private @widen(%s: !ts.shape) -> !ts.shape {
  %wide = ts.build_shape [7, 1, 1, 1]
  %r = ts.broadcast %s, %wide
  return %r : !ts.shape
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %two = arith.constant 2 : i32
  %t = tensor.empty(%c3, %c0) : tensor<?x5x?xf32>
  %ranked = ts.shape_of %t : tensor<?x5x?xf32>
  // CHECK: shape[3,5,0]
  call @__ts_print(%ranked, %two) : (!ts.shape, i32) -> ()
  // Other output keeps its place.
  // CHECK-NEXT: 2
  vector.print %two : i32

  %checked = ts.ensure_shape %t, [3, -1, -1] : tensor<?x5x?xf32> -> tensor<3x5x0xf32>
  %any = tensor.cast %checked : tensor<3x5x0xf32> to tensor<*xf32>
  %unranked = call @shape_of(%any) : (tensor<*xf32>) -> !ts.shape
  %widen = func.constant @widen : (!ts.shape) -> !ts.shape
  %wide = func.call_indirect %widen(%unranked) : (!ts.shape) -> !ts.shape
  // CHECK-NEXT: shape[7,3,5,0]
  ts.print_shape %wide

  // CHECK-NEXT: partial_tensor_shape = Unknown rank
  // CHECK-NEXT: partial_tensor_shape = [-1, 5]
  // CHECK-NEXT: partial_tensor_shape = [2, 5]
  %nothing = ts.build_unranked_partial_shape
  %all = scf.for %i = %c0 to %c3 step %c1 iter_args(%p = %nothing) -> !ts.partial_shape {
    ts.print_partial_shape %p
    %first = arith.cmpi eq, %i, %c0 : index
    %columns = ts.build_partial_shape [-1, 5]
    %rows = ts.build_partial_shape [2, -1]
    %more = arith.select %first, %columns, %rows : !ts.partial_shape
    %next = ts.merge %p, %more
    scf.yield %next : !ts.partial_shape
  }
  // CHECK-NEXT: shape[2,5]
  %known = ts.to_shape %all
  ts.print_shape %known
  // CHECK-NEXT: shape[]
  %scalar = ts.build_shape []
  ts.print_shape %scalar
  return
}
