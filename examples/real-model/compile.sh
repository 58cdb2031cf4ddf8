#!/usr/bin/env bash
# Compiles a model in linalg or TOSA, with its weights in a file, into a shared library for this
# CPU. The library maps model.so.safetensors, which holds the weights as its kernels read them.
#
#   compile.sh folded.mlir folded.safetensors model.so
#
# For comparison, WITHOUT_PRERUN=1 leaves the packs in each call, and maps the given file.
set -euo pipefail
model=$1 parameters=$2 library=$3
runtime=$(dirname "$(command -v prerun-opt)")/../lib
mlir=$(llvm-config --libdir)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# 1. Pack, in panels that are two vectors wide.
panel=16
if grep -qw avx512f /proc/cpuinfo; then panel=32; fi
for script in pack.mlir tile.mlir; do
  sed "s/PANEL/$panel/" "$(dirname "$0")/$script" >"$work/$script"
done
mlir-opt "$model" -o "$work/model.mlir" --pass-pipeline="builtin.module(
  func.func(tosa-to-scf, tosa-optional-decompositions, tosa-to-linalg-named, tosa-to-linalg,
            tosa-to-arith{include-apply-rescale}, tosa-to-tensor, llvm-request-c-wrappers),
  convert-elementwise-to-linalg, canonicalize, cse,
  transform-preload-library{transform-library-paths=\"$work/pack.mlir\"}, transform-interpreter,
  canonicalize)"

# 2. Fold the packs of weights.
if [[ -z ${WITHOUT_PRERUN:-} ]]; then
  prerun-opt "$work/model.mlir" -o "$work/model.mlir" \
    --prerun="parameters=\"$parameters\" export=\"$library.safetensors\""
  parameters=$library.safetensors
fi

# 3. Map the weights, fuse, tile and vectorise. The two test-math passes, which upstream offers
# under no other name, turn powers, exp, tanh and erf into arithmetic that LLVM can vectorise.
# duplicate-function-elimination would drop one of two equal entry points, so each names itself.
prerun-opt "$work/model.mlir" --prerun-lower-parameters="parameters=\"$parameters\"" |
  sed -E 's/^ *func\.func (public )?(@"[^"]*"|@[^("]*)\(.* attributes \{/&entry = \2, /' |
  mlir-opt --pass-pipeline="builtin.module(
    transform-preload-library{transform-library-paths=\"$work/tile.mlir\"},
    transform-interpreter{entry-point=before_fusion}, linalg-fuse-elementwise-ops, inline, cse,
    transform-interpreter{entry-point=bufferize}, canonicalize, cse,
    buffer-deallocation-pipeline, convert-bufferization-to-memref,
    func.func(optimize-allocation-liveness), test-math-algebraic-simplification,
    transform-interpreter{entry-point=outline}, duplicate-function-elimination,
    transform-interpreter{entry-point=tile_dot_products}, scf-for-loop-peeling{skip-partial=false},
    canonicalize, transform-interpreter{entry-point=vectorize_dot_products},
    transform-interpreter{entry-point=tile_panels}, func.func(buffer-loop-hoisting),
    canonicalize, scf-for-loop-specialization, convert-linalg-to-loops,
    math-extend-to-supported-types, test-math-polynomial-approximation,
    arith-emulate-unsupported-floats{source-types=bf16}, arith-expand{include-bf16},
    expand-strided-metadata, lower-affine, convert-scf-to-cf, convert-math-to-llvm,
    convert-math-to-libm, convert-to-llvm, reconcile-unrealized-casts)" |
  mlir-translate --mlir-to-llvmir |
  opt -O3 -mtriple="$(llvm-config --host-target)" -mcpu=native |
  llc -O3 -mcpu=native --relocation-model=pic --filetype=obj -o "$work/model.o"
cc -shared "$work/model.o" -o "$library" -lm -L"$runtime" -lprerun_runtime -Wl,-rpath,"$runtime" \
  -L"$mlir" -lmlir_c_runner_utils -lmlir_float16_utils -Wl,-rpath,"$mlir" -Wl,-z,defs
