// Every op round-trips as custom text, generic text and bytecode.
// RUN: %plugin-opt --verify-roundtrip %s | FileCheck %s
// RUN: prerun-opt %s | prerun-opt | FileCheck %s
// RUN: prerun-opt --mlir-print-op-generic %s | prerun-opt | FileCheck %s
// RUN: prerun-opt --emit-bytecode %s | %stock-opt --load-dialect-plugin=%plugin | FileCheck %s

// CHECK-LABEL: func.func @constants() -> (!ts.shape, !ts.partial_shape)
func.func @constants() -> (!ts.shape, !ts.partial_shape) {
  // CHECK-NEXT: %0 = ts.build_shape [1, 57, 92]{{$}}
  %a = ts.build_shape [1:i64, 57:i64, 92:i64]
  // CHECK-NEXT: ts.build_shape [] {note = "kept"}{{$}}
  %b = ts.build_shape [] {note = "kept"}
  // CHECK-NEXT: ts.build_unranked_partial_shape{{$}}
  %u = ts.build_unranked_partial_shape
  // CHECK-NEXT: ts.build_partial_shape [-1, 5]{{$}}
  %p = ts.build_partial_shape [-1 : i64, 5 : i64]
  return %a, %p : !ts.shape, !ts.partial_shape
}

// CHECK-LABEL: func.func @shapes
func.func @shapes(%s: !ts.shape, %p: !ts.partial_shape, %i: i32) {
  // CHECK-NEXT: ts.get_num_elements %arg0{{$}}
  %0 = ts.get_num_elements %s
  // CHECK-NEXT: ts.get_dimension %arg0, %arg2{{$}}
  %1 = ts.get_dimension %s, %i
  // CHECK-NEXT: ts.get_dimension %arg0, 1{{$}}
  %2 = ts.get_dimension %s, 1
  // CHECK-NEXT: ts.get_dimension %arg0, 2{{$}}
  %3 = ts.get_dimension %s {index = 2 : i32}
  // CHECK-NEXT: ts.get_rank %arg0{{$}}
  %4 = ts.get_rank %s : !ts.shape
  // CHECK-NEXT: ts.get_rank %arg1 : !ts.partial_shape{{$}}
  %5 = ts.get_rank %p : !ts.partial_shape
  // CHECK-NEXT: ts.equal_shape %arg0, %arg0{{$}}
  %6 = ts.equal_shape %s, %s
  // CHECK-NEXT: ts.to_shape %arg1{{$}}
  %7 = ts.to_shape %p
  // CHECK-NEXT: ts.to_partial_shape %arg0{{$}}
  %8 = ts.to_partial_shape %s
  // CHECK-NEXT: ts.broadcast %arg0, %7{{$}}
  %9 = ts.broadcast %s, %7
  // CHECK-NEXT: ts.merge %arg1, %8{{$}}
  %10 = ts.merge %p, %8
  // CHECK-NEXT: ts.is_compatible %arg1, %arg0 {n = 1 : i64} : !ts.partial_shape, !ts.shape{{$}}
  %11 = ts.is_compatible %p, %s {n = 1} : !ts.partial_shape, !ts.shape
  // CHECK-NEXT: ts.print_shape %arg0{{$}}
  ts.print_shape %s
  // CHECK-NEXT: ts.print_partial_shape %arg1{{$}}
  ts.print_partial_shape %p
  return
}

// CHECK-LABEL: func.func @tensors
func.func @tensors(%t: tensor<?x?xf32>, %u: tensor<*xi8>, %p: !ts.partial_shape) {
  // CHECK-NEXT: ts.shape_of %arg1 : tensor<*xi8>{{$}}
  %0 = ts.shape_of %u : tensor<*xi8>
  // CHECK-NEXT: ts.ensure_shape %arg0, %arg2 : tensor<?x?xf32>, !ts.partial_shape{{$}}
  %1 = ts.ensure_shape %t, %p : tensor<?x?xf32>, !ts.partial_shape
  // CHECK-NEXT: ts.ensure_shape %arg0, [2, -1] : tensor<?x?xf32> -> tensor<2x?xf32>{{$}}
  %2 = ts.ensure_shape %t, [2, -1] : tensor<?x?xf32> -> tensor<2x?xf32>
  // CHECK-NEXT: ts.ensure_shape %arg1, unit : tensor<*xi8>{{$}}
  %3 = ts.ensure_shape %u, unit : tensor<*xi8>
  return
}
