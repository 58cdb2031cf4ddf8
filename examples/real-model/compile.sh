#!/usr/bin/env bash
# Compiles a model in linalg or TOSA, with its weights in a file, into a shared library.
# Only the first pass is Prerun's.
#
#   compile.sh folded.mlir folded.safetensors model.so
set -euo pipefail
model=$1 parameters=$2 library=$3
runtime=$(dirname "$(command -v prerun-opt)")/../lib
mlir=$(llvm-config --libdir)

prerun-opt "$model" --pass-pipeline="builtin.module(
  prerun-lower-parameters{parameters=\"$parameters\"},
  func.func(tosa-to-scf, tosa-optional-decompositions, tosa-to-linalg-named, tosa-to-linalg,
            tosa-to-arith{include-apply-rescale}, tosa-to-tensor, llvm-request-c-wrappers),
  convert-elementwise-to-linalg, linalg-fuse-elementwise-ops, canonicalize, cse,
  one-shot-bufferize{bufferize-function-boundaries
                     function-boundary-type-conversion=identity-layout-map},
  buffer-deallocation-pipeline, convert-bufferization-to-memref,
  convert-linalg-to-loops, expand-strided-metadata, lower-affine, convert-scf-to-cf,
  math-extend-to-supported-types, arith-emulate-unsupported-floats{source-types=bf16},
  arith-expand{include-bf16}, convert-math-to-llvm, convert-math-to-libm, convert-to-llvm,
  reconcile-unrealized-casts)" |
  mlir-translate --mlir-to-llvmir |
  llc -O1 -mcpu=native --relocation-model=pic --filetype=obj -o "$library.o"
cc -shared "$library.o" -o "$library" -lm -L"$runtime" -lprerun_runtime -Wl,-rpath,"$runtime" \
  -L"$mlir" -lmlir_c_runner_utils -lmlir_float16_utils -Wl,-rpath,"$mlir" -Wl,-z,defs
