// RUN: mlir-opt --load-dialect-plugin=%plugin --canonicalize "%s" | FileCheck "%s"

// CHECK: arith.constant 6 : i64
func.func @count() -> i64 {
  %shape = ts.build_shape [2, 3]
  %count = ts.get_num_elements %shape
  return %count : i64
}
