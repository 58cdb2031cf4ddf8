# MLIR 21 cannot read back a tosa.while_loop that it has printed.
# REQUIRES: mlir-22
# RUN: %python %s
"""Each case is a dynamic function that runs on empty tensors. Refined for them, it must raise no
diagnostic, lower with and without the canonicaliser, and give the same answers.

A case is refined once with all of its shapes known, and once with only the zeros.
"""

import math
import re

import numpy as np

from support.compare import differences
from support.generic_form import Module
from support.oracle import Call, run_calls
from support.tensors import Tensor
from support.tools import mlir_opt, prerun_opt

PRELUDE = """
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c3 = arith.constant 3 : index
%half = arith.constant 0.5 : f32
"""
originals, sources, calls, exact_results = [], [], [], {}


def tensor(extents):
    return f"tensor<{''.join(f'{extent}x' for extent in extents)}f32>"


V, M, B, IMAGE = (tensor("?" * rank) for rank in (1, 2, 3, 4))


def function(name, shapes, result, body):
    arguments, lines = [], []
    for x, shape in zip("abc", shapes):
        dynamic = tensor("?" * len(shape))
        arguments.append(f"%{x}_in: {tensor(shape)}")
        lines.append(f"%{x} = tensor.cast %{x}_in : {tensor(shape)} to {dynamic}")
        lines += [f"%{x}{d} = tensor.dim %{x}, %c{d} : {dynamic}" for d in range(len(shape))]
    returned = tensor("?" * len(result))
    code = "\n".join([PRELUDE, *lines, body, f"return %r : {returned}"])
    return f"func.func @{name}({', '.join(arguments)}) -> {returned} {{{code}\n}}\n"


def case(name, shapes, result, body, is_exact=True):
    """The body computes %r from %a, %b and so on, whose extents are %a0, %a1, %b0 and so on."""
    inputs = [Tensor.of("f32", np.arange(math.prod(s)).reshape(s) + len(s)) for s in shapes]
    only_zeros = [["?" if extent else 0 for extent in shape] for shape in shapes]
    originals.append(function(name, ["?" * len(shape) for shape in shapes], result, body))
    sources.append(function(name, shapes, result, body))
    sources.append(function(f"{name}_partial", only_zeros, result, body))
    calls.append(Call(name, inputs))
    if is_exact:
        exact_results[name] = tensor(result)


def concat(axis, *operands, dialect="tensor", result="%r"):
    types = f"({', '.join([M] * len(operands))}) -> {M}"
    if dialect == "tosa":
        return f"{result} = tosa.concat {', '.join(operands)} {{axis = {axis} : i32}} : {types}\n"
    return f"{result} = tensor.concat dim({axis}) {', '.join(operands)} : {types}\n"


def pad(low, high):
    return f"""%r = tensor.pad %a low[{low}] high[{high}] {{
      ^bb0(%i: index, %j: index):
        %k = arith.index_cast %j : index to i32
        %f = arith.sitofp %k : i32 to f32
        tensor.yield %f : f32
    }} : {M} to {M}"""


def filled(name, type, *extents):
    return f"""%e_{name} = tensor.empty({", ".join(extents)}) : {type}
    %{name} = linalg.fill ins(%half : f32) outs(%e_{name} : {type}) -> {type}\n"""


def shape(name, *values):
    dense = f"dense<{list(values)}> : tensor<{len(values)}xindex>"
    return f"%{name} = tosa.const_shape {{values = {dense}}} : () -> !tosa.shape<{len(values)}>\n"


for dialect in "tensor", "tosa":
    for order in ("%a", "%b"), ("%b", "%a"), ("%b", "%a", "%b", "%a"):
        name = f"{dialect}_concat_{''.join(order).replace('%', '')}"
        result = (2, 3 * order.count("%b"))
        case(name, [(2, 0), (2, 3)], result, concat(1, *order, dialect=dialect))
    case(f"{dialect}_concat_aa", [(2, 0)], (2, 0), concat(1, "%a", "%a", dialect=dialect))
    case(f"{dialect}_no_rows", [(0, 2), (0, 3)], (0, 5), concat(1, "%a", "%b", dialect=dialect))

