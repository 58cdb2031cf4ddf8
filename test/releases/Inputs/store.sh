#!/bin/sh
# Writes the files that ../stored_files.py opens. Run it once for each release, with that release's
# tool, and never again: the files stand for those that its users have.
#
#     store.sh PRERUN_OPT FOLDER
set -eu
tool=$(realpath "$1")
inputs=$(realpath "$(dirname "$0")")
mkdir "$2"
target=$(realpath "$2")
# A lowered module records its folder.
scratch=$(mktemp -d)
cd "$scratch"
cp "$inputs/model.mlir" "$inputs/shapes.mlir" "$inputs/base.safetensors" .
mkdir out

# store NAME SOURCE [FLAG...]
store() {
  name=$1
  shift
  "$tool" "$@" -o "out/$name.mlir"
  "$tool" "out/$name.mlir" --emit-bytecode -o "out/$name.mlirbc"
}

store shapes shapes.mlir
store generic_shapes shapes.mlir --mlir-print-op-generic
rm out/generic_shapes.mlirbc
store hoisted model.mlir --prerun=hoist
bind="--prerun=parameters=base.safetensors"
store folded model.mlir "$bind"
store exported model.mlir "$bind export=out/exported.safetensors"
store sharded model.mlir "$bind export=out/sharded.index.json"
if "$tool" --help | grep -q prerun-lower-parameters; then
  store arguments model.mlir "$bind export=out/arguments.safetensors export-as=arguments"
  store overlaid model.mlir "$bind export=out/overlaid.safetensors overlay=true"
  store lowered out/exported.mlir --prerun-lower-parameters=parameters=out/exported.safetensors
fi
mv out/* "$target"
rm -r "$scratch"
