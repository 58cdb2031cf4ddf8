#!/usr/bin/env bash
# use.sh PREFIX FORM...: runs the main job through each form of an installed Prerun, on copies of
# its examples in the current folder.
set -euo pipefail
prefix=$1
here=$(dirname "$(realpath "$0")")
cp -r "$prefix"/share/doc/Prerun/examples/{embed,outside-project} .

# build PROJECT FOLDER [CMAKE OPTION...]
build() {
  cmake -G Ninja -S "$1" -B "$2" --log-level=WARNING -DCMAKE_PREFIX_PATH="$prefix" "${@:3}"
  cmake --build "$2"
}

# CHECK:      toy.square folded
# CHECK-NEXT: toy.twice folded
# CHECK-NEXT: linalg.transpose folded
# CHECK:      ml_program.global private @[[NAME:[^(]*]](#extern) : tensor<32x16xf32>
# CHECK-NEXT: func.func @main(%arg0: tensor<32x16xf32>) ->
# CHECK-NEXT: ml_program.global_load_const @[[NAME]]
# CHECK-NEXT: arith.addf
# CHECK:      [[NAME]] = 0, 2048, 8192, ...
check_embed() { "$1" | FileCheck "$here/use.sh"; }

for form in "${@:2}"; do
  case $form in
  tools)
    build outside-project tools
    cmake --build tools --target check
    ;;
  shared)
    build embed shared
    check_embed shared/embed
    ;;
  static)
    build embed static -DEMBED_STATIC=ON
    check_embed static/embed
    readelf --dynamic static/embed | not grep -E 'libMLIR|libprerun'
    # Any other name could clash with one of the embedder's.
    nm --defined-only --extern-only "$(find "$prefix" -name libprerun.a)" |
      not grep -P '^\w+ \w (?!prerun|bridge|mlir|_Z)'
    ;;
  pkg-config)
    PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name prerun.pc)")
    export PKG_CONFIG_PATH
    pkg-config --cflags --libs prerun |
      xargs cc -o embed/embed embed/embed.c -Wl,-rpath,"$(dirname "$PKG_CONFIG_PATH")"
    check_embed embed/embed
    ;;
  runtime)
    mkdir -p runtime
    cat >runtime/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
project(Host C)
find_package(Prerun REQUIRED)
foreach(library runtime runtime-static)
  add_executable(host-${library} host.c)
  target_link_libraries(host-${library} PRIVATE Prerun::${library})
endforeach()
END
    printf '%s\n' '#include "prerun-c/Runtime.h"' \
      'int main(int count, char **words) { return count > 1 && prerunRuntimeLoad(0, *words); }' \
      >runtime/host.c
    build runtime runtime/build
    PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name prerun-runtime.pc)") \
      pkg-config --cflags --libs prerun-runtime | xargs cc -o runtime/host runtime/host.c
    runtime/build/host-runtime-static
    ldd runtime/build/host-runtime | not grep -E 'libMLIR|libLLVM|libstdc|not found'
    nm --defined-only --extern-only "$(find "$prefix" -name libprerun_runtime.a)" |
      not grep -P '^\w+ \w (?!prerunRuntime)'
    ;;
  headers)
    for header in "$prefix"/include/prerun-c/*.h; do
      for language in c c++; do
        cc -x "$language" -fsyntax-only -Wall -Wextra -Werror -I "$prefix/include" \
          -isystem "$(llvm-config --includedir)" "$header"
      done
    done
    ;;
  *) exit 2 ;;
  esac
done