TAIL = "%n = arith.subi %a1, %b1 : index\n"
SLICE = f"%s = tensor.extract_slice %a[0, {{}}] [%a0, {{}}] [1, 1] : {M} to {M}\n"
for offset in "3", "%b1":
    body = TAIL + SLICE.format(offset, "%n") + concat(1, "%b", "%s")
    case(f"slice_at_{offset[-1]}", [(2, 3), (2, 3)], (2, 3), body)
case("slice_of_empty", [(2, 0)], (2, 0), SLICE.format(0, "%a1").replace("%s", "%r"))
# The size is zero, but only at run time.
UNKNOWN_ZERO = f"""%x = tensor.extract %b[%c0] : {V}
    %y = arith.subf %x, %x : f32
    %z = arith.fptoui %y : f32 to i32
    %n = arith.index_cast %z : i32 to index\n"""
body = UNKNOWN_ZERO + SLICE.format(3, "%n")
case("slice_of_unknown_size", [(2, 3), (1,)], (2, 0), body.replace("%s", "%r"), is_exact=False)
body += f"""%t = tensor.concat dim(1) %a, %s : ({M}, {M}) -> tensor<?x3xf32>
    %r = tensor.cast %t : tensor<?x3xf32> to {M}"""
case("concat_of_declared_size", [(2, 3), (1,)], (2, 3), body)

INSERT = f"insert_slice %a into {{}}[0, {{}}] [%a0, %a1] [1, 1] : {M} into {M}"
for offset in "0", "3", "%b1":
    body = "%r = tensor." + INSERT.format("%b", offset)
    case(f"insert_at_{offset[-1]}_{len(offset)}", [(2, 0), (2, 3)], (2, 3), body)
case("insert_into_empty", [(2, 0), (2, 0)], (2, 0), "%r = tensor." + INSERT.format("%b", 0))
body = f"""%r = scf.forall (%i) in (1) shared_outs(%out = %b) -> {M} {{
      scf.forall.in_parallel {{ tensor.parallel_{INSERT.format("%out", 3)} }}
    }}"""
case("parallel_insert", [(2, 0), (2, 3)], (2, 3), body)

case("pad_before", [(2, 0)], (3, 2), pad("1, %c2", "0, 0"))
case("pad_after", [(2, 0)], (4, 3), pad("0, 0", "%a0, 3"))
case("pad_to_empty", [(2, 0)], (3, 0), pad("1, 0", "0, 0"))

FLAT = f"%f = tensor.collapse_shape %a [[0, 1]] : {M} into {V}\n"
body = f"""%t = tensor.expand_shape %f [[0, 1]] output_shape [2, %a1] : {V} into tensor<2x?xf32>
    %s = tensor.cast %t : tensor<2x?xf32> to {M}\n"""
case("regroup", [(2, 0), (2, 3)], (2, 3), FLAT + body + concat(1, "%b", "%s"))
body = f"%r = tensor.collapse_shape %a [[0, 1], [2]] : {B} into {M}"
case("collapse_with_zero", [(2, 0, 3)], (0, 3), body)
case("collapse_beside_zero", [(2, 3, 0)], (6, 0), body)
body = f"""%sizes = tensor.from_elements %a1, %a0 : tensor<2xindex>
    %s = tensor.reshape %a(%sizes) : ({M}, tensor<2xindex>) -> {M}\n"""
case("reshape", [(0, 2), (2, 3)], (2, 3), body + concat(1, "%b", "%s"))
body = f"""%s = tensor.splat %half[%a0, %a1] : {M}
    %g = tensor.generate %a0, %a1 {{ ^bb0(%i: index, %j: index): tensor.yield %half : f32 }} : {M}
    %t = bufferization.alloc_tensor(%a0, %a1) : {M}
    %u = arith.addf %s, %g : {M}\n"""
