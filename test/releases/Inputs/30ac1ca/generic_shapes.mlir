"builtin.module"() ({
  "func.func"() <{function_type = () -> (), sym_name = "main"}> ({
    %0 = "arith.constant"() <{value = 1 : i32}> : () -> i32
    %1 = "arith.constant"() <{value = dense<0.000000e+00> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
    %2 = "tensor.cast"(%1) : (tensor<2x3xf32>) -> tensor<?x?xf32>
    %3 = "ts.build_shape"() {note = "kept", value = [4, 1, 3]} : () -> !ts.shape
    %4 = "ts.build_partial_shape"() {value = [-1, 3]} : () -> !ts.partial_shape
    %5 = "ts.build_unranked_partial_shape"() : () -> !ts.partial_shape
    %6 = "ts.ensure_shape"(%2, %4) : (tensor<?x?xf32>, !ts.partial_shape) -> tensor<?x?xf32>
    %7 = "ts.ensure_shape"(%6) {shape = [2, -1]} : (tensor<?x?xf32>) -> tensor<2x?xf32>
    %8 = "ts.ensure_shape"(%7) {shape} : (tensor<2x?xf32>) -> tensor<2x?xf32>
    %9 = "ts.shape_of"(%8) : (tensor<2x?xf32>) -> !ts.shape
    %10 = "ts.broadcast"(%3, %9) : (!ts.shape, !ts.shape) -> !ts.shape
    "ts.print_shape"(%10) : (!ts.shape) -> ()
    %11 = "ts.to_partial_shape"(%9) : (!ts.shape) -> !ts.partial_shape
    %12 = "ts.merge"(%4, %11) : (!ts.partial_shape, !ts.partial_shape) -> !ts.partial_shape
    %13 = "ts.to_shape"(%12) : (!ts.partial_shape) -> !ts.shape
    "ts.print_shape"(%13) : (!ts.shape) -> ()
    "ts.print_partial_shape"(%4) : (!ts.partial_shape) -> ()
    "ts.print_partial_shape"(%5) : (!ts.partial_shape) -> ()
    %14 = "ts.get_rank"(%5) : (!ts.partial_shape) -> i64
    "vector.print"(%14) <{punctuation = #vector.punctuation<newline>}> : (i64) -> ()
    %15 = "ts.get_dimension"(%10) {index = 0 : i32} : (!ts.shape) -> i64
    "vector.print"(%15) <{punctuation = #vector.punctuation<newline>}> : (i64) -> ()
    %16 = "ts.get_dimension"(%10, %0) : (!ts.shape, i32) -> i64
    "vector.print"(%16) <{punctuation = #vector.punctuation<newline>}> : (i64) -> ()
    %17 = "ts.get_num_elements"(%10) : (!ts.shape) -> i64
    "vector.print"(%17) <{punctuation = #vector.punctuation<newline>}> : (i64) -> ()
    %18 = "ts.equal_shape"(%9, %13) : (!ts.shape, !ts.shape) -> i1
    "vector.print"(%18) <{punctuation = #vector.punctuation<newline>}> : (i1) -> ()
    %19 = "ts.is_compatible"(%4, %3) : (!ts.partial_shape, !ts.shape) -> i1
    "vector.print"(%19) <{punctuation = #vector.punctuation<newline>}> : (i1) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()

