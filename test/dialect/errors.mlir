// RUN: prerun-opt --split-input-file --verify-diagnostics %s

// expected-error @+1 {{unknown shape type: fixed_rank_shape.2}}
func.func private @f(!ts.fixed_rank_shape.2)

// -----
// expected-error @+1 {{'ts.build_shape' op has the negative extent -1 at index 1}}
%0 = ts.build_shape [2, -1]

// -----
// expected-error @+1 {{has the negative extent -2 at index 0; an unknown one is -1}}
%0 = ts.build_partial_shape [-2]

// -----
// expected-error @+1 {{attribute 'value' must be array of int64}}
%0 = ts.build_shape [2 : i32]

// -----
// expected-error @+1 {{attribute 'value' must be array of int64}}
%0 = ts.build_shape [[2]]

// -----
// expected-error @+1 {{attribute 'value' must be array of int64}}
%0 = ts.build_shape dense<2> : tensor<1xi64>

// -----
// expected-error @+1 {{has rank 65; the limit is 64}}
%0 = ts.build_shape [1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,
                     1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]

// -----
// expected-error @+1 {{needs attribute 'value'}}
%0 = "ts.build_shape"() : () -> !ts.shape

// -----
// expected-error @+1 {{output 'result' must be !ts.shape, not i64}}
%0 = "ts.build_shape"() {value = []} : () -> i64

// -----
// expected-error @+1 {{needs output 'result'}}
"ts.build_shape"() {value = []} : () -> ()

// -----
// expected-error @+1 {{takes no regions or successors}}
%0 = "ts.build_shape"() ({}) {value = []} : () -> !ts.shape

// -----
%0 = ts.build_shape [2]
// expected-error @+1 {{has too many results}}
%1 = "ts.print_shape"(%0) : (!ts.shape) -> i1

// -----
%0 = ts.build_shape [2]
// expected-error @+1 {{needs input 'rhs'}}
%1 = ts.broadcast %0

// -----
%0 = ts.build_shape [2]
// expected-error @+1 {{expected a value for input 'rhs'}}
%1 = ts.broadcast %0, [2]

// -----
%0 = ts.build_shape [2]
// expected-error @+1 {{input 'shape' must be !ts.partial_shape, not !ts.shape}}
%1 = "ts.to_shape"(%0) : (!ts.shape) -> !ts.shape

// -----
%0 = ts.build_shape [2]
// expected-error @+1 {{takes no types after ':'}}
%1 = ts.get_num_elements %0 : !ts.shape

// -----
%0 = ts.build_shape [2]
// expected-error @+1 {{needs an index that is not negative}}
%1 = ts.get_dimension %0, -1

// -----
%0 = ts.build_shape [2]
// expected-error @+1 {{input 'index' must be i32, not i64}}
%1 = ts.get_dimension %0 {index = 0}

// -----
func.func @f(%s: !ts.shape, %i: i32) {
  // expected-error @+1 {{has too many operands}}
  %0 = ts.get_dimension %s, %i {index = 0 : i32}
  return
}

// -----
func.func @f(%t: tensor<2xf32>) {
  // expected-error @+1 {{expected the type of 'tensor'}}
  %0 = ts.shape_of %t
  return
}

// -----
func.func @f(%m: memref<2xf32>) {
  // expected-error @+1 {{input 'tensor' must be tensor, not memref<2xf32>}}
  %0 = ts.shape_of %m : memref<2xf32>
  return
}

// -----
func.func @f(%t: tensor<2xf32>) {
  // expected-error @+1 {{has a result type that its tensor cannot have}}
  %0 = ts.ensure_shape %t, [3] : tensor<2xf32> -> tensor<3xf32>
  return
}

// -----
func.func @f(%t: tensor<2xf32>) {
  // expected-error @+1 {{attribute 'shape' is no value of !ts.partial_shape | !ts.shape}}
  %0 = ts.ensure_shape %t, ["2"] : tensor<2xf32>
  return
}

// -----
func.func @f(%t: tensor<2xf32>) {
  // expected-error @+1 {{has the negative extent -3}}
  %0 = ts.ensure_shape %t, [-3] : tensor<2xf32>
  return
}