case("fills", [(2, 0), (2, 3)], (2, 3), body + concat(1, "%b", "%t", "%u"))

MATMUL = (
    filled("out", M, "%a0", "%b1")
    + f"%r = linalg.matmul ins(%a, %b : {M}, {M}) outs(%out : {M}) -> {M}"
)
case("empty_sums", [(2, 0), (0, 3)], (2, 3), MATMUL)
case("no_sums", [(2, 3), (3, 0)], (2, 0), MATMUL)
body = f"""%n = arith.subi %a0, %b0 : index
    %size = arith.addi %n, %c1 : index
    {filled("out", V, "%size")}
    %r = linalg.conv_1d ins(%a, %b : {V}, {V}) outs(%out : {V}) -> {V}"""
case("input_shorter_than_window", [(2,), (3,)], (0,), body)
case("empty_window", [(2,), (0,)], (3,), body)
body = f"""%e = tensor.empty(%a0, %a1) : {M}
    %s = linalg.softmax dimension(1) ins(%a : {M}) outs(%e : {M}) -> {M}\n"""
case("softmax", [(2, 0), (2, 3)], (2, 3), body + concat(1, "%b", "%s"))
PACKED = "tensor<?x?x2xf32>"
body = f"""%tiles = arith.ceildivui %a1, %c2 : index
    %e = tensor.empty(%a0, %tiles) : {PACKED}
    %p = linalg.pack %a padding_value(%half : f32) inner_dims_pos = [1] inner_tiles = [2]
      into %e : {M} -> {PACKED}
    %f = tensor.empty(%a0, %a1) : {M}
    %s = linalg.unpack %p inner_dims_pos = [1] inner_tiles = [2] into %f : {PACKED} -> {M}\n"""
case("packing", [(2, 0), (2, 3)], (2, 3), body + concat(1, "%b", "%s"))

body = f"""%t = tosa.transpose %a {{perms = array<i32: 1, 0>}} : ({M}) -> {M}
    %u = tosa.add %t, %t : ({M}, {M}) -> {M}
    %s = tosa.exp %u : ({M}) -> {M}\n"""
case("tosa_chain", [(0, 2), (2, 3)], (2, 3), body + concat(1, "%b", "%s", dialect="tosa"))
body = f"""%s = tosa.reduce_sum %a {{axis = 1 : i32}} : ({M}) -> tensor<?x1xf32>
    %r = tensor.cast %s : tensor<?x1xf32> to {M}"""
case("tosa_sum", [(2, 0)], (2, 1), body, is_exact=False)
ZERO = '%zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>\n'
ZEROS = "tensor<1xf32>, tensor<1xf32>"
body = ZERO + f"%r = tosa.matmul %a, %b, %zero, %zero : ({B}, {B}, {ZEROS}) -> {B}"
case("tosa_empty_sums", [(1, 2, 0), (1, 0, 3)], (1, 2, 3), body, is_exact=False)
case("tosa_no_sums", [(1, 2, 3), (1, 3, 0)], (1, 2, 0), body)
body = f"%r = tosa.pad %a, %p, %zero : ({M}, !tosa.shape<4>, tensor<1xf32>) -> {M}"
case("tosa_pad", [(2, 0)], (2, 2), ZERO + shape("p", 0, 0, 2, 0) + body)
body = f"%s = tosa.slice %a, %start, %size : ({M}, !tosa.shape<2>, !tosa.shape<2>) -> {M}\n"
body = shape("start", 0, 3) + shape("size", -1, -1) + body + concat(1, "%a", "%s")
case("tosa_slice", [(2, 3)], (2, 3), body)
body = f"""%s = tosa.reshape %a, %to : ({M}, !tosa.shape<2>) -> tensor<?x2xf32>
    %r = tensor.cast %s : tensor<?x2xf32> to {M}"""
