#!/usr/bin/env bash
# Folds classifier.mlir in stock mlir-opt, then runs it before and after with mlir-runner.
# MLIR's tools must be on PATH, as `./dev demo` arranges.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly model=examples/classifier.mlir
readonly plugin=${PRERUN_BUILD:-build}/lib/libprerun.so
libraries=("$(llvm-config --libdir)"/libmlir_{,c_}runner_utils.so.*)
folded=$(mktemp)
trap 'rm -f "$folded"' EXIT

# Prints the scores that a module computes, using stock tools alone.
run() {
  mlir-opt "$1" --convert-elementwise-to-linalg --one-shot-bufferize=bufferize-function-boundaries \
    --convert-linalg-to-loops --expand-strided-metadata --lower-affine --convert-scf-to-cf \
    --convert-to-llvm --reconcile-unrealized-casts |
    mlir-runner --entry-point-result=void \
      --shared-libs="${libraries[0]},${libraries[1]}" |
    tail -n +2
}

numbers() { tr -s '[], \n' '\n' <<<"$1" | grep .; }

fold=(mlir-opt "--load-pass-plugin=$plugin" "--pass-pipeline=builtin.module(prerun{report=-})")
echo "\$ ${fold[0]} ${fold[1]} ${fold[2]/=/=\'}' $model"
"${fold[@]}" "$model" -o "$folded" 2>&1

before=$(run "$model")
after=$(run "$folded")
printf '\nScores before:\n%s\n\nScores after:\n%s\n\n' "$before" "$after"

# Moving the batch norm into the weights may change the last digit.
paste <(numbers "$before") <(numbers "$after") | awk '
  !(NF == 2 && ($1 - $2) ^ 2 <= 1e-8) || /nan/ { differ = 1 }
  END { print differ ? "The answers differ." : "The answers match."; exit differ }'
