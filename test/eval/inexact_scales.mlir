// APFloat rounds 1.75 to the f8E8M0FNU 2, and arith-expand to 1, so neither conversion folds.
// RUN: prerun-opt --prerun %s | FileCheck %s

// CHECK: %[[S:.*]] = arith.constant 1.75
// CHECK: %[[R:.*]] = arith.scaling_extf %{{.*}}, %[[S]]
// CHECK: vector.print %[[R]]
// CHECK: %[[T:.*]] = arith.truncf %[[S]]
// CHECK: %[[U:.*]] = arith.extf %[[T]]
// CHECK: vector.print %[[U]]
func.func @main() {
  %s = arith.constant 1.75 : f32
  %v = arith.constant 1.0 : f4E2M1FN
  %r = arith.scaling_extf %v, %s : f4E2M1FN, f32 to f32
  vector.print %r : f32
  %t = arith.truncf %s : f32 to f8E8M0FNU
  %u = arith.extf %t : f8E8M0FNU to f32
  vector.print %u : f32
  return
}