case("tosa_reshape", [(4, 0)], (0, 2), shape("to", -1, 2) + body)
body = f"""%true = "tosa.const"() <{{values = dense<true> : tensor<i1>}}> : () -> tensor<i1>
    %s = "tosa.cond_if"(%true, %a) ({{
      ^bb0(%x: {M}): tosa.yield %x : {M}
    }}, {{
      ^bb0(%x: {M}):
        %y = tosa.abs %x : ({M}) -> {M}
        tosa.yield %y : {M}
    }}) : (tensor<i1>, {M}) -> {M}\n"""
case("tosa_branch", [(2, 0), (2, 3)], (2, 3), body + concat(1, "%b", "%s"), is_exact=False)

body = f"""%row = tensor.cast %a : {M} to tensor<1x?xf32>
    %t = tosa.tile %row, %times : (tensor<1x?xf32>, !tosa.shape<2>) -> tensor<2x?xf32>
    %s = tensor.cast %t : tensor<2x?xf32> to {M}\n"""
case("tosa_tile", [(1, 0), (2, 3)], (2, 3), shape("times", 2, 2) + body + concat(1, "%b", "%s"))
SAMPLES = "tensor<?x2x2x1xf32>"
body = f"""%image = tensor.cast %a : {IMAGE} to {SAMPLES}
    %w = "tosa.const"() <{{values = dense<1.0> : tensor<1x2x2x1xf32>}}> : () -> tensor<1x2x2x1xf32>
    %s = tosa.conv2d %image, %w, %zero, %zero, %zero {{acc_type = f32, pad = array<i64: 1, 0, 1, 0>,
      stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}}
      : ({SAMPLES}, tensor<1x2x2x1xf32>, tensor<1xf32>, {ZEROS}) -> {SAMPLES}
    %t = tosa.max_pool2d %s {{kernel = array<i64: 2, 2>, pad = array<i64: 1, 0, 1, 0>,
      stride = array<i64: 1, 1>}} : ({SAMPLES}) -> {SAMPLES}
    %r = tensor.cast %t : {SAMPLES} to {IMAGE}"""
case("tosa_no_samples", [(0, 2, 2, 1)], (0, 2, 2, 1), ZERO + body)

body = f"""%none = arith.constant dense<> : tensor<2x0xf32>
    %s = tensor.cast %none : tensor<2x0xf32> to {M}
    %t = func.call @append(%s, %s) : ({M}, {M}) -> {M}
    %r = func.call @append(%a, %t) : ({M}, {M}) -> {M}"""
case("constant", [(2, 3)], (2, 3), body)

GROW = concat(1, "%past", "%b", result="%next")
for loop, end in ("scf.for %i = %c0 to %b1 step %c1", "scf"), ("affine.for %i = 0 to 3", "affine"):
    body = f"%r = {loop} iter_args(%past = %a) -> {M} {{ {GROW} {end}.yield %next : {M} }}"
    for first in 0, 1:
        shapes = [(2, first), (2, 3)]
        case(f"{end}_grows_from_{first}", shapes, (2, first + 9), body, is_exact=False)
body = filled("first", M, "%c2", "%a1")
body += f"""%r = scf.for %i = %c0 to %b1 step %c1 iter_args(%past = %first) -> {M} {{
    {GROW} scf.yield %next : {M} }}"""
case("grows_from_fill", [(2, 0), (2, 3)], (2, 9), body, is_exact=False)
body = f"""%prefix = arith.constant dense<[[1.0], [2.0]]> : tensor<2x1xf32>
    %negated = arith.negf %prefix : tensor<2x1xf32>
    %padded = tensor.pad %negated low[0, %a1] high[0, 0] {{
      ^bb0(%i: index, %j: index): tensor.yield %half : f32
    }} : tensor<2x1xf32> to tensor<2x?xf32>
    %first = tensor.cast %padded : tensor<2x?xf32> to {M}
    %r = scf.for %i = %c0 to %b1 step %c1 iter_args(%past = %first) -> {M} {{
      {GROW} scf.yield %next : {M} }}"""
