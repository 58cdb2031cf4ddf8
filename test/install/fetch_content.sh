#!/usr/bin/env bash
# Builds the last commit through FetchContent, installs that, removes the build and its clone, and
# uses what was installed. It compiles all of Prerun again, so lit does not run it.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
checkout=$(realpath "$here/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cp -r "$checkout/examples/outside-project" project
cmake -G Ninja -S project -B build --log-level=WARNING -DPRERUN_GIT_URL="file://$checkout" \
  -DPRERUN_GIT_TAG="$(git -C "$checkout" rev-parse HEAD)"
cmake --build build
cmake --build build --target check
cmake --install build --prefix "$scratch/prefix" >/dev/null
rm -rf build
"$here/use.sh" "$scratch/prefix" tools shared static pkg-config
