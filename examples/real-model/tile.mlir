// Bufferizes a model, makes a function of each distinct linalg op, and tiles the matmuls and
// convolutions for registers. LLVM unrolls the tiles and vectorises them.
!op = !transform.any_op
!param = !transform.any_param
!pack = !transform.op<"linalg.pack">
!unpack = !transform.op<"linalg.unpack">

module attributes {transform.with_named_sequence} {
  // The packs that are left are those of activations.
  transform.named_sequence @before_fusion(%module: !op) {
    %packs = transform.structured.match ops{["linalg.pack"]} in %module : (!op) -> !pack
    transform.foreach %packs : !pack {
    ^bb0(%op: !pack):
      %0:3 = transform.structured.lower_pack %op {lowerPadLikeWithInsertSlice = false} : (!pack)
          -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">,
              !transform.op<"linalg.transpose">)
    }
    %unpacks = transform.structured.match ops{["linalg.unpack"]} in %module : (!op) -> !unpack
    transform.foreach %unpacks : !unpack {
    ^bb0(%op: !unpack):
      %0:4 = transform.structured.lower_unpack %op {lowerUnpadLikeWithExtractSlice = false} : (!unpack)
          -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">,
              !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
    }
    transform.apply_patterns to %module { transform.apply_patterns.canonicalization } : !op
    %transposes = transform.structured.match ops{["linalg.transpose"]} in %module : (!op) -> !op
    %0 = transform.structured.generalize %transposes : (!op) -> !op

    // Fusion would repeat a producer for each column of a matmul, so those wait behind calls.
    %panels = transform.structured.match attributes{panels} in %module : (!op) -> !op
    %dots = transform.structured.match attributes{dot_products} in %module : (!op) -> !op
    %products = transform.merge_handles %panels, %dots : !op
    %functions, %calls = transform.loop.outline %products {func_name = "product"}
        : (!op) -> (!op, !op)
    %private = transform.param.constant "private" -> !param
    transform.annotate %functions "sym_visibility" = %private : !op, !param
    transform.yield
  }

  transform.named_sequence @bufferize(%module: !op {transform.consumed}) {
    %0 = transform.bufferization.one_shot_bufferize layout{IdentityLayoutMap} %module
        {bufferize_function_boundaries = true, memcpy_op = "linalg.copy"} : (!op) -> !op
    transform.yield
  }

  // Layers repeat, so duplicate-function-elimination leaves LLVM a small part of these.
  transform.named_sequence @outline(%module: !op) {
    %ops = transform.structured.match interface{LinalgOp} in %module : (!op) -> !op
    %kernels, %calls = transform.loop.outline %ops {func_name = "kernel"} : (!op) -> (!op, !op)
    %internal = transform.param.constant #llvm.linkage<internal> -> !param
    transform.annotate %kernels "llvm.linkage" = %internal : !op, !param
    %apart = transform.param.constant ["noinline"] -> !param
    transform.annotate %kernels "passthrough" = %apart : !op, !param
    transform.yield
  }

  transform.named_sequence @tile(%module: !op) {
    %a = transform.structured.match attributes{packed_matmul} in %module : (!op) -> !op
    %a_tile, %a_loops:2 = transform.structured.tile_using_for %a tile_sizes [1, 0, 4]
        : (!op) -> (!op, !op, !op)
    %b = transform.structured.match attributes{packed_batch_matmul} in %module : (!op) -> !op
    %b_tile, %b_loops:3 = transform.structured.tile_using_for %b tile_sizes [1, 1, 0, 4]
        : (!op) -> (!op, !op, !op, !op)
    %c = transform.structured.match attributes{packed_convolution} in %module : (!op) -> !op
    %c_tile, %c_loops:4 = transform.structured.tile_using_for %c tile_sizes [1, 1, 1, 0, 0, 0, 4]
        : (!op) -> (!op, !op, !op, !op, !op)

    // With a transposed right-hand side, a tile is 12 dot products.
    %d = transform.structured.match attributes{dot_products} in %module : (!op) -> !op
    %d_tile, %d_loops:2 = transform.structured.tile_using_for %d tile_sizes [0, 3, 4]
        : (!op) -> (!op, !op, !op)

    // A tile's sums move to the stack, from where LLVM takes them to registers.
    %tiles = transform.merge_handles %a_tile, %b_tile, %c_tile, %d_tile : !op
    %0 = transform.structured.promote %tiles {operands_to_promote = [2], use_alloca} : (!op) -> !op
    transform.yield
  }

  // LLVM is to vectorise across a panel, and along the sum of a dot product, which reorders it.
  transform.named_sequence @vectorize(%module: !op) {
    %fused = transform.param.constant #arith.fastmath<contract> -> !param
    %arithmetic = transform.structured.match ops{["arith.addf", "arith.mulf"]} in %module
        : (!op) -> !op
    transform.annotate %arithmetic "fastmath" = %fused : !op, !param

    %reordered = transform.param.constant #arith.fastmath<reassoc, contract> -> !param
    %dots = transform.structured.match attributes{dot_products} in %module : (!op) -> !op
    transform.foreach %dots : !op {
    ^bb0(%op: !op):
      %sum = transform.structured.match ops{["arith.addf"]} in %op : (!op) -> !op
      transform.annotate %sum "fastmath" = %reordered : !op, !param
    }

    %not_along = transform.param.constant #llvm.loop_annotation<vectorize = <disable = true>> -> !param
    %panels = transform.structured.match attributes{panels} in %module : (!op) -> !op
    %loops = transform.structured.convert_to_loops %panels : (!op) -> !op
    transform.annotate %loops "loop_annotation" = %not_along : !op, !param
    transform.yield
  }
}
