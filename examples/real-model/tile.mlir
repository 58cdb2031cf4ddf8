// The steps of compile.sh that no pass offers, in the order in which it takes them. They tile the
// ops that pack.mlir marked, and tell LLVM which loops to unroll and which to vectorise.
!op = !transform.any_op
!param = !transform.any_param
!pack = !transform.op<"linalg.pack">
!unpack = !transform.op<"linalg.unpack">
#summed = #llvm.loop_annotation<interleave = <count = 1 : i32>, unroll = <disable = true>>
#scalar = #llvm.loop_annotation<vectorize = <disable = true>, unroll = <disable = true>>
#unrolled = #llvm.loop_annotation<unroll = <full = true>>
#vectorized = #llvm.loop_annotation<vectorize = <width = PANEL : i32>, unroll = <disable = true>>

module attributes {transform.with_named_sequence} {
  // The packs that are left become reshapes and copies, which fuse with their neighbours.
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
      %0:4 = transform.structured.lower_unpack %op {lowerUnpadLikeWithExtractSlice = false}
          : (!unpack)
          -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">,
              !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
    }
    transform.apply_patterns to %module { transform.apply_patterns.canonicalization } : !op
    %transposes = transform.structured.match ops{["linalg.transpose"]} in %module : (!op) -> !op
    %0 = transform.structured.generalize %transposes : (!op) -> !op

    // Fusion would repeat a producer for each column of a matmul, so those wait behind calls.
    %products = transform.structured.match attributes{product} in %module : (!op) -> !op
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

    %fused = transform.param.constant #arith.fastmath<contract> -> !param
    %terms = transform.structured.match ops{["arith.addf", "arith.mulf"]} in %module : (!op) -> !op
    transform.annotate %terms "fastmath" = %fused : !op, !param
    transform.yield
  }

  // With a transposed weight, a tile is 4 by 3 dot products. Peeling comes between these two.
  transform.named_sequence @tile_dot_products(%module: !op) {
    %dots = transform.structured.match attributes{dot_products} in %module : (!op) -> !op
    %0:3 = transform.structured.tile_using_for %dots tile_sizes [0, 4, 3] interchange = [0, 2, 1]
        : (!op) -> (!op, !op, !op)
    transform.yield
  }

  // LLVM vectorises each sum, which reorders it. An unknown number of last rows go one by one.
  transform.named_sequence @vectorize_dot_products(%module: !op) {
    %reordered = transform.param.constant #arith.fastmath<reassoc, contract> -> !param
    %summed = transform.param.constant #summed -> !param
    %dots = transform.structured.match attributes{dot_products} in %module : (!op) -> !op
    transform.foreach %dots : !op {
    ^bb0(%op: !op):
      %sum = transform.structured.match ops{["arith.addf"]} in %op : (!op) -> !op
      transform.annotate %sum "fastmath" = %reordered : !op, !param
      %0 = transform.structured.scalarize %op : (!op) -> !op
      %1 = transform.structured.promote %0 {operands_to_promote = [2], use_alloca} : (!op) -> !op
      %loops = transform.structured.convert_to_loops %1 : (!op) -> !op
      %k, %m, %n = transform.split_handle %loops : (!op) -> (!op, !op, !op)
      transform.annotate %k "loop_annotation" = %summed : !op, !param
    }
    transform.yield
  }

  // With a packed weight, a tile is 4 rows of a panel. Its sums are promoted to the stack, from
  // where LLVM takes them to registers once it has unrolled the rows and vectorised the channels.
  transform.named_sequence @tile_panels(%module: !op) {
    %a = transform.structured.match attributes{matmul} in %module : (!op) -> !op
    %a1:3 = transform.structured.tile_using_for %a tile_sizes [1, 0, 4] : (!op) -> (!op, !op, !op)
    %b = transform.structured.match attributes{batch_matmul} in %module : (!op) -> !op
    %b1:4 = transform.structured.tile_using_for %b tile_sizes [1, 1, 0, 4]
        : (!op) -> (!op, !op, !op, !op)
    %c = transform.structured.match attributes{convolution} in %module : (!op) -> !op
    %c1:5 = transform.structured.tile_using_for %c tile_sizes [1, 1, 1, 0, 0, 0, 4]
        : (!op) -> (!op, !op, !op, !op, !op)
    %d = transform.structured.match attributes{quantized_convolution} in %module : (!op) -> !op
    %d1:5 = transform.structured.tile_using_for %d tile_sizes [1, 1, 1, 0, 0, 0, 4]
        : (!op) -> (!op, !op, !op, !op, !op)
    %abc = transform.merge_handles %a1#0, %b1#0, %c1#0 : !op
    %0 = transform.structured.promote %abc {operands_to_promote = [2], use_alloca} : (!op) -> !op
    %1 = transform.structured.promote %d1#0 {operands_to_promote = [4], use_alloca} : (!op) -> !op

    %scalar = transform.param.constant #scalar -> !param
    %unrolled = transform.param.constant #unrolled -> !param
    %vectorized = transform.param.constant #vectorized -> !param
    %tiles = transform.merge_handles %0, %1 : !op
    transform.foreach %tiles : !op {
    ^bb0(%op: !op):
      %loops = transform.structured.convert_to_loops %op : (!op) -> !op
      %nest, %inner = transform.split_handle %loops {overflow_result = 1} : (!op) -> (!op, !op)
      %store = transform.structured.match ops{["memref.store"]} in %nest : (!op) -> !op
      %channels = transform.get_parent_op %store : (!op) -> !op
      %rows = transform.get_parent_op %channels : (!op) -> !op
      transform.annotate %loops "loop_annotation" = %scalar : !op, !param
      transform.annotate %rows "loop_annotation" = %unrolled : !op, !param
      transform.annotate %channels "loop_annotation" = %vectorized : !op, !param
    }
    transform.yield
  }
}
