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
