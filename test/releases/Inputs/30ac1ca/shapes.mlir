module {
  func.func @main() {
    %c1_i32 = arith.constant 1 : i32
    %cst = arith.constant dense<0.000000e+00> : tensor<2x3xf32>
    %cast = tensor.cast %cst : tensor<2x3xf32> to tensor<?x?xf32>
    %0 = ts.build_shape [4, 1, 3] {note = "kept"}
    %1 = ts.build_partial_shape [-1, 3]
    %2 = ts.build_unranked_partial_shape
    %3 = ts.ensure_shape %cast, %1 : tensor<?x?xf32>, !ts.partial_shape
    %4 = ts.ensure_shape %3, [2, -1] : tensor<?x?xf32> -> tensor<2x?xf32>
    %5 = ts.ensure_shape %4, unit : tensor<2x?xf32>
    %6 = ts.shape_of %5 : tensor<2x?xf32>
    %7 = ts.broadcast %0, %6
    ts.print_shape %7
    %8 = ts.to_partial_shape %6
    %9 = ts.merge %1, %8
    %10 = ts.to_shape %9
    ts.print_shape %10
    ts.print_partial_shape %1
    ts.print_partial_shape %2
    %11 = ts.get_rank %2 : !ts.partial_shape
    vector.print %11 : i64
    %12 = ts.get_dimension %7, 0
    vector.print %12 : i64
    %13 = ts.get_dimension %7, %c1_i32
    vector.print %13 : i64
    %14 = ts.get_num_elements %7
    vector.print %14 : i64
    %15 = ts.equal_shape %6, %10
    vector.print %15 : i1
    %16 = ts.is_compatible %1, %0 : !ts.partial_shape, !ts.shape
    vector.print %16 : i1
    return
  }
}

