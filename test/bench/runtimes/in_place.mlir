// The best that stock passes do for a matmul whose weight cannot be packed ahead of the call: they
// read it as the checkpoint has it. examples/real-model/pack.mlir leaves these matmuls unpacked.
!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @weight_from_transpose(%op: !op {transform.readonly}) -> !op {
    transform.match.operation_name %op ["linalg.matmul"] : !op
    %weight = transform.get_producer_of_operand %op[1] : (!op) -> !op
    transform.match.operation_name %weight ["linalg.transpose"] : !op
    transform.yield %op : !op
  }

  transform.named_sequence @weight_from_global(%op: !op {transform.readonly}) -> !op {
    transform.match.operation_name %op ["linalg.matmul"] : !op
    %weight = transform.get_producer_of_operand %op[1] : (!op) -> !op
    transform.match.operation_name %weight ["ml_program.global_load_const"] : !op
    transform.yield %op : !op
  }

  transform.named_sequence @__transform_main(%module: !op) {
    // A weight with a row for each input is streamed, row by row.
    %plain = transform.collect_matching @weight_from_global in %module : (!op) -> !op
    %0 = transform.structured.generalize %plain : (!op) -> !op
    %1 = transform.structured.interchange %0 iterator_interchange = [2, 0, 1] : (!op) -> !op
    transform.annotate %1 "product" : !op

    // A second transpose cancels the model's own, and leaves dot products.
    %transposed = transform.collect_matching @weight_from_transpose in %module : (!op) -> !op
    %2 = transform.structured.transpose_matmul %transposed <rhs> : (!op) -> !op
    transform.apply_patterns to %module { transform.apply_patterns.canonicalization } : !op
    transform.yield
  }
}
