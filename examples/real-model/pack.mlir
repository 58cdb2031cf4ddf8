// Packs the right-hand side of each matmul, and the filter of each convolution, into panels of
// PANEL output channels. A kernel then reads a panel from first byte to last. compile.sh sets
// PANEL to two vectors.
//
// The loops are left in the order that tile.mlir needs: those over tiles, the reductions, the rows
// of a tile, and the channels of a panel.
!op = !transform.any_op
!generic = !transform.op<"linalg.generic">
!pack = !transform.op<"linalg.pack">
#transposed = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
               affine_map<(m, n, k) -> (m, n)>]

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op) {
    // A matmul with other maps reads a tied table in place, and a pack would be a second copy.
    %tied = transform.structured.match ops{["linalg.matmul"]}
        attributes{indexing_maps = #transposed} in %module : (!op) -> !op
    %generic = transform.structured.generalize %tied : (!op) -> !op
    %dots = transform.structured.interchange %generic iterator_interchange = [2, 1, 0] : (!op) -> !op
    transform.annotate %dots "dot_products" : !op

    %matmuls = transform.structured.match ops{["linalg.matmul"]} in %module : (!op) -> !op
    transform.foreach %matmuls : !op {
    ^bb0(%op: !op):
      %0 = transform.structured.pack %op packed_sizes = [0, PANEL, 0] : (!op) -> !generic
      %pack = transform.get_producer_of_operand %0[1] : (!generic) -> !pack
      %1:3 = transform.structured.pack_transpose %pack with_compute_op(%0) outer_perm = [1, 0]
          : (!pack, !generic) -> (!op, !op, !op)
      %2 = transform.structured.interchange %1#0 iterator_interchange = [1, 2, 0, 3] : (!op) -> !op
      transform.annotate %2 "packed_matmul" : !op
      transform.annotate %2 "panels" : !op
    }

    %batches = transform.structured.match ops{["linalg.batch_matmul"]} in %module : (!op) -> !op
    transform.foreach %batches : !op {
    ^bb0(%op: !op):
      %0 = transform.structured.pack %op packed_sizes = [0, 0, PANEL, 0] : (!op) -> !generic
      %pack = transform.get_producer_of_operand %0[1] : (!generic) -> !pack
      %1:3 = transform.structured.pack_transpose %pack with_compute_op(%0) outer_perm = [0, 2, 1]
          : (!pack, !generic) -> (!op, !op, !op)
      %2 = transform.structured.interchange %1#0 iterator_interchange = [0, 2, 3, 1, 4]
          : (!op) -> !op
      transform.annotate %2 "packed_batch_matmul" : !op
      transform.annotate %2 "panels" : !op
    }

    %nchw = transform.structured.match ops{["linalg.conv_2d_nchw_fchw"]} in %module : (!op) -> !op
    transform.foreach %nchw : !op {
    ^bb0(%op: !op):
      %0 = transform.structured.pack %op packed_sizes = [0, PANEL, 0, 0, 0, 0, 0] : (!op) -> !op
      %1 = transform.structured.interchange %0 iterator_interchange = [0, 1, 2, 4, 5, 6, 3, 7]
          : (!op) -> !op
      transform.annotate %1 "packed_convolution" : !op
      transform.annotate %1 "panels" : !op
    }

    %nhwc = transform.structured.match
        ops{["linalg.conv_2d_nhwc_fhwc", "linalg.conv_2d_nhwc_fhwc_q"]} in %module : (!op) -> !op
    transform.foreach %nhwc : !op {
    ^bb0(%op: !op):
      %0 = transform.structured.pack %op packed_sizes = [0, 0, 0, PANEL, 0, 0, 0] : (!op) -> !op
      %1 = transform.structured.interchange %0 iterator_interchange = [0, 3, 1, 4, 5, 6, 2, 7]
          : (!op) -> !op
      transform.annotate %1 "packed_convolution" : !op
      transform.annotate %1 "panels" : !op
    }
    transform.yield
  }
}
