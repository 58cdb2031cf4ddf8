// RUN: prerun-opt --ts-lower --split-input-file --verify-diagnostics %s | FileCheck %s

// Types alone need no helper.
// CHECK:      module {
// CHECK-NEXT:   func.func private @declared(vector<65xi64>) -> tuple<vector<65xi64>>
// CHECK-NEXT: }
func.func private @declared(!ts.shape) -> tuple<!ts.partial_shape>

// -----
// Each symbol table gets the helpers that it needs, and a declaration of its own is used.
// CHECK:     module @inner
// CHECK:       llvm.func @fflush
// CHECK-NOT:   llvm.func @fflush
// CHECK:       func.func private @__ts_print_shape
// CHECK-NOT:   llvm.func @fflush
// CHECK:     func.func @outer
// CHECK-NOT: print
// CHECK:     func.func private @__ts_get_rank
// CHECK-NOT: print
module @inner {
  llvm.func @fflush(!llvm.ptr) -> i32
  func.func @f(%s: !ts.shape) {
    ts.print_shape %s
    return
  }
}
func.func @outer(%s: !ts.shape) -> i64 {
  %r = ts.get_rank %s
  return %r : i64
}

// -----
// expected-error @+1 {{ts-lower needs the C library's dprintf, but this symbol has its name}}
func.func @dprintf(%s: !ts.shape) {
  ts.print_shape %s
  return
}