case("grows_from_weight", [(2, 0), (2, 3)], (2, 10), body, is_exact=False)
body = f"""%r = scf.while (%x = %a) : ({M}) -> {M} {{
      %n = tensor.dim %x, %c1 : {M}
      %short = arith.cmpi ule, %n, %b1 : index
      scf.condition(%short) %x : {M}
    }} do {{ ^bb0(%past: {M}): {GROW} scf.yield %next : {M} }}"""
case("while_grows", [(2, 0), (2, 3)], (2, 6), body, is_exact=False)
body = f"""%r = scf.for %i = %c0 to %a1 step %c1 iter_args(%x = %b) -> {M} {{
      %column = tensor.extract_slice %a[0, %i] [%a0, 1] [1, 1] : {M} to tensor<?x1xf32>
      %y = tensor.insert_slice %column into %x[0, %i] [%a0, 1] [1, 1] : tensor<?x1xf32> into {M}
      scf.yield %y : {M}
    }}"""
case("no_rounds", [(2, 0), (2, 3)], (2, 3), body)
body = f"""%last = arith.subi %a1, %c1 : index
    %r = scf.for %i = %c0 to %a1 step %c1 iter_args(%past = %b) -> {M} {{
      %s = tensor.extract_slice %a[0, 1] [%a0, %last] [1, 1] : {M} to {M}
      %next = func.call @append(%past, %s) : ({M}, {M}) -> {M}
      scf.yield %next : {M}
    }}"""
case("negative_size_in_no_round", [(2, 0), (2, 3)], (2, 3), body)

body = concat(1, "%x", "%y") + f"return %r : {M}"
CALLEE = f"func.func private @append(%x: {M}, %y: {M}) -> {M} {{ {body} }}"
body = f"""%s = func.call @append(%a, %a) : ({M}, {M}) -> {M}
    %r = func.call @append(%b, %s) : ({M}, {M}) -> {M}"""
case("calls", [(2, 0), (2, 3)], (2, 3), body)


def run(text, suffixes, **options):
    """One-shot bufferization does not take affine.for."""
    module = Module.parse(mlir_opt(text, "--lower-affine"))
    named = [Call(call.function + suffix, call.inputs) for suffix in suffixes for call in calls]
    return zip(named, run_calls(module, named, **options))


def check_bufferizes(text, cleanup):
    """The oracle does not verify between its passes."""
    tosa = "func.func(tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor)"
    bufferize = "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops}"
    passes = (
        tosa,
        "lower-affine,convert-elementwise-to-linalg",
        bufferize,
        "expand-strided-metadata",
    )
    mlir_opt(
        text, f"--pass-pipeline=builtin.module({''.join(f'{p},{cleanup},' for p in passes)}cse)"
    )


expected = [results for _, results in run("".join(originals) + CALLEE, [""])]
for flag in "--ts-refine-shapes", "--prerun":
    refined = prerun_opt("".join(sources) + CALLEE, flag, "--verify-diagnostics")
    assert prerun_opt(refined, flag) == refined, f"{flag}: not idempotent"
    for name, type in exact_results.items():
        last_cast = re.search(rf"@{name}\(.*?: (\S+) to \S+\n *return", refined, re.DOTALL)
        assert last_cast and last_cast[1] == type, (flag, name, last_cast)
    for cleanup in "cse", "canonicalize":
        check_bufferizes(refined, cleanup)
    canonical = mlir_opt(refined, "--lower-affine", "--canonicalize")
    text = canonical if flag == "--prerun" else refined
    for (call, got), wanted in zip(run(text, ["", "_partial"], as_deployed=True), 2 * expected):
        assert not differences(wanted, got), (flag, call.function, differences(wanted, got))
