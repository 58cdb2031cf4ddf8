// Every op of the ts dialect, with each form of its operands.
func.func @main() {
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : tensor<2x3xf32>
  %t = tensor.cast %zeros : tensor<2x3xf32> to tensor<?x?xf32>
  %a = ts.build_shape [4, 1, 3] {note = "kept"}
  %p = ts.build_partial_shape [-1, 3]
  %u = ts.build_unranked_partial_shape
  %checked = ts.ensure_shape %t, %p : tensor<?x?xf32>, !ts.partial_shape
  %typed = ts.ensure_shape %checked, [2, -1] : tensor<?x?xf32> -> tensor<2x?xf32>
  %any = ts.ensure_shape %typed, unit : tensor<2x?xf32>
  %s = ts.shape_of %any : tensor<2x?xf32>
  %wide = ts.broadcast %a, %s
  ts.print_shape %wide
  %partial = ts.to_partial_shape %s
  %merged = ts.merge %p, %partial
  %whole = ts.to_shape %merged
  ts.print_shape %whole
  ts.print_partial_shape %p
  ts.print_partial_shape %u
  %rank = ts.get_rank %u : !ts.partial_shape
  vector.print %rank : i64
  %first = ts.get_dimension %wide, 0
  vector.print %first : i64
  %second = ts.get_dimension %wide, %one
  vector.print %second : i64
  %count = ts.get_num_elements %wide
  vector.print %count : i64
  %same = ts.equal_shape %s, %whole
  vector.print %same : i1
  %fits = ts.is_compatible %p, %a : !ts.partial_shape, !ts.shape
  vector.print %fits : i1
  return
}
