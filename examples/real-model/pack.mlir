// Packs the right-hand side of each matmul, and the filter of each convolution, into panels of
// PANEL output channels, which a kernel reads from first byte to last. compile.sh sets PANEL.
//
// Each op gets a mark for tile.mlir, and its loops in this order: those over tiles, the sums, the
// rows of a tile, and the channels of a panel.
!op = !transform.any_op
!generic = !transform.op<"linalg.generic">
!pack = !transform.op<"linalg.pack">
#transposed = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
               affine_map<(m, n, k) -> (m, n)>]

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op) {
    // Prerun makes a matmul read a tied table in place. A pack would be a second copy.
    %tied = transform.structured.match ops{["linalg.matmul"]}
        attributes{indexing_maps = #transposed} in %module : (!op) -> !op
    %generic = transform.structured.generalize %tied : (!op) -> !op
    %a = transform.structured.interchange %generic iterator_interchange = [2, 0, 1] : (!op) -> !op
    transform.annotate %a "dot_products" : !op

    %matmuls = transform.structured.match ops{["linalg.matmul"]} in %module : (!op) -> !op
    %b = transform.foreach %matmuls : !op -> !op {
    ^bb0(%op: !op):
      %0 = transform.structured.pack %op packed_sizes = [0, PANEL, 0] : (!op) -> !generic
      %pack = transform.get_producer_of_operand %0[1] : (!generic) -> !pack
      %1:3 = transform.structured.pack_transpose %pack with_compute_op(%0) outer_perm = [1, 0]
          : (!pack, !generic) -> (!op, !op, !op)
      %2 = transform.structured.interchange %1#0 iterator_interchange = [1, 2, 0, 3] : (!op) -> !op
      transform.yield %2 : !op
    }
    transform.annotate %b "matmul" : !op

    %batches = transform.structured.match ops{["linalg.batch_matmul"]} in %module : (!op) -> !op
    %c = transform.foreach %batches : !op -> !op {
    ^bb0(%op: !op):
      %0 = transform.structured.pack %op packed_sizes = [0, 0, PANEL, 0] : (!op) -> !generic
      %pack = transform.get_producer_of_operand %0[1] : (!generic) -> !pack
      %1:3 = transform.structured.pack_transpose %pack with_compute_op(%0) outer_perm = [0, 2, 1]
          : (!pack, !generic) -> (!op, !op, !op)
      %2 = transform.structured.interchange %1#0 iterator_interchange = [0, 2, 3, 1, 4]
          : (!op) -> !op
      transform.yield %2 : !op
    }
    transform.annotate %c "batch_matmul" : !op

    %nchw = transform.structured.match ops{["linalg.conv_2d_nchw_fchw"]} in %module : (!op) -> !op
    %d = transform.foreach %nchw : !op -> !op {
    ^bb0(%op: !op):
      %0 = transform.structured.pack %op packed_sizes = [0, PANEL, 0, 0, 0, 0, 0] : (!op) -> !op
      %1 = transform.structured.interchange %0 iterator_interchange = [0, 1, 2, 4, 5, 6, 3, 7]
          : (!op) -> !op
      transform.yield %1 : !op
    }
    transform.annotate %d "convolution" : !op

    %nhwc = transform.structured.match ops{["linalg.conv_2d_nhwc_fhwc"]} in %module : (!op) -> !op
    %e = transform.include @pack_nhwc failures(propagate) (%nhwc) : (!op) -> !op
    transform.annotate %e "convolution" : !op

    %int = transform.structured.match ops{["linalg.conv_2d_nhwc_fhwc_q"]} in %module : (!op) -> !op
    %f = transform.include @pack_nhwc failures(propagate) (%int) : (!op) -> !op
    transform.annotate %f "quantized_convolution" : !op

    %products = transform.merge_handles %a, %b, %c, %d, %e, %f : !op
    transform.annotate %products "product" : !op
    transform.yield
  }

  transform.named_sequence @pack_nhwc(%convolutions: !op {transform.consumed}) -> !op {
    %packed = transform.foreach %convolutions : !op -> !op {
    ^bb0(%op: !op):
      %0 = transform.structured.pack %op packed_sizes = [0, 0, 0, PANEL, 0, 0, 0] : (!op) -> !op
      %1 = transform.structured.interchange %0 iterator_interchange = [0, 3, 1, 4, 5, 6, 2, 7]
          : (!op) -> !op
      transform.yield %1 : !op
    }
    transform.yield %packed : !op
  }
}
