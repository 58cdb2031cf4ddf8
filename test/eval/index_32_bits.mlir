// index has the width that the nearest data layout gives it.
// RUN: prerun-opt --prerun --split-input-file %s | FileCheck %s

// CHECK-LABEL: @main
// CHECK-DAG: %[[SIZE:.*]] = {{.*}}constant 32
// CHECK-DAG: %[[WIDE:.*]] = arith.constant 2147483647 : i64
// CHECK: return %[[SIZE]], %[[WIDE]]
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
  func.func @main() -> (index, i64) {
    %size = index.sizeof
    %all = index.constant -1
    %one = index.constant 1
    %half = index.shru %all, %one
    %wide = index.castu %half : index to i64
    return %size, %wide : index, i64
  }
}

// -----

// An inner layout that is silent on index keeps the outer width, in callees too.
// CHECK-LABEL: @caller
// CHECK-NEXT: arith.constant 65535 : i64
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 16 : i32>} {
  module attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "little">} {
    func.func private @unsigned(%x: index) -> i64 {
      %wide = arith.index_castui %x : index to i64
      return %wide : i64
    }
    func.func @caller() -> i64 {
      %all = arith.constant -1 : index
      %wide = call @unsigned(%all) : (index) -> i64
      return %wide : i64
    }
  }
}

// -----

// CHECK-LABEL: @other_width
// CHECK-NEXT: call @narrow
func.func private @narrow() -> index attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
  %size = index.sizeof
  return %size : index
}
func.func @other_width() -> index {
  %size = call @narrow() : () -> index
  return %size : index
}
