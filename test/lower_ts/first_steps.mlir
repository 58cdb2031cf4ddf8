// The plugin, two stock passes and mlir-runner with no library are all that it takes.
// RUN: %plugin-opt %s -p 'builtin.module(ts-lower,convert-scf-to-cf,convert-to-llvm)' \
// RUN:   | mlir-runner --entry-point-result=i64 | FileCheck %s --match-full-lines

// CHECK:      shape[1,57,92]
// CHECK-NEXT: 5244
func.func @main() -> i64 {
  %a = ts.build_shape [1:i64, 57:i64, 92:i64]
  %n = ts.get_num_elements %a
  ts.print_shape %a
  return %n : i64
}
