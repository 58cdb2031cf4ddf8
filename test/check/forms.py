# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""`check=true` passes on each form that a run can leave, and `dry-run=true` foretells the run."""

import json
import os
from pathlib import Path

import numpy as np

from support import safetensors
from support.rewrites import findings
from support.tensors import Tensor
from support.tools import ToolError, prerun_opt

# An embedding that asserts its indices, a scaled layer, a mask, and a cache.
MODEL = """
!x = tensor<8x320xf32>
!w = tensor<320x320xf32>
!t = tensor<50x320xf32>
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
ml_program.global private mutable @cache(dense<0.0> : !x) : !x
func.func @main(%tokens: tensor<?xi64>, %mask: tensor<8xi64>, %table: !t {prerun.param = "table"},
                %w: !w {prerun.param = "w"}) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %ids = tensor.cast %tokens : tensor<?xi64> to tensor<8xi64>
  %x = linalg.generic {indexing_maps = [#row, #row, #all],
                       iterator_types = ["parallel", "parallel"]}
      ins(%ids, %mask : tensor<8xi64>, tensor<8xi64>) outs(%zero : !x) {
  ^bb0(%id: i64, %keeps: i64, %out: f32):
    %one = arith.constant 1 : i64
    %isMask = arith.cmpi ule, %keeps, %one : i64
    cf.assert %isMask, "a mask has zeros and ones"
    %i = arith.index_cast %id : i64 to index
    %j = linalg.index 1 : index
    %e = tensor.extract %table[%i, %j] : !t
    %factor = arith.sitofp %keeps : i64 to f32
    %kept = arith.mulf %e, %factor : f32
    linalg.yield %kept : f32
  } -> !x
  %empty = tensor.empty() : !w
  %wt = linalg.transpose ins(%w : !w) outs(%empty : !w) permutation = [1, 0]
  %y = linalg.matmul ins(%x, %wt : !x, !w) outs(%zero : !x) -> !x
  %scale = arith.constant dense<0.7> : !x
  %scaled = arith.mulf %y, %scale : !x
  %z = math.tanh %scaled : !x
  %earlier = ml_program.global_load @cache : !x
  %sum = arith.addf %z, %earlier : !x
  ml_program.global_store @cache = %sum : !x
  return %sum : !x
}"""


ELEMENTS = {"float16": "f16", "float32": "f32", "int64": "i64"}


def write(path, **arrays):
    safetensors.write(
        path, {name: Tensor.of(ELEMENTS[array.dtype.name], array) for name, array in arrays.items()}
    )


def run(options, *flags):
    module = prerun_opt(MODEL, f"--prerun=report=r.json {options}", *flags)
    return module, json.loads(Path("r.json").read_text())


def refusal(options, *flags):
    try:
        run(options, *flags)
    except ToolError as error:
        return str(error)
    raise AssertionError(f"{options} was accepted")


random = np.random.default_rng(0)
table = random.normal(size=(50, 320)).astype(np.float32)
write("in.safetensors", table=table, w=random.normal(0, 0.05, (320, 320)).astype(np.float16))
BOUND = "input-shapes=8 parameters=in.safetensors"
EXPORTED = f"{BOUND} export=out.safetensors"
FORMS = BOUND, EXPORTED, f"{EXPORTED} overlay=true", f"{EXPORTED} export-as=arguments"
for options in *FORMS, f"{BOUND} exact=true", "input-shapes=8 hoist=true":
    unchanged, dry = run(f"{options} dry-run=true")
    assert unchanged == prerun_opt(MODEL) and not os.path.exists("out.safetensors"), options
    module, real = run(f"{options} check=true")
    assert findings(dry) == findings(real), options
    assert dry["dry_run"] and not real["dry_run"] and not real["assumptions"]
    assert bool(dry["assumptions"]) >= ("export" in options)
    assert ("main_pre_run" in module) == ("hoist" in options)
    result, cache = real["checks"]
    assert (result["name"], cache["name"]) == ("main", "cache") and result["magnitude"] > 0.5
    if "exact" in options or "hoist" in options:
        assert result["difference"] == result["bound"] == 0
    else:
        assert 0 < result["difference"] <= result["bound"] < 1e-4, result
    Path("out.safetensors").unlink(missing_ok=True)

# The file's inputs give the sizes too. The cache adds up two calls.
GIVEN = "parameters=in.safetensors check=true check-inputs=x.safetensors"
write("x.safetensors", arg0=np.full(8, 49), arg1=np.ones(8, np.int64))
w = safetensors.read("in.safetensors")["w"].numbers.astype(np.float32)
expected = 2 * np.abs(np.tanh(0.7 * w @ table[49])).max()
assert abs(run(GIVEN)[1]["checks"][0]["magnitude"] - expected) < 1e-2
assert "check-inputs=x.safetensors" in refusal(f"{GIVEN} export=x.safetensors")
write("x.safetensors", arg0=np.full(8, 50))
Path("out.safetensors").write_bytes(earlier := Path("x.safetensors").read_bytes())
Path("r.json").unlink()
files = sorted(os.listdir())
assert "out of range" in refusal(f"{GIVEN} export=out.safetensors", "-o", "out.mlir")
assert sorted(os.listdir()) == files and Path("out.safetensors").read_bytes() == earlier
write("x.safetensors", input_ids=np.zeros(8, np.int64))
assert "has 'input_ids', which is no input" in refusal(GIVEN)
assert "give one of the two" in refusal("check=true dry-run=true")
assert "needs check=true" in refusal("check-inputs=x.safetensors")
