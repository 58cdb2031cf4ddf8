// Each load flag alone, both together, and prerun-opt all start up and run a pipeline.
// RUN: %plugin-opt %s 2>&1 | FileCheck %s
// RUN: %stock-opt --load-dialect-plugin=%plugin %s 2>&1 | FileCheck %s
// RUN: %plugin-opt --load-dialect-plugin=%plugin %s 2>&1 | FileCheck %s
// RUN: prerun-opt --cse %s 2>&1 | FileCheck %s

// CHECK-NOT: Failed to load
// CHECK: func.func @main
func.func @main() {
  return
}

// The help leads with an example and our own passes, and describes each option once.
// RUN: prerun-opt --help | FileCheck %s --check-prefix=HELP --implicit-check-not=export=VALUE
// HELP: prerun-opt --prerun=
// HELP: Options of --prerun:
// HELP: export=VALUE
// HELP: --prerun-fold
// HELP: --help-list
// RUN: prerun-opt --help-list | FileCheck %s --check-prefix=ALL
// ALL: --canonicalize
